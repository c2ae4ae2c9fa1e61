#include "daemon/ingest/video_file.h"

#include "daemon/ingest/ffmpeg_log.h"

#include <libavutil/avstring.h>

#include <unistd.h>

static int open_container(struct video_file *file, const char *path)
{
    char *url = av_asprintf("file:%s", path);
    AVDictionary *options = NULL;
    /* A playlist may name any URL, and '%' in a name is not a number. */
    int status =
        av_dict_parse_string(&options, "protocol_whitelist=file pattern_type=none", "=", " ", 0);
    if (status >= 0 && url && (file->container = avformat_alloc_context())) {
        file->container->flags |= AVFMT_FLAG_GENPTS;
        status = avformat_open_input(&file->container, url, NULL, &options);
    } else {
        status = AVERROR(ENOMEM);
    }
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
    ffmpeg_log_install();
    *file = (struct video_file){0};
    /* The messages below repeat the path, and a camera's address may hold a password. */
    if ((strstr(path, "://") || strchr(path, '@')) && access(path, F_OK) != 0)
        return error_set(error, ERROR_NOT_FOUND,
                         "there is no such file; only `vigil run` takes a camera's URL");
    ffmpeg_log_take_signs();
    int status = open_container(file, path);
    file->cut_short = ffmpeg_log_take_signs() & FFMPEG_SIGN_CUT_SHORT;
    if (status < 0 || (status = find_video(file->container)) < 0) {
        video_file_close(file);
        return open_failed(path, status, file->cut_short, error);
    }
    file->stream = file->container->streams[status];
    for (unsigned i = 0; i < file->container->nb_streams; i++)
        if (file->container->streams[i] != file->stream)
            file->container->streams[i]->discard = AVDISCARD_ALL;
    file->rate = av_guess_frame_rate(file->container, file->stream, NULL);
    if (file->rate.num <= 0 || file->rate.den <= 0 || av_q2d(file->rate) > 1000)
        file->rate = (AVRational){25, 1};
    return true;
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

int video_file_read(struct video_file *file, AVPacket *packet)
{
    int status;
    do {
        av_packet_unref(packet);
        status = av_read_frame(file->container, packet);
    } while (status >= 0 && (packet->stream_index != file->stream->index || packet->size == 0));
    file->cut_short |= (ffmpeg_log_take_signs() & FFMPEG_SIGN_CUT_SHORT) != 0;
    if (status >= 0) {
        file->last_partial = packet->flags & AV_PKT_FLAG_CORRUPT;
        return status;
    }
    if (status != AVERROR_EOF && status != AVERROR_INVALIDDATA && !file->cut_short)
        return status;
    file->cut_short |= (status == AVERROR_EOF && file->last_partial) || promises_more(file);
    return file->cut_short ? AVERROR_EOF : status;
}

bool video_file_check_whole(const struct video_file *file, const char *path, struct error *error)
{
    return !file->cut_short ||
           error_set(error, ERROR_FAILED, "%s is cut short, or is still being written", path);
}
