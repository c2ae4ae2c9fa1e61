#include "daemon/ingest/input/video_file.h"

#include "daemon/ingest/input/ffmpeg_log.h"
#include "daemon/ingest/input/stream_format.h"

#include <libavutil/avstring.h>

#include <math.h>
#include <unistd.h>

/* A step back by more than both of these is a jump of the clock. */
static const double REORDER_S = 1, REORDER_FRAMES = 16;

static int open_container(struct video_file *file, const char *path)
{
    char *url = av_asprintf("file:%s", path);
    AVDictionary *options = NULL;
    /* A playlist may name any URL, and '%' in a name is not a number. */
    int status =
        av_dict_parse_string(&options, "protocol_whitelist=file pattern_type=none", "=", " ", 0);
    if (status >= 0 && url && (file->container = avformat_alloc_context()))
        status = avformat_open_input(&file->container, url, NULL, &options);
    else
        status = AVERROR(ENOMEM);
    av_dict_free(&options);
    av_free(url);
    return status < 0 ? status : avformat_find_stream_info(file->container, NULL);
}

/* FFmpeg also offers a song's cover as video, and films text files scrolling by. */
static int find_video(AVFormatContext *container)
{
    for (unsigned i = 0; i < container->nb_streams; i++) {
        AVStream *stream = container->streams[i];
        enum AVCodecID codec = stream->codecpar->codec_id;
        if ((stream->disposition & AV_DISPOSITION_ATTACHED_PIC) || codec == AV_CODEC_ID_ANSI ||
            codec == AV_CODEC_ID_BINTEXT)
            stream->codecpar->codec_type = AVMEDIA_TYPE_ATTACHMENT;
    }
    return av_find_best_stream(container, AVMEDIA_TYPE_VIDEO, -1, -1, NULL, 0);
}

static bool open_failed(const char *path, int status, bool cut_short, struct error *error)
{
    if (status == AVERROR_INVALIDDATA || status == AVERROR_STREAM_NOT_FOUND ||
        status == AVERROR_EOF || cut_short)
        return error_set(error, ERROR_INVALID, "%s holds no video or picture that can be read%s",
                         path, cut_short ? "; it may be cut short" : "");
    return error_set(error, status == AVERROR(ENOENT) ? ERROR_NOT_FOUND : ERROR_FAILED,
                     "cannot read %s: %s", path, av_err2str(status));
}

bool video_file_open(struct video_file *file, const char *path, struct error *error)
{
    *file = (struct video_file){0};
    /* The messages below repeat the path, and a camera's address may hold a password. */
    if ((strstr(path, "://") || strchr(path, '@')) && access(path, F_OK) != 0)
        return error_set(error, ERROR_NOT_FOUND,
                         "there is no such file; only `vigil run` takes a camera's URL");
    ffmpeg_log_take_signs();
    int status = open_container(file, path);
    file->cut_short = ffmpeg_log_take_signs() & FFMPEG_SIGN_CUT_SHORT;
    if (status < 0 || (status = find_video(file->container)) < 0)
        return open_failed(path, status, file->cut_short, error);
    file->stream = file->container->streams[status];
    file->shape = stream_take_shape(file->stream);
    for (unsigned i = 0; i < file->container->nb_streams; i++)
        if (file->container->streams[i] != file->stream)
            file->container->streams[i]->discard = AVDISCARD_ALL;
    /* For these codecs FFmpeg would make up times in decoding order that pass for real ones. */
    const AVCodecParameters *format = file->stream->codecpar;
    if (format->codec_id != AV_CODEC_ID_H264 && format->codec_id != AV_CODEC_ID_HEVC)
        file->container->flags |= AVFMT_FLAG_GENPTS;
    file->rate = av_guess_frame_rate(file->container, file->stream, NULL);
    if (file->rate.num <= 0 || file->rate.den <= 0 || av_q2d(file->rate) > 1000)
        file->rate = (AVRational){25, 1};
    struct error size;
    return format->width == 0 || video_size_check(format->width, format->height, &size) ||
           error_set(error, size.kind, "%s: %s", path, size.message);
}

