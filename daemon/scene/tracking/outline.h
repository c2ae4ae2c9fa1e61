/* The shape of the foreground in a box, from the cells. */
#pragma once

#include "daemon/scene/tracking/frame.h"

/* The foreground in each column and each row of cells, in cells. */
struct outline {
    struct cell_range range;
    float columns[VISION_MAX_CELLS], rows[VISION_MAX_CELLS]; /* from the range's left and top */
};

void outline_measure(struct outline *outline, const struct vision_cells *cells, struct box box);

/* Pixels of foreground. */
float outline_area(const struct vision_cells *cells, struct box box);

/* `box` without the thin things that stick out of the body in it: a wire it touches, specks, the
 * tip of a shadow. */
struct box outline_trim(const struct vision_cells *cells, struct box box);
