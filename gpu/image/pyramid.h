/* A picture at successive half sizes, each smoothed with the five-tap binomial filter. */
#pragma once

#include "gpu/image/image.h"

enum {
    PYRAMID_MAX_LEVELS = 6,
};

/* Pixel (x, y) of a level lies on pixel (2x, 2y) of the one before. Sides are rounded up. */
struct pyramid {
    struct plane levels[PYRAMID_MAX_LEVELS][3];
    int level_count, channels;
};

/* Allocates the levels above the first, which the caller supplies: at most `levels` in all, and
 * only those with sides longer than `window`. */
struct pyramid pyramid_allocate(struct arena *arena, int width, int height, int channels,
                                int levels, int window);

/* How many of the first `levels` have sides longer than `window`; the first always counts. */
int pyramid_usable_levels(int width, int height, int levels, int window);

/* Queues the making of the first `levels` levels from the first. */
void pyramid_build(struct vision_stream *stream, const struct pyramid *pyramid, int levels);

/* The same for planes that are no pyramid's. */
void planes_halve(struct vision_stream *stream, const struct plane *planes, int count);

struct halve_args {
    struct plane from, to;
};

/* Each plane is made from the one before it. */
struct halve_thrice_args {
    struct plane from, to[3];
};

struct pyramid_kernels {
    void (*halve)(struct vision_stream *stream, const struct halve_args *args);
    /* Saves two launches; NULL on the CPU, which has none. */
    void (*halve_thrice)(struct vision_stream *stream, const struct halve_thrice_args *args);
};
DECLARE_KERNELS(pyramid);
