/* The edge-aware label filter, on labels in kernel memory. */
#pragma once

#include "gpu/image/image.h"

#include "gpu/vision/stereo.h"

enum {
    COLOUR_STEPS = 256,
};

/* One colour of the checkerboard: every label of `from` is copied or replaced into `to`. */
struct labels_args {
    struct planar_image guide; /* gives the size; no chroma shift */
    uint8_t *from, *to;        /* rows of the guide's stride, in labels */
    int label_bytes, parity, radius;
    float edge, cap;
    const float *weights; /* by colour difference; then by place in the window, row by row */
};

struct labels_kernels {
    void (*refine)(struct vision_stream *stream, const struct labels_args *args);
};
DECLARE_KERNELS(labels);

/* The caller puts the labels in pass.from, and finds the result there. */
struct label_filter {
    struct labels_args pass;
    int iterations;
};

/* Bad parameters fail the arena. */
struct label_filter label_filter_allocate(struct arena *arena,
                                          const struct vision_label_params *params, int width,
                                          int height, int label_bytes);

/* Queues the scaling of `guide` to the labels' size, which is at most the allocated one. */
enum vision_status label_filter_guide(struct vision_stream *stream, struct label_filter *filter,
                                      const struct vision_frame *guide, int width, int height);

void label_filter_queue(struct vision_stream *stream, const struct label_filter *filter);
