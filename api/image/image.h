/* Pixels in host memory. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

enum image_format {
    IMAGE_GREY8,
    IMAGE_GREY16, /* native byte order */
    IMAGE_RGB,    /* 8 bits each, packed */
    IMAGE_YUV420, /* full range, three planes, chroma sides rounded up */
    IMAGE_FLOW,   /* two floats per pixel: dx, dy */
};

/* Rows are tight. Only IMAGE_YUV420 has more than one plane. An image may also be filled in by
 * hand around borrowed pixels; it is then not given to image_free(). */
struct image {
    enum image_format format;
    int width, height;
    uint8_t *planes[3];
};

/* Allocates pixels without clearing them. */
bool image_create(struct image *image, enum image_format format, int width, int height,
                  struct error *error);
/* Leaves `image` zeroed, and takes a zeroed one. */
void image_free(struct image *image);

int image_plane_count(const struct image *image);
int image_row_bytes(const struct image *image, int plane);
int image_rows(const struct image *image, int plane);
