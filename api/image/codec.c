#include "api/image/codec.h"

#include <libavcodec/avcodec.h>
#include <libswscale/swscale.h>
#include <stdlib.h>
#include <string.h>
#include <turbojpeg.h>

enum {
    JPEG_QUALITY = 82
};

static bool copy_out(const uint8_t *bytes, size_t size, struct encoded *out, struct error *error)
{
    *out = (struct encoded){.bytes = malloc(size), .size = size};
    if (!out->bytes)
        return error_no_memory(error);
    memcpy(out->bytes, bytes, size);
    return true;
}

static int compress_yuv(tjhandle encoder, const struct image *image, unsigned char **bytes,
                        unsigned long *size)
{
    /* The library reads luma up to even sides, so an odd picture needs a copy with a margin. */
    int width = (image->width + 1) & ~1, height = (image->height + 1) & ~1;
    uint8_t *even = NULL;
    if (width != image->width || height != image->height) {
        even = malloc((size_t)width * height);
        if (!even)
            return -1;
        for (int y = 0; y < height; y++) {
            const uint8_t *row =
                image->planes[0] + (size_t)FFMIN(y, image->height - 1) * image->width;
            memcpy(even + (size_t)y * width, row, image->width);
            even[(size_t)y * width + width - 1] = row[image->width - 1];
        }
    }
    const unsigned char *planes[] = {even ? even : image->planes[0], image->planes[1],
                                     image->planes[2]};
    int status = tjCompressFromYUVPlanes(encoder, planes, image->width, NULL, image->height,
                                         TJSAMP_420, bytes, size, JPEG_QUALITY, 0);
    free(even);
    return status;
}

bool jpeg_encode(const struct image *image, struct encoded *out, struct error *error)
{
    bool grey = image->format == IMAGE_GREY8;
    if (!grey && image->format != IMAGE_RGB && image->format != IMAGE_YUV420)
        return error_set(error, ERROR_INVALID, "JPEG holds only 8-bit grey or colour pictures");
    tjhandle encoder = tjInitCompress();
    if (!encoder)
        return error_no_memory(error);
    unsigned char *bytes = NULL;
    unsigned long size = 0;
    int status = image->format == IMAGE_YUV420
                     ? compress_yuv(encoder, image, &bytes, &size)
                     : tjCompress2(encoder, image->planes[0], image->width, 0, image->height,
                                   grey ? TJPF_GRAY : TJPF_RGB, &bytes, &size,
                                   grey ? TJSAMP_GRAY : TJSAMP_420, JPEG_QUALITY, 0);
    bool ok = status == 0 ? copy_out(bytes, size, out, error)
                          : error_set(error, ERROR_FAILED, "cannot encode a JPEG picture: %s",
                                      tjGetErrorStr2(encoder));
    tjFree(bytes);
    tjDestroy(encoder);
    return ok;
}

/* Changes the pixel format, not the size. Both sides are full range. */
static bool convert(const uint8_t *const from[4], const int from_strides[4],
                    enum AVPixelFormat from_format, uint8_t *const to[4], const int to_strides[4],
                    enum AVPixelFormat to_format, int width, int height)
{
    /* The quick converters work in blocks, and may leave the rest of a row unwritten. */
    bool quick = from_format == AV_PIX_FMT_YUV420P && width % 16 == 0 && height % 2 == 0;
    int flags = SWS_BILINEAR | (quick ? 0 : SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT);
    struct SwsContext *scaler = sws_getContext(width, height, from_format, width, height, to_format,
                                               flags, NULL, NULL, NULL);
    if (!scaler)
        return false;
    const int *matrix = sws_getCoefficients(SWS_CS_ITU601);
    sws_setColorspaceDetails(scaler, matrix, 1, matrix, 1, 0, 1 << 16, 1 << 16);
    bool ok = sws_scale(scaler, from, from_strides, 0, height, to, to_strides) > 0;
    sws_freeContext(scaler);
    return ok;
}

