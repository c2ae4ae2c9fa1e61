/* What vigil saw, drawn over an IMAGE_YUV420 of any size. Any thread. */
#pragma once

#include "api/image/image.h"
#include "base/records.h"
#include "config/settings.h"

enum overlay_layer {
    OVERLAY_MASK = 1 << 0,
    OVERLAY_RULES = 1 << 1, /* zones, lines and areas */
    OVERLAY_REJECTED = 1 << 2,
    OVERLAY_TRAILS = 1 << 3,
    OVERLAY_POINTS = 1 << 4,
    OVERLAY_OBJECTS = 1 << 5,
    OVERLAY_ALL = (1 << 6) - 1,
};

/* A layer whose data is missing is left out. */
struct overlay {
    unsigned layers;
    const struct tracks *tracks;
    const struct image *mask; /* IMAGE_GREY8 of any size */
    const struct rule *rules;
    int rule_count;
};

void overlay_draw(struct image *picture, const struct overlay *overlay);

/* Tints what a segmentation selected. */
void overlay_selection(struct image *picture, const struct image *mask);

/* Colours the picture by `cells`, from blue for the least to red for the most. */
void overlay_heat(struct image *picture, const float *cells, int columns, int rows);
