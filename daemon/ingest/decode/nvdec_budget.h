/* Shares a GPU's hardware decoders among cameras. A camera that does not fit decodes in software,
 * which beats making all of them late. Any thread. */
#pragma once

#include "gpu/vision.h"

#include <libavcodec/codec_par.h>

/* How far NVDEC is filled. Each percent left unused costs a third of a core in software decoding,
 * but with none left a backlog is never worked off. */
#define NVDEC_JOIN_LOAD 0.94
#define NVDEC_MAX_GPUS 64
#define USUAL_FPS 25.0 /* assumed until a camera's rate is known */

struct nvdec_budget {
    void *cuda_context;
    int max_sessions; /* 0: not a measured model, so used until it refuses or falls behind */
    int seats;
    double load;         /* the share of the throughput that they take */
    double full_s;       /* when the decoders last fell behind; 0: never */
    int seats_when_full; /* without the one that was given up */

    int sessions, opening; /* the first includes the second */
    int spares;            /* sessions besides those, that are not for cameras */
    int sessions_when_refused;
    double opened_s;  /* when one was last opened */
    double refused_s; /* when the driver last had none; 0: never */
};

/* One camera's part of the throughput, and its right to a session. Starts zeroed. */
struct nvdec_seat {
    bool taken;
    double load, fps;
    double since_s, last_decode_s;
    int decodes, slow_decodes; /* from `since_s` on */
};

/* The one budget of that GPU, which lasts as long as the process. NULL for the CPU. */
struct nvdec_budget *nvdec_budget_of(const struct vision_device_info *device);

/* Takes, keeps or gives up the seat for a stream of this kind, and returns whether it is held now.
 * Ask at each keyframe. An `fps` of 0 is not known yet. With `insist` the answer is always yes. */
bool nvdec_budget_claim(struct nvdec_budget *budget, struct nvdec_seat *seat,
                        const AVCodecParameters *format, double fps, bool insist, double now_s);
void nvdec_budget_release(struct nvdec_budget *budget, struct nvdec_seat *seat);

/* Reports the monotonic times around one packet's decoding. Where the estimate was too hopeful,
 * these make cameras give up their seats, one a second, until the rest keep up. */
void nvdec_seat_note_decode(struct nvdec_seat *seat, double start_s, double end_s);

/* Counts a session before it is opened, with 1, and after it was closed, with -1. */
void nvdec_budget_count_session(struct nvdec_budget *budget, int change);
bool nvdec_budget_has_session(struct nvdec_budget *budget, double now_s);

/* Sets a session aside, unless the cameras want them all. */
bool nvdec_budget_claim_spare(struct nvdec_budget *budget, double now_s);
void nvdec_budget_release_spare(struct nvdec_budget *budget);

/* The driver refused a session that is still counted. For a while there are no more than the
 * others, as every such attempt holds up the running cameras. */
void nvdec_budget_note_refusal(struct nvdec_budget *budget, double now_s);

/* Takes a turn to open a session, if one is free. The driver opens them one by one, and hundreds of
 * threads that push into it together hold up the running cameras. */
bool nvdec_budget_begin_opening(struct nvdec_budget *budget);
void nvdec_budget_end_opening(struct nvdec_budget *budget, double now_s);

/* The estimated share of the throughput in use; 0 when it cannot be estimated, or for NULL. */
double nvdec_budget_load(const struct nvdec_budget *budget);
