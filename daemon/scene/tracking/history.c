/* Step 3, first half: the fading sums and means that a track's features are made of. */
#include "daemon/scene/tracking/steps.h"

static void accumulate(struct point *sum, struct point step, float keep)
{
    fade(&sum->x, keep);
    fade(&sum->y, keep);
    *sum = point_along(*sum, step, 1);
}

static void add_travel(struct track *track, const struct tracking_frame *frame)
{
    struct track_history *history = &track->history;
    struct box now = track->detection->box, before = track->seen;
    float keep = 1 - blend_rate(frame->elapsed_s, tuning.travel_memory_s);
    struct point near_step = {now.x - before.x, now.y - before.y};
    struct point far_step = {box_right(now) - box_right(before),
                             box_bottom(now) - box_bottom(before)};
    accumulate(&history->near_corner, point_minus(near_step, frame->shake_step), keep);
    accumulate(&history->far_corner, point_minus(far_step, frame->shake_step), keep);

    const struct point_motion *points = &track->points;
    accumulate(&history->carried, points->step, keep);
    fade(&history->carried_path, keep);
    fade(&history->swollen, keep);
    history->carried_path += point_length(points->step);
    float most = tuning.fastest_growth * frame->elapsed_s;
    history->swollen += clamped(points->growth, -most, most) * now.height;
}

/* The rate of a mean over `count` values that forgets after a while. */
static float mean_rate(int count, float memory_s, float elapsed_s)
{
    return greater(blend_rate(elapsed_s, memory_s), 1 / (float)count);
}

/* How this frame's detection differs from the last. */
static void add_changes(struct track *track, const struct tracking_frame *frame)
{
    struct track_history *history = &track->history;
    const struct point_motion *points = &track->points;
    struct box seen = track->detection->box;
    float size = box_size(seen), unseen_s = (float)(frame->now_s - track->seen_s);
    float rate = mean_rate(history->hits, tuning.change_memory_s, frame->elapsed_s);
    /* Splashes in one place in three keyframes are not one thing that has lasted. */
    history->watched_s += frame->slept ? 0 : unseen_s;
    blend(&history->speed,
          point_length(box_shift(track->seen, seen)) / size / greater(unseen_s, frame->elapsed_s),
          rate);
    if (history->hits < 2)
        return;
    /* A velocity, and points, take two steps. */
    rate = mean_rate(history->hits - 1, tuning.change_memory_s, frame->elapsed_s);
    if (points->count > 0)
        blend(&history->grain, points->grain, rate);
    blend(&history->agreement, (float)points->agreeing / (float)(points->count + 1), rate);
    float stirring = (float)points->stirring / (float)(points->count + 1);
    blend(&history->liveliness, stirring, rate);
    /* What has no points proves itself by arriving, whole, where it was expected. */
    bool on_course = points->count == 0 && track->seen_s >= frame->previous_s &&
                     box_iou(track->box, seen) > tuning.course_overlap &&
                     box_iou(track->seen, seen) < tuning.course_overlap;
    /* Raindrops fall in line by chance, but not for long. */
    blend(&history->on_course, on_course, on_course ? rate : 1);
    history->lively_s += unseen_s * greater(stirring, on_course);
}

/* What the cells in and around its box show. That is most of a track's cost, and only a lasting
 * doubt counts against a confirmed one, so those are measured once for each picture that is kept.
 */
static void add_cells(struct track *track, const struct tracker *tracker,
                      const struct tracking_frame *frame)
{
    const struct last_picture *last = &tracker->last_picture;
    float elapsed_s = frame->elapsed_s;
    if (track->state == TRACK_CONFIRMED && last->known) {
        if (!last_picture_is_due(last, frame))
            return;
        elapsed_s = (float)(frame->now_s - last->taken_s);
    }
    struct track_history *history = &track->history;
    const struct vision_cells *cells = &frame->motion->cells;
    struct box box = track->detection->box;
    float rate = mean_rate(history->hits, tuning.traits_memory_s, elapsed_s);
    blend(&history->transparency, ground_showing(&tracker->ground, cells, box), rate);
    blend(&history->balance, ground_balance(&tracker->ground, cells, box), rate);
    struct vicinity vicinity = vicinity_of(last, box, track->velocity, frame);
    rate = mean_rate(history->hits, tuning.change_memory_s, elapsed_s);
    blend(&history->vicinity.inner_change, vicinity.inner_change, rate);
    blend(&history->vicinity.outer_change, vicinity.outer_change, rate);
    blend(&history->vicinity.flare, vicinity.flare, rate);
}

void history_add(struct track *track, const struct tracker *tracker,
                 const struct tracking_frame *frame)
{
    struct track_history *history = &track->history;
    const struct detection *detection = track->detection;
    if (!detection || (frame->damaged && history->hits > 0))
        return;
    /* A blob of quite another size is not the thing that the history was about. */
    if (track->state == TRACK_CANDIDATE && history->hits > 0 &&
        fabsf(logf(detection->traits.area / history->traits.area)) > logf(tuning.other_thing) &&
        !box_at_border(track->seen, frame->motion))
        *history = (struct track_history){0};
    if (history->hits > 0) {
        add_travel(track, frame);
        add_changes(track, frame);
    }
    history->hits += history->hits < INT16_MAX;
    struct box box = detection->box;
    float rate = mean_rate(history->hits, tuning.traits_memory_s, frame->elapsed_s);
    blend_traits(&history->traits, &detection->traits, rate);
    blend(&history->slenderness, box.height / box.width, rate);
    blend(&history->fill, lesser(detection->traits.area / box_area(box), 1), rate);
    blend(&history->shake, lesser(point_length(frame->shake_step), 1), rate);
    add_cells(track, tracker, frame);
}
