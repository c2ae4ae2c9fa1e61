/* Encodes video again, as upright H.264: what browsers cannot play, such as MJPEG, and what shows a
 * privacy area. Results are FFmpeg's codes. */
#pragma once

#include "daemon/ingest/decode/framer.h"

#include <libavcodec/avcodec.h>

struct transcoder;

/* Copies `framer`. Close `*out` after a failure too. */
int transcoder_open(const AVCodecParameters *source, const struct framer *framer,
                    struct transcoder **out);

/* Known once a packet has come out. */
const AVCodecParameters *transcoder_format(const struct transcoder *transcoder);

/* Passes each resulting packet to `emit`, with times in microseconds as they came in. A packet
 * that cannot be decoded is skipped, and NULL asks for the pictures that are still held back. */
int transcoder_convert(struct transcoder *transcoder, const AVPacket *packet,
                       int (*emit)(void *context, AVPacket *packet), void *context);

/* NULL is ignored. */
void transcoder_close(struct transcoder *transcoder);
