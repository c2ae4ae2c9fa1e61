/* A camera's zones and lines, applied to its confirmed objects. Ignored areas act earlier, on the
 * mask. No allocation per frame; one thread at a time. */
#pragma once

#include "config/settings.h"
#include "daemon/scene/events.h"
#include "daemon/scene/object.h"

struct rules;

struct rules_input {
    /* Schedules go by the label. Seconds into a file say nothing of the day, so there every
     * schedule holds. */
    struct scene_time time;
    float aspect;                 /* the picture's width over its height */
    struct scene_object *objects; /* receive `record.zones` and `watched`; may lose `travelled` */
    int object_count;
    const struct zone_flow *flows;
    int flow_count;
    bool damaged; /* the picture is known to be corrupt */
};

/* Copies what it needs of `settings`. NULL when out of memory. */
struct rules *rules_create(const struct camera_settings *settings);
void rules_destroy(struct rules *rules);

/* A rule that is unchanged keeps its timers and its events. Those of the others end with the next
 * update. False when out of memory; the old rules then stay. */
bool rules_configure(struct rules *rules, const struct camera_settings *settings);

/* Forgets every object: the tracks were dropped, or the background starts again. */
void rules_reset(struct rules *rules);

/* Call between event_book_begin_frame() and event_book_end_frame(). */
void rules_update(struct rules *rules, const struct rules_input *input, struct event_book *book);

/* Sets `rule_count` and `rule_names`, in the order of the settings. The names stay at one address
 * until the rules are destroyed. */
void rules_describe(const struct rules *rules, struct tracks *tracks);

/* Whether a movement in pixels goes the way that a zone's `direction` asks for. */
bool rule_heading_matches(const struct rule *rule, float dx, float dy);
