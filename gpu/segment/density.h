/* The kernels that turn marked colours into data terms. */
#pragma once

#include "gpu/image/image.h"

#include "gpu/vision/segment.h"

enum {
    DENSITY_BITS = 5, /* per channel */
    DENSITY_SIDE = 1 << DENSITY_BITS,
    DENSITY_BINS = DENSITY_SIDE * DENSITY_SIDE * DENSITY_SIDE,
    DENSITY_CELLS = 2 * DENSITY_BINS, /* the object's, then the background's */
    /* Data terms and the costs of edges are whole multiples of a nat over this. */
    COST_SCALE = 16,
};

struct histogram_args {
    struct planar_image picture;
    struct plane marks;
    float *counts; /* zeroed; whole numbers, so the order of adding does not matter */
};

struct blur_args {
    const float *from;
    float *to;
    int axis, radius;
    float weights[DENSITY_SIDE]; /* by distance */
};

struct terms_args {
    struct planar_image picture;
    const float *density;
    float object_scale, background_scale; /* one over the number of samples */
    float anything;                       /* added to the background's density everywhere */
    /* How much more likely a place is to be background, whatever its colour. It has a value for
     * each square of 2^odds_shift pixels. */
    const float *odds;
    int odds_width, odds_shift;
    int16_t *terms; /* the log of the odds of being selected; the picture's stride */
};

struct density_kernels {
    void (*histogram)(struct vision_stream *stream, const struct histogram_args *args);
    void (*blur)(struct vision_stream *stream, const struct blur_args *args);
    void (*terms)(struct vision_stream *stream, const struct terms_args *args);
};
DECLARE_KERNELS(density);
