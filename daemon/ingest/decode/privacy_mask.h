/* Where privacy areas, which are drawn on the picture of `url`, lie in a stream's frames. What the
 * two streams say of themselves may leave that open, and then every place is hidden that fits. */
#pragma once

#include "base/geometry.h"
#include "daemon/ingest/input/picture_shape.h"

/* How a stream's frames are read. */
struct decoded_view {
    int width, height; /* as coded */
    double aspect;     /* the true width over the height, before it is turned */
    bool is_stated;    /* by a setting or a signal; else its pixels are only taken to be square */
    struct vision_orientation signalled, turn; /* the second is applied */
};

bool decoded_view_equal(const struct decoded_view *a, const struct decoded_view *b);

/* Whether two ratios of sides are the same, but for rounding to other sizes. */
bool aspect_is_same(double a, double b);

struct privacy_areas {
    const struct polygon *shapes;
    int count;
    int disparities, analysis_height; /* no disparities without stereo */
};

enum {
    MAX_TURNS = 4,
    MAX_PLACEMENTS = 2 * MAX_TURNS,
};

struct ratio_range {
    double least, most;
};

/* Ways in which the drawn picture may lie in another. It is scaled about its middle, in width by a
 * factor in `wider` or in height by the inverse of one. */
struct placement {
    struct ratio_range wider;
    bool is_pair;                   /* then it is put in the left half */
    struct vision_orientation turn; /* and then turned */
};

/* All that the mask allows for. Returns their number. */
int privacy_placements(const struct privacy_areas *areas, const struct decoded_view *drawn,
                       const struct decoded_view *own, struct placement out[MAX_PLACEMENTS]);

/* The cells of vision_canvas_params.hidden for the frames of `own`, with areas that are drawn on
 * `drawn`, which may be the same. For free(); NULL without memory. */
uint8_t *privacy_mask_create(const struct privacy_areas *areas, const struct decoded_view *drawn,
                             const struct decoded_view *own);
