/* Each picture's brightness is its number, so a decoded clip says which pictures it holds.
 * Packets are dated around the present and handed in at once; nothing waits for real time. */
#include "base/clock.h"
#include "daemon/store/video/recording_scan.h"
#include "tests/support/store_rig.h"

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FRAME_US = 250000,
    FRAME_COUNT = 220,
    EVENT_FRAME = 130, /* the one taken now */
    PRE_ROLL_FRAMES = 20,
    BLACK = 16,
};

/* x265, which only this test runs, does not free its copy of the parameters. */
const char *__lsan_default_suppressions(void); // NOLINT(bugprone-reserved-identifier)
const char *__lsan_default_suppressions(void)  // NOLINT(bugprone-reserved-identifier)
{
    return "leak:libx265.so";
}

struct video {
    AVCodecParameters *format;
    AVPacket *packets[FRAME_COUNT];
    int sent;
    double event_time;
};

static void encode(struct video *video, const char *codec, int keyframe_interval)
{
    AVCodecContext *encoder = avcodec_alloc_context3(avcodec_find_encoder_by_name(codec));
    AVFrame *frame = av_frame_alloc();
    encoder->width = frame->width = encoder->height = frame->height = 64;
    frame->format = encoder->pix_fmt = AV_PIX_FMT_YUV420P;
    encoder->time_base = (AVRational){FRAME_US, 1000000};
    encoder->gop_size = keyframe_interval;
    encoder->strict_std_compliance = FF_COMPLIANCE_UNOFFICIAL;
    encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    encoder->qmax = 4;
    AVDictionary *options = NULL;
    av_dict_parse_string(&options,
                         "x264-params=scenecut=0:b-adapt=0:weightp=0,sc_threshold=1000000000,"
                         "x265-params=scenecut=0:b-adapt=0:pools=none:log-level=none",
                         "=", ",", 0);
    assert_int_equal(avcodec_open2(encoder, NULL, &options), 0);
    av_dict_free(&options);
    *video = (struct video){.format = avcodec_parameters_alloc()};
    avcodec_parameters_from_context(video->format, encoder);
    av_frame_get_buffer(frame, 0);
    AVPacket *packet = av_packet_alloc();
    for (int i = 0, count = 0; i <= FRAME_COUNT; i++) {
        av_frame_make_writable(frame);
        for (int plane = 0; plane < 3; plane++)
            memset(frame->data[plane], plane ? 128 : BLACK + i,
                   frame->linesize[plane] * (plane ? 32 : 64));
        frame->pts = i;
        assert_int_equal(avcodec_send_frame(encoder, i < FRAME_COUNT ? frame : NULL), 0);
        while (avcodec_receive_packet(encoder, packet) == 0)
            video->packets[count++] = av_packet_clone(packet);
    }
    av_packet_free(&packet);
    av_frame_free(&frame);
    avcodec_free_context(&encoder);

    video->event_time = clock_wall_s();
    int64_t first_us = (int64_t)(clock_monotonic_s() * 1e6) - EVENT_FRAME * FRAME_US - FRAME_US / 2;
    for (int i = 0; i < FRAME_COUNT; i++) {
        video->packets[i]->pts = first_us + video->packets[i]->pts * FRAME_US;
        video->packets[i]->dts = first_us + (i - 3) * FRAME_US;
    }
}

static void send_until(struct store_rig *rig, struct video *video, int end)
{
    struct packet_tap tap = open_events_tap(rig->camera, STREAM_ANALYSED);
    for (; video->sent < end; video->sent++) {
        AVPacket **packet = &video->packets[video->sent];
        bool key = (*packet)->flags & AV_PKT_FLAG_KEY;
        tap.receive(tap.context,
                    &(struct tapped_packet){*packet, key ? video->format : NULL, !video->sent});
        av_packet_free(packet);
    }
    if (end == FRAME_COUNT)
        avcodec_parameters_free(&video->format);
}

