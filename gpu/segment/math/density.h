/* Colour densities as blurred histograms, and the data terms that they give. */
#pragma once

#include "gpu/runtime/math/lanes.h"
#include "gpu/segment/density.h"

LANE_FN lane_i colour_bin(const struct planar_image *picture, int x, int y)
{
    lane_i bin = splat_i(0);
    UNROLLED
    for (int channel = 0; channel < 3; channel++) {
        const struct plane *plane = &picture->planes[channel];
        bin = bin << DENSITY_BITS |
              load_u8(plane->data + y * plane->stride + x) >> (8 - DENSITY_BITS);
    }
    return bin;
}

/* The cell that each pixel counts in, or -1. */
LANE_FN lane_i sample_cell(const struct histogram_args *args, int x, int y)
{
    lane_i mark = load_u8(args->marks.data + y * args->marks.stride + x);
    lane_i bin = colour_bin(&args->picture, x, y);
    return select_i((mark == 0) | (x + lane_index() >= args->marks.width), splat_i(-1),
                    select_i(mark == (int)VISION_MARK_OBJECT, bin, bin + (int)DENSITY_BINS));
}

LANE_FN void blur_cells(const struct blur_args *args, int first)
{
    int shift = args->axis * DENSITY_BITS;
    lane_i cell = first + lane_index(), position = cell >> shift & (DENSITY_SIDE - 1);
    lane_f sum = splat_f(0);
    for (int step = -args->radius; step <= args->radius; step++) {
        lane_mask inside = (position + step >= 0) & (position + step < (int)DENSITY_SIDE);
        lane_f value = gather_f32(args->from, select_i(inside, cell + step * (1 << shift), cell));
        sum += select_f(inside, value, splat_f(0)) * args->weights[step < 0 ? -step : step];
    }
    store_f32(args->to + first, sum);
}

/* Within 2% up to e^20 either way. Square roots, unlike logf(), round alike on every back end. */
LANE_FN lane_f logarithm(lane_f value)
{
    UNROLLED
    for (int i = 0; i < 6; i++)
        value = sqrt_f(value);
    return 32.0F * (value - 1.0F / value);
}

LANE_FN void write_terms(const struct terms_args *args, int x, int y)
{
    /* A colour that nobody marked is evidence for neither side. */
    const float unseen = 3e-6F;
    lane_i bin = colour_bin(&args->picture, x, y);
    lane_i column = min_i(x + lane_index(), splat_i(args->picture.planes[0].width - 1));
    lane_f odds = gather_f32(args->odds + (y >> args->odds_shift) * args->odds_width,
                             column >> args->odds_shift);
    lane_f object = gather_f32(args->density, bin) * args->object_scale + unseen;
    lane_f background =
        gather_f32(args->density + DENSITY_BINS, bin) * args->background_scale + unseen;
    lane_f term = logarithm(object / (background * odds + args->anything));
    store_i16(args->terms + y * args->picture.planes[0].stride + x,
              round_to_int(term * (float)COST_SCALE));
}
