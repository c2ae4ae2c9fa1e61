/* The one way from packets to frames, for cameras and files alike.
 *
 * The sleep policy says which packets are decoded. At a keyframe the front may change its decoder:
 * with `decode = always` it opens one of its own, and with `on_activity` it borrows one from a
 * pool. Frames' times go forward, except that a frame on trial may be followed by earlier ones.
 * One thread at a time. */
#pragma once

#include "config/settings.h"
#include "daemon/ingest/decode/decoder_pool.h"
#include "daemon/ingest/decode/frame_times.h"
#include "daemon/ingest/sleep/policy.h"

struct decoder_front_params {
    /* NVDEC is used when both are given and are CUDA's. They must outlive the front. */
    struct vision_device *device;
    struct vision_stream *stream;
    enum decoder_choice choice;
    bool sleeps;
    bool from_file; /* nothing is ever late: use every core, and never leave a busy NVDEC */
    /* See nvdec_budget_begin_opening(). Without `cancelled` it fails rather than wait for a turn to
     * open NVDEC, so only a process with one decoder may leave that NULL. */
    const atomic_bool *cancelled;
    _Atomic double *progress_s;
};

struct decoder_front {
    /* For the caller to read, and to report activity to. */
    struct sleep_policy policy;
    bool waiting;                 /* to borrow a decoder */
    bool ended;                   /* no packet has come since decoder_front_end() */
    uint64_t connection;          /* that the decoder works on */
    uint64_t rejected_connection; /* the last that failed */
    uint64_t lost;             /* frames that were refused or forgotten; the caller may add more */
    uint64_t frames;           /* since it last opened a decoder of its own */
    AVCodecParameters *format; /* of the last keyframe */
    char note[160]; /* why the last frame is not from NVDEC although that was wanted, or "" */

    struct decoder_front_params params;
    struct nvdec_target nvdec;
    struct sleep_step step; /* its item is NULL once it was sent */
    struct decoder *decoder;
    bool asked_nvdec;        /* when the decoder was opened */
    bool nvdec_refused;      /* it is not asked again during this connection */
    bool needs_turn;         /* the next packet opens an NVDEC session */
    bool finishing, drained; /* the decoder gives up its frames, and is then released */
    struct nvdec_seat seat;  /* of a decoder of its own */

    struct decoder_pool *preferred, *software;
    struct decoder_pool *lender; /* of `loan`, or where the ticket is */
    struct decoder_ticket ticket;
    struct pooled_decoder *loan;
    AVBufferRef *surfaces; /* for frames copied out of a borrowed NVDEC session */
    struct {
        int64_t pts_us;
        bool idr, after_sleep;
    } loan_keyframe;    /* the one at which the loan began */
    bool owes_keyframe; /* one went in alone, and has not come out */

    struct frame_times times;
    double delivered_s, trial_s;
    int fruitless_packets; /* sent since the last frame */
    double fruitless_since_s;
    bool reconnected;
};

void decoder_front_init(struct decoder_front *front, const struct decoder_front_params *params);
/* Harmless on a zeroed one. */
void decoder_front_close(struct decoder_front *front);

/* `*out` is NULL when it is `waiting` at the monotonic `deadline_s`, or else needs another packet.
 * Fails when this connection's video cannot be used; the rest of it is then ignored. */
bool decoder_front_receive(struct decoder_front *front, double deadline_s, struct video_frame **out,
                           struct error *error);

/* Takes `item`. Call it only when a packet is needed. A connection starts with a keyframe. */
void decoder_front_send(struct decoder_front *front, struct queued_packet *item);

/* No packet follows for now: all that it holds is decoded, and the decoder is released. */
void decoder_front_end(struct decoder_front *front);

/* Steers the sleep policy, and returns whether the camera sleeps on. Report on each frame that was
 * analysed, and before that on one that is `on_trial`, which is to be analysed only if this returns
 * true. A viewer may be reported at any time. */
bool decoder_front_report(struct decoder_front *front, enum activity_level activity);
