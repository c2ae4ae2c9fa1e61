#include "daemon/store/video/recording.h"

#include "base/clock.h"
#include "daemon/store/db/recording_table.h"
#include "daemon/store/video/transcoder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file ends at the first keyframe past either bound. Eviction goes by whole files. */
static const double RECORDING_S = 30;
static const int64_t RECORDING_BYTES = 32 << 20;
/* A camera that fails tries again at each keyframe; the others must not hide that between. */
static const double RECOVERED_S = 5;

struct recording {
    struct store *store;
    struct recording_row record;
    char path[PATH_MAX];
    int file;
    AVCodecParameters *source_format;
    struct transcoder *transcoder; /* NULL when packets are copied */
    AVFormatContext *muxer;
    bool has_header, has_row, failed;
    int64_t first_dts_us, newest_pts_us;
    int64_t last_dts; /* in the file; -1 before the first packet */
};

bool video_same_format(const AVCodecParameters *a, const AVCodecParameters *b)
{
    return a->codec_id == b->codec_id && a->width == b->width && a->height == b->height &&
           pixel_aspect_equal(a->sample_aspect_ratio, b->sample_aspect_ratio) &&
           a->extradata_size == b->extradata_size &&
           (!a->extradata_size || memcmp(a->extradata, b->extradata, a->extradata_size) == 0);
}

AVFormatContext *video_muxer_create(const AVCodecParameters *format,
                                    struct vision_orientation orientation)
{
    AVFormatContext *muxer = NULL;
    avformat_alloc_output_context2(&muxer, NULL, "mp4", NULL);
    AVStream *stream = muxer ? avformat_new_stream(muxer, NULL) : NULL;
    if (!stream || avcodec_parameters_copy(stream->codecpar, format) < 0 ||
        stream_set_shape(stream, (struct picture_shape){format->sample_aspect_ratio, orientation}) <
            0) {
        avformat_free_context(muxer);
        return NULL;
    }
    stream->time_base = VIDEO_TIME_BASE;
    /* Safari refuses FFmpeg's default for H.265, hev1. */
    stream->codecpar->codec_tag =
        format->codec_id == AV_CODEC_ID_HEVC ? MKTAG('h', 'v', 'c', '1') : 0;
    return muxer;
}

static bool check(struct recording *recording, const char *action, int result)
{
    if (result >= 0)
        return true;
    recording->store->video_failed_s = clock_monotonic_s();
    store_problem(recording->store, PROBLEM_VIDEO, "cannot %s the video of %s: %s", action,
                  recording->record.camera, av_err2str(result));
    return false;
}

static int create_file(struct recording *recording)
{
    struct recording_row *record = &recording->record;
    double time = clock_wall_s() - (clock_monotonic_s() - record->start_s);
    recording->file = recording_create_file(recording->store, record, time, recording->path);
    return recording->file < 0 ? AVERROR(errno) : 0;
}

static int write_header(struct recording *recording, const AVCodecParameters *format,
                        struct vision_orientation orientation)
{
    if (!(recording->muxer = video_muxer_create(format, orientation)))
        return AVERROR(ENOMEM);
    char url[32];
    snprintf(url, sizeof url, "pipe:%d", recording->file);
    int result = avio_open(&recording->muxer->pb, url, AVIO_FLAG_WRITE);
    if (result < 0)
        return result;
    AVDictionary *options = NULL;
    av_dict_parse_string(&options,
                         "movflags=empty_moov+default_base_moof:frag_duration=1000000:"
                         "flush_packets=1",
                         "=", ":", 0);
    result = avformat_write_header(recording->muxer, &options);
    av_dict_free(&options);
    recording->has_header = result >= 0;
    recording->record.bytes = avio_tell(recording->muxer->pb);
    return result;
}

/* For packets that are copied, which get their shape as metadata. */
static int write_source_header(struct recording *recording, const struct framer *framer,
                               struct recording_start start)
{
    AVCodecParameters shaped = *start.format; /* shallow: it is only read */
    struct picture_shape shape = {shaped.sample_aspect_ratio, start.orientation};
    shape = framer_shape(framer, shaped.width, shaped.height, shape);
    shaped.sample_aspect_ratio = shape.pixel_aspect;
    return write_header(recording, &shaped, shape.orientation);
}

static bool begin(struct recording *recording, const struct framer *framer,
                  struct recording_start start)
{
    const AVCodecParameters *format = start.format;
    recording->source_format = avcodec_parameters_alloc();
    if (!check(recording, "write",
               recording->source_format ? avcodec_parameters_copy(recording->source_format, format)
                                        : AVERROR(ENOMEM)))
        return false;
    bool playable = format->codec_id == AV_CODEC_ID_H264 || format->codec_id == AV_CODEC_ID_HEVC;
    if (!playable || framer_hides(framer))
        return check(recording, "convert",
                     transcoder_open(format, framer, &recording->transcoder)) &&
               check(recording, "write", create_file(recording));
    return check(recording, "write", create_file(recording)) &&
           check(recording, "write", write_source_header(recording, framer, start));
}

