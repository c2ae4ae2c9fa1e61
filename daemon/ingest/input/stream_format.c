#include "daemon/ingest/input/stream_format.h"

#include "daemon/ingest/input/jpeg.h"
#include "gpu/vision.h"

#include <libavcodec/avcodec.h>

static bool has_parameter_sets(const AVCodecParameters *format)
{
    return format->codec_id == AV_CODEC_ID_H264 || format->codec_id == AV_CODEC_ID_HEVC;
}

static int start(struct stream_format *format, const AVStream *stream)
{
    if (!(format->current = avcodec_parameters_alloc()))
        return AVERROR(ENOMEM);
    int status = avcodec_parameters_copy(format->current, stream->codecpar);
    bool annex_b = stream->codecpar->extradata_size == 0 || stream->codecpar->extradata[0] == 0;
    bool in_band =
        has_parameter_sets(format->current) || format->current->codec_id == AV_CODEC_ID_MPEG4;
    if (status < 0 || !in_band || !annex_b)
        return status;
    status = av_bsf_alloc(av_bsf_get_by_name("extract_extradata"), &format->extractor);
    if (status < 0)
        return status;
    format->extractor->par_in->codec_id = format->current->codec_id;
    return av_bsf_init(format->extractor);
}

bool parameter_sets_equal(const AVCodecParameters *format, const uint8_t *sets, size_t size)
{
    return (size_t)format->extradata_size == size &&
           (size == 0 || memcmp(format->extradata, sets, size) == 0);
}

static int replace_parameter_sets(AVCodecParameters *format, const uint8_t *sets, size_t size)
{
    uint8_t *copy = av_mallocz(size + AV_INPUT_BUFFER_PADDING_SIZE);
    if (!copy)
        return AVERROR(ENOMEM);
    av_free(format->extradata);
    format->extradata = memcpy(copy, sets, size);
    format->extradata_size = (int)size;
    return 0;
}

static int extract_parameter_sets(struct stream_format *format, const AVPacket *keyframe)
{
    AVPacket *packet = av_packet_clone(keyframe);
    int status = packet ? 0 : AVERROR(ENOMEM);
    /* A keyframe that does not parse is the decoder's to judge. */
    if (packet && av_bsf_send_packet(format->extractor, packet) >= 0 &&
        av_bsf_receive_packet(format->extractor, packet) >= 0) {
        size_t size;
        const uint8_t *sets = av_packet_get_side_data(packet, AV_PKT_DATA_NEW_EXTRADATA, &size);
        if (sets && !parameter_sets_equal(format->current, sets, size))
            status = replace_parameter_sets(format->current, sets, size);
    }
    av_packet_free(&packet);
    return status;
}

/* Neither SDP nor FFmpeg's parser tells the size of MPEG-4 Part 2 and its like. Their decoder reads
 * it from the headers, and is told to skip the picture. */
static void ask_decoder_for_size(AVCodecParameters *format, const AVPacket *keyframe)
{
    AVCodecContext *decoder = avcodec_alloc_context3(avcodec_find_decoder(format->codec_id));
    if (decoder && avcodec_parameters_to_context(decoder, format) >= 0) {
        decoder->max_pixels = (int64_t)VISION_MAX_SIDE * VISION_MAX_SIDE;
        decoder->skip_frame = AVDISCARD_ALL;
        if (avcodec_open2(decoder, NULL, NULL) >= 0) {
            avcodec_send_packet(decoder, keyframe);
            format->width = decoder->width;
            format->height = decoder->height;
        }
    }
    avcodec_free_context(&decoder);
}

/* For a demuxer without a parser of its own, as that of HLS is. */
static void ask_parser_for_size(AVCodecParameters *format, const AVPacket *keyframe)
{
    AVCodecParserContext *parser = av_parser_init((int)format->codec_id);
    AVCodecContext *codec = avcodec_alloc_context3(NULL);
    if (parser && codec && avcodec_parameters_to_context(codec, format) >= 0) {
        uint8_t *picture;
        int size;
        parser->flags |= PARSER_FLAG_COMPLETE_FRAMES;
        av_parser_parse2(parser, codec, &picture, &size, keyframe->data, keyframe->size, 0, 0, 0);
        if (parser->width > 0) {
            format->width = parser->width;
            format->height = parser->height;
        }
    }
    av_parser_close(parser);
    avcodec_free_context(&codec);
}

int stream_format_update(struct stream_format *format, const AVStream *stream,
                         const AVPacket *keyframe)
{
    int status = format->current ? 0 : start(format, stream);
    if (status < 0)
        return status;
    const AVCodecParserContext *parser = av_stream_get_parser(stream);
    if (format->current->codec_id == AV_CODEC_ID_MJPEG) {
        jpeg_read_size(keyframe->data, (size_t)keyframe->size, &format->current->width,
                       &format->current->height);
    } else if (parser && parser->width > 0) {
        format->current->width = parser->width;
        format->current->height = parser->height;
    } else if (!has_parameter_sets(format->current) && stream->codecpar->width == 0) {
        ask_decoder_for_size(format->current, keyframe);
    } else if (!parser && stream->codecpar->width == 0) {
        ask_parser_for_size(format->current, keyframe);
    }
    return format->extractor ? extract_parameter_sets(format, keyframe) : 0;
}

bool stream_format_is_complete(const struct stream_format *format)
{
    if (has_parameter_sets(format->current))
        return format->current->width > 0 && format->current->extradata_size > 0;
    return format->current->codec_id != AV_CODEC_ID_MJPEG || format->current->width > 0;
}

bool video_size_check(int width, int height, struct error *error)
{
    if (FFMIN(width, height) >= VISION_MIN_SIDE && FFMAX(width, height) <= VISION_MAX_SIDE)
        return true;
    return error_set(error, ERROR_INVALID,
                     "the picture is %dx%d; each side must be from %d to %d pixels", width, height,
                     VISION_MIN_SIDE, VISION_MAX_SIDE);
}

bool stream_format_undecodable(const AVCodecParameters *format, struct error *error)
{
    return error_set(error, ERROR_INVALID,
                     "video arrives but cannot be decoded as %s; turn off stream encryption in "
                     "the camera, or choose another of its streams",
                     avcodec_get_name(format->codec_id));
}

void stream_format_clear(struct stream_format *format)
{
    avcodec_parameters_free(&format->current);
    av_bsf_free(&format->extractor);
}
