/* What the tracker knows about one thing in the picture. Positions are analysed pixels. */
#pragma once

#include "daemon/scene/object.h"
#include "daemon/scene/tracking/appearance.h"
#include "daemon/scene/tracking/frame.h"
#include "daemon/scene/tracking/recognition.h"
#include "daemon/scene/tracking/vicinity.h"

/* How a track's points moved in this frame. */
struct point_motion {
    int owned, kept; /* in the previous frame; those that are still on a blob */
    int count;       /* sampled */
    int agreeing;    /* with `step` and `growth` */
    int stirring;    /* they have lately moved further than noise would take them */

    struct point step; /* pixels, without the camera's shake */
    float growth;      /* 0.01: they spread by 1% */
    float grain;       /* the mean of their least eigenvalues: how textured they are */
};

/* What a blob looks like; see struct vision_blob. */
struct traits {
    float area, edge_frame, edge_background, contrast;
};

/* What one thing is seen as in one frame. */
struct detection {
    struct box box;
    struct traits traits;
    struct appearance appearance;
    int member;  /* in a blob of several tracks, the one that it was fitted for; else NOTHING */
    bool hidden; /* such a member explains no foreground that the others leave */
};

/* Fading sums and means over a track's detections, from which its features come. */
struct track_history {
    int hits;        /* frames with a detection */
    float watched_s; /* since the first, without the time asleep */
    struct traits traits;
    struct point carried;                 /* by its points */
    float carried_path;                   /* the same, ignoring direction */
    float swollen;                        /* how far its points moved outward */
    struct point near_corner, far_corner; /* how far its box's corners moved */
    float slenderness, fill, transparency, balance, lively_s, speed;
    float agreement, on_course, liveliness, grain, shake;
    struct vicinity vicinity;
};

enum track_state {
    TRACK_FREE,
    TRACK_CANDIDATE,
    TRACK_CONFIRMED,
};

struct track {
    enum track_state state;
    uint32_t id; /* 0 until it is confirmed or has settled */
    double born_s;
    const struct detection *detection; /* this frame's, or NULL */

    /* The motion model */
    struct box box;
    struct box seen;       /* its last detection */
    float misfit_s;        /* how long its detections have had another size than its box */
    struct point velocity; /* pixels per second */
    struct point step;     /* predicted for this frame */
    struct point_motion points;
    struct appearance appearance;
    double seen_s;        /* when it last had a detection, */
    double distinct_s;    /* one that was not hidden, */
    double alone_s;       /* and one that was no part of a crowd */
    float independence_s; /* time alone less time in crowds, since it was confirmed */
    double stirred_s;     /* when it last showed any movement */
    double moved_s;       /* when it came to its present place, */
    struct box anchor;    /* which is this */
    int path_length;
    struct point path[OBJECT_MAX_PATH];

    /* The judgement */
    struct track_history history;
    struct features features;
    struct recognition recognition;
    float score;
    enum rejection reason; /* of the score's largest negative term */
    float doubted_s;
    bool was_confirmed;
    bool counted; /* among the rejected */

    bool watched;  /* a rule is timing it */
    bool released; /* a rule has finished with it: it may join the background */
};

/* Whether a confirmed track is shown: it has a detection of its own, or had one a moment ago. */
static inline bool track_in_view(const struct track *track, const struct tracking_frame *frame)
{
    float coast_s = box_at_border(track->box, frame->motion)
                        ? 0
                        : greater(tuning.coast_s, tuning.coast_frames * frame->elapsed_s);
    return track->state == TRACK_CONFIRMED && frame->previous_s - track->seen_s <= coast_s &&
           frame->previous_s - track->distinct_s <= tuning.hidden_s;
}

/* Rules follow a track a little further than it is published, as its place is then a guess. */
static inline bool track_published(const struct track *track, const struct tracking_frame *frame)
{
    return track_in_view(track, frame) && track->seen_s >= frame->previous_s;
}

static inline bool track_at_rest(const struct track *track, const struct tracking_frame *frame)
{
    return frame->previous_s - track->stirred_s > tuning.pause_s;
}

static inline void blend_traits(struct traits *traits, const struct traits *target, float rate)
{
    blend(&traits->area, target->area, rate);
    blend(&traits->edge_frame, target->edge_frame, rate);
    blend(&traits->edge_background, target->edge_background, rate);
    blend(&traits->contrast, target->contrast, rate);
}
