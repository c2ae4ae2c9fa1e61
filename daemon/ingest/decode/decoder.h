/* One FFmpeg decoder, on NVDEC or in software. Times are microseconds. One thread at a time. */
#pragma once

#include "daemon/ingest/decode/frame.h"
#include "daemon/ingest/decode/nvdec.h"

struct decoder;

struct decoder_params {
    const AVCodecParameters *format;
    struct nvdec_target nvdec;
    const struct vision_device *analyser; /* to which software's frames will go, or NULL */
    int threads; /* in software; 0: as many as help. More than one delays the frames. */
};

struct decoder *decoder_open(const struct decoder_params *params, struct error *error);
void decoder_close(struct decoder *decoder);

/* Call only after decoder_receive() has run dry. NULL asks for the frames still held back.
 * AV_PKT_FLAG_CORRUPT marks known loss. False when the packet was rejected; later ones may work. */
bool decoder_send(struct decoder *decoder, const AVPacket *packet);

/* `*out` is NULL when another packet is needed; its times are not set. Fails only on a picture that
 * cannot be used; damage is a flag in the frame. For `handover`, see nvdec_finish_picture(). */
bool decoder_receive(struct decoder *decoder, struct nvdec_handover *handover,
                     struct video_frame **out, struct error *error);

bool decoder_is_on_nvdec(const struct decoder *decoder);

/* Whether the stream makes it hold frames back, as B-frames do. */
bool decoder_reorders(const struct decoder *decoder);

/* From now on, an H.264 frame comes out when the next packet goes in, so that no thread waits for
 * NVDEC. Every picture that NVDEC finishes wakes all threads that do. */
void decoder_work_ahead(struct decoder *decoder);

/* Prepares for a keyframe that does not follow the last packet. Returns the frames it forgot. */
int decoder_skip(struct decoder *decoder);

/* Whether it must be sent NULL, and then be reset, before it goes on at another keyframe. */
bool decoder_needs_draining(const struct decoder *decoder);
void decoder_reset(struct decoder *decoder);

/* The software threads that keep up with a camera of this format. */
int decoder_live_threads(const AVCodecParameters *format);

/* Why frames come from software although NVDEC was asked for. */
const char *decoder_fallback_reason(const struct decoder *decoder);
