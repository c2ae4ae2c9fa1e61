#include "daemon/ingest/decode/nvdec.h"

#include "daemon/ingest/decode/pinned_pictures.h"
#include "daemon/vision_error.h"

/* All that FFmpeg's header needs of cuda.h, which a build without the toolkit does not have. */
#define CUDA_VERSION 12000
typedef struct CUctx_st *CUcontext;
typedef struct CUstream_st *CUstream;

#include <libavutil/hwcontext.h>
#include <libavutil/hwcontext_cuda.h>
#include <libavutil/pixdesc.h>

struct nvdec_target nvdec_target_of(const struct vision_device *device,
                                    struct vision_stream *stream)
{
    if (!device || !stream)
        return (struct nvdec_target){0};
    struct vision_device_info info;
    vision_device_describe(device, &info);
    return (struct nvdec_target){info.cuda_context, stream, nvdec_budget_of(&info), device};
}

/* With a stream like ours, which is not ordered with the default one, the driver can hand out a
 * JPEG picture that is only partly written. */
static bool needs_default_stream(const AVCodecContext *codec)
{
    return codec->codec_id == AV_CODEC_ID_MJPEG;
}

static void release_memory(void *device, uint8_t *data)
{
    vision_memory_release(device, data);
}

static AVBufferRef *allocate_memory(void *device, size_t bytes)
{
    void *data;
    if (vision_memory_allocate(device, bytes, &data) != VISION_OK)
        return NULL;
    AVBufferRef *buffer = av_buffer_create(data, bytes, release_memory, device, 0);
    if (!buffer)
        vision_memory_release(device, data);
    return buffer;
}

void nvdec_handover_close(struct nvdec_handover *handover)
{
    av_buffer_pool_uninit(&handover->memory);
}

/* The planes follow each other in one block. */
static size_t picture_bytes(const AVFrame *picture)
{
    enum AVPixelFormat format = ((AVHWFramesContext *)picture->hw_frames_ctx->data)->sw_format;
    int last = av_pix_fmt_count_planes(format) - 1;
    int rows = AV_CEIL_RSHIFT(picture->height, av_pix_fmt_desc_get(format)->log2_chroma_h);
    return (size_t)(picture->data[last] - picture->data[0]) +
           (size_t)picture->linesize[last] * rows;
}

/* The session writes to the surface again only behind this copy, on the same stream. */
static bool move_to_copy(struct nvdec_target target, AVFrame *picture,
                         struct nvdec_handover *handover, struct error *error)
{
    size_t bytes = picture_bytes(picture);
    if (!handover->memory || handover->picture_bytes != bytes) {
        if (handover->memory && !vision_ok(vision_stream_wait(target.stream), error))
            return false;
        nvdec_handover_close(handover);
        handover->picture_bytes = bytes;
        handover->memory = handover->stream ? av_buffer_pool_init2(bytes, (void *)target.device,
                                                                   allocate_memory, NULL)
                                            : pinned_pictures_pool(target.device, bytes);
    }
    AVBufferRef *copy = handover->memory ? av_buffer_pool_get(handover->memory) : NULL;
    if (!copy)
        return error_set(error, ERROR_UNAVAILABLE, "cannot copy a frame of NVDEC: out of memory");
    const uint8_t *start = picture->data[0];
    vision_stream_copy(target.stream, copy->data, start, bytes);
    for (int i = 0; i < AV_NUM_DATA_POINTERS; i++) {
        av_buffer_unref(&picture->buf[i]);
        if (picture->data[i])
            picture->data[i] = copy->data + (picture->data[i] - start);
    }
    picture->buf[0] = copy;
    return true;
}

static bool move_to_host(struct nvdec_target target, AVFrame *picture,
                         struct nvdec_handover *handover, struct error *error)
{
    if (!move_to_copy(target, picture, handover, error))
        return false;
    picture->format = ((AVHWFramesContext *)picture->hw_frames_ctx->data)->sw_format;
    av_buffer_unref(&picture->hw_frames_ctx);
    return vision_ok(vision_stream_wait(target.stream), error);
}

bool nvdec_finish_picture(const AVCodecContext *codec, struct nvdec_target target, AVFrame *picture,
                          struct nvdec_handover *handover, struct error *error)
{
    bool unordered = needs_default_stream(codec);
    if (unordered && !vision_ok(vision_device_wait_default(target.device), error))
        return false;
    if (!handover)
        return true;
    if (!handover->stream)
        return move_to_host(target, picture, handover, error);
    return (!handover->copies || move_to_copy(target, picture, handover, error)) &&
           vision_ok(unordered ? vision_stream_wait(target.stream)
                               : vision_stream_precede(target.stream, handover->stream),
                     error);
}

bool nvdec_attach(AVCodecContext *codec, struct nvdec_target target, struct error *error)
{
    if (codec->codec_id != AV_CODEC_ID_H264 && codec->codec_id != AV_CODEC_ID_HEVC &&
        codec->codec_id != AV_CODEC_ID_MJPEG)
        return error_set(error, ERROR_INVALID, "NVDEC is used for h264, hevc and mjpeg, not %s",
                         avcodec_get_name(codec->codec_id));

    /* The stream belongs to FFmpeg's device context, so each decoder has its own. */
    AVBufferRef *device = av_hwdevice_ctx_alloc(AV_HWDEVICE_TYPE_CUDA);
    if (!device)
        return error_set(error, ERROR_FAILED, "this FFmpeg was built without NVDEC");
    AVCUDADeviceContext *cuda = ((AVHWDeviceContext *)device->data)->hwctx;
    cuda->cuda_ctx = target.cuda_context;
    cuda->stream = needs_default_stream(codec) ? NULL : vision_stream_cuda(target.stream);
    if (av_hwdevice_ctx_init(device) < 0) {
        av_buffer_unref(&device);
        return error_set(error, ERROR_FAILED, "FFmpeg cannot load the NVIDIA driver");
    }
    /* With a device set, FFmpeg prefers it, and goes on in software when NVDEC refuses. */
    codec->hw_device_ctx = device;
    return true;
}
