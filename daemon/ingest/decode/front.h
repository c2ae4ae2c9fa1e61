/* The one way from packets to frames, for cameras and files alike.
 *
 * The sleep policy says which packets are decoded. At a keyframe the front may change its decoder,
 * which its supply finds. Frames' times go forward, except that a frame on trial may be followed by
 * earlier ones. One thread at a time. */
#pragma once

#include "daemon/ingest/decode/frame_times.h"
#include "daemon/ingest/decode/supply.h"

struct decoder_front {
    /* For the caller to read, and to report activity to. */
    struct sleep_policy policy;
    bool waiting;                 /* to borrow a decoder */
    bool ended;                   /* no packet has come since decoder_front_end() */
    uint64_t connection;          /* that the decoder works on */
    uint64_t rejected_connection; /* the last that failed */
    uint64_t lost;             /* frames that were refused or forgotten; the caller may add more */
    AVCodecParameters *format; /* of the last keyframe */
    struct decoder_supply supply;

    struct sleep_step step;      /* its item is NULL once it was sent */
    struct sleep_step postponed; /* while `step` is a preview of its keyframe */
    bool previewed;              /* the step's keyframe */
    bool finishing, drained;     /* the decoder gives up its frames, and is then released */
    double parked_s;             /* since when the decoder awaits the next connection, or 0 */
    struct {
        int64_t pts_us;
        bool idr, after_sleep;
    } first_keyframe;   /* the one at which the decoder began, or was last reset */
    bool owes_keyframe; /* one went in alone, and has not come out */

    struct frame_times times;
    double delivered_s, trial_s;
    int fruitless_packets; /* sent since the last frame */
    double fruitless_since_s;
    bool reconnected, has_delivered; /* the second: during this connection */
};

void decoder_front_init(struct decoder_front *front, const struct decoding_params *params);
/* Harmless on a zeroed one. */
void decoder_front_close(struct decoder_front *front);

/* `*out` is NULL when it is `waiting` at the monotonic `deadline_s`, or else needs another packet.
 * Fails when this connection's video cannot be used; the rest of it is then ignored. */
bool decoder_front_receive(struct decoder_front *front, double deadline_s, struct video_frame **out,
                           struct error *error);

/* Whether it has been `waiting` for so long that a newer keyframe would be of more use. */
bool decoder_front_is_starved(const struct decoder_front *front);
/* Drops the GOP that it is `waiting` to decode. */
void decoder_front_skip(struct decoder_front *front);

/* Takes `item`. Call it only when a packet is needed. A connection starts with a keyframe. */
void decoder_front_send(struct decoder_front *front, struct queued_packet *item);

/* No packet follows for now: all that it holds is decoded, and the decoder is released or parked.
 */
void decoder_front_end(struct decoder_front *front);

/* Steers the sleep policy, and returns whether the camera sleeps on. Report on each frame that was
 * analysed, and before that on one that is `on_trial`, which is to be analysed only if this returns
 * true. A viewer may be reported at any time. */
bool decoder_front_report(struct decoder_front *front, enum activity_level activity);
