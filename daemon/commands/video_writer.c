#include "daemon/commands/video_writer.h"

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/avstring.h>
#include <libavutil/opt.h>
#include <libswscale/swscale.h>

#include <math.h>

enum {
    OVERLAY_TICKS_PER_S = 90000,
    CAMERA_BITS_PER_S = 4000000,
};

struct video_writer {
    const char *path;
    enum video_kind kind;
    AVFormatContext *file;
    AVCodecContext *encoder;
    struct SwsContext *scaler;
    AVFrame *frame;
    AVPacket *packet, *last_mask;
    bool started;
    int64_t next_pts;
};

static bool check(const struct video_writer *writer, int result, struct error *error)
{
    return result >= 0 ||
           error_set(error, ERROR_FAILED, "cannot write %s: %s", writer->path, av_err2str(result));
}

static int prepare(struct video_writer *writer, AVRational rate)
{
    bool masks = writer->kind == VIDEO_MASKS;
    const AVCodec *codec = avcodec_find_encoder(masks ? AV_CODEC_ID_FFV1 : AV_CODEC_ID_H264);
    if (!codec)
        return AVERROR_ENCODER_NOT_FOUND;
    /* The prefix keeps a name with a colon from being read as a protocol. */
    char *url = av_asprintf("file:%s", writer->path);
    writer->encoder = avcodec_alloc_context3(codec);
    writer->frame = av_frame_alloc();
    writer->packet = av_packet_alloc();
    writer->last_mask = av_packet_alloc();
    int result = AVERROR(ENOMEM);
    if (url && writer->encoder && writer->frame && writer->packet && writer->last_mask)
        result =
            avformat_alloc_output_context2(&writer->file, NULL, masks ? "matroska" : "mp4", url);
    av_free(url);
    if (result < 0)
        return result;

    AVCodecContext *encoder = writer->encoder;
    encoder->framerate = rate;
    encoder->time_base =
        masks ? av_inv_q(encoder->framerate) : (AVRational){1, OVERLAY_TICKS_PER_S};
    encoder->pix_fmt = masks ? AV_PIX_FMT_GRAY8 : AV_PIX_FMT_YUV420P;
    encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER | AV_CODEC_FLAG_BITEXACT;
    writer->file->flags |= AVFMT_FLAG_BITEXACT;
    encoder->color_range = AVCOL_RANGE_JPEG;
    encoder->thread_count = 0;
    if (masks) {
        encoder->gop_size = 1; /* so that a packet can be repeated */
        encoder->thread_type = FF_THREAD_SLICE;
        encoder->level = 3; /* which has slices, for the threads */
    } else {
        /* For an overlay the next preset takes twice as long, to save a third of the file. */
        av_opt_set(encoder->priv_data, "preset",
                   writer->kind == VIDEO_OVERLAY ? "ultrafast" : "superfast", 0);
    }
    if (writer->kind == VIDEO_CAMERA) {
        av_opt_set(encoder->priv_data, "tune", "zerolatency", 0);
        encoder->bit_rate = CAMERA_BITS_PER_S;
    }
    return 0;
}

struct video_writer *video_writer_open(const char *path, enum video_kind kind, AVRational rate,
                                       struct error *error)
{
    struct video_writer *writer = calloc(1, sizeof *writer);
    if (!writer) {
        error_no_memory(error);
        return NULL;
    }
    *writer = (struct video_writer){.path = path, .kind = kind};
    if (check(writer, prepare(writer, rate), error))
        return writer;
    video_writer_close(writer, NULL);
    return NULL;
}

static int start(struct video_writer *writer, const struct image *first)
{
    AVCodecContext *encoder = writer->encoder;
    int multiple = writer->kind == VIDEO_MASKS ? 1 : 2; /* H.264 in 4:2:0 needs even sides */
    writer->frame->width = encoder->width = FFALIGN(first->width, multiple);
    writer->frame->height = encoder->height = FFALIGN(first->height, multiple);
    writer->frame->format = encoder->pix_fmt;
    AVStream *stream = avformat_new_stream(writer->file, NULL);
    if (!stream)
        return AVERROR(ENOMEM);
    stream->time_base = encoder->time_base;
    stream->avg_frame_rate = encoder->framerate;

    int result = avcodec_open2(encoder, NULL, NULL);
    if (result >= 0)
        result = avcodec_parameters_from_context(stream->codecpar, encoder);
    if (result >= 0)
        result = av_frame_get_buffer(writer->frame, 0);
    if (result >= 0)
        result = avio_open(&writer->file->pb, writer->file->url, AVIO_FLAG_WRITE);
    if (result >= 0)
        result = avformat_write_header(writer->file, NULL);
    writer->started = result >= 0;
    return result;
}

