/* Reads a picture file: PNG, JPEG, or whatever else FFmpeg knows, upright and in square pixels. */
#pragma once

#include "base/error.h"
#include "gpu/vision.h"

enum still_format {
    STILL_GREY,   /* 8 bits, full range; colour is weighted as in BT.601 */
    STILL_RGB,    /* 8 bits each, interleaved */
    STILL_GREY16, /* uint16_t; an 8-bit file's values are multiplied by 257 */
    STILL_RGB16,
};

struct still {
    int width, height;
    int channels;   /* 1 or 3 */
    int file_bits;  /* per sample in the file */
    bool file_grey; /* the file has no colour */
    void *data;     /* rows without padding */
    /* A view of `data` whose channels are R, G and B; of 16-bit samples, their high bytes. */
    struct vision_frame frame;
};

bool still_read(const char *path, enum still_format format, struct still *out, struct error *error);
/* Refuses two pictures, read from `paths`, that differ in size. */
bool still_check_sizes(const char *const paths[2], const struct still *first,
                       const struct still *second, struct error *error);
/* Two pictures that must be of one size. Free both, also after a failure. */
bool still_read_pair(const char *const paths[2], enum still_format format, struct still out[2],
                     struct error *error);
/* Harmless on a zeroed still, and after a failed read. */
void still_free(struct still *still);
