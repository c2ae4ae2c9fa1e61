/* A place in one stream's packets, with the decoder that has got there. Snapshots that follow each
 * other within a GOP so decode it once, and later ones find the decoder's buffers in place. One
 * thread at a time. */
#pragma once

#include "daemon/ingest/decode/spare_sessions.h"
#include "daemon/ingest/input/packet_queue.h"

/* Starts zeroed, but for `spares`. */
struct video_cursor {
    struct spare_sessions *spares; /* NULL: it decodes in software only */
    struct decoder *decoder;
    struct pooled_decoder *loan; /* NULL unless the decoder is one of the spares */
    struct nvdec_handover download;
    AVCodecParameters *format; /* that a decoder of its own was opened for */
    const struct queued_packet *next;
    bool is_running; /* it has begun at a keyframe, and was not drained since */
    bool is_draining;
    int64_t sent_dts_us, given_pts_us; /* the last of each */
};

/* `video` is a recorder's copy, and must last while it is read. Goes on where the cursor stopped,
 * and returns true, if that is within `video` and before `wanted_s`. Else it goes to the start. */
bool video_cursor_seek(struct video_cursor *cursor, const struct packet_queue *video,
                       double wanted_s);

/* Decodes at most one packet. `*out` is the caller's and in the host's memory, or NULL. False at
 * the end. */
bool video_cursor_step(struct video_cursor *cursor, struct video_frame **out);

/* Whether it has a decoder of its own, which is worth keeping for the next snapshot. */
bool video_cursor_is_worth_keeping(const struct video_cursor *cursor);

/* Leaves it zeroed. */
void video_cursor_close(struct video_cursor *cursor);
