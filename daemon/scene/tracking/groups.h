/* Blobs that belong together, on their way to becoming detections. */
#pragma once

#include "daemon/scene/tracking/tracker.h"

struct group {
    struct box box;
    struct traits traits;  /* means by area */
    bool ghost;            /* its largest blob is one */
    int holder;            /* a track whose main blob it has, or NOTHING */
    int points;            /* that have a velocity, */
    struct point velocity; /* and their mean */
    int joined;            /* the group that has taken it in, or NOTHING */
};

/* Group i begins as blob i. */
struct groups {
    int count;
    struct group list[VISION_MAX_BLOBS];
    int main_blobs[MAX_TRACKS]; /* the blob that is most of each track's box, or NOTHING */
};

/* The group that a blob has ended up in; NOTHING for NOTHING. */
static inline int group_of(const struct groups *groups, int blob)
{
    while (blob != NOTHING && groups->list[blob].joined != NOTHING)
        blob = groups->list[blob].joined;
    return blob;
}

/* Joins the fragments of one thing: a post, or clothes the colour of the wall, cut it apart. */
void groups_join(struct groups *groups, const struct tracker *tracker,
                 const struct tracking_frame *frame);

/* Cuts `box` in two where its outline shows two things. A `confirmed` object is cut less readily.
 */
bool split_box(struct box box, bool confirmed, const struct vision_cells *cells,
               struct box parts[2]);

enum {
    MAX_CROWD = 8
};

/* Confirmed tracks that share one group. */
struct crowd {
    struct box extent;
    int count;
    const struct track *members[MAX_CROWD]; /* from the front to the back */
    struct box boxes[MAX_CROWD];            /* out */
    bool hidden[MAX_CROWD];                 /* out */
};

void crowd_divide(struct crowd *crowd, const struct tracking_frame *frame);
