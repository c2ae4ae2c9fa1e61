/* Step 3, second half: what speaks against a track being an object. tuning.h lists the features. */
#include "daemon/scene/tracking/steps.h"

enum {
    LEAST_HITS = 3 /* two steps: the first gives a velocity, and the second tests it */
};

/* 0 from `enough` on, rising to 1 at 0. */
static float shortfall(float value, float enough)
{
    return clamped(1 - value / enough, 0, 1);
}

/* 1 at 0, and a half at `scale`. */
static float falling(float value, float scale)
{
    return scale / (scale + value);
}

/* How much stronger its outline is in the frame than in the background. */
static float outline_ratio(const struct traits *traits)
{
    return (traits->edge_frame + 1) / (traits->edge_background + 1);
}

enum presence presence_of(const struct traits *traits)
{
    float ratio = outline_ratio(traits);
    if (ratio > tuning.presence_ratio)
        return PRESENCE_ADDED;
    return ratio < 1 / tuning.presence_ratio ? PRESENCE_REMOVED : PRESENCE_UNKNOWN;
}

static bool is_too_small(float area, const struct vision_motion_result *motion, float strictness)
{
    return sqrtf(area) < tuning.least_side * (float)motion->height * strictness;
}

/* Glints on water are small, and never stop. */
bool is_sizeable_blob(const struct vision_blob *blob, const struct vision_motion_result *motion,
                      float strictness)
{
    return !is_too_small((float)blob->area, motion,
                         strictness * (1 + tuning.restless_side * blob->flicker));
}

/* An end at the picture's border cannot move. */
static float end_to_end_move(float near, float far, bool near_stuck, bool far_stuck)
{
    return near_stuck == far_stuck ? common_move(near, far) : near_stuck ? far : near;
}

/* How far its box moved as a whole, in pixels. */
static float box_travel(const struct track *track, const struct vision_motion_result *motion)
{
    struct point near = track->history.near_corner, far = track->history.far_corner;
    struct box box = track->seen;
    bool left = box.x < 1, right = (float)motion->width - box_right(box) < 1;
    bool top = box.y < 1, bottom = (float)motion->height - box_bottom(box) < 1;
    return point_length((struct point){end_to_end_move(near.x, far.x, left, right),
                                       end_to_end_move(near.y, far.y, top, bottom)});
}

/* How far its points went together, as far as its box bears them out. One end is enough: the other
 * stays put while it steps out from behind something. */
static float point_travel(const struct track_history *history)
{
    struct point carried = history->carried, near = history->near_corner, far = history->far_corner;
    float distance = point_length(carried);
    float along = greater(near.x * carried.x, far.x * carried.x) +
                  greater(near.y * carried.y, far.y * carried.y);
    return distance > 0 ? clamped(along / distance, 0, distance) : 0;
}

/* How far its points and its box have both spread, or shrunk: it is coming straight on. */
static float approach(const struct track_history *history)
{
    float taller = history->far_corner.y - history->near_corner.y;
    return clamped(taller * copysignf(1, history->swollen), 0, fabsf(history->swollen));
}

/* What the tracks around one say about it. */
struct surroundings {
    float attendance; /* 1 for a speck that touches an object */
    float lookalikes; /* rejected candidates in the picture that are no smaller or fainter */
};

static struct surroundings surroundings_of(const struct tracker *tracker, const struct track *track)
{
    const struct traits *traits = &track->history.traits;
    struct surroundings around = {0};
    for (int t = 0; t < tracker->count; t++) {
        const struct track *other = &tracker->tracks[t];
        if (other == track || other->state == TRACK_FREE || !other->detection ||
            other->history.hits < 2)
            continue;
        const struct traits *theirs = &other->history.traits;
        if (other->state == TRACK_CONFIRMED || other->score > -tuning.rival_points) {
            float gap = point_length(box_gap(track->box, other->box));
            float close = shortfall(gap, tuning.attendant_reach * box_size(other->box));
            /* By their boxes, which stay whole while a body's foreground falls apart. */
            float smaller = shortfall(box_area(track->box), box_area(other->box));
            around.attendance = greater(around.attendance, close * smaller);
        } else {
            around.lookalikes +=
                (float)(theirs->area > tuning.lookalike_share * traits->area &&
                        theirs->contrast > tuning.lookalike_share * traits->contrast &&
                        presence_of(theirs) != PRESENCE_REMOVED);
        }
    }
    return around;
}

