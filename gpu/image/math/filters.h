/* Small filters and the rule for borders. The macros take scalars and vectors alike. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "gpu/image/image.h"
#include "gpu/runtime/math/lanes.h"

/* The weights add up to 16. */
#define BINOMIAL_5(a, b, c, d, e) ((a) + (e) + 4 * ((b) + (d)) + 6 * (c))

/* Scharr's smoothing across the direction of a central difference: the result is 32 slopes. */
enum {
    SCHARR_SIDE = 3,
    SCHARR_CENTRE = 10,
};
#define SCHARR_3(a, b, c) (SCHARR_SIDE * ((a) + (c)) + SCHARR_CENTRE * (b))

LANE_FN int clamp_index(int index, int count)
{
    int capped = index < count - 1 ? index : count - 1;
    return capped > 0 ? capped : 0;
}

LANE_FN int index_distance(int a, int b)
{
#ifdef __CUDACC__
    return (int)__sad(a, b, 0); /* one instruction, which the compiler does not find itself */
#else
    return abs(a - b);
#endif
}

/* Mirrors about the first and last sample, which are not repeated: -1 gives 1. */
LANE_FN int mirror_index(int index, int count)
{
    int last = count - 1, mirrored = index_distance(last, index_distance(last, abs(index)));
    return mirrored < last ? mirrored : last;
}

LANE_FN float smaller_eigenvalue(float xx, float xy, float yy)
{
    return (xx + yy - sqrtf((xx - yy) * (xx - yy) + 4 * xy * xy)) * 0.5F;
}

/* Pixels from x on. The border repeats outside the plane. */
LANE_FN lane_i load_clamped(const struct plane *plane, int x, int y)
{
    const uint8_t *row = plane->data + clamp_index(y, plane->height) * plane->stride;
    if (LANES > 1 && x >= 0 && x + LANES <= plane->width)
        return load_u8(row + x);
    return gather_u8(row, clamp_i(x + lane_index(), 0, plane->width - 1));
}
