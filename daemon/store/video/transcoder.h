/* Turns video that browsers cannot play, such as MJPEG, into H.264. Results are FFmpeg's codes. */
#pragma once

#include <libavcodec/avcodec.h>

struct transcoder;

/* Close `*out` after a failure too. */
int transcoder_open(const AVCodecParameters *source, struct transcoder **out);

const AVCodecParameters *transcoder_format(const struct transcoder *transcoder);

/* Passes each resulting packet to `emit`, with times in microseconds as they came in. A packet
 * that cannot be decoded is skipped. */
int transcoder_convert(struct transcoder *transcoder, const AVPacket *packet,
                       int (*emit)(void *context, AVPacket *packet), void *context);

/* NULL is ignored. */
void transcoder_close(struct transcoder *transcoder);