static int fill_frame(struct video_writer *writer, const struct image *picture)
{
    AVFrame *frame = writer->frame;
    bool masks = writer->kind == VIDEO_MASKS;
    writer->scaler = sws_getCachedContext(writer->scaler, picture->width, picture->height,
                                          frame->format, frame->width, frame->height, frame->format,
                                          masks ? SWS_POINT : SWS_BILINEAR, NULL, NULL, NULL);
    if (!writer->scaler || av_frame_make_writable(frame) < 0)
        return AVERROR(ENOMEM);
    const uint8_t *planes[4] = {0};
    int strides[4] = {0};
    for (int i = 0; i < image_plane_count(picture); i++) {
        planes[i] = picture->planes[i];
        strides[i] = image_row_bytes(picture, i);
    }
    return sws_scale(writer->scaler, planes, strides, 0, picture->height, frame->data,
                     frame->linesize);
}

static int write_packet(struct video_writer *writer)
{
    AVCodecContext *encoder = writer->encoder;
    writer->packet->duration = av_rescale_q(1, av_inv_q(encoder->framerate), encoder->time_base);
    av_packet_rescale_ts(writer->packet, encoder->time_base, writer->file->streams[0]->time_base);
    return av_interleaved_write_frame(writer->file, writer->packet);
}

/* A NULL frame drains the encoder. */
static int encode(struct video_writer *writer, const AVFrame *frame)
{
    int result = avcodec_send_frame(writer->encoder, frame);
    while (result >= 0 && (result = avcodec_receive_packet(writer->encoder, writer->packet)) >= 0) {
        if (writer->kind == VIDEO_MASKS) {
            av_packet_unref(writer->last_mask);
            result = av_packet_ref(writer->last_mask, writer->packet);
        }
        if (result >= 0)
            result = write_packet(writer);
    }
    return result == AVERROR(EAGAIN) || result == AVERROR_EOF ? 0 : result;
}

/* Most masks of most cameras are blank, and encoding one costs as much as finding it. */
static bool repeats_last_mask(const struct video_writer *writer, const struct image *mask)
{
    const AVFrame *last = writer->frame;
    bool same = writer->last_mask->size > 0 && writer->last_mask->pts == last->pts &&
                mask->width == last->width && mask->height == last->height;
    for (ptrdiff_t y = 0; same && y < mask->height; y++)
        same = memcmp(mask->planes[0] + y * mask->width, last->data[0] + y * last->linesize[0],
                      mask->width) == 0;
    return same;
}

static int repeat_last_mask(struct video_writer *writer)
{
    int result = av_packet_ref(writer->packet, writer->last_mask);
    writer->packet->pts = writer->packet->dts = writer->next_pts++;
    return result < 0 ? result : write_packet(writer);
}

bool video_writer_add(struct video_writer *writer, const struct image *picture, double time_s,
                      struct error *error)
{
    if (repeats_last_mask(writer, picture))
        return check(writer, repeat_last_mask(writer), error);
    int result = writer->started ? 0 : start(writer, picture);
    if (result >= 0)
        result = fill_frame(writer, picture);
    if (writer->kind != VIDEO_MASKS)
        writer->next_pts = FFMAX(writer->next_pts, llround(time_s * OVERLAY_TICKS_PER_S));
    writer->frame->pts = writer->next_pts++;
    return check(writer, result < 0 ? result : encode(writer, writer->frame), error);
}

bool video_writer_close(struct video_writer *writer, struct error *error)
{
    if (!writer)
        return true;
    bool ok = !writer->started || (check(writer, encode(writer, NULL), error) &&
                                   check(writer, av_write_trailer(writer->file), error));
    if (writer->file)
        ok = check(writer, avio_closep(&writer->file->pb), ok ? error : NULL) && ok;
    avformat_free_context(writer->file);
    avcodec_free_context(&writer->encoder);
    sws_freeContext(writer->scaler);
    av_frame_free(&writer->frame);
    av_packet_free(&writer->packet);
    av_packet_free(&writer->last_mask);
    free(writer);
    return ok;
}
