#include "daemon/store/segment.h"

#include "base/clock.h"
#include "daemon/store/segment_table.h"
#include "daemon/store/transcoder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file ends at the first keyframe past either bound. Eviction goes by whole files. */
static const double SEGMENT_S = 30;
static const int64_t SEGMENT_BYTES = 32 << 20;
/* A camera that fails tries again at each keyframe; the others must not hide that between. */
static const double RECOVERED_S = 5;

struct segment {
    struct store *store;
    struct segment_record record;
    char path[PATH_MAX];
    int file;
    AVCodecParameters *source_format;
    struct transcoder *transcoder; /* NULL when packets are copied */
    AVFormatContext *muxer;
    bool has_header, has_row;
    int64_t first_dts_us, newest_pts_us;
    int64_t last_dts; /* in the file; -1 before the first packet */
};

bool video_same_format(const AVCodecParameters *a, const AVCodecParameters *b)
{
    return a->codec_id == b->codec_id && a->width == b->width && a->height == b->height &&
           a->extradata_size == b->extradata_size &&
           (!a->extradata_size || memcmp(a->extradata, b->extradata, a->extradata_size) == 0);
}

AVFormatContext *video_muxer_create(const AVCodecParameters *format)
{
    AVFormatContext *muxer = NULL;
    avformat_alloc_output_context2(&muxer, NULL, "mp4", NULL);
    AVStream *stream = muxer ? avformat_new_stream(muxer, NULL) : NULL;
    if (!stream || avcodec_parameters_copy(stream->codecpar, format) < 0) {
        avformat_free_context(muxer);
        return NULL;
    }
    stream->time_base = VIDEO_TIME_BASE;
    /* Safari refuses FFmpeg's default for H.265, hev1. */
    stream->codecpar->codec_tag =
        format->codec_id == AV_CODEC_ID_HEVC ? MKTAG('h', 'v', 'c', '1') : 0;
    return muxer;
}

static bool check(struct segment *segment, const char *action, int result)
{
    if (result >= 0)
        return true;
    segment->store->video_failed_s = clock_monotonic_s();
    store_problem(segment->store, PROBLEM_VIDEO, "cannot %s the video of %s: %s", action,
                  segment->record.camera, av_err2str(result));
    return false;
}

static int create_file(struct segment *segment)
{
    struct segment_record *record = &segment->record;
    mkdirat(segment->store->folder, "clips", 0750);
    segment_path(segment->store, record->camera, "", segment->path);
    if (mkdir(segment->path, 0750) != 0 && errno != EEXIST)
        return AVERROR(errno);
    double time = clock_wall_s() - (clock_monotonic_s() - record->start_s);
    do { /* a clock that stepped back may repeat a name */
        char stamp[SEGMENT_NAME_SIZE];
        segment_stamp(time, stamp);
        snprintf(record->name, sizeof record->name, "%s.mp4", stamp);
        segment_path(segment->store, record->camera, record->name, segment->path);
        segment->file = open(segment->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0640);
        time += 0.001;
    } while (segment->file < 0 && errno == EEXIST);
    return segment->file < 0 ? AVERROR(errno) : 0;
}

static int write_header(struct segment *segment, const AVCodecParameters *format)
{
    if (!(segment->muxer = video_muxer_create(format)))
        return AVERROR(ENOMEM);
    char url[32];
    snprintf(url, sizeof url, "pipe:%d", segment->file);
    int result = avio_open(&segment->muxer->pb, url, AVIO_FLAG_WRITE);
    if (result < 0)
        return result;
    AVDictionary *options = NULL;
    av_dict_parse_string(&options,
                         "movflags=empty_moov+default_base_moof:frag_duration=1000000:"
                         "flush_packets=1",
                         "=", ":", 0);
    result = avformat_write_header(segment->muxer, &options);
    av_dict_free(&options);
    segment->has_header = result >= 0;
    segment->record.bytes = avio_tell(segment->muxer->pb);
    return result;
}

static bool begin(struct segment *segment, const AVCodecParameters *format)
{
    segment->source_format = avcodec_parameters_alloc();
    if (!check(segment, "write",
               segment->source_format ? avcodec_parameters_copy(segment->source_format, format)
                                      : AVERROR(ENOMEM)))
        return false;
    if (format->codec_id != AV_CODEC_ID_H264 && format->codec_id != AV_CODEC_ID_HEVC) {
        if (!check(segment, "convert", transcoder_open(format, &segment->transcoder)))
            return false;
        format = transcoder_format(segment->transcoder);
    }
    return check(segment, "write", create_file(segment)) &&
           check(segment, "write", write_header(segment, format));
}

