/* Turning and blacking out, for LANES samples of row y from column x on. x is a multiple of LANES
 * and lies inside the plane. */
#pragma once

#include "gpu/image/canvas.h"
#include "gpu/runtime/math/lanes.h"

LANE_FN void turn_samples(const struct turn_args *args, int x, int y)
{
    lane_i column = min_i(x + lane_index(), splat_i(args->to.width - 1));
    lane_i index = args->origin + y * args->step_y + column * args->step_x;
    store_u8(args->to.data + y * args->to.stride + x, gather_u8(args->from, index));
}

LANE_FN uint32_t hidden_bits(const struct hide_args *args, int x, int y)
{
    return args->hidden.words[y * args->hidden.stride_words + x / 32] >> x % 32;
}

LANE_FN void hide_samples(const struct hide_args *args, int x, int y)
{
    uint8_t *samples = args->plane.data + y * args->plane.stride + x;
    lane_mask hidden = lane_from_bits(hidden_bits(args, x, y));
    if (lane_any(hidden))
        store_u8(samples, select_i(hidden, splat_i(args->black), load_u8(samples)));
}
