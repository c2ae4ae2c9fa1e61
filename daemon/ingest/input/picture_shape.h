/* How a coded picture is meant to be shown, and how FFmpeg carries that. */
#pragma once

#include "gpu/vision.h"

#include <libavformat/avformat.h>

/* Zeroed: nothing is signalled. */
struct picture_shape {
    AVRational pixel_aspect; /* a coded pixel's width over its height; 0 when unknown */
    struct vision_orientation orientation;
};

/* Clockwise. */
#define QUARTER_TURN ((struct vision_orientation){.transposed = true, .flipped_x = true})

struct vision_orientation orientation_then(struct vision_orientation first,
                                           struct vision_orientation second);
struct vision_orientation orientation_inverse(struct vision_orientation orientation);
bool orientation_equal(struct vision_orientation a, struct vision_orientation b);
bool orientation_is_upright(struct vision_orientation orientation);

/* False for 0, and for a shape that no camera's pixels have. */
bool pixel_aspect_is_known(AVRational pixel_aspect);
/* The known shape that is nearest to a ratio. */
AVRational pixel_aspect_nearest(double ratio);
/* 1 for pixels that are unknown, or so nearly square that nobody would see it. */
double pixel_aspect_value(AVRational pixel_aspect);

bool pixel_aspect_equal(AVRational a, AVRational b);

/* Makes a size that of the same picture in square pixels. One side grows, so no detail is lost. */
void picture_true_size(AVRational pixel_aspect, int *width, int *height);

/* The container's if that is known, or else the frame's own. */
AVRational pixel_aspect_of(AVRational container, const AVFrame *frame);

/* Whether the frame says how it lies; `out` is left alone if not. */
bool frame_orientation(const AVFrame *frame, struct vision_orientation *out);

/* A file's packets carry its orientation, and decoders pass that on to their frames. The second
 * returns 0 or FFmpeg's error. */
struct vision_orientation packet_orientation(const AVPacket *packet);
int packet_set_orientation(AVPacket *packet, struct vision_orientation orientation);

/* What the container says. Afterwards the stream's `codecpar` has that pixel shape and no
 * orientation, with any version of FFmpeg. */
struct picture_shape stream_take_shape(AVStream *stream);
/* For a muxer that has not written its header. Returns 0 or FFmpeg's error. */
int stream_set_shape(AVStream *stream, struct picture_shape shape);
