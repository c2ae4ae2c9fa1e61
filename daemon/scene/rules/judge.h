/* What the kinds of rule share: their state, and one frame's circumstances. */
#pragma once

#include "daemon/scene/rules/rules.h"

enum {
    RULE_SLOTS = TRACKS_MAX_OBJECTS /* those of lost objects are freed first */
};

enum entry_state {
    ENTRY_DUE,
    ENTRY_REPORTED, /* the class filter may yet drop it */
    ENTRY_DROPPED,  /* it is due again if the object gets a class that the rule wants */
    ENTRY_SETTLED,
};

/* What one zone remembers of one object. Starts zeroed. */
struct zone_visit {
    bool present;   /* inside, or only just outside */
    bool reported;  /* its object_left or object_removed is out */
    bool lying;     /* it is a thing at rest, at `place` since `put_down_s` */
    bool loitering; /* this visit has raised its event */
    bool anchored, on_course;
    enum entry_state entry;
    double entered_s, inside_s, put_down_s, entry_reported_s;
    struct point place;
    struct point anchor; /* where its direction was last judged */
};

/* What one line remembers of one object. Starts zeroed. */
struct line_visit {
    int side;     /* where it last stood clear of the line: 1 right, -1 left, 0 not yet known */
    bool through; /* it last changed sides between the line's ends, not around them */
    double changed_s;
    struct point foot;
    float offset;            /* the foot's, from line_offset() */
    struct sighting pending; /* the crossing that it makes if it does not turn back */
};

union visit {
    struct zone_visit zone;
    struct line_visit line;
};

struct rule_state {
    struct rule rule;
    bool armed;                  /* its schedule holds */
    double flow_course_s;        /* how long the flow has gone the way that the zone asks for */
    struct sighting last_change; /* the latest object_left or object_removed */
    double last_change_s;
    union visit visits[RULE_SLOTS]; /* by the object's slot */
};

struct rule_frame {
    double now_s, elapsed_s;
    double running_s; /* since the first frame, or the last reset */
    double intact_s;  /* since the last damaged frame, which has 0 */
    const struct rules_input *input;
    float hold_s, max_length_s;
    struct findings *findings;
};

/* Whether the object's size and distance are in the rule's ranges. */
bool rule_accepts(const struct rule *rule, const struct scene_object *object);

/* The bottom centre of the box, kept inside the picture. */
struct point standing_point(struct box box);

/* Makes it a sighting of `rule`, which must stay where it is until the sighting is reported. */
void sighting_set_rule(struct sighting *sighting, const struct rule *rule);

struct sighting rule_sighting(const struct rule *rule, enum event_type type,
                              const struct scene_object *object, const struct rule_frame *frame);

/* Adds to the findings. Out of memory, the sighting is lost. */
void rule_report(const struct rule_frame *frame, struct sighting sighting);

/* `zones` of the result is 1 if the object stands in the zone. `carried` comes from
 * company_follow(). */
struct object_findings zone_judge_object(struct rule_state *zone, struct zone_visit *visit,
                                         const struct scene_object *object, bool carried,
                                         const struct rule_frame *frame);

/* `flow` is NULL in a frame without a measurement. */
void zone_judge_flow(struct rule_state *zone, const struct zone_flow *flow,
                     const struct rule_frame *frame);

/* `newborn`: no rule has seen the object before, so the way it came is still to be judged. */
void line_judge_object(const struct rule_state *line, struct line_visit *visit,
                       const struct scene_object *object, bool newborn,
                       const struct rule_frame *frame);

/* Reports the pending crossing, if there is one. Also for a track that has ended, since a door or
 * the picture's edge just behind the line leaves no room to get clear of it. */
void line_settle(const struct rule_state *line, const struct line_visit *visit,
                 const struct rule_frame *frame);
