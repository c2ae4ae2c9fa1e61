#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/sparse_lk.h"

enum {
    MIN_WINDOW = 3,
    MAX_STEPS = 100,
};

struct sparse_lk {
    struct arena arena;
    struct sparse_lk_shape shape;
    struct planar_image images[2];
    struct pyramid pyramids[2];
    int latest;       /* which of the two holds the last frame */
    int built_levels; /* of that one; 0 before the first frame */
    struct lk_track *tracks;
};

enum vision_status sparse_lk_create(struct vision_stream *stream,
                                    const struct sparse_lk_shape *shape, struct sparse_lk **out)
{
    *out = NULL;
    if (size_check("the tracker", shape->width, shape->height) != VISION_OK)
        return VISION_INVALID;
    if (shape->channels != 1 && shape->channels != 3)
        return vision_fail(VISION_INVALID, "a tracker has 1 or 3 channels, not %d",
                           shape->channels);
    if (shape->max_points < 1 || shape->max_points > SPARSE_LK_MAX_POINTS)
        return vision_fail(VISION_INVALID, "a tracker takes 1 to %d points, not %d",
                           SPARSE_LK_MAX_POINTS, shape->max_points);
    struct sparse_lk *tracker = malloc(sizeof *tracker);
    if (!tracker)
        return vision_fail(VISION_NO_MEMORY, "out of memory for a tracker");
    *tracker = (struct sparse_lk){.arena.stream = stream, .shape = *shape};
    struct arena *arena = &tracker->arena;
    for (int i = 0; i < 2; i++) {
        tracker->images[i] = image_allocate(arena, shape->width, shape->height, shape->channels, 0);
        tracker->pyramids[i] = pyramid_allocate(arena, shape->width, shape->height, shape->channels,
                                                PYRAMID_MAX_LEVELS, MIN_WINDOW);
        memcpy(tracker->pyramids[i].levels[0], tracker->images[i].planes,
               sizeof tracker->images[i].planes);
    }
    tracker->tracks = arena_pinned(arena, shape->max_points * sizeof *tracker->tracks);
    enum vision_status status = arena->status;
    if (status == VISION_OK)
        *out = tracker;
    else
        sparse_lk_destroy(tracker);
    return status;
}

void sparse_lk_destroy(struct sparse_lk *tracker)
{
    if (tracker)
        arena_release(&tracker->arena);
    free(tracker);
}

static enum vision_status check_params(const struct lk_params *params)
{
    if (params->window < MIN_WINDOW || params->window > LK_MAX_WINDOW || params->window % 2 == 0)
        return vision_fail(VISION_INVALID, "the window must be odd and %d to %d, not %d",
                           MIN_WINDOW, LK_MAX_WINDOW, params->window);
    if (params->levels < 1 || params->levels > PYRAMID_MAX_LEVELS)
        return vision_fail(VISION_INVALID, "there must be 1 to %d levels, not %d",
                           PYRAMID_MAX_LEVELS, params->levels);
    if (params->max_steps < 1 || params->max_steps > MAX_STEPS)
        return vision_fail(VISION_INVALID, "there must be 1 to %d steps, not %d", MAX_STEPS,
                           params->max_steps);
    if (!(params->min_step >= 0 && params->min_eigenvalue >= 0))
        return vision_fail(VISION_INVALID, "the least step and eigenvalue must be 0 or more");
    return VISION_OK;
}

static bool is_finite(struct lk_position position)
{
    return isfinite(position.x) && isfinite(position.y);
}

static enum vision_status check_tracks(const struct sparse_lk *tracker,
                                       const struct lk_track *tracks, int count, bool use_guess)
{
    if (count < 0 || count > tracker->shape.max_points)
        return vision_fail(VISION_INVALID, "this tracker takes at most %d points, not %d",
                           tracker->shape.max_points, count);
    if (count > 0 && tracker->built_levels == 0)
        return vision_fail(VISION_INVALID, "there is no earlier frame to follow points from");
    for (int i = 0; i < count; i++)
        if (!is_finite(tracks[i].from) || (use_guess && !is_finite(tracks[i].to)))
            return vision_fail(VISION_INVALID, "the position of point %d is not a number", i);
    return VISION_OK;
}

enum vision_status sparse_lk_update(struct sparse_lk *tracker, const struct vision_frame *frame,
                                    const struct lk_params *params, struct lk_track *tracks,
                                    int count)
{
    struct vision_stream *stream = tracker->arena.stream;
    int next = !tracker->latest;
    enum vision_status status = check_params(params);
    if (status == VISION_OK)
        status = check_tracks(tracker, tracks, count, params->use_guess);
    if (status == VISION_OK)
        status = image_import(stream, frame, &tracker->images[next], true);
    if (status != VISION_OK)
        return status;

    struct lk_args args = {tracker->pyramids[tracker->latest], tracker->pyramids[next], *params,
                           tracker->tracks, count};
    int levels = args.params.levels = pyramid_usable_levels(
        tracker->shape.width, tracker->shape.height, params->levels, params->window);
    pyramid_build(stream, &args.later, levels);
    if (count > 0) {
        if (tracker->built_levels < levels)
            pyramid_build(stream, &args.earlier, levels);
        memcpy(tracker->tracks, tracks, count * sizeof *tracks);
        KERNELS(stream, lk)->follow(stream, &args);
    }
    status = stream_wait(stream);
    if (status != VISION_OK)
        return status;
    if (count > 0)
        memcpy(tracks, tracker->tracks, count * sizeof *tracks);
    tracker->latest = next;
    tracker->built_levels = levels;
    return VISION_OK;
}
