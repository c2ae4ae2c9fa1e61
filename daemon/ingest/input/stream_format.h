/* Follows a stream's codec, size and parameter sets without decoding it. A camera may announce
 * them at the start, send them with its keyframes, or change them at any keyframe. */
#pragma once

#include "base/error.h"

#include <libavcodec/bsf.h>
#include <libavformat/avformat.h>

#include <stdbool.h>

#define NOT_JPEG_MESSAGE "the parts of the stream are not JPEG pictures; check the path in url"

/* Starts zeroed. */
struct stream_format {
    AVCodecParameters *current;
    AVBSFContext *extractor;
};

/* Brings `current` up to date with a keyframe of `stream`. Returns 0 or FFmpeg's error. */
int stream_format_update(struct stream_format *format, const AVStream *stream,
                         const AVPacket *keyframe);

/* Whether enough is known for decoding to start. */
bool stream_format_is_complete(const struct stream_format *format);

/* Whether pictures of this size can be analysed. */
bool video_size_check(int width, int height, struct error *error);

/* error_set() for video that keeps arriving and never gives a picture. */
bool stream_format_undecodable(const AVCodecParameters *format, struct error *error);

/* Leaves it zeroed. */
void stream_format_clear(struct stream_format *format);

bool parameter_sets_equal(const AVCodecParameters *format, const uint8_t *sets, size_t size);
