/* Gives each frame that leaves a decoder the times of its packet. */
#pragma once

#include "daemon/ingest/decode/frame.h"
#include "daemon/ingest/input/packet_queue.h"

enum {
    FRAME_TIMES_KEPT = 32 /* more frames than a decoder holds back */
};

/* Starts zeroed, except for `last_s`. */
struct frame_times {
    double last_s; /* of the last frame; the next is later. -INFINITY before the first. */
    struct packet_stamp {
        int64_t pts_us;
        double time_s, arrival_s;
    } stamps[FRAME_TIMES_KEPT];
    uint64_t packets;
    bool in_decoding_order; /* the times are, and so do not say when their own frames are shown */
    int trusted_packets;    /* this many more are not suspected of that */
};

/* Call it for each packet that goes into the decoder. */
void frame_times_add(struct frame_times *times, const struct queued_packet *item);
void frame_times_stamp(struct frame_times *times, struct video_frame *frame);
