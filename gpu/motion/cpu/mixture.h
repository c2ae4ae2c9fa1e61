/* The step of the mixture that nearly all pixels end with, on the CPU. */
#pragma once

#include "gpu/motion/math/mixture.h"

/* Returns the pixels that missed their leading mode, as bits. */
LANE_FN uint32_t update_vector(const struct mixture_update_args *args, int channels,
                               struct sample sample, uint32_t held_now, int x, int y)
{
    lane_mask held = lane_from_bits(held_now);
    sample.rate = select_f(held, splat_f(0), sample.rate);
    struct mode leading = load_mode(&args->model, channels, 0, x, y);
    lane_mask settled = update_leading(&leading, &sample, args, channels) | held;
    if (args->params.rate > 0)
        store_mode(&args->model, channels, 0, x, y, leading);
    if (__builtin_expect(lane_all(settled), 1))
        return 0;
    prefetch_others(&args->model, channels, x, y);
    return lane_bits(lane_not(settled) & (x + lane_index() < args->model.width));
}
