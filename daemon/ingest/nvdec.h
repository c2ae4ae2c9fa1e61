/* Hardware decoding in vigil's own CUDA context, on the camera's stream. */
#pragma once

#include "base/error.h"
#include "daemon/ingest/nvdec_budget.h"

#include <libavcodec/avcodec.h>

struct nvdec_target {
    void *cuda_context; /* NULL: decode in software */
    void *cuda_stream;
    struct nvdec_budget *budget;
    const struct vision_device *device;
};

/* Either argument may be NULL, or the CPU's. */
struct nvdec_target nvdec_target_of(const struct vision_device *device,
                                    const struct vision_stream *stream);

/* Asks a context that is not open yet to use NVDEC. It may still fall back to software at any
 * keyframe, so only a frame tells which decoder made it. */
bool nvdec_attach(AVCodecContext *codec, struct nvdec_target target, struct error *error);

/* Call it for each picture that NVDEC gave. Afterwards work on the camera's stream sees it whole.
 */
bool nvdec_finish_picture(const AVCodecContext *codec, struct nvdec_target target,
                          struct error *error);
