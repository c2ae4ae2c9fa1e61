/* The kernel behind struct sparse_lk. */
#pragma once

#include "gpu/image/pyramid.h"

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
