/* Packets waiting to be decoded, and when to drop some. Bounded; what is left after a drop starts
 * at a keyframe. The caller locks. */
#pragma once

#include <libavcodec/codec_par.h>
#include <libavcodec/packet.h>

#include <stdbool.h>

enum {
    PACKET_QUEUE_MAX_PACKETS = 600,
    PACKET_QUEUE_MAX_BYTES = 32 << 20,
};

struct queued_packet {
    struct queued_packet *next;
    AVPacket *packet;
    AVCodecParameters *format; /* on keyframes only, so that decoding can start at any of them */
    double time_s;             /* its frame's time; `pts` is that in whole microseconds */
    double arrival_s;
    double fps;          /* as measured so far, or 0 */
    uint64_t connection; /* counts from 1 */
    bool after_drop;
    bool in_decoding_order; /* `time_s` is known not to say when it is shown */
};

/* For queued_packet_free(); it shares the packet's bytes. NULL without memory. */
struct queued_packet *queued_packet_copy(const struct queued_packet *model);
void queued_packet_free(struct queued_packet *item);

/* Starts zeroed. */
struct packet_queue {
    struct queued_packet *oldest, *newest;
    int packets;
    int64_t bytes;
    bool needs_keyframe;
    uint64_t dropped;
};

/* Takes `item`. Makes room by dropping the oldest packets. */
void packet_queue_push(struct packet_queue *queue, struct queued_packet *item);
/* Takes `item` and drops nothing, for a caller with a bound of its own. */
void packet_queue_append(struct packet_queue *queue, struct queued_packet *item);
/* `keyframe` is in the queue, or NULL to drop all. */
void packet_queue_drop_before(struct packet_queue *queue, struct queued_packet *keyframe);
/* The oldest, for the caller to free or to push elsewhere, or NULL. */
struct queued_packet *packet_queue_pop(struct packet_queue *queue);
/* Drops everything before the newest keyframe, if there is one. */
void packet_queue_skip(struct packet_queue *queue);
/* Drops everything. */
void packet_queue_clear(struct packet_queue *queue);

/* How a late camera gains on its stream, in windows of one length. */
struct headway {
    bool watching;
    double since_s, since_stream_s;
    int slow_windows;
};

/* Tells a camera that cannot keep up from one that is working off a burst or a hiccup. Starts
 * zeroed; zero it again whenever the queue is found empty. */
struct backlog {
    struct headway brief, lasting;
    bool behind;
};

/* Whether frames must be dropped, given the arrival and stream time of the oldest waiting packet.
 * It stays true until the queue is found empty, so that drops are spread evenly. */
bool backlog_is_behind(struct backlog *backlog, double now_s, double arrival_s, double stream_s);