struct recording *recording_open(struct store *store, const char *camera,
                                 const struct framer *framer, struct recording_start start)
{
    struct recording *recording = store->space_is_low ? NULL : av_malloc(sizeof *recording);
    if (!recording) {
        store_count_drop(store);
        return NULL;
    }
    *recording =
        (struct recording){.store = store,
                           .record = {.start_s = (double)start.pts_us * 1e-6, .open = true},
                           .file = -1,
                           .newest_pts_us = start.pts_us,
                           .last_dts = -1};
    snprintf(recording->record.camera, sizeof recording->record.camera, "%s", camera);
    if (!begin(recording, framer, start))
        recording_close(&recording);
    return recording;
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
    return FFMIN(share, RECORDING_BYTES);
}

bool recording_continues(const struct recording *recording, const AVCodecParameters *format)
{
    return (double)recording->newest_pts_us * 1e-6 - recording->record.start_s < RECORDING_S &&
           recording->record.bytes < size_bound(recording->store) &&
           !recording->store->space_is_low && video_same_format(recording->source_format, format);
}

static void report(struct recording *recording)
{
    struct recording_row *record = &recording->record;
    /* The end lies after the start even for a single picture: no length means no video. */
    record->end_s = (double)recording->newest_pts_us * 1e-6 + 0.001;
    recording_table_submit(recording->store, record,
                           recording->has_row && record->open ? JOB_ROUTINE : JOB_ESSENTIAL);
    recording->has_row = true;
}

static int mux(struct recording *recording, AVPacket *packet)
{
    int64_t pts_us = packet->pts;
    if (recording->last_dts < 0)
        recording->first_dts_us = packet->dts;
    int64_t dts =
        av_rescale_q(packet->dts - recording->first_dts_us, AV_TIME_BASE_Q, VIDEO_TIME_BASE);
    int64_t pts =
        av_rescale_q(packet->pts - recording->first_dts_us, AV_TIME_BASE_Q, VIDEO_TIME_BASE);
    packet->dts = FFMAX(dts, recording->last_dts + 1);
    packet->pts = FFMAX(pts, packet->dts);
    packet->duration = packet->dts - recording->last_dts; /* a guess, used for the last one only */
    packet->stream_index = 0;
    recording->last_dts = packet->dts;

    int result = av_write_frame(recording->muxer, packet);
    int64_t bytes = avio_tell(recording->muxer->pb);
    if (result >= 0 && bytes > recording->record.bytes) {
        /* A fragment went out, with every packet before this one. */
        recording->record.bytes = bytes;
        if (clock_monotonic_s() > recording->store->video_failed_s + RECOVERED_S)
            store_problem_clear(recording->store, PROBLEM_VIDEO);
        report(recording);
    }
    recording->newest_pts_us = FFMAX(recording->newest_pts_us, pts_us);
    return result;
}

static int mux_converted(void *context, AVPacket *packet)
{
    struct recording *recording = context;
    int result = recording->muxer
                     ? 0
                     : write_header(recording, transcoder_format(recording->transcoder),
                                    (struct vision_orientation){0});
    return result < 0 ? result : mux(recording, packet);
}

bool recording_write(struct recording *recording, AVPacket *packet)
{
    int result = recording->transcoder
                     ? transcoder_convert(recording->transcoder, packet, mux_converted, recording)
                     : mux(recording, packet);
    recording->failed = result < 0;
    return check(recording, "write", result);
}

static void finish_file(struct recording *recording)
{
    if (recording->transcoder && !recording->failed)
        recording_write(recording, NULL);
    bool whole =
        recording->has_header && check(recording, "write", av_write_trailer(recording->muxer));
    struct stat file;
    if ((recording->has_row || (whole && recording->last_dts >= 0)) &&
        fstat(recording->file, &file) == 0) {
        check(recording, "write", fdatasync(recording->file) == 0 ? 0 : AVERROR(errno));
        recording->record.bytes = file.st_size;
        recording->record.open = false;
        report(recording);
    } else {
        unlink(recording->path);
    }
}

void recording_close(struct recording **pointer)
{
    struct recording *recording = *pointer;
    if (!recording)
        return;
    if (recording->file >= 0)
        finish_file(recording);
    if (recording->muxer)
        avio_closep(&recording->muxer->pb);
    if (recording->file >= 0)
        close(recording->file);
    avformat_free_context(recording->muxer);
    transcoder_close(recording->transcoder);
    avcodec_parameters_free(&recording->source_format);
    av_freep(pointer);
}
