#include "daemon/ingest/decode/nvdec.h"

#include "daemon/vision_error.h"

/* All that FFmpeg's header needs of cuda.h, which a build without the toolkit does not have. */
#define CUDA_VERSION 12000
typedef struct CUctx_st *CUcontext;
typedef struct CUstream_st *CUstream;

#include <libavutil/hwcontext.h>
#include <libavutil/hwcontext_cuda.h>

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

static bool wait_for_default_stream(const AVCodecContext *codec, struct nvdec_target target,
                                    struct error *error)
{
    return !needs_default_stream(codec) ||
           vision_ok(vision_device_wait_default(target.device), error);
}

static int prepare_surfaces(AVBufferRef **surfaces, const AVHWFramesContext *model)
{
    AVHWFramesContext *own = *surfaces ? (AVHWFramesContext *)(*surfaces)->data : NULL;
    if (own && own->width == model->width && own->height == model->height &&
        own->sw_format == model->sw_format)
        return 0;
    av_buffer_unref(surfaces);
    if (!(*surfaces = av_hwframe_ctx_alloc(model->device_ref)))
        return AVERROR(ENOMEM);
    own = (AVHWFramesContext *)(*surfaces)->data;
    own->format = model->format;
    own->sw_format = model->sw_format;
    own->width = model->width;
    own->height = model->height;
    int status = av_hwframe_ctx_init(*surfaces);
    if (status < 0)
        av_buffer_unref(surfaces);
    return status;
}

static int queue_copy(AVFrame *to, const AVFrame *from, AVBufferRef **surfaces)
{
    int status = prepare_surfaces(surfaces, (const AVHWFramesContext *)from->hw_frames_ctx->data);
    if (status < 0 || (status = av_hwframe_get_buffer(*surfaces, to, 0)) < 0)
        return status;
    to->width = from->width;
    to->height = from->height;
    to->color_range = from->color_range;
    return av_hwframe_transfer_data(to, from, 0);
}

bool nvdec_finish_picture(const AVCodecContext *codec, struct nvdec_target target, AVFrame *picture,
                          AVBufferRef **surfaces, struct error *error)
{
    bool ok = wait_for_default_stream(codec, target, error);
    if (!ok || !surfaces)
        return ok;
    AVFrame *copy = av_frame_alloc();
    int status = copy ? queue_copy(copy, picture, surfaces) : AVERROR(ENOMEM);
    ok = vision_ok(vision_stream_wait(target.stream), error) &&
         wait_for_default_stream(codec, target, error) &&
         (status >= 0 || error_set(error, ERROR_UNAVAILABLE, "cannot copy a frame on the GPU: %s",
                                   av_err2str(status)));
    if (ok) {
        av_frame_unref(picture);
        av_frame_move_ref(picture, copy);
    }
    av_frame_free(&copy);
    return ok;
}

bool nvdec_attach(AVCodecContext *codec, struct nvdec_target target, struct error *error)
{
    if (codec->codec_id != AV_CODEC_ID_H264 && codec->codec_id != AV_CODEC_ID_HEVC &&
        codec->codec_id != AV_CODEC_ID_MJPEG)
        return error_set(error, ERROR_INVALID, "NVDEC is used for h264, hevc and mjpeg, not %s",
                         avcodec_get_name(codec->codec_id));

    /* The stream belongs to FFmpeg's device context, so each camera has its own. */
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
