/* Shapes and text on an IMAGE_YUV420. Positions are fractions of the picture; whatever falls
 * outside it is cut off. Line widths and letters grow with the picture. */
#pragma once

#include "api/image/image.h"
#include "base/geometry.h"

struct color {
    uint8_t y, u, v;
};

struct color color_from_rgb(uint32_t rgb);

struct tint {
    struct color color;
    uint8_t opacity; /* in 256ths */
};

/* Mixes each tint into the 2x2 pixels of one chroma sample, from sample `left` of row `y` on. */
void draw_tints(struct image *picture, int left, int y, const struct tint *tints, int count);

void draw_dot(struct image *picture, struct point at, struct color color);
void draw_path(struct image *picture, const struct point *points, int count, struct color color);
void draw_box(struct image *picture, struct box box, struct color color);

/* Capitals on a plate of `color` that stands on `corner`, moved to fit the picture. */
void draw_label(struct image *picture, struct point corner, const char *text, struct color color);

/* Tints the pixels that are set in `mask`, an IMAGE_GREY8 of any size. */
void draw_mask(struct image *picture, const struct image *mask, struct color color);
