/* JPEG and PNG files in memory. Any thread may call these. */
#pragma once

#include "api/image/image.h"

/* The caller frees `bytes` with free(). */
struct encoded {
    uint8_t *bytes;
    size_t size;
};

/* Takes IMAGE_GREY8, IMAGE_RGB and IMAGE_YUV420. */
bool jpeg_encode(const struct image *image, struct encoded *out, struct error *error);

/* Reads a file of jpeg_encode() in colour as IMAGE_YUV420, shrunk to `max_width` unless that is 0.
 */
bool jpeg_decode(const struct encoded *file, int max_width, struct image *out, struct error *error);

/* Takes every format but IMAGE_FLOW; YUV is stored as RGB. */
bool png_encode(const struct image *image, struct encoded *out, struct error *error);

/* Between IMAGE_RGB and IMAGE_YUV420: makes `out` in the format that `image` is not. */
bool image_convert(const struct image *image, struct image *out, struct error *error);

/* Reads a PNG file of at most `max_pixels` as IMAGE_GREY8. */
bool png_decode_grey(const uint8_t *bytes, size_t size, int max_pixels, struct image *out,
                     struct error *error);