static void await_finished_segments(int count)
{
    assert_eventually(rig_sql("SELECT count(*) FROM segments WHERE NOT open") == count);
}

/* One event, now, in the middle of the video. */
static void record(struct store_rig *rig, const char *codec, int keyframe_interval, int segments)
{
    struct video video;
    encode(&video, codec, keyframe_interval);
    send_until(rig, &video, EVENT_FRAME);
    rig_event(rig, (struct event){.start_time = video.event_time});
    send_until(rig, &video, FRAME_COUNT);
    await_finished_segments(segments);
}

struct playback {
    int first, last; /* picture numbers */
    int count;
    int64_t start_us;
    uint32_t tag;
};

static struct playback play(const char *path)
{
    AVFormatContext *demuxer = NULL;
    assert_int_equal(avformat_open_input(&demuxer, path, NULL, NULL), 0);
    const AVStream *stream = demuxer->streams[0];
    AVCodecContext *decoder =
        avcodec_alloc_context3(avcodec_find_decoder(stream->codecpar->codec_id));
    avcodec_parameters_to_context(decoder, stream->codecpar);
    decoder->err_recognition = AV_EF_EXPLODE;
    assert_int_equal(avcodec_open2(decoder, NULL, NULL), 0);
    struct playback seen = {.tag = stream->codecpar->codec_tag};
    AVPacket *packet = av_packet_alloc();
    AVFrame *frame = av_frame_alloc();
    for (bool more = true; more; av_packet_unref(packet)) {
        more = av_read_frame(demuxer, packet) == 0;
        assert_int_equal(avcodec_send_packet(decoder, more ? packet : NULL), 0);
        while (avcodec_receive_frame(decoder, frame) == 0) {
            int number = frame->data[0][0] - BLACK;
            int64_t time_us = av_rescale_q(frame->pts, stream->time_base, AV_TIME_BASE_Q);
            if (!seen.count++) {
                seen.first = number;
                seen.start_us = time_us;
            }
            seen.last = seen.first + (int)((time_us - seen.start_us + 1000) / FRAME_US);
            assert_in_range(number, seen.last - 1, seen.last + 1);
        }
    }
    av_frame_free(&frame);
    av_packet_free(&packet);
    avcodec_free_context(&decoder);
    avformat_close_input(&demuxer);
    return seen;
}

static struct playback play_and_close(struct store_rig *rig, struct clip clip)
{
    assert_non_null(memmem(clip.parts[0].bytes, 64, "moov", 4)); /* so it plays as it loads */
    int file = memfd_create("clip", 0);
    for (int i = 0; i < clip.part_count; i++) {
        const struct clip_part *part = &clip.parts[i];
        uint8_t *bytes = av_malloc(part->size);
        if (!part->bytes)
            assert_int_equal(pread(part->file, bytes, part->size, part->offset), part->size);
        assert_int_equal(write(file, part->bytes ? part->bytes : bytes, part->size), part->size);
        av_free(bytes);
    }
    rig->history.close_clip(rig->store, &clip);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    struct playback seen = play(path);
    close(file);
    assert_in_range(seen.start_us, 0, FRAME_US);
    return seen;
}

static struct playback play_clip(struct store_rig *rig, int64_t event)
{
    struct clip clip;
    assert_true(rig_read(rig, event).has_clip);
    assert_true(rig->history.open_clip(rig->store, event, INT_MAX, &clip, NULL));
    return play_and_close(rig, clip);
}

static void assert_clip_spans_event(struct store_rig *rig, const char *codec, uint32_t tag)
{
    record(rig, codec, 8, 1);
    struct playback seen = play_clip(rig, 1);
    assert_int_equal(seen.tag, tag);
    assert_int_equal(seen.count, seen.last - seen.first + 1);
    assert_in_range(seen.first, EVENT_FRAME - PRE_ROLL_FRAMES - 8,
                    EVENT_FRAME - PRE_ROLL_FRAMES + 1);
    assert_in_range(seen.last, EVENT_FRAME + 8, EVENT_FRAME + 24);
}

