/* Runs the sparse Lucas-Kanade kernel on given points, from each frame into the next. */
#pragma once

#include "gpu/points/lk.h"

enum {
    SPARSE_LK_MAX_POINTS = 1 << 20,
};

struct sparse_lk;

/* Fixed for the tracker's life. */
struct sparse_lk_shape {
    int width, height; /* frames are scaled to this */
    int channels;      /* 1 or 3 */
    int max_points;
};

enum vision_status sparse_lk_create(struct vision_stream *stream,
                                    const struct sparse_lk_shape *shape, struct sparse_lk **out);
void sparse_lk_destroy(struct sparse_lk *tracker);

/* Follows each track from the last frame given into `frame`, which then becomes the last frame.
 * The first call must have a `count` of 0. Every back end gives the same bits. */
enum vision_status sparse_lk_update(struct sparse_lk *tracker, const struct vision_frame *frame,
                                    const struct lk_params *params, struct lk_track *tracks,
                                    int count);
