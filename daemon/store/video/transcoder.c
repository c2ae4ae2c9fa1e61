#include "daemon/store/video/transcoder.h"

#include "daemon/ingest/decode/decoder.h"

#include <libswscale/swscale.h>

struct transcoder {
    struct decoder *decoder;
    struct framer *framer;
    struct SwsContext *scaler;
    AVCodecContext *encoder; /* opened by the first picture, which tells its shape */
    AVFrame *converted;
    AVPacket *encoded;
    AVCodecParameters *format;
    int64_t last_pts_us;
};

static int open_encoder(struct transcoder *transcoder, const struct video_frame *first)
{
    AVCodecContext *encoder = transcoder->encoder;
    /* Browsers play 4:2:0 only, which needs even sizes. */
    encoder->width = transcoder->converted->width = FFALIGN(first->pixels.planes[0].width, 2);
    encoder->height = transcoder->converted->height = FFALIGN(first->pixels.planes[0].height, 2);
    encoder->pix_fmt = AV_PIX_FMT_YUV420P;
    transcoder->converted->format = AV_PIX_FMT_YUV420P;
    if (pixel_aspect_value(first->shape.pixel_aspect) != 1)
        encoder->sample_aspect_ratio = first->shape.pixel_aspect;
    encoder->time_base = AV_TIME_BASE_Q;
    encoder->framerate = (AVRational){25, 1}; /* a hint; every picture keeps its own time */
    encoder->gop_size = 25;
    encoder->max_b_frames = 0;
    encoder->thread_count = decoder_live_threads(
        &(AVCodecParameters){.width = encoder->width, .height = encoder->height});
    encoder->thread_type = FF_THREAD_SLICE; /* which holds no picture back */
    encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    AVDictionary *options = NULL;
    av_dict_parse_string(&options, "preset=ultrafast:tune=zerolatency:crf=23", "=", ":", 0);
    int result = avcodec_open2(encoder, NULL, &options);
    av_dict_free(&options);
    if (result >= 0)
        result = avcodec_parameters_from_context(transcoder->format, encoder);
    return result < 0 ? result : av_frame_get_buffer(transcoder->converted, 0);
}

int transcoder_open(const AVCodecParameters *source, const struct framer *framer,
                    struct transcoder **out)
{
    const AVCodec *encoder = avcodec_find_encoder(AV_CODEC_ID_H264);
    if (!encoder)
        return AVERROR_ENCODER_NOT_FOUND;
    struct transcoder *transcoder = *out = av_mallocz(sizeof *transcoder);
    if (!transcoder || !(transcoder->framer = framer_copy(framer)) ||
        !(transcoder->encoder = avcodec_alloc_context3(encoder)) ||
        !(transcoder->converted = av_frame_alloc()) || !(transcoder->encoded = av_packet_alloc()) ||
        !(transcoder->format = avcodec_parameters_alloc()))
        return AVERROR(ENOMEM);
    transcoder->last_pts_us = INT64_MIN;
    struct decoder_params params = {.format = source, .threads = decoder_live_threads(source)};
    transcoder->decoder = decoder_open(&params, NULL);
    return transcoder->decoder ? 0 : AVERROR_DECODER_NOT_FOUND;
}

const AVCodecParameters *transcoder_format(const struct transcoder *transcoder)
{
    return transcoder->format;
}

/* To the encoder's size and layout, in limited range. */
static int convert(struct transcoder *transcoder, const struct video_frame *shown)
{
    const AVFrame *original = shown->buffer;
    AVFrame *converted = transcoder->converted;
    const struct vision_frame *pixels = &shown->pixels;
    int width = pixels->planes[0].width, height = pixels->planes[0].height;
    enum AVPixelFormat layout = pixels->channels == 1   ? AV_PIX_FMT_GRAY8
                                : pixels->limited_range ? AV_PIX_FMT_YUV420P
                                                        : AV_PIX_FMT_YUVJ420P;
    const uint8_t *planes[4] = {0};
    int strides[4] = {0};
    for (int i = 0; i < (original ? 4 : pixels->channels); i++) {
        planes[i] = original ? original->data[i] : pixels->planes[i].data;
        strides[i] = original ? original->linesize[i] : pixels->planes[i].stride_bytes;
    }
    transcoder->scaler = sws_getCachedContext(
        transcoder->scaler, width, height, original ? original->format : layout, converted->width,
        converted->height, converted->format, SWS_BILINEAR, NULL, NULL, NULL);
    if (!transcoder->scaler || av_frame_make_writable(converted) < 0)
        return AVERROR(ENOMEM);
    return sws_scale(transcoder->scaler, planes, strides, 0, height, converted->data,
                     converted->linesize);
}

static int encode(struct transcoder *transcoder, const struct video_frame *frame)
{
    struct video_frame shown;
    if (!framer_apply(transcoder->framer, frame, &shown, NULL))
        return AVERROR(ENOMEM);
    int result = avcodec_is_open(transcoder->encoder) ? 0 : open_encoder(transcoder, &shown);
    if (result < 0 || (result = convert(transcoder, &shown)) < 0)
        return result;
    transcoder->last_pts_us = FFMAX(frame->pts_us, transcoder->last_pts_us + 1);
    transcoder->converted->pts = transcoder->last_pts_us;
    return avcodec_send_frame(transcoder->encoder, transcoder->converted);
}

int transcoder_convert(struct transcoder *transcoder, const AVPacket *packet,
                       int (*emit)(void *context, AVPacket *packet), void *context)
{
    int result = 0;
    struct video_frame *frame;
    decoder_send(transcoder->decoder, packet);
    while (result >= 0 && decoder_receive(transcoder->decoder, NULL, &frame, NULL) && frame) {
        result = encode(transcoder, frame);
        video_frame_free(frame);
        while (result >= 0 && avcodec_receive_packet(transcoder->encoder, transcoder->encoded) >= 0)
            result = emit(context, transcoder->encoded);
    }
    return result;
}

void transcoder_close(struct transcoder *transcoder)
{
    if (!transcoder)
        return;
    decoder_close(transcoder->decoder);
    framer_destroy(transcoder->framer);
    avcodec_free_context(&transcoder->encoder);
    sws_freeContext(transcoder->scaler);
    av_frame_free(&transcoder->converted);
    av_packet_free(&transcoder->encoded);
    avcodec_parameters_free(&transcoder->format);
    av_free(transcoder);
}