static void h264_is_copied(void **state)
{
    assert_clip_spans_event(*state, "libx264", MKTAG('a', 'v', 'c', '1'));
}

static void h265_with_open_groups_is_copied_as_hvc1(void **state)
{
    assert_clip_spans_event(*state, "libx265", MKTAG('h', 'v', 'c', '1'));
}

static void mjpeg_becomes_h264(void **state)
{
    assert_clip_spans_event(*state, "mjpeg", MKTAG('a', 'v', 'c', '1'));
}

static void distant_keyframe_is_not_shown(void **state)
{
    record(*state, "libx264", 80, 1);
    assert_in_range(play_clip(*state, 1).first, EVENT_FRAME - PRE_ROLL_FRAMES,
                    EVENT_FRAME - PRE_ROLL_FRAMES + 1);
}

static void overlapping_events_share_files(void **state)
{
    struct store_rig *rig = *state;
    struct video video;
    encode(&video, "libx264", 8);
    struct camera_settings *settings = &rig->camera_settings;
    settings->pre_roll_s = 30;
    open_events_configure(rig->camera, settings);
    send_until(rig, &video, EVENT_FRAME);
    rig_event(rig, (struct event){.start_time = video.event_time});
    settings->pre_roll_s = 1;
    open_events_configure(rig->camera, settings);
    rig_event(rig, (struct event){.start_time = video.event_time});
    struct event bag = {.type = EVENT_OBJECT_LEFT, .start_time = video.event_time};
    struct event_change left[] = {{EVENT_STARTED, 99, true, bag, .lead_s = 20},
                                  {EVENT_ENDED, 99, false, bag, 0}};
    open_events_update(rig->camera, NULL, left, 2);
    send_until(rig, &video, FRAME_COUNT);
    await_finished_segments(2);

    struct playback longer = play_clip(rig, 1), shorter = play_clip(rig, 2);
    assert_int_equal(longer.first, 8);
    assert_int_equal(longer.count, longer.last - longer.first + 1);
    assert_int_equal(shorter.first, 120);
    assert_int_equal(play_clip(rig, 3).first, 40); /* from when the bag was put down */
    assert_true(longer.last >= EVENT_FRAME + 8 && shorter.last >= EVENT_FRAME + 8);
    assert_in_range(rig_sql("SELECT clip_seconds FROM state"), 32, 40);
}

static double frame_time(const struct video *video, int frame)
{
    return video->event_time + (frame - EVENT_FRAME - 0.5) * FRAME_US / 1e6;
}

static struct clip export_from(struct store_rig *rig, double since)
{
    struct clip clip;
    struct camera_period period = {"gate", since, since + 3600};
    assert_true(rig->history.open_export(rig->store, &period, INT_MAX, &clip, NULL));
    return clip;
}

/* Of 4 s each, 12.5 s apart, in two files. */
static struct video record_three_incidents(struct store_rig *rig)
{
    struct video video;
    encode(&video, "libx264", 8);
    rig->camera_settings.pre_roll_s = 30;
    open_events_configure(rig->camera, &rig->camera_settings);
    send_until(rig, &video, EVENT_FRAME);
    rig->camera_settings.pre_roll_s = 2;
    open_events_configure(rig->camera, &rig->camera_settings);
    for (int frame = 22; frame <= 122; frame += 50)
        rig_event(rig, (struct event){.start_time = frame_time(&video, frame)});
    send_until(rig, &video, FRAME_COUNT);
    await_finished_segments(2);
    rig_sql("UPDATE events SET video_end = video_start + 4;"
            "UPDATE incidents SET video_end = video_start + 4");
    return video;
}

