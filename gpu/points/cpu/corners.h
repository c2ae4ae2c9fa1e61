/* Corners on the CPU, a row of the window at a time: part of gpu/points/math/corners.h. */
#pragma once

#include "gpu/runtime/cpu/words.h"

LANE_FN bool corner_is_inside(const struct plane *plane, int x, int y)
{
    const int reach = CORNER_RADIUS + 1;
    return x >= reach && y >= reach && x + reach < plane->width && y + reach < plane->height;
}

/* corner_strength() with a spacing of 1, where no sample needs clamping. */
LANE_FN float inner_corner_strength(const struct plane *plane, int x, int y)
{
    const words kept = {-1, -1, -1, -1, -1};
    _Static_assert(CORNER_RADIUS == 2, "`kept` covers a row of the window");
    int stride = plane->stride;
    lane_i xx = {0}, xy = {0}, yy = {0};
    UNROLLED
    for (int down = -CORNER_RADIUS; down <= CORNER_RADIUS; down++) {
        const uint8_t *row = plane->data + (y + down) * stride + x - CORNER_RADIUS;
        words slope_x = (widen_bytes(row + 1) - widen_bytes(row - 1)) & kept;
        words slope_y = (widen_bytes(row + stride) - widen_bytes(row - stride)) & kept;
        xx += dot_pairs(slope_x, slope_x);
        xy += dot_pairs(slope_x, slope_y);
        yy += dot_pairs(slope_y, slope_y);
    }
    return smaller_eigenvalue((float)(xx[0] + xx[1] + xx[2]), (float)(xy[0] + xy[1] + xy[2]),
                              (float)(yy[0] + yy[1] + yy[2]));
}