static enum AVPixelFormat describe(const struct image *image, uint8_t *planes[4], int strides[4])
{
    for (int i = 0; i < image_plane_count(image); i++) {
        planes[i] = image->planes[i];
        strides[i] = image_row_bytes(image, i);
    }
    return image->format == IMAGE_RGB ? AV_PIX_FMT_RGB24 : AV_PIX_FMT_YUV420P;
}

static bool convert_into(const struct image *image, uint8_t *const to[4], const int to_strides[4],
                         enum AVPixelFormat to_format)
{
    uint8_t *planes[4] = {0};
    int strides[4] = {0};
    enum AVPixelFormat format = describe(image, planes, strides);
    return convert((const uint8_t *const *)planes, strides, format, to, to_strides, to_format,
                   image->width, image->height);
}

bool image_convert(const struct image *image, struct image *out, struct error *error)
{
    if (!image_create(out, image->format == IMAGE_RGB ? IMAGE_YUV420 : IMAGE_RGB, image->width,
                      image->height, error))
        return false;
    uint8_t *planes[4] = {0};
    int strides[4] = {0};
    enum AVPixelFormat format = describe(out, planes, strides);
    return convert_into(image, planes, strides, format) || error_no_memory(error);
}

/* `padded` has even sides, as the library writes them; the picture is `width` by `height` of it. */
static bool shrink(const struct image *padded, int width, int height, struct image *out)
{
    uint8_t *from[4] = {0}, *to[4] = {0};
    int from_strides[4] = {0}, to_strides[4] = {0};
    struct SwsContext *scaler =
        sws_getContext(width, height, describe(padded, from, from_strides), out->width, out->height,
                       describe(out, to, to_strides), SWS_AREA, NULL, NULL, NULL);
    bool ok = scaler && sws_scale(scaler, (const uint8_t *const *)from, from_strides, 0, height, to,
                                  to_strides) > 0;
    sws_freeContext(scaler);
    return ok;
}

static bool decompress(tjhandle decoder, const struct encoded *file, int max_width,
                       struct image *padded, struct image *out)
{
    int width, height, sampling, colors;
    if (tjDecompressHeader3(decoder, file->bytes, file->size, &width, &height, &sampling,
                            &colors) != 0 ||
        sampling != TJSAMP_420)
        return false;
    int out_width = max_width ? FFMIN(max_width, width) : width;
    int out_height = FFMAX(1, (out_width * height + width / 2) / width);
    /* The library halves a picture up to three times, and that saves it work. */
    for (int i = 0; i < 3 && width / 2 >= out_width; i++) {
        width = (width + 1) / 2;
        height = (height + 1) / 2;
    }
    if (!image_create(padded, IMAGE_YUV420, FFALIGN(width, 2), FFALIGN(height, 2), NULL) ||
        tjDecompressToYUVPlanes(decoder, file->bytes, file->size, padded->planes, width, NULL,
                                height, 0) != 0)
        return false;
    if (padded->width == out_width && padded->height == out_height) {
        FFSWAP(struct image, *padded, *out);
        return true;
    }
    return image_create(out, IMAGE_YUV420, out_width, out_height, NULL) &&
           shrink(padded, width, height, out);
}

bool jpeg_decode(const struct encoded *file, int max_width, struct image *out, struct error *error)
{
    struct image padded = *out = (struct image){0};
    tjhandle decoder = tjInitDecompress();
    if (!decoder)
        return error_no_memory(error);
    bool ok = decompress(decoder, file, max_width, &padded, out);
    if (!ok)
        image_free(out);
    image_free(&padded);
    tjDestroy(decoder);
    return ok || error_set(error, ERROR_FAILED, "cannot decode the stored picture");
}

