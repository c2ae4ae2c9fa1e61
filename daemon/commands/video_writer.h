/* Encodes pictures into a video file, for `vigil analyze`. */
#pragma once

#include "api/image/image.h"

#include <libavutil/rational.h>

enum video_kind {
    VIDEO_MASKS,   /* IMAGE_GREY8 in; lossless FFV1 in Matroska, at the rate given */
    VIDEO_OVERLAY, /* IMAGE_YUV420 in; H.264 in MP4, at the times given */
    VIDEO_CAMERA,  /* the same, but encoded as a camera would: 4 Mbit/s without reordering */
};

struct video_writer;

/* The first picture creates the file and gives it its size; later ones are scaled to that. */
struct video_writer *video_writer_open(const char *path, enum video_kind kind, AVRational rate,
                                       struct error *error);
bool video_writer_add(struct video_writer *writer, const struct image *picture, double time_s,
                      struct error *error);
/* Finishes the file and frees the writer, also after a failure. Takes NULL. */
bool video_writer_close(struct video_writer *writer, struct error *error);