/* How many pictures from `first` to `last` are in the files, each of which must have its row. */
static int count_stored_pictures(int first, int last)
{
    int count = 0;
    glob_t files;
    assert_int_equal(glob(scratch_path("clips/gate/*"), 0, NULL, &files), 0);
    assert_int_equal(files.gl_pathc, rig_sql("SELECT count(*) FROM segments"));
    for (size_t i = 0; i < files.gl_pathc; i++) {
        struct playback kept = play(files.gl_pathv[i]);
        count += FFMAX(FFMIN(kept.last, last) - FFMAX(kept.first, first) + 1, 0);
    }
    globfree(&files);
    return count;
}

static void deleting_an_incident_takes_its_video_out_of_a_shared_file(void **state)
{
    struct store_rig *rig = *state;
    struct video video = record_three_incidents(rig);
    struct playback first = play_clip(rig, 1), last = play_clip(rig, 3);
    assert_in_range(play_clip(rig, 2).first, 56, 64);

    assert_true(rig->history.delete_incident(rig->store, 2, NULL));
    assert_string_equal(rig_ids(rig, rig_any_event()), "3 1");
    struct playback first_after = play_clip(rig, 1), last_after = play_clip(rig, 3);
    assert_true(first_after.first == first.first && first_after.count == first.count);
    assert_true(last_after.first == last.first && last_after.count == last.count);
    assert_int_equal(count_stored_pictures(32, 111), 0);

    /* An export now has a gap there, and says so. */
    struct clip clip = export_from(rig, frame_time(&video, 9));
    assert_int_equal(clip.span_count, 2);
    assert_float_equal((clip.spans[0].time - frame_time(&video, 8)), 0, 0.05);
    assert_float_equal(clip.spans[0].duration_s, 6, 0.05);
    assert_float_equal((clip.spans[1].time - frame_time(&video, 112)), 0, 0.05);
    assert_float_equal(clip.spans[1].clip_s, 7.75, 0.05);
    assert_false(clip.is_incomplete);
    rig->history.close_clip(rig->store, &clip);
}

static void deleting_an_incident_that_outlasts_later_ones_leaves_only_their_video(void **state)
{
    struct store_rig *rig = *state;
    record_three_incidents(rig);
    rig_sql("UPDATE incidents SET video_end = video_start + 45 WHERE id = 1");
    struct playback second = play_clip(rig, 2), third = play_clip(rig, 3);
    assert_true(rig->history.delete_incident(rig->store, 1, NULL));
    assert_true(play_clip(rig, 2).count == second.count && play_clip(rig, 3).count == third.count);
    assert_int_equal(count_stored_pictures(0, second.first - 1), 0);
    assert_int_equal(count_stored_pictures(second.last + 9, third.first - 1), 0);
    assert_int_equal(count_stored_pictures(third.last + 9, FRAME_COUNT), 0);
}

static void an_incident_stays_while_its_video_cannot_be_deleted(void **state)
{
    struct store_rig *rig = *state;
    record(rig, "libx264", 8, 1);
    glob_t files;
    assert_int_equal(glob(scratch_path("clips/gate/*"), 0, NULL, &files), 0);
    /* Not even root can unlink a folder. */
    assert_true(unlink(files.gl_pathv[0]) == 0 && mkdir(files.gl_pathv[0], 0700) == 0);
    for (int attempt = 0; attempt < 2; attempt++) {
        struct error error;
        assert_false(rig->history.delete_incident(rig->store, 1, &error));
        assert_mentions(error.message, "cannot be deleted");
    }
    assert_int_equal(rmdir(files.gl_pathv[0]), 0);
    globfree(&files);
    assert_true(rig->history.delete_incident(rig->store, 1, NULL));
    assert_int_equal(rig_sql("SELECT count(*) FROM segments"), 0);
}