static bool fill_png_frame(const struct image *image, AVFrame *frame)
{
    frame->width = image->width;
    frame->height = image->height;
    frame->format = image->format == IMAGE_GREY8    ? AV_PIX_FMT_GRAY8
                    : image->format == IMAGE_GREY16 ? AV_PIX_FMT_GRAY16BE
                                                    : AV_PIX_FMT_RGB24;
    if (av_frame_get_buffer(frame, 0) < 0)
        return false;
    int row_bytes = image_row_bytes(image, 0);
    if (image->format == IMAGE_YUV420)
        return convert_into(image, frame->data, frame->linesize, AV_PIX_FMT_RGB24);
    for (int y = 0; y < image->height; y++) {
        const uint8_t *from = image->planes[0] + (size_t)y * row_bytes;
        uint8_t *to = frame->data[0] + (size_t)y * frame->linesize[0];
        if (image->format != IMAGE_GREY16)
            memcpy(to, from, row_bytes);
        else
            for (int x = 0; x < image->width; x++)
                ((uint16_t *)to)[x] = htobe16(((const uint16_t *)from)[x]);
    }
    return true;
}

bool png_encode(const struct image *image, struct encoded *out, struct error *error)
{
    if (image->format == IMAGE_FLOW)
        return error_set(error, ERROR_INVALID, "PNG cannot hold a flow field");
    AVCodecContext *encoder = avcodec_alloc_context3(avcodec_find_encoder(AV_CODEC_ID_PNG));
    AVFrame *frame = av_frame_alloc();
    AVPacket *packet = av_packet_alloc();
    bool ok = encoder && frame && packet && fill_png_frame(image, frame);
    if (ok) {
        encoder->width = image->width;
        encoder->height = image->height;
        encoder->pix_fmt = frame->format;
        encoder->time_base = (AVRational){1, 1};
        /* Somebody is waiting: higher levels take several times as long, and a camera's picture
         * would shrink by less than half. */
        encoder->compression_level = image->format != IMAGE_YUV420;
        AVDictionary *options = NULL;
        av_dict_set(&options, "pred", "up", 0);
        ok = avcodec_open2(encoder, NULL, &options) >= 0 &&
             avcodec_send_frame(encoder, frame) >= 0 &&
             avcodec_receive_packet(encoder, packet) >= 0;
        av_dict_free(&options);
    }
    ok = ok ? copy_out(packet->data, packet->size, out, error)
            : error_set(error, ERROR_FAILED, "cannot encode a PNG picture");
    av_packet_free(&packet);
    av_frame_free(&frame);
    avcodec_free_context(&encoder);
    return ok;
}

static bool frame_to_grey(const AVFrame *frame, struct image *out, struct error *error)
{
    if (!image_create(out, IMAGE_GREY8, frame->width, frame->height, error))
        return false;
    if (convert((const uint8_t *const *)frame->data, frame->linesize, frame->format,
                (uint8_t *[4]){out->planes[0]}, (int[4]){out->width}, AV_PIX_FMT_GRAY8, out->width,
                out->height))
        return true;
    image_free(out);
    return error_set(error, ERROR_INVALID, "the PNG picture cannot be turned to grey");
}

bool png_decode_grey(const uint8_t *bytes, size_t size, int max_pixels, struct image *out,
                     struct error *error)
{
    AVCodecContext *decoder = avcodec_alloc_context3(avcodec_find_decoder(AV_CODEC_ID_PNG));
    AVFrame *frame = av_frame_alloc();
    AVPacket *packet = av_packet_alloc();
    bool ok = decoder && frame && packet && size < INT_MAX && av_new_packet(packet, size) >= 0;
    if (!ok) {
        error_no_memory(error);
    } else {
        memcpy(packet->data, bytes, size);
        decoder->max_pixels = max_pixels;
        /* A client's broken file is answered, not logged. */
        decoder->log_level_offset = AV_LOG_TRACE;
        ok = avcodec_open2(decoder, NULL, NULL) >= 0 && avcodec_send_packet(decoder, packet) >= 0 &&
             avcodec_receive_frame(decoder, frame) >= 0;
        ok = ok ? frame_to_grey(frame, out, error)
                : error_set(error, ERROR_INVALID, "not a PNG picture of at most %d pixels",
                            max_pixels);
    }
    av_packet_free(&packet);
    av_frame_free(&frame);
    avcodec_free_context(&decoder);
    return ok;
}
