#include "daemon/store/video/transcoder.h"

#include <libswscale/swscale.h>

struct transcoder {
    AVCodecContext *decoder, *encoder;
    struct SwsContext *scaler;
    AVFrame *decoded, *converted;
    AVPacket *encoded;
    AVCodecParameters *format;
    int64_t last_pts_us;
};

static int open_encoder(struct transcoder *transcoder, const AVCodecParameters *source)
{
    AVCodecContext *encoder = transcoder->encoder;
    /* Browsers play 4:2:0 only, which needs even sizes. */
    encoder->width = transcoder->converted->width = FFALIGN(source->width, 2);
    encoder->height = transcoder->converted->height = FFALIGN(source->height, 2);
    encoder->pix_fmt = AV_PIX_FMT_YUV420P;
    transcoder->converted->format = AV_PIX_FMT_YUV420P;
    encoder->time_base = AV_TIME_BASE_Q;
    encoder->framerate = (AVRational){25, 1}; /* a hint; every picture keeps its own time */
    encoder->gop_size = 25;
    encoder->max_b_frames = 0;
    encoder->thread_count = 1;
    encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    AVDictionary *options = NULL;
    av_dict_parse_string(&options, "preset=ultrafast:tune=zerolatency:crf=23", "=", ":", 0);
    int result = avcodec_open2(encoder, NULL, &options);
    av_dict_free(&options);
    return result < 0 ? result : avcodec_parameters_from_context(transcoder->format, encoder);
}

int transcoder_open(const AVCodecParameters *source, struct transcoder **out)
{
    const AVCodec *encoder = avcodec_find_encoder(AV_CODEC_ID_H264);
    if (!encoder)
        return AVERROR_ENCODER_NOT_FOUND;
    struct transcoder *transcoder = *out = av_mallocz(sizeof *transcoder);
    if (!transcoder ||
        !(transcoder->decoder = avcodec_alloc_context3(avcodec_find_decoder(source->codec_id))) ||
        !(transcoder->encoder = avcodec_alloc_context3(encoder)) ||
        !(transcoder->decoded = av_frame_alloc()) || !(transcoder->converted = av_frame_alloc()) ||
        !(transcoder->encoded = av_packet_alloc()) ||
        !(transcoder->format = avcodec_parameters_alloc()))
        return AVERROR(ENOMEM);
    transcoder->last_pts_us = INT64_MIN;
    int result = avcodec_parameters_to_context(transcoder->decoder, source);
    /* The size is known; leave room for the padding that decoders count. */
    transcoder->decoder->max_pixels = (int64_t)(source->width + 128) * (source->height + 128);
    if (result >= 0)
        result = avcodec_open2(transcoder->decoder, NULL, NULL);
    if (result >= 0)
        result = open_encoder(transcoder, source);
    return result < 0 ? result : av_frame_get_buffer(transcoder->converted, 0);
}

const AVCodecParameters *transcoder_format(const struct transcoder *transcoder)
{
    return transcoder->format;
}

static int encode(struct transcoder *transcoder)
{
    const AVFrame *decoded = transcoder->decoded;
    AVFrame *converted = transcoder->converted;
    transcoder->scaler = sws_getCachedContext(transcoder->scaler, decoded->width, decoded->height,
                                              decoded->format, converted->width, converted->height,
                                              converted->format, SWS_BILINEAR, NULL, NULL, NULL);
    if (!transcoder->scaler || av_frame_make_writable(converted) < 0)
        return AVERROR(ENOMEM);
    sws_scale(transcoder->scaler, (const uint8_t *const *)decoded->data, decoded->linesize, 0,
              decoded->height, converted->data, converted->linesize);
    converted->pts = FFMAX(decoded->best_effort_timestamp, transcoder->last_pts_us + 1);
    transcoder->last_pts_us = converted->pts;
    return avcodec_send_frame(transcoder->encoder, converted);
}

int transcoder_convert(struct transcoder *transcoder, const AVPacket *packet,
                       int (*emit)(void *context, AVPacket *packet), void *context)
{
    int result = 0;
    avcodec_send_packet(transcoder->decoder, packet);
    while (result >= 0 && avcodec_receive_frame(transcoder->decoder, transcoder->decoded) >= 0) {
        result = encode(transcoder);
        while (result >= 0 && avcodec_receive_packet(transcoder->encoder, transcoder->encoded) >= 0)
            result = emit(context, transcoder->encoded);
    }
    return result;
}

void transcoder_close(struct transcoder *transcoder)
{
    if (!transcoder)
        return;
    avcodec_free_context(&transcoder->decoder);
    avcodec_free_context(&transcoder->encoder);
    sws_freeContext(transcoder->scaler);
    av_frame_free(&transcoder->decoded);
    av_frame_free(&transcoder->converted);
    av_packet_free(&transcoder->encoded);
    avcodec_parameters_free(&transcoder->format);
    av_free(transcoder);
}
