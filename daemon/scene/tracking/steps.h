/* The steps of tracker_update(), in the order in which it takes them. */
#pragma once

#include "daemon/scene/tracking/tracker.h"

/* Moves a track's box to where it should be in this frame. */
void motion_predict(struct track *track, const struct tracking_frame *frame);

/* Step 1. Fills in the tracker's detections, and the detection of each trail. */
void detect(struct tracker *tracker, const struct tracking_frame *frame);

/* Step 2. Sets each track's `detection`, and each detection's track, or NOTHING, in `owners`. */
void assign(struct tracker *tracker, const struct tracking_frame *frame, int *owners);

/* Returns its index, or NOTHING when there is no room. */
int start_candidate(struct tracker *tracker, const struct detection *detection,
                    const struct tracking_frame *frame);

/* Step 3, first half: adds this frame to a track's history. Its box is still the prediction. */
void history_add(struct track *track, const struct tracker *tracker,
                 const struct tracking_frame *frame);

/* Fits a track that has a detection to it. */
void motion_correct(struct track *track, const struct tracking_frame *frame);

/* Starts the path of a track where the lost one that it takes over from was last seen. */
void motion_resume(struct track *heir, const struct track *lost);

/* Step 3, second half, once every track is in place. */
struct features features_of(const struct tracker *tracker, const struct track *track,
                            const struct tracking_frame *frame);

/* Step 4. Sets `score` and `reason` from `features`. */
void score(struct track *track);

/* What a still thing's outline says about it. */
enum presence presence_of(const struct traits *traits);

/* Whether it is large enough to become an object. */
bool is_sizeable_blob(const struct vision_blob *blob, const struct vision_motion_result *motion,
                      float strictness);
