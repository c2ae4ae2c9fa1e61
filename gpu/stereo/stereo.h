/* Semi-global matching (Hirschmüller, 2008) along three paths: from the left, the right and above.
 * With none from below, the CPU needs only one row of costs at a time. */
#pragma once

#include "gpu/stereo/labels.h"

enum {
    FEATURES = 5, /* bytes that describe a pixel */
    /* Bytes that may be used before the first row of the views, features, winners and `filled`. */
    STEREO_MARGIN = 320,
};

struct stereo_args {
    struct plane views[2]; /* left, right; with room for two more samples either side of a row */
    int disparities;
    /* A pixel has `depth` slots. The first holds the largest disparity, so that they face
     * ascending pixels of the right view; those past disparity 0 are padding. */
    int depth;
    int stride; /* in pixels, of everything below */
    /* One row of each where the back end works row by row; otherwise all. */
    uint8_t *features;      /* for each row, FEATURES rows of each view */
    uint8_t *costs, *sums;  /* `depth` for each pixel */
    uint8_t *winners[2];    /* the best disparities of each view */
    uint8_t *above, *jumps; /* row by row only: the path from above, and jump penalties */
    uint16_t *checked;
    uint16_t *filled, *smooth; /* `filled` has room for one more either side of a row */
};

struct stereo_kernels {
    bool row_by_row;
    int (*depth_for)(int disparities);
    void (*match)(struct vision_stream *stream, const struct stereo_args *args); /* to `checked` */
    void (*fill)(struct vision_stream *stream, const struct stereo_args *args);  /* to `smooth` */
};
DECLARE_KERNELS(stereo);
