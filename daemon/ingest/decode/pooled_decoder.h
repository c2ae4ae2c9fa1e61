/* A decoder that is lent to one camera after another. */
#pragma once

#include "daemon/ingest/decode/decoder.h"

enum {
    DECODER_IDLE_LIMIT_S = 60 /* after which it is closed */
};

struct pooled_decoder {
    struct decoder *decoder;
    struct vision_stream *stream; /* on which NVDEC delivers; NULL for software */
    AVCodecParameters *format;
    double idle_since_s;

    /* The rest is for a decoder_pool. */
    uint64_t owner; /* the only borrower that may have it, or 0 */
    bool kept;      /* see decoder_pool_keep() */
    struct pooled_decoder *next;
    bool has_session; /* it counts in NVDEC's budget */
    bool has_turn;    /* to open that session */
    double cores;     /* that it is expected to take while it is lent, in software */
};

/* In place of the decoder that it had. In software when `gpu` is NULL. */
bool pooled_decoder_open(struct pooled_decoder *pooled, struct vision_device *gpu,
                         const AVCodecParameters *format, struct error *error);
/* Also after a failure to open. */
void pooled_decoder_close(struct pooled_decoder *pooled);

/* Whether a decoder of that format may go from one camera to another. */
bool pooled_decoder_can_pass_on(const AVCodecParameters *format);
/* Whether it can go on with a keyframe of that format. */
bool pooled_decoder_suits(const struct pooled_decoder *pooled, const AVCodecParameters *format);