struct features features_of(const struct tracker *tracker, const struct track *track,
                            const struct tracking_frame *frame)
{
    const struct track_history *history = &track->history;
    const struct traits *traits = &history->traits;
    const struct vicinity *vicinity = &history->vicinity;
    float height = (float)frame->motion->height * frame->strictness;
    /* The box speaks only as far as the points cannot. */
    float by_box = box_travel(track, frame->motion) * (1 - history->agreement);
    float carried = point_length(history->carried), borne_out = point_travel(history);
    float local =
        falling(greater(borne_out + approach(history), by_box), tuning.journey_height * height);
    float outward = fabsf(history->swollen) + tuning.point_slack_px;
    float wandering = 1 - (carried + outward) / (history->carried_path + outward);
    bool motionless =
        greater(history->liveliness, by_box / box_size(track->box)) < tuning.lively_share;
    bool formless = motionless && presence_of(traits) == PRESENCE_UNKNOWN;
    float unproven = falling(history->lively_s, tuning.lively_s);
    float unrest = vicinity->outer_change / (vicinity->inner_change + tuning.least_change);
    /* Nothing has come or gone: the same levels, within as strong an outline as before. */
    float unchanged = history->balance * lesser(outline_ratio(traits), 1 / outline_ratio(traits));
    float smallest = tuning.least_side * height;
    float edge = greater(traits->edge_frame, traits->edge_background);
    float failures = clutter_around(&tracker->clutter, track->box, traits, frame);
    struct features features = {
        .damaged = frame->damaged,
        .blinded = frame->blinded,
        .too_small = is_too_small(traits->area, frame->motion, frame->strictness),
        .too_young = history->hits < LEAST_HITS ||
                     history->watched_s < tuning.least_age_s * greater(frame->strictness, 1),
        .ghost = presence_of(traits) == PRESENCE_REMOVED ||
                 (track->state == TRACK_CANDIDATE &&
                  parking_is_gap(&tracker->parking, track->box, frame->now_s)),
        .streaming = carried > tuning.stream_px &&
                     borne_out + approach(history) < tuning.stream_share * carried,
        .only_shaken = formless && history->shake > tuning.shaking_px,
        .only_lit = formless,
        .motionless = motionless,
        .small = lesser(smallest * smallest / traits->area, 1),
        .fast = 1 - falling(history->speed, tuning.brisk_speed),
        .unsettled = shortfall(tracker->clutter.watched_s, tuning.settling_s),
        .squat = local * shortfall(history->slenderness, tuning.slender),
        .grainy = local * (1 - falling(history->grain, tuning.coarse_grain)),
        .rearranged = local * unchanged * unchanged,
        .flaring = local * vicinity->flare,
        .restless = (1 - history->fill) * (1 - falling(unrest, tuning.restless_share)),
        .wavering = wandering * (1 - history->fill),
        .recurring = unproven * (1 - falling(failures, tuning.recurring_per_s)),
        .soft = shortfall(edge / (traits->contrast + 1), tuning.sharp_edge),
        .transparent = greater(history->transparency, 0),
        .shaken = history->shake,
        .discordant = 1 - history->agreement - history->on_course,
    };
    if (!features.too_small && !features.too_young) {
        struct surroundings around = surroundings_of(tracker, track);
        features.attendant = around.attendance;
        features.littered = unproven * (1 - falling(around.lookalikes, tuning.many_lookalikes));
    }
    return features;
}
