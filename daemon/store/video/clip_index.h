/* The front of an MP4 file whose pictures lie elsewhere. */
#pragma once

#include "daemon/ingest/input/picture_shape.h"

/* One coded picture. */
struct clip_sample {
    int64_t pts; /* in VIDEO_TIME_BASE; those before 0 are decoded but not shown */
    bool key;
    int file;
    int size;
    int64_t offset;
};

/* Makes the bytes that, followed by the samples in this order, are a whole MP4 file. The samples
 * are in decoding order, in the form that an MP4 track of `format` holds.
 * `creation_time` dates the file, unless it is 0. Returns their size, or an FFmpeg error. Free
 * `*out` with av_free(), after a failure too. */
int clip_index_build(const AVCodecParameters *format, struct vision_orientation orientation,
                     const struct clip_sample *samples, int count, double creation_time,
                     uint8_t **out);
