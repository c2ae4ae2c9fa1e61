/* A camera's zones and lines, applied to its confirmed objects. Ignored areas act earlier: on the
 * mask, and in rules_ignore(). A rule reads the input, changes only its own state and adds to the
 * findings, so no rule sees what another found. One thread at a time. */
#pragma once

#include "config/settings.h"
#include "daemon/scene/events.h"
#include "daemon/scene/object.h"

struct rules;

struct rules_input {
    /* Schedules go by the label. Seconds into a file say nothing of the day, so there every
     * schedule holds. */
    struct scene_time time;
    float aspect; /* the picture's width over its height */
    const struct scene_object *objects;
    int object_count; /* at most TRACKS_MAX_OBJECTS */
    const struct zone_flow *flows;
    int flow_count;
    bool damaged; /* the picture is known to be corrupt */
};

/* What the rules found about one object. */
struct object_findings {
    uint64_t zones; /* bit i: it stands in rule i */
    bool watched;   /* a rule is timing it */
    bool lying;     /* it is a thing at rest, even if it travelled there */
};

/* What the rules found in one frame. */
struct findings {
    struct object_findings objects[TRACKS_MAX_OBJECTS]; /* in the order of the input */
    int sighting_count;
    unsigned sighting_bytes; /* allocated */
    struct sighting *sightings;
};

/* A set without rules. NULL when out of memory. */
struct rules *rules_create(void);
void rules_destroy(struct rules *rules);

/* Copies what it needs of `settings`. A rule that is unchanged keeps its timers and its events.
 * Those of the others are closed in `book`, which may be NULL the first time. False when out of
 * memory; the old rules then stay. */
bool rules_configure(struct rules *rules, const struct camera_settings *settings,
                     struct event_book *book);

/* Forgets every object: the tracks were dropped, or the background starts again. */
void rules_reset(struct rules *rules);

/* The same when no frame follows. The findings are what was still waiting for a class. */
const struct findings *rules_finish(struct rules *rules);

/* Marks the objects that stand in an ignored area. */
void rules_ignore(const struct rules *rules, struct scene_object *objects, int count);

/* Sets each cell of a grid over the picture to 255 if such an area touches it, and else to 0. */
void rules_mark_ignored(const struct rules *rules, uint8_t *cells, int width, int height);

/* Judges one frame. The findings are valid until the next call on `rules`. */
const struct findings *rules_update(struct rules *rules, const struct rules_input *input);

/* Sets `rule_count` and `rule_names`, in the order of the settings. The names stay at one address
 * until the rules are destroyed. */
void rules_describe(const struct rules *rules, struct tracks *tracks);
