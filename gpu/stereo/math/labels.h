/* The label filter works on tiles: a copy of part of the picture, with a margin of one radius. */
#pragma once

#include "gpu/runtime/math/bytes.h"
#include "gpu/stereo/labels.h"

enum {
    NO_LABEL = -1, /* outside the picture */
};

struct label_tile {
    float *labels;
    int32_t *colours; /* a channel in each byte */
    const float *weights;
    int stride;
};

/* `at` counts pixels from the first of the picture. */
LANE_FN void store_labels(const struct labels_args *args, int at, lane_f labels)
{
    if (args->label_bytes == 1)
        store_u8(args->to + at, to_int(labels));
    else
        store_u16((uint16_t *)args->to + at, to_int(labels));
}

/* Above, left, below, right. */
LANE_FN int neighbour_offset(const struct label_tile *tile, int side)
{
    return (side % 2 ? 1 : tile->stride) * (side < 2 ? -1 : 1);
}

/* From here on, `at` is a place in the tile. */
LANE_FN lane_mask on_label_edge(const struct labels_args *args, const struct label_tile *tile,
                                int at)
{
    lane_f own = load_f32(tile->labels + at), step = splat_f(0);
    UNROLLED
    for (int side = 0; side < 4; side++) {
        lane_f other = load_f32(tile->labels + at + neighbour_offset(tile, side));
        step = max_f(step, select_f(other < 0, splat_f(0), abs_f(other - own)));
    }
    return (step >= args->edge) & (own >= 0);
}

LANE_FN lane_i largest_channel_difference(lane_i a, lane_i b)
{
    lane_i steps = (lane_i)difference_b((lane_b)a, (lane_b)b);
    return max_i(max_i(steps & 255, steps >> 8 & 255), steps >> 16);
}

LANE_FN lane_f best_label(const struct labels_args *args, const struct label_tile *tile, lane_i at)
{
    lane_f candidates[5] = {gather_f32(tile->labels, at)}, costs[5] = {splat_f(0)};
    UNROLLED
    for (int side = 0; side < 4; side++) {
        lane_f other = gather_f32(tile->labels, at + neighbour_offset(tile, side));
        candidates[side + 1] = select_f(other < 0, candidates[0], other);
    }
    lane_i colour = gather_i32(tile->colours, at);
    const float *nearness = tile->weights + COLOUR_STEPS;
    for (int y = -args->radius; y <= args->radius; y++)
        for (int x = -args->radius; x <= args->radius; x++) {
            lane_i there = at + (y * tile->stride + x);
            lane_f label = gather_f32(tile->labels, there);
            lane_i step = largest_channel_difference(gather_i32(tile->colours, there), colour);
            lane_f weight = gather_f32(tile->weights, step) * *nearness++;
            weight = select_f(label < 0, splat_f(0), weight);
            UNROLLED
            for (int i = 0; i < 5; i++)
                costs[i] += weight * min_f(abs_f(label - candidates[i]), splat_f(args->cap));
        }
    UNROLLED
    for (int i = 1; i < 5; i++) {
        candidates[0] = select_f(costs[i] < costs[0], candidates[i], candidates[0]);
        costs[0] = min_f(costs[i], costs[0]);
    }
    return candidates[0];
}
