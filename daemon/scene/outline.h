/* Turns a mask into polygons that can serve as zones. */
#pragma once

#include "base/geometry.h"

enum {
    OUTLINE_MAX_POLYGONS = 8,
    OUTLINE_MAX_POINTS = 48, /* few enough to drag by hand */
};

/* The simplified outer outlines of the largest parts of `mask` (tight rows, non-zero inside),
 * largest first. Each passes polygon_check(). Holes and specks are left out.
 * Returns how many there are, or -1 without memory. */
int outline_trace(const uint8_t *mask, int width, int height,
                  struct polygon out[OUTLINE_MAX_POLYGONS]);
