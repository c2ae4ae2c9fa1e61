#include "daemon/ingest/decode/frame_times.h"

#include <math.h>

static const double MIN_STEP_S = 1e-3;

void frame_times_add(struct frame_times *times, const struct queued_packet *item)
{
    const AVPacket *packet = item->packet;
    /* Only true presentation times step back from one packet to the next. */
    int64_t previous_us = times->stamps[(times->packets - 1) % FRAME_TIMES_KEPT].pts_us;
    bool reordered = packet->pts < previous_us && !(packet->flags & AV_PKT_FLAG_KEY);
    times->trusted_packets = reordered ? FRAME_TIMES_KEPT : FFMAX(times->trusted_packets - 1, 0);
    times->in_decoding_order |= item->in_decoding_order;
    times->stamps[times->packets++ % FRAME_TIMES_KEPT] =
        (struct packet_stamp){packet->pts, item->time_s, item->arrival_s};
}

void frame_times_stamp(struct frame_times *times, struct video_frame *frame)
{
    const struct packet_stamp *own = &times->stamps[(times->packets - 1) % FRAME_TIMES_KEPT];
    double next_s = INFINITY; /* the earliest after the last frame */
    for (uint64_t i = 0; i < FFMIN(times->packets, FRAME_TIMES_KEPT); i++) {
        if (times->stamps[i].pts_us == frame->pts_us)
            own = &times->stamps[i];
        if (times->stamps[i].time_s > times->last_s)
            next_s = fmin(next_s, times->stamps[i].time_s);
    }
    /* B-frames that were stamped in decoding order, as on arrival, come out with their times mixed
     * up. Everything would seem to move in jerks, so they take those times in turn. */
    double time_s = own->time_s;
    times->in_decoding_order = !frame->reconnected && !times->trusted_packets &&
                               (times->in_decoding_order || time_s < times->last_s);
    if (times->in_decoding_order && isfinite(next_s))
        time_s = frame->keyframe ? fmax(time_s, next_s) : next_s;
    frame->time_s = times->last_s = fmax(time_s, times->last_s + MIN_STEP_S);
    frame->arrival_s = own->arrival_s;
}