static void an_export_ends_at_a_change_of_format_and_the_next_goes_on(void **state)
{
    struct store_rig *rig = *state;
    struct video before, after;
    encode(&after, "mjpeg", 8);
    encode(&before, "libx264", 8);
    for (int i = 0; i < FRAME_COUNT; i++) {
        after.packets[i]->pts += (int64_t)((before.event_time - after.event_time) * 1e6);
        after.packets[i]->dts = before.packets[i]->dts;
    }
    rig_event(rig, (struct event){.start_time = before.event_time - 24});
    send_until(rig, &before, 64);
    avcodec_parameters_free(&before.format);
    for (int i = 0; i < FRAME_COUNT; i++)
        av_packet_free(i < 64 ? &after.packets[i] : &before.packets[i]);
    after.sent = 64;
    send_until(rig, &after, FRAME_COUNT);
    await_finished_segments(2);

    struct clip clip = export_from(rig, frame_time(&before, 17));
    assert_true(clip.is_incomplete && clip.span_count == 1);
    double end = clip.spans->time + clip.spans->duration_s;
    struct playback seen = play_and_close(rig, clip);
    assert_true(seen.first == 16 && seen.count == 48);
    clip = export_from(rig, end);
    assert_false(clip.is_incomplete);
    seen = play_and_close(rig, clip);
    assert_in_range(seen.first, 64, 65);
    assert_true(seen.last > EVENT_FRAME);
}

static char *only_segment(char *path)
{
    glob_t found;
    assert_int_equal(glob(scratch_path("clips/gate/2*"), 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 1);
    snprintf(path, PATH_MAX, "%s", found.gl_pathv[0]);
    globfree(&found);
    return path;
}

static void file_cut_short_by_a_crash_plays(void **state)
{
    struct store_rig *rig = *state;
    record(rig, "libx264", 8, 1);
    rig_close(rig);
    char path[PATH_MAX];
    assert_true(play(only_segment(path)).last > EVENT_FRAME);
    rig_sql("UPDATE segments SET open = 1");
    int64_t size = rig_sql("SELECT bytes FROM segments");
    assert_int_equal(truncate(path, --size), 0);
    rig_open(rig);
    assert_int_equal(rig_sql("SELECT clip_bytes FROM state"), size);
    for (int64_t half = size / 2; size > half; size -= 13) {
        assert_int_equal(truncate(path, size), 0);
        struct playback seen = play_clip(rig, 1);
        assert_int_equal(seen.first, 104);
    }
}

static long long bytes_read_by_this_thread(void)
{
    char line[64];
    FILE *counters = fopen("/proc/thread-self/io", "r");
    assert_non_null(counters);
    assert_non_null(fgets(line, sizeof line, counters));
    fclose(counters);
    return strtoll(line + strlen("rchar:"), NULL, 10);
}

static void asking_again_reads_no_video_and_gives_the_same_index(void **state)
{
    struct store_rig *rig = *state;
    record(rig, "libx264", 8, 1);
    rig_flush(rig);
    rig_read(rig, 1);
    struct clip clips[3];
    long long bytes_read[3];
    for (int i = 0; i < 3; i++) {
        long long before = bytes_read_by_this_thread();
        assert_true(rig->history.open_clip(rig->store, 1, INT_MAX, &clips[i], NULL));
        bytes_read[i] = bytes_read_by_this_thread() - before;
        assert_int_equal(clips[i].part_count, clips[0].part_count);
        assert_int_equal(clips[i].parts[0].size, clips[0].parts[0].size);
        assert_memory_equal(clips[i].parts[0].bytes, clips[0].parts[0].bytes,
                            clips[0].parts[0].size);
    }
    long long file_bytes = rig_sql("SELECT bytes FROM segments");
    assert_true(bytes_read[0] >= file_bytes);
    /* The database may read its pages again once, after a late write. */
    assert_true(FFMIN(bytes_read[1], bytes_read[2]) < file_bytes / 4);
    for (int i = 0; i < 3; i++)
        rig->history.close_clip(rig->store, &clips[i]);
}

enum {
    COPIES = 1100 /* more files than are remembered */
};

struct copies {
    struct scan_cache cache;
    char folder[PATH_MAX];
};

static int open_copy(const struct copies *copies, int number)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/copy-%d", copies->folder, number);
    return open(path, O_RDWR | O_CREAT, 0600);
}

