#include "daemon/ingest/decode/frame.h"

#include "daemon/ingest/input/stream_format.h"

#include <libavutil/frame.h>
#include <libavutil/hwcontext.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>

#include <stdlib.h>
#include <string.h>

static const AVPixFmtDescriptor *layout_of(const AVFrame *picture)
{
    if (picture->hw_frames_ctx)
        return av_pix_fmt_desc_get(((AVHWFramesContext *)picture->hw_frames_ctx->data)->sw_format);
    return av_pix_fmt_desc_get(picture->format);
}

static bool is_yuv(const AVPixFmtDescriptor *layout)
{
    return layout->nb_components >= 3 && !(layout->flags & AV_PIX_FMT_FLAG_RGB);
}

static bool is_grey(const AVPixFmtDescriptor *layout)
{
    return layout->nb_components < 3 && !(layout->flags & AV_PIX_FMT_FLAG_PAL);
}

static bool is_limited_range(const AVFrame *picture)
{
    const AVPixFmtDescriptor *layout = layout_of(picture);
    if (is_grey(layout))
        return picture->color_range == AVCOL_RANGE_MPEG;
    return picture->color_range != AVCOL_RANGE_JPEG && strncmp(layout->name, "yuvj", 4) != 0;
}

/* Whether each sample's leading 8 bits are a byte of their own. */
static bool is_describable(const AVFrame *picture)
{
    const AVPixFmtDescriptor *layout = layout_of(picture);
    int bits = layout->comp[0].depth + layout->comp[0].shift;
    return (is_yuv(layout) || is_grey(layout)) && (bits == 8 || bits == 16) &&
           !(layout->flags & (AV_PIX_FMT_FLAG_BITSTREAM | AV_PIX_FMT_FLAG_FLOAT)) &&
           picture->linesize[0] > 0;
}

static struct vision_frame describe(const AVFrame *picture)
{
    const AVPixFmtDescriptor *layout = layout_of(picture);
    struct vision_frame pixels = {.channels = is_grey(layout) ? 1 : 3,
                                  .on_device = picture->hw_frames_ctx != NULL,
                                  .limited_range = is_limited_range(picture)};
    for (int i = 0; i < pixels.channels; i++) {
        const AVComponentDescriptor *channel = &layout->comp[i];
        int high_byte = channel->depth > 8 && !(layout->flags & AV_PIX_FMT_FLAG_BE);
        pixels.planes[i] = (struct vision_plane){
            .data = picture->data[channel->plane] + channel->offset + high_byte,
            .width = AV_CEIL_RSHIFT(picture->width, i ? layout->log2_chroma_w : 0),
            .height = AV_CEIL_RSHIFT(picture->height, i ? layout->log2_chroma_h : 0),
            .stride_bytes = picture->linesize[channel->plane],
            .step_bytes = channel->step};
    }
    return pixels;
}

static bool convert(const AVFrame *from, AVFrame *to, struct SwsContext **converter)
{
    const AVPixFmtDescriptor *layout = layout_of(from);
    to->width = from->width;
    to->height = from->height;
    to->format = is_grey(layout)         ? AV_PIX_FMT_GRAY8
                 : layout->log2_chroma_w ? AV_PIX_FMT_YUV420P
                                         : AV_PIX_FMT_YUV444P;
    /* swscale keeps the range of YUV and grey, and makes limited range from RGB. */
    to->color_range = is_yuv(layout) || is_grey(layout) ? from->color_range : AVCOL_RANGE_MPEG;
    *converter =
        sws_getCachedContext(*converter, from->width, from->height, from->format, to->width,
                             to->height, to->format, SWS_BILINEAR | SWS_BITEXACT, NULL, NULL, NULL);
    return *converter && av_frame_get_buffer(to, 0) == 0 &&
           sws_scale(*converter, (const uint8_t *const *)from->data, from->linesize, 0,
                     from->height, to->data, to->linesize) > 0;
}

struct video_frame *video_frame_take(AVFrame *decoded, struct SwsContext **converter,
                                     struct error *error)
{
    if (!video_size_check(decoded->width, decoded->height, error))
        return NULL;
    struct video_frame *frame = calloc(1, sizeof *frame);
    if (!frame || !(frame->buffer = av_frame_alloc())) {
        free(frame);
        error_no_memory(error);
        return NULL;
    }
    if (is_describable(decoded)) {
        av_frame_move_ref(frame->buffer, decoded);
    } else if (!convert(decoded, frame->buffer, converter)) {
        error_set(error, ERROR_FAILED, "cannot convert pixels of the format %s",
                  layout_of(decoded)->name);
        video_frame_free(frame);
        return NULL;
    }
    frame->pixels = describe(frame->buffer);
    return frame;
}

void video_frame_free(struct video_frame *frame)
{
    if (frame)
        av_frame_free(&frame->buffer);
    free(frame);
}
