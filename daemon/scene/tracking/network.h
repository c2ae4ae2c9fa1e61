/* The tracker's use of a network. Without one, none of this changes anything.
 *
 *   carry.c    in step 1, keeps the boxes that the network gave, whatever the blobs do
 *   answers.c  before step 4, names, confirms, splits and joins tracks by the findings
 *   asking.c   after it, chooses the next looks */
#pragma once

#include "daemon/scene/tracking/track.h"

enum {
    KEPT_LOOKS = 2 * LOOKS_IN_FLIGHT
};

/* All zero is a valid start. */
struct asking {
    uint32_t last_ticket;
    uint32_t stale_ticket;       /* looks up to this one were for tracks that have been dropped */
    double asked_s[KEPT_LOOKS];  /* by ticket */
    float spent, spent_in_doubt; /* looks that time has yet to pay for: all, and at candidates */
    float blob_fit;              /* a track's, over the whole scene */
    int blob_fit_count;
    int count;
    struct look looks[LOOKS_PER_FRAME]; /* this frame's */
};

struct tracker;

/* Gives each outlined track whose blobs are poor a detection where its points have taken it, and
 * removes the detections that such tracks explain. */
void carry_outlined(struct tracker *tracker, const struct tracking_frame *frame);

/* Adds a detection at the track's box that only it can take. NULL when there is no room. */
struct detection *carry_add_detection(struct tracker *tracker, const struct track *track,
                                      const struct tracking_frame *frame);

/* The share of a box that is foreground. */
float foreground_share(struct box box, const struct tracking_frame *frame);

void answers_take(struct tracker *tracker, const struct tracking_frame *frame);

/* A track that takes over an id keeps its name, unless it has a better one. */
void answers_inherit(struct track *heir, const struct track *lost);

void asking_choose(struct tracker *tracker, const struct tracking_frame *frame);

static inline enum object_class track_class(const struct track *track)
{
    const struct recognition *known = &track->recognition;
    bool named = known->votes[known->name.class] >= tuning.named_votes;
    return named ? known->name.class : CLASS_UNKNOWN;
}

static inline bool track_fits_blob(const struct track *track)
{
    return box_iou(track->recognition.blob, track->box) >= tuning.fitting_iou;
}

/* A person who stands is kept out of the background for as long as the network finds one there. */
static inline bool track_is_held(const struct track *track, const struct tracking_frame *frame)
{
    return track->state == TRACK_CONFIRMED && track_class(track) == CLASS_PERSON &&
           frame->now_s - track->recognition.found_s < tuning.held_s && track_at_rest(track, frame);
}
