/* Decoders that cameras borrow from one keyframe to another, because an NVDEC session takes 50 ms
 * to open and a GPU has few. Those who wait are served in order. Any thread. */
#pragma once

#include "daemon/ingest/decode/pooled_decoder.h"

#include <pthread.h>
#include <sys/queue.h>

struct decoder_pool;

/* The one pool of that GPU, or with NULL or the CPU that of software decoders. The first to join
 * sets `max_decoders`; NVDEC's budget may allow fewer. */
struct decoder_pool *decoder_pool_join(struct vision_device *device, int max_decoders);
/* The last to leave closes the decoders. NULL is ignored. */
void decoder_pool_leave(struct decoder_pool *pool);

struct loan_request {
    const AVCodecParameters *format; /* must last for as long as the ticket is queued */
    double fps;                      /* at which it will be used; 0 when unknown */
    double since_s;                  /* when the camera began to wait, or 0; orders the queue */
    double deadline_s;
    bool never_queues; /* in place of waiting, it gets LOAN_EXHAUSTED */
    /* A used decoder holds references, which only an intact IDR picture clears. */
    bool needs_unused;
    /* No decoder is opened that others could not use after it, and none in place of another. */
    bool for_one_frame;
    double most_cores; /* the most for decoder_pool_cores() with this one; 0: any */
};

/* A camera's place in the queue, which it keeps from one attempt to the next. Starts zeroed. */
struct decoder_ticket {
    uint64_t borrower; /* a number that no other ticket gets */
    TAILQ_ENTRY(decoder_ticket) link;
    bool queued;
    struct loan_request request;
    pthread_cond_t turn;
};

enum loan_outcome {
    LOAN_MADE,
    LOAN_WAITING,   /* the deadline passed: ask again, or cancel the ticket */
    LOAN_EXHAUSTED, /* no decoder will come back and none can be opened, so waiting is no use */
    LOAN_FAILED,
};

enum loan_outcome decoder_pool_borrow(struct decoder_pool *pool, struct decoder_ticket *ticket,
                                      const struct loan_request *request,
                                      struct pooled_decoder **out, struct error *error);
void decoder_pool_cancel(struct decoder_pool *pool, struct decoder_ticket *ticket);

/* Call it once a borrowed decoder has taken a packet, which is when NVDEC opens its session. That
 * ends the turn that a new decoder was lent with. */
void decoder_pool_note_opened(struct decoder_pool *pool, struct pooled_decoder *pooled);
/* It decodes in software after all, so it takes no session. It must not be returned. */
void decoder_pool_note_refused(struct decoder_pool *pool, struct pooled_decoder *pooled);

/* The borrower will not give way to those who wait. */
void decoder_pool_keep(struct decoder_pool *pool, struct pooled_decoder *pooled);

/* The decoder must hold no frames back. */
void decoder_pool_return(struct decoder_pool *pool, struct pooled_decoder *pooled);
/* Closes a borrowed decoder that nobody else should get. */
void decoder_pool_discard(struct decoder_pool *pool, struct pooled_decoder *pooled);

/* Closes a decoder that has been idle for a minute, if there is one. NULL is ignored. */
void decoder_pool_tidy(struct decoder_pool *pool);

/* Whether somebody waits, so that borrowers should give way at their next keyframe. */
bool decoder_pool_is_contended(struct decoder_pool *pool);
/* Whether it can open no more decoders. */
bool decoder_pool_is_full(struct decoder_pool *pool);

/* What decoding at that rate is expected to take in software. `fps` is 0 when unknown. */
double software_cores(const AVCodecParameters *format, double fps);
/* Adds to what the software pool's borrowers take, for a decoder that is not the pool's; negative
 * once that is closed. NULL is ignored. */
void decoder_pool_count_cores(struct decoder_pool *pool, double cores);
/* Of its borrowers, and of those others. */
double decoder_pool_cores(struct decoder_pool *pool);
