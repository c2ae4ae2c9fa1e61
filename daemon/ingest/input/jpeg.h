/* What can be learned from a JPEG picture's markers, without decoding it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts zeroed. */
struct jpeg_search {
    bool begun; /* a picture has, at `start` */
    size_t start;
    size_t position; /* of the next byte to look at */
};

/* Looks for the first whole picture in `bytes`, which may have grown since the last call. Returns
 * where it ends, or 0. A picture that was cut short ends where the next begins.
 *
 * Cameras get the boundaries, types and lengths of a multipart stream wrong in many ways, so
 * whatever is between the pictures is ignored. */
size_t jpeg_find_end(struct jpeg_search *search, const uint8_t *bytes, size_t size);

/* Leaves them alone if there is no frame header. FFmpeg's parser does not report a size. */
void jpeg_read_size(const uint8_t *bytes, size_t size, int *width, int *height);
