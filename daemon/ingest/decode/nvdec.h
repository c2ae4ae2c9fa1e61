/* Hardware decoding in vigil's own CUDA context, on the camera's stream. */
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

/* Call it for each picture that NVDEC gave. Afterwards work on the target's stream sees it whole.
 *
 * With `surfaces`, the picture is replaced by a finished copy on the GPU. A camera keeps its last
 * frame for seconds, while a borrowed session, which has few surfaces, serves other cameras.
 * `*surfaces` holds the memory for copies: start it at NULL and end it with av_buffer_unref(). */
bool nvdec_finish_picture(const AVCodecContext *codec, struct nvdec_target target, AVFrame *picture,
                          AVBufferRef **surfaces, struct error *error);
