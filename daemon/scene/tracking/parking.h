/* Where objects stood when they joined the background. One that drives off shows only in pieces at
 * first, and each would pass for a small object somewhere else; its old box makes them one. */
#pragma once

#include "daemon/scene/tracking/track.h"

enum {
    MAX_PARKED = 64
};

/* All zero is a valid start. */
struct parking {
    struct box boxes[MAX_PARKED]; /* the oldest gives way */
    int next;
    struct box vacated; /* by the last to drive off, */
    double vacated_s;   /* which was last seen over it at this time */
};

void parking_note(struct parking *parking, struct box box);

/* If a track that has just been confirmed is a piece of something parked, makes it the whole. */
void parking_release(struct parking *parking, struct track *track,
                     const struct detection *detections, int detection_count, double now_s);

/* Call for each confirmed track that stirs. */
void parking_follow(struct parking *parking, struct box box, double now_s);

/* Whether `box` lies in the gap that is opening behind something that drives off. */
bool parking_is_gap(const struct parking *parking, struct box box, double now_s);
