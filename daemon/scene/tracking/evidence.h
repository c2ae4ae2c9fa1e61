/* A finding in analysed pixels, with what the mask and the points say of it. */
#pragma once

#include "daemon/scene/tracking/tracker.h"

struct evidence {
    struct finding finding; /* where it was at the look */
    double looked_s;
    struct point velocity; /* of the points on it; 0 if they are too few */
    struct box box;        /* now, by that velocity */
    struct box seen;       /* the area of the look */
    float trust;           /* in its box, from 0 to 1 */
    float foreground;      /* the share of its box */
    bool whole;            /* the look's edge does not cut it, and the answer is fresh */
    bool sizeable;
    bool supported; /* it is in the foreground, and if it is a vehicle, it moves */
};

struct evidence evidence_weigh(const struct tracker *tracker, const struct look_answer *answer,
                               int finding, const struct tracking_frame *frame);

/* Where a track was when that look was taken. */
struct box evidence_track_box(const struct evidence *evidence, const struct track *track,
                              const struct tracking_frame *frame);

/* Fits a track's box to its finding, and hands it the points in that box. */
void evidence_outline(const struct evidence *evidence, struct tracker *tracker, struct track *track,
                      const struct tracking_frame *frame);
