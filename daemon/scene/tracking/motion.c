/* The motion model: a box at constant velocity, led by its points. A change of box is not movement,
 * so a track at rest keeps its box until its points stir or it is seen somewhere else. */
#include "daemon/scene/tracking/steps.h"

#include <string.h>

void motion_predict(struct track *track, const struct tracking_frame *frame)
{
    const struct point_motion *points = &track->points;
    struct point step = point_along((struct point){0}, track->velocity, frame->elapsed_s);
    /* No blob corrects a box that its points carry, so it must keep up with them. */
    bool carried = track->recognition.outlined && !track->recognition.follows_blobs;
    /* Behind somebody else, its points are as likely to be theirs. */
    float trust = track->distinct_s < frame->previous_s
                      ? 0
                      : (carried ? 1 : tuning.point_trust) * (float)points->agreeing /
                            ((float)points->count + tuning.few_points);
    blend_point(&step, points->step, trust);
    float most = tuning.fastest_growth * frame->elapsed_s;
    float growth = clamped(points->growth, -most / (1 + most), most);
    float scale = track->alone_s < frame->previous_s ? 1 : 1 + trust * growth;
    if (track->state == TRACK_CONFIRMED && track_at_rest(track, frame))
        step = (struct point){0};
    else
        track->box =
            box_around(box_centre(track->box), track->box.width * scale, track->box.height * scale);
    track->step = step;
    track->box.x += step.x + frame->shake_step.x;
    track->box.y += step.y + frame->shake_step.y;
    if (track->state == TRACK_CONFIRMED && !track_in_view(track, frame))
        blend_point(&track->velocity, (struct point){0},
                    blend_rate(frame->elapsed_s, tuning.coast_s));
}

/* Where a box of `length` goes on one axis: as near to `predicted` as it can be while it holds, or
 * is held by, the detection. */
static float follow_start(float predicted, float length, float seen_start, float seen_length)
{
    float flush_end = seen_start + seen_length - length;
    float nearest =
        clamped(predicted, lesser(seen_start, flush_end), greater(seen_start, flush_end));
    /* A small difference is the swing of arms and legs, and says nothing about either end. */
    float misfit = logf(seen_length / length) / tuning.size_outlier;
    blend(&nearest, (seen_start + flush_end) / 2, tuning.centring / (1 + misfit * misfit));
    return nearest;
}

/* A size far from the last is probably that of a part, or has something else attached. If it lasts
 * it is believed, and so it is at the border, where things come into view. */
static struct box follow_box(struct track *track, const struct tracking_frame *frame)
{
    struct box box = track->box, seen = track->detection->box;
    float misfit = (fabsf(logf(seen.height / box.height)) +
                    tuning.width_trust * fabsf(logf(seen.width / box.width))) /
                   tuning.size_outlier;
    float pace = misfit > 1 ? 1 : -tuning.size_recovery;
    track->misfit_s = greater(track->misfit_s + pace * frame->elapsed_s, 0);
    float patience_s = lesser(tuning.size_patience_s, track->history.watched_s * tuning.size_youth);
    bool doubted =
        misfit > 1 && track->misfit_s < patience_s && !box_at_border(seen, frame->motion);
    float memory_s = doubted ? tuning.size_doubt_s : tuning.size_memory_s;
    float width = box.width, height = box.height;
    blend(&width, seen.width, blend_rate(frame->elapsed_s * tuning.width_trust, memory_s));
    blend(&height, seen.height, blend_rate(frame->elapsed_s, memory_s));
    box = box_around(box_centre(box), width, height);
    box.x = follow_start(box.x, width, seen.x, seen.width);
    box.y = follow_start(box.y, height, seen.y, seen.height);
    return box;
}

/* A full path drops the point that says least, so it always reaches back to the start. */
static void extend_path(struct track *track, struct point foot)
{
    struct point *path = track->path;
    if (track->path_length == OBJECT_MAX_PATH - 1) {
        int dropped = 1;
        float least = INFINITY;
        for (int i = 1; i < track->path_length - 1; i++) {
            float loss = line_segment_distance(path[i - 1], path[i + 1], path[i]) +
                         tuning.path_spacing * point_distance(path[i - 1], path[i + 1]);
            if (loss < least) {
                least = loss;
                dropped = i;
            }
        }
        track->path_length--;
        memmove(&path[dropped], &path[dropped + 1], (track->path_length - dropped) * sizeof *path);
    }
    path[track->path_length++] = foot;
}

static float place_radius(const struct track *track, const struct tracking_frame *frame)
{
    float height = (float)frame->motion->height;
    return clamped(tuning.place_size * box_size(track->anchor), tuning.place_least * height,
                   tuning.place_most * height);
}

static void follow_place(struct track *track, const struct tracking_frame *frame)
{
    float moved = point_distance(box_centre(track->box), box_centre(track->anchor)) +
                  fabsf(track->box.height - track->anchor.height) / 2;
    if (moved < place_radius(track, frame))
        return;
    extend_path(track, box_foot(track->anchor));
    track->anchor = track->box;
    track->moved_s = frame->now_s;
}

/* By its points, which a keyframe jolts for one frame: to end a rest they must keep it up. Where
 * they cannot follow it, by both ends of its box. */
static bool stirs(const struct track *track, const struct tracking_frame *frame)
{
    const struct point_motion *points = &track->points;
    if (points->count >= 2 && points->kept * 2 > points->owned)
        return (float)points->stirring >= greater(tuning.stir_share * (float)points->count, 2) &&
               (!track_at_rest(track, frame) || track->history.liveliness > tuning.lively_share);
    return point_length(box_shift(track->anchor, track->detection->box)) >
           place_radius(track, frame);
}

void motion_correct(struct track *track, const struct tracking_frame *frame)
{
    const struct detection *detection = track->detection;
    bool alone = detection->member == NOTHING, confirmed = track->state == TRACK_CONFIRMED;
    if (track->history.hits > 1 && !frame->damaged && stirs(track, frame))
        track->stirred_s = frame->now_s;

    struct box predicted = track->box;
    if (!confirmed || !track_at_rest(track, frame)) {
        bool smooth = confirmed && alone;
        track->box = smooth ? follow_box(track, frame) : detection->box;
        follow_place(track, frame);
    }
    if (track->history.hits > 1) {
        float unseen_s = greater((float)(frame->now_s - track->seen_s), frame->elapsed_s);
        struct point velocity = point_along((struct point){0}, track->step, 1 / frame->elapsed_s);
        velocity = point_along(velocity, point_minus(box_centre(track->box), box_centre(predicted)),
                               1 / unseen_s);
        float memory_s = alone ? tuning.velocity_memory_s : tuning.crowd_memory_s;
        blend_point(&track->velocity, velocity,
                    greater(blend_rate(unseen_s, memory_s), 1 / (float)(track->history.hits - 1)));
    }
    if (alone) {
        appearance_learn(
            &track->appearance, &detection->appearance,
            blend_rate(frame->elapsed_s, lesser(track->history.watched_s, tuning.colour_memory_s)));
        track->alone_s = frame->now_s;
    }
    if (confirmed)
        track->independence_s += alone ? frame->elapsed_s : -frame->elapsed_s;
    if (!detection->hidden)
        track->distinct_s = frame->now_s;
    track->seen_s = frame->now_s;
    track->seen = detection->box;
}

void motion_resume(struct track *heir, const struct track *lost)
{
    heir->path[0] = box_foot(lost->seen);
    heir->path_length += heir->path_length == 0;
}
