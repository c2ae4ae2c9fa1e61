/* Follows things from frame to frame, and decides which of them are objects. Each frame takes four
 * steps:
 *
 *   1. detect.c    groups blobs into detections, by where their points go
 *   2. assign.c    gives them to tracks, with one cost matrix and the model in motion.c
 *   3. features.c  fills each track's features
 *   4. score.c     adds them up, and confirms the track or names the reason against it
 *
 * network.h adds what a network says. tuning.h has every threshold and weight. */
#pragma once

#include "daemon/scene/tracking/clutter.h"
#include "daemon/scene/tracking/ground.h"
#include "daemon/scene/tracking/network.h"
#include "daemon/scene/tracking/parking.h"
#include "daemon/scene/tracking/points.h"

/* All zero is a valid start. */
struct tracker {
    int count; /* no track from here on is in use; one keeps its index for life */
    struct track tracks[MAX_TRACKS];
    int detection_count;
    struct detection detections[MAX_DETECTIONS];
    struct trails trails;
    struct clutter clutter;
    struct ground ground;
    struct last_picture last_picture;
    struct parking parking;
    struct asking asking;
    uint32_t last_id;
    uint64_t rejected_counts[REJECTION_COUNT];
    float gains[MAX_TRACKS * MAX_DETECTIONS]; /* room for the matrix of step 2 */
};

void tracker_update(struct tracker *tracker, const struct tracking_frame *frame);

/* Ids and counts go on. */
void tracker_drop_tracks(struct tracker *tracker);

/* Also forgets what it has learned about the place: the camera shows another. */
void tracker_forget_place(struct tracker *tracker);
