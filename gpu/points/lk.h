/* Sparse pyramidal Lucas-Kanade, grey or colour: its settings, and a kernel for given points. */
#pragma once

#include "gpu/image/pyramid.h"

enum {
    LK_MAX_WINDOW = 21,
};

struct lk_params {
    int window;           /* pixels to a side: odd, from 3 */
    int levels;           /* those no larger than the window are left out */
    int max_steps;        /* per level, 1..100 */
    float min_step;       /* a level ends with a step shorter than this many pixels */
    float min_eigenvalue; /* a point with less is lost */
    bool use_guess;       /* start from each track's `to` instead of its `from` */
};

#define LK_DEFAULTS      \
    ((struct lk_params){ \
        .window = 21, .levels = 4, .max_steps = 30, .min_step = 0.01F, .min_eigenvalue = 1e-4F})

/* Pixel centres lie at whole numbers. */
struct lk_position {
    float x, y;
};

struct lk_track {
    struct lk_position from, to;
    /* The mean absolute difference between the two windows, in grey levels; 0 if lost. */
    float error;
    /* The smaller eigenvalue of the window's gradient matrix, per pixel and summed over the
     * channels. A slope of 32 grey levels a pixel counts as 1. */
    float min_eigenvalue;
    /* False if the window has left the picture or has too little texture. */
    bool found;
};

struct lk_args {
    struct pyramid earlier, later;
    struct lk_params params; /* with only usable levels */
    struct lk_track *tracks;
    int count;
};

struct lk_kernels {
    void (*follow)(struct vision_stream *stream, const struct lk_args *args);
};
DECLARE_KERNELS(lk);
