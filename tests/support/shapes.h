#pragma once

#include "base/geometry.h"

/* A simple polygon of 4 to POLYGON_MAX_POINTS points inside the picture, seldom convex. */
struct polygon random_polygon(uint64_t *seed);
