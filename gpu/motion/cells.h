/* A coarse summary of a frame and its mask, small enough to send to the host every frame. */
#pragma once

#include "gpu/image/image.h"

#include "gpu/vision/motion.h"

/* The width, height and side of the cells for a picture, without their data. */
struct vision_cells cells_shape(int width, int height);

struct cells_args {
    struct planar_image frame;
    struct bit_mask mask;
    int columns, rows, side;
    /* Kernel memory for 1 + channels planes of tight rows: the foreground, then each channel. */
    uint8_t *out;
};

struct cells_kernels {
    void (*measure)(struct vision_stream *stream, const struct cells_args *args);
};
DECLARE_KERNELS(cells);
