/* What is remembered of each Lucas-Kanade point, and how the points of a track move together. */
#pragma once

#include "daemon/scene/tracking/track.h"

struct trail {
    uint32_t id;
    int track;     /* that it lies on, or NOTHING; last frame's until trails_hand_over() */
    int detection; /* likewise; set in step 1 */
    float age_s;
    struct point velocity; /* pixels per second, smoothed, without the camera's shake */
};

/* All zero is a valid start. */
struct trails {
    int count;
    struct trail now[VISION_MAX_POINTS]; /* in the order of the frame's points */
    struct trail before[VISION_MAX_POINTS];
};

/* Carries the trails over to this frame's points, and fills in each track's `points`. */
void trails_follow(struct trails *trails, struct track *tracks, int track_count,
                   const struct tracking_frame *frame);

/* Each point goes to the owner of its detection. */
void trails_hand_over(struct trails *trails, const int *owners);
