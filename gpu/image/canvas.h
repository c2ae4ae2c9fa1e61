/* The kernels behind gpu/vision/canvas.h. */
#pragma once

#include "gpu/image/image.h"

/* Sample x, y of `to` is from[origin + x * step_x + y * step_y]. */
struct turn_args {
    const uint8_t *from;
    int origin, step_x, step_y;
    struct plane to;
};

struct hide_args {
    struct plane plane;
    struct bit_mask hidden; /* of the same size */
    int black;
};

struct canvas_kernels {
    void (*turn)(struct vision_stream *stream, const struct turn_args *args);
    void (*hide)(struct vision_stream *stream, const struct hide_args *args);
};
DECLARE_KERNELS(canvas);