/* Returns whether it had to be read. */
static bool scan_copy(struct copies *copies, int number)
{
    int file = open_copy(copies, number);
    long long before = bytes_read_by_this_thread();
    struct recording_scan scan;
    assert_true(recording_scan(&copies->cache, file, &scan) && scan.sample_count > 0);
    recording_scan_clear(&scan);
    close(file);
    return bytes_read_by_this_thread() - before > 1000;
}

static void *scan_copies(void *copies)
{
    for (int i = 1; i < COPIES; i++) {
        scan_copy(copies, i);
        scan_copy(copies, 0);
    }
    return NULL;
}

static void the_files_asked_for_longest_ago_are_forgotten(void **state)
{
    record(*state, "libx264", 8, 1);
    struct copies copies = {.cache.mutex = PTHREAD_MUTEX_INITIALIZER};
    char start[2000];
    FILE *original = fopen(only_segment(copies.folder), "r");
    assert_int_equal(fread(start, 1, sizeof start, original), sizeof start);
    fclose(original);
    snprintf(copies.folder, sizeof copies.folder, "%s", scratch_path("."));
    for (int i = 0; i < COPIES; i++) {
        int file = open_copy(&copies, i);
        assert_int_equal(write(file, start, sizeof start), sizeof start);
        close(file);
    }
    pthread_t other;
    assert_int_equal(pthread_create(&other, NULL, scan_copies, &copies), 0);
    scan_copies(&copies);
    pthread_join(other, NULL);
    assert_false(scan_copy(&copies, 0));
    assert_false(scan_copy(&copies, COPIES - 1));
    assert_true(scan_copy(&copies, 1));
    scan_cache_clear(&copies.cache);
}

static void a_clip_follows_a_file_that_grows(void **state)
{
    struct store_rig *rig = *state;
    struct video video;
    encode(&video, "libx264", 8);
    send_until(rig, &video, EVENT_FRAME - 8);
    rig_event(rig, (struct event){.start_time = video.event_time});
    send_until(rig, &video, EVENT_FRAME);
    rig_flush(rig);
    assert_eventually(rig_read(rig, 1).has_clip);
    assert_true(play_clip(rig, 1).last < EVENT_FRAME + 4);
    send_until(rig, &video, FRAME_COUNT);
    await_finished_segments(1);
    assert_true(play_clip(rig, 1).last >= EVENT_FRAME + 8);
}

static void rows_follow_files_at_the_start(void **state)
{
    struct store_rig *rig = *state;
    record(rig, "libx264", 8, 1);
    rig_close(rig);
    char path[PATH_MAX];
    only_segment(path);
    assert_int_equal(link(path, scratch_path("clips/gate/keep-this.mp4")), 0);
    assert_int_equal(rename(path, scratch_path("clips/gate/20200101T000000.000Z.mp4")), 0);
    rig_open(rig);
    assert_false(rig_read(rig, 1).has_clip);
    assert_int_equal(rig_sql("SELECT count(*) FROM segments WHERE bytes"), 1);
    rig->settings.keep_s = 0.01;
    rig_configure(rig);
    assert_eventually(access(scratch_path("clips/gate/20200101T000000.000Z.mp4"), F_OK) != 0);
    assert_int_equal(access(scratch_path("clips/gate/keep-this.mp4"), F_OK), 0);
}

