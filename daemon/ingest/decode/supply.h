/* Where one camera's decoder comes from, and when it is changed. One thread at a time.
 *
 * NVDEC's decoders are borrowed from its pool. A camera that never sleeps keeps its own as soon as
 * nobody waits, so hundreds that start together share the first sessions while the rest are opened.
 * In software, only a camera that sleeps or waits for NVDEC borrows. */
#pragma once

#include "config/settings.h"
#include "daemon/ingest/decode/decoder_pool.h"
#include "daemon/ingest/sleep/policy.h"

struct decoding_params {
    /* NVDEC is used when both are given and are CUDA's. They must outlive the supply. */
    struct vision_device *device;
    struct vision_stream *stream;
    enum decoder_choice choice;
    bool sleeps;
    bool from_file; /* nothing is ever late: use every core, and never leave a busy NVDEC */
};

/* One of the two pools, as this camera sees it. */
struct lender {
    struct decoder_pool *pool; /* NULL when it is never used */
    struct decoder_ticket ticket;
};

struct decoder_supply {
    /* For the caller to read. */
    struct decoding_params params;
    struct decoder *decoder;
    struct pooled_decoder *loan; /* NULL unless the decoder is borrowed */
    double waiting_since_s;      /* 0 unless it is without the decoder that it asked for */
    char note[160];              /* why NVDEC was wanted and is lastingly not used, or "" */

    struct nvdec_target gpu;
    struct nvdec_handover handover;
    struct nvdec_seat seat;
    struct lender nvdec, software;
    struct lender *lender; /* of `loan` */
    double stand_in_cores; /* that all cameras in software may take with a stand-in */
    double own_cores;      /* that a software decoder of its own is expected to take */
    bool refused;          /* NVDEC is not asked again during this connection */
};

void supply_init(struct decoder_supply *supply, const struct decoding_params *params);
/* Harmless on a zeroed one. */
void supply_close(struct decoder_supply *supply);

void supply_begin_connection(struct decoder_supply *supply);

/* Gets a decoder to start at the step's keyframe. Succeeds without one at the monotonic
 * `deadline_s`; the step must then last until the next call, or until supply_stop_waiting(). */
bool supply_acquire(struct decoder_supply *supply, const struct sleep_step *step, double deadline_s,
                    struct error *error);
/* Leaves the queue. The next wait takes up the same place. */
void supply_stop_waiting(struct decoder_supply *supply);
/* After that, makes the next wait a new one. */
void supply_give_up_place(struct decoder_supply *supply);

/* Whether it has waited for NVDEC so long that software should decode its first keyframe. */
bool supply_is_impatient(const struct decoder_supply *supply);
/* Gets a software decoder for one keyframe, while the wait for NVDEC goes on. */
bool supply_acquire_for_preview(struct decoder_supply *supply, const struct sleep_step *step,
                                struct error *error);

/* Ask at each later keyframe. `restarts` says that the packet does not follow the last. */
bool supply_must_change(struct decoder_supply *supply, const struct queued_packet *keyframe,
                        bool restarts);

/* Whether the decoder is a session that is worth keeping for the camera's next connection. */
bool supply_outlasts_connection(const struct decoder_supply *supply);

/* `drained` says that the decoder was sent NULL. */
void supply_release(struct decoder_supply *supply, bool drained);
/* The same for one that may hold frames back or have failed. */
void supply_discard(struct decoder_supply *supply);

/* decoder_send() and decoder_receive(). The second also fails when NVDEC is a must and refuses. */
bool supply_send(struct decoder_supply *supply, const AVPacket *packet);
bool supply_receive(struct decoder_supply *supply, struct video_frame **out, struct error *error);

/* Call it now and then, with or without a decoder. */
void supply_tidy(struct decoder_supply *supply);
