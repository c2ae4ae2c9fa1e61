/* Hardware decoding in vigil's own CUDA context. */
#pragma once

#include "base/error.h"
#include "daemon/ingest/decode/nvdec_budget.h"

#include <libavcodec/avcodec.h>

struct nvdec_target {
    void *cuda_context; /* NULL: decode in software */
    struct vision_stream *stream;
    struct nvdec_budget *budget;
    const struct vision_device *device;
};

/* Either argument may be NULL, or the CPU's. */
struct nvdec_target nvdec_target_of(const struct vision_device *device,
                                    struct vision_stream *stream);

/* Asks a context that is not open yet to use NVDEC. It may still fall back to software at any
 * keyframe, so only a frame tells which decoder made it. */
bool nvdec_attach(AVCodecContext *codec, struct nvdec_target target, struct error *error);

/* How pictures reach a camera from a session that delivers on another stream. Set `stream`, and
 * leave the rest zero. */
struct nvdec_handover {
    struct vision_stream *stream; /* the camera's; NULL to get them in the host's memory */
    /* A camera keeps its last frame for seconds, while a session, which has few surfaces, may go on
     * to serve other cameras. */
    bool copies;
    AVBufferPool *memory;
    size_t picture_bytes;
};

/* The frames may live on. */
void nvdec_handover_close(struct nvdec_handover *handover);

/* Call it for each picture that NVDEC gave. Afterwards work on the stream of `handover`, or with
 * NULL on the target's, sees it whole. */
bool nvdec_finish_picture(const AVCodecContext *codec, struct nvdec_target target, AVFrame *picture,
                          struct nvdec_handover *handover, struct error *error);