static void clips_outlast_a_start_without_their_folder(void **state)
{
    struct store_rig *rig = *state;
    record(rig, "libx264", 8, 1);
    int count = play_clip(rig, 1).count;
    rig_close(rig);
    assert_int_equal(rename(scratch_path("clips"), scratch_path("unmounted")), 0);
    rig_open(rig);
    assert_false(rig_read(rig, 1).has_clip);
    struct storage_status status = rig_status(rig);
    assert_mentions(status.problem, "is its disk mounted?");
    rig_close(rig);
    rig_open(rig);
    assert_int_equal(rename(scratch_path("unmounted"), scratch_path("clips")), 0);
    assert_eventually(rig_read(rig, 1).has_clip);
    assert_int_equal(play_clip(rig, 1).count, count);
    assert_eventually((status = rig_status(rig), !status.problem[0] && !status.shortfall[0]));
}

static void limit_size(struct store_rig *rig, int64_t bytes)
{
    rig->settings.max_size_bytes = bytes;
    rig_configure(rig);
}

static void size_evicts_the_oldest_evidence_and_never_events(void **state)
{
    struct store_rig *rig = *state;
    record(rig, "libx264", 8, 1);
    static uint8_t jpeg[200000];
    rig_snapshot(rig, jpeg, sizeof jpeg);
    rig_flush(rig);
    rig_sql("UPDATE snapshot_sizes SET written = written - 3600");
    rig_event(rig, (struct event){.type = EVENT_OFFLINE});
    rig_snapshot(rig, jpeg, sizeof jpeg);
    assert_eventually(rig_status(rig).used_bytes > 2 * sizeof jpeg);
    struct storage_status status = rig_status(rig);
    double hours = (double)rig_sql("SELECT 1e9 * clip_seconds / clip_bytes / 3600 FROM state");
    assert_float_equal(status.clip_hours / hours, 1.05, 0.05);

    /* The first snapshot is the oldest piece. Only the latest event's evidence is new. */
    const int64_t journal_bytes = 64 << 10;
    limit_size(rig, (int64_t)status.used_bytes + journal_bytes - 1);
    assert_eventually(!rig_read(rig, 1).has_snapshot);
    assert_true(rig_read(rig, 1).has_clip && rig_read(rig, 2).has_snapshot);

    limit_size(rig, journal_bytes + 1);
    assert_eventually((status = rig_status(rig), strstr(status.problem, "exceed max_size")));
    assert_true(rig_read(rig, 2).has_snapshot);
    rig_sql("UPDATE events SET video_start = video_start + 3600 WHERE id = 2");
    assert_eventually(!rig_read(rig, 1).has_clip && !rig_read(rig, 2).has_snapshot);
    assert_int_equal(rmdir(scratch_path("clips/gate")), 0);
    assert_eventually(rig_sql("PRAGMA page_count") * 4096 < (int64_t)sizeof jpeg);
    assert_string_equal(rig_ids(rig, rig_any_event()), "2 1");
}

int main(void)
{
    av_log_set_level(AV_LOG_FATAL);
    const struct CMUnitTest tests[] = {
        STORE_TEST(h264_is_copied),
        STORE_TEST(h265_with_open_groups_is_copied_as_hvc1),
        STORE_TEST(mjpeg_becomes_h264),
        STORE_TEST(distant_keyframe_is_not_shown),
        STORE_TEST(overlapping_events_share_files),
        STORE_TEST(deleting_an_incident_takes_its_video_out_of_a_shared_file),
        STORE_TEST(deleting_an_incident_that_outlasts_later_ones_leaves_only_their_video),
        STORE_TEST(an_incident_stays_while_its_video_cannot_be_deleted),
        STORE_TEST(an_export_ends_at_a_change_of_format_and_the_next_goes_on),
        STORE_TEST(file_cut_short_by_a_crash_plays),
        STORE_TEST(asking_again_reads_no_video_and_gives_the_same_index),
        STORE_TEST(the_files_asked_for_longest_ago_are_forgotten),
        STORE_TEST(a_clip_follows_a_file_that_grows),
        STORE_TEST(rows_follow_files_at_the_start),
        STORE_TEST(clips_outlast_a_start_without_their_folder),
        STORE_TEST(size_evicts_the_oldest_evidence_and_never_events),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
