/* Sparse pyramidal Lucas-Kanade: follows given points from each frame into the next. */
#pragma once

#include "gpu/vision/core.h"

enum {
    PYRAMID_MAX_LEVELS = 6,
    LK_MAX_WINDOW = 21,
    SPARSE_LK_MAX_POINTS = 1 << 20,
};

struct sparse_lk;

/* Fixed for the tracker's life. */
struct sparse_lk_shape {
    int width, height; /* frames are scaled to this */
    int channels;      /* 1 or 3 */
    int max_points;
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

enum vision_status sparse_lk_create(struct vision_stream *stream,
                                    const struct sparse_lk_shape *shape, struct sparse_lk **out);
void sparse_lk_destroy(struct sparse_lk *tracker);

/* Follows each track from the last frame given into `frame`, which then becomes the last frame.
 * The first call must have a `count` of 0. Every back end gives the same bits. */
enum vision_status sparse_lk_update(struct sparse_lk *tracker, const struct vision_frame *frame,
                                    const struct lk_params *params, struct lk_track *tracks,
                                    int count);