struct segment *segment_open(struct store *store, const char *camera,
                             const AVCodecParameters *format, int64_t pts_us)
{
    struct segment *segment = store->space_is_low ? NULL : av_malloc(sizeof *segment);
    if (!segment) {
        queue_count_drop(&store->queue);
        return NULL;
    }
    *segment = (struct segment){.store = store,
                                .record = {.start_s = (double)pts_us * 1e-6, .open = true},
                                .file = -1,
                                .newest_pts_us = pts_us,
                                .last_dts = -1};
    snprintf(segment->record.camera, sizeof segment->record.camera, "%s", camera);
    if (!begin(segment, format))
        segment_close(&segment);
    return segment;
}

/* Open files cannot be evicted, so together they get an eighth of max_size. Where the disk is the
 * limit they get less, to stay well within its reserve. */
static int64_t size_bound(struct store *store)
{
    pthread_mutex_lock(&store->mutex);
    int64_t share = store->max_bytes / 8;
    if (store->disk_bytes)
        share = FFMIN(share, store->disk_bytes / 32);
    share /= FFMAX(store->recorder_count, 1);
    pthread_mutex_unlock(&store->mutex);
    return FFMIN(share, SEGMENT_BYTES);
}

bool segment_continues(const struct segment *segment, const AVCodecParameters *format)
{
    return (double)segment->newest_pts_us * 1e-6 - segment->record.start_s < SEGMENT_S &&
           segment->record.bytes < size_bound(segment->store) && !segment->store->space_is_low &&
           video_same_format(segment->source_format, format);
}

static void report(struct segment *segment)
{
    struct segment_record *record = &segment->record;
    /* The end lies after the start even for a single picture: no length means no video. */
    record->end_s = (double)segment->newest_pts_us * 1e-6 + 0.001;
    segment_table_submit(segment->store, record,
                         segment->has_row && record->open ? JOB_ROUTINE : JOB_ESSENTIAL);
    segment->has_row = true;
}

static int mux(void *context, AVPacket *packet)
{
    struct segment *segment = context;
    int64_t pts_us = packet->pts;
    if (segment->last_dts < 0)
        segment->first_dts_us = packet->dts;
    int64_t dts =
        av_rescale_q(packet->dts - segment->first_dts_us, AV_TIME_BASE_Q, VIDEO_TIME_BASE);
    int64_t pts =
        av_rescale_q(packet->pts - segment->first_dts_us, AV_TIME_BASE_Q, VIDEO_TIME_BASE);
    packet->dts = FFMAX(dts, segment->last_dts + 1);
    packet->pts = FFMAX(pts, packet->dts);
    packet->duration = packet->dts - segment->last_dts; /* a guess, used for the last one only */
    packet->stream_index = 0;
    segment->last_dts = packet->dts;

    int result = av_write_frame(segment->muxer, packet);
    int64_t bytes = avio_tell(segment->muxer->pb);
    if (result >= 0 && bytes > segment->record.bytes) {
        /* A fragment went out, with every packet before this one. */
        segment->record.bytes = bytes;
        if (clock_monotonic_s() > segment->store->video_failed_s + RECOVERED_S)
            store_problem_clear(segment->store, PROBLEM_VIDEO);
        report(segment);
    }
    segment->newest_pts_us = FFMAX(segment->newest_pts_us, pts_us);
    return result;
}

bool segment_write(struct segment *segment, AVPacket *packet)
{
    return check(segment, "write",
                 segment->transcoder ? transcoder_convert(segment->transcoder, packet, mux, segment)
                                     : mux(segment, packet));
}

static void finish_file(struct segment *segment)
{
    bool whole = segment->has_header && check(segment, "write", av_write_trailer(segment->muxer));
    struct stat file;
    if ((segment->has_row || (whole && segment->last_dts >= 0)) &&
        fstat(segment->file, &file) == 0) {
        check(segment, "write", fdatasync(segment->file) == 0 ? 0 : AVERROR(errno));
        segment->record.bytes = file.st_size;
        segment->record.open = false;
        report(segment);
    } else {
        unlink(segment->path);
    }
}

void segment_close(struct segment **pointer)
{
    struct segment *segment = *pointer;
    if (!segment)
        return;
    if (segment->file >= 0)
        finish_file(segment);
    if (segment->muxer)
        avio_closep(&segment->muxer->pb);
    if (segment->file >= 0)
        close(segment->file);
    avformat_free_context(segment->muxer);
    transcoder_close(segment->transcoder);
    avcodec_parameters_free(&segment->source_format);
    av_freep(pointer);
}
