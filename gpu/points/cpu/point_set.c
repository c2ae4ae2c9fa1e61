#include "gpu/points/point_kernels.h"

#define LK_GREY_SIDE POINT_WINDOW
#include "gpu/points/math/point_life.h"
#include "gpu/points/math/shake.h"

/* The window around a position of level 0. */
LANE_FN void prefetch_window(const struct pyramid *pyramid, int level, float x, float y)
{
    const struct plane *plane = &pyramid->levels[level][0];
    const int reach = POINT_WINDOW / 2 + 2;
    int left = clamp_index(((int)x >> level) - reach, plane->width),
        top = ((int)y >> level) - reach;
    for (int row = top; row <= top + 2 * reach; row++) {
        const uint8_t *from = plane->data + clamp_index(row, plane->height) * plane->stride + left;
        __builtin_prefetch(from);
        __builtin_prefetch(from + 2 * reach);
    }
}

static void measure_shake(struct vision_stream *stream, const struct shake_args *args)
{
    (void)stream;
    struct lk_window window;
    lk_window_shape(&window, POINT_WINDOW, 1);
    window.ignores_brightness = true;
    for (int i = 0; !args->restart && i < SHAKE_ANCHORS; i++) {
        struct lk_position next = args->state->anchors[(i + 1) % SHAKE_ANCHORS].at;
        prefetch_window(&args->reference, SHAKE_LEVEL, next.x, next.y);
        shake_find_anchor(&window, args, i);
    }
    shake_conclude(args, args->state);
}

static void follow_points(const struct point_args *args)
{
    struct point_state *state = args->state;
    struct search_scratch scratch;
    struct lk_window window;
    lk_window_shape(&window, POINT_WINDOW, 1);
    for (int slot = 0; slot < state->count; slot++) {
        const struct followed_point *next = &state->points[(slot + 1) % state->count];
        for (int level = 0; level <= next->level; level++) {
            prefetch_window(&args->earlier, level, next->point.x, next->point.y);
            prefetch_window(&args->later, level, next->point.x + next->point.dx,
                            next->point.y + next->point.dy);
        }
        state->points[slot] = point_follow(&window, &scratch, args, slot);
        int cell = state->points[slot].cell;
        if (cell < 0)
            continue;
        if (state->occupants[cell].oldest == 0)
            state->occupants[cell].oldest = VISION_MAX_POINTS - slot;
        state->occupants[cell].youngest = slot + 1;
    }
}

static void update(struct vision_stream *stream, const struct point_args *args)
{
    (void)stream;
    struct point_state *state = args->state;
    int blob_count = args->blobs.list->count, cells = 0, count = 0;
    if (state->count == 0 && blob_count == 0)
        return;
    size_t mask_bytes = sizeof(uint32_t) * args->mask.stride_words * args->mask.height;
    prefetch_bytes(args->earlier_mask.words, mask_bytes);
    follow_points(args);
    for (int blob = 0; blob < blob_count; blob++) {
        struct blob_grid grid = blob_grid(args, blob);
        for (int index = 0; index < grid.columns * grid.rows; index++)
            point_seed(args, blob, grid, index);
        if (grid.columns * grid.rows * blob_count > cells)
            cells = grid.columns * grid.rows * blob_count;
    }

    for (int slot = 0; slot < state->count; slot++)
        if (point_survives(state, slot))
            state->points[count++] = state->points[slot];
    for (int cell = 0; cell < cells && count < VISION_MAX_POINTS; cell++)
        if (state->seeds[cell].slope > 0)
            state->points[count++] = point_from_seed(args, cell, ++state->last_id);
    for (int slot = 0; slot < count; slot++)
        args->report->points[slot] = state->points[slot].point;
    state->count = args->report->count = count;
    memset(state->occupants, 0, cells * sizeof *state->occupants);
    memset(state->seeds, 0, cells * sizeof *state->seeds);
    memcpy(args->earlier_mask.words, args->mask.words, mask_bytes);
}

DEFINE_KERNELS(point) = {.measure_shake = measure_shake, .update = update};
