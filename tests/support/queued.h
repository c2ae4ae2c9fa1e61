#pragma once

#include "daemon/ingest/input/packet_queue.h"

/* As a source's first connection would queue it. Unreferences `packet`; `format` may be NULL. */
static inline struct queued_packet *as_queued(AVPacket *packet, AVCodecParameters *format)
{
    struct queued_packet *item = queued_packet_copy(&(struct queued_packet){
        .packet = packet, .format = format, .time_s = (double)packet->pts / 1e6, .connection = 1});
    av_packet_unref(packet);
    return item;
}