bool video_file_reopen(struct video_file *file, const char *path, struct error *error)
{
    struct file_clock clock = {.highest_s = file->clock.highest_s,
                               .packets = file->clock.packets,
                               .anchor_timestamp = AV_NOPTS_VALUE};
    video_file_close(file);
    bool opened = video_file_open(file, path, error);
    file->clock = clock;
    return opened;
}

void video_file_close(struct video_file *file)
{
    avformat_close_input(&file->container);
}

/* Whether the header lists frames beyond the end of the file. */
static bool promises_more(const struct video_file *file)
{
    AVStream *stream = file->stream;
    /* FFmpeg shortens the duration, which in AVI counts frames, by the share of missing bytes. */
    if (strcmp(file->container->iformat->name, "avi") == 0)
        return stream->duration > 0 && stream->duration < stream->nb_frames;
    const AVIndexEntry *last =
        avformat_index_get_entry(stream, avformat_index_get_entries_count(stream) - 1);
    int64_t bytes = file->container->pb ? avio_size(file->container->pb) : 0;
    return last && bytes > 0 && last->pos + last->size > bytes;
}

static void advance_clock(struct video_file *file, const AVPacket *packet)
{
    struct file_clock *clock = &file->clock;
    clock->in_decoding_order |= packet->pts == AV_NOPTS_VALUE;
    int64_t timestamp = clock->in_decoding_order ? packet->dts : packet->pts;
    AVRational tick = file->stream->time_base;
    double time_s = clock->anchor_s +
                    ((double)timestamp - (double)clock->anchor_timestamp) * tick.num / tick.den;
    bool may_be_reordered = !clock->in_decoding_order && !(packet->flags & AV_PKT_FLAG_KEY);
    double reorder_s = fmax(REORDER_S, REORDER_FRAMES / av_q2d(file->rate));
    if (!clock->packets || timestamp == AV_NOPTS_VALUE ||
        clock->anchor_timestamp == AV_NOPTS_VALUE || timestamp == clock->last_timestamp ||
        time_s <= clock->highest_s - (may_be_reordered ? reorder_s : 0) || time_s > INT32_MAX) {
        time_s = clock->packets ? clock->highest_s + 1 / av_q2d(file->rate) : 0;
        clock->anchor_timestamp = timestamp;
        clock->anchor_s = time_s;
    }
    clock->packets++;
    clock->last_timestamp = timestamp;
    clock->time_s = time_s;
    clock->highest_s = fmax(clock->highest_s, time_s);
}

/* H.265 decodes to grey before its first keyframe. */
static bool is_wanted(const struct video_file *file, const AVPacket *packet)
{
    return packet->stream_index == file->stream->index && packet->size > 0 &&
           (file->joined || (packet->flags & AV_PKT_FLAG_KEY));
}

int video_file_read(struct video_file *file, AVPacket *packet)
{
    int status;
    do {
        av_packet_unref(packet);
        status = av_read_frame(file->container, packet);
    } while (status >= 0 && !is_wanted(file, packet));
    file->cut_short |= (ffmpeg_log_take_signs() & FFMPEG_SIGN_CUT_SHORT) != 0;
    if (status >= 0) {
        advance_clock(file, packet);
        file->joined = true;
        file->last_partial = packet->flags & AV_PKT_FLAG_CORRUPT;
        return packet_set_orientation(packet, file->shape.orientation);
    }
    if (status != AVERROR_EOF && status != AVERROR_INVALIDDATA && !file->cut_short)
        return status;
    file->cut_short |= (status == AVERROR_EOF && file->last_partial) || promises_more(file);
    file->ended = file->cut_short || status == AVERROR_EOF;
    return file->ended ? AVERROR_EOF : status;
}

bool video_file_check_whole(const struct video_file *file, const char *path, struct error *error)
{
    return !file->cut_short ||
           error_set(error, ERROR_FAILED, "%s is cut short, or is still being written", path);
}
