#include "daemon/ingest/decode/pinned_pictures.h"

#include <libavutil/imgutils.h>
#include <libavutil/pixdesc.h>

enum {
    ALIGNMENT = 64, /* of the widest vectors */
    SPARE_ROWS = 2, /* that a decoder may read past the last */
};

static void release(void *device, uint8_t *data)
{
    vision_pinned_release(device, data);
}

static AVBufferRef *allocate(void *device, size_t bytes)
{
    uint8_t *data = vision_pinned_allocate(device, bytes);
    if (!data) /* such a picture is only slower to upload */
        return av_buffer_allocz(bytes);
    AVBufferRef *buffer = av_buffer_create(data, bytes, release, device, 0);
    if (!buffer)
        vision_pinned_release(device, data);
    return buffer;
}

AVBufferPool *pinned_pictures_pool(const struct vision_device *device, size_t picture_bytes)
{
    return av_buffer_pool_init2(picture_bytes, (void *)device, allocate, NULL);
}

static int get_picture(AVCodecContext *codec, AVFrame *picture, int flags)
{
    const AVPixFmtDescriptor *layout = av_pix_fmt_desc_get(picture->format);
    if (layout->flags & (AV_PIX_FMT_FLAG_HWACCEL | AV_PIX_FMT_FLAG_PAL))
        return avcodec_default_get_buffer2(codec, picture, flags);

    int width = picture->width, height = picture->height, alignments[AV_NUM_DATA_POINTERS];
    avcodec_align_dimensions2(codec, &width, &height, alignments);
    /* Some decoders need the planes' strides to be in the same proportion as their widths. */
    width = FFALIGN(width, ALIGNMENT << layout->log2_chroma_w);
    int bytes = av_image_get_buffer_size(picture->format, width, height + SPARE_ROWS, 1);
    if (bytes < 0)
        return bytes;
    struct pinned_pictures *pictures = codec->opaque;
    if (!pictures->pool || pictures->picture_bytes != (size_t)bytes) {
        av_buffer_pool_uninit(&pictures->pool);
        pictures->picture_bytes = (size_t)bytes;
        pictures->pool = pinned_pictures_pool(pictures->device, pictures->picture_bytes);
    }
    if (!pictures->pool || !(picture->buf[0] = av_buffer_pool_get(pictures->pool)))
        return AVERROR(ENOMEM);
    return FFMIN(0, av_image_fill_arrays(picture->data, picture->linesize, picture->buf[0]->data,
                                         picture->format, width, height, 1));
}

void pinned_pictures_attach(struct pinned_pictures *pictures, AVCodecContext *codec,
                            const struct vision_device *device)
{
    if (!device || codec->thread_count != 1 || !(codec->codec->capabilities & AV_CODEC_CAP_DR1))
        return;
    pictures->device = device;
    codec->opaque = pictures;
    codec->get_buffer2 = get_picture;
    codec->thread_type = 0; /* or FFmpeg 5 warns of frame threads, though there are none */
}

void pinned_pictures_close(struct pinned_pictures *pictures)
{
    av_buffer_pool_uninit(&pictures->pool);
}
