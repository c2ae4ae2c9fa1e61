/* Which pictures a clip or an export holds, also after an incident is deleted. */
#include "tests/support/numbered_video.h"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

/* x265, which only this test runs, does not free its copy of the parameters. */
const char *__lsan_default_suppressions(void); // NOLINT(bugprone-reserved-identifier)
const char *__lsan_default_suppressions(void)  // NOLINT(bugprone-reserved-identifier)
{
    return "leak:libx265.so";
}

static void assert_clip_spans_event(struct store_rig *rig, const char *codec, uint32_t tag)
{
    video_record(rig, codec, 8, 1);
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
    video_record(*state, "libx264", 80, 1);
    assert_in_range(play_clip(*state, 1).first, EVENT_FRAME - PRE_ROLL_FRAMES,
                    EVENT_FRAME - PRE_ROLL_FRAMES + 1);
}

static void overlapping_events_share_files(void **state)
{
    struct store_rig *rig = *state;
    struct video video;
    video_encode(&video, "libx264", 8);
    struct camera_settings *settings = &rig->camera_settings;
    settings->pre_roll_s = 30;
    open_events_configure(rig->camera, settings);
    video_send_until(rig, &video, EVENT_FRAME);
    rig_event(rig, (struct event){.start_time = video.event_time});
    settings->pre_roll_s = 1;
    open_events_configure(rig->camera, settings);
    rig_event(rig, (struct event){.start_time = video.event_time});
    struct event bag = {.type = EVENT_OBJECT_LEFT, .start_time = video.event_time};
    struct event_change left[] = {{EVENT_STARTED, 99, true, bag, .lead_s = 20},
                                  {EVENT_ENDED, 99, false, bag, 0}};
    open_events_update(rig->camera, NULL, left, 2);
    video_send_until(rig, &video, FRAME_COUNT);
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
    video_encode(&video, "libx264", 8);
    rig->camera_settings.pre_roll_s = 30;
    open_events_configure(rig->camera, &rig->camera_settings);
    video_send_until(rig, &video, EVENT_FRAME);
    rig->camera_settings.pre_roll_s = 1.875; /* so that no clip starts just on a keyframe */
    open_events_configure(rig->camera, &rig->camera_settings);
    for (int frame = 22; frame <= 122; frame += 50)
        rig_event(rig, (struct event){.start_time = frame_time(&video, frame)});
    video_send_until(rig, &video, FRAME_COUNT);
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
        struct playback kept = play_file(files.gl_pathv[i]);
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
    video_record(rig, "libx264", 8, 1);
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

/* At frame 64. Returns the video before it, for its times. */
static struct video record_a_change_of_format(struct store_rig *rig)
{
    struct video before, after;
    video_encode(&after, "mjpeg", 8);
    video_encode(&before, "libx264", 8);
    for (int i = 0; i < FRAME_COUNT; i++) {
        after.packets[i]->pts += (int64_t)((before.event_time - after.event_time) * 1e6);
        after.packets[i]->dts = before.packets[i]->dts;
    }
    rig_event(rig, (struct event){.start_time = before.event_time - 24});
    video_send_until(rig, &before, 64);
    avcodec_parameters_free(&before.format);
    for (int i = 0; i < FRAME_COUNT; i++)
        av_packet_free(i < 64 ? &after.packets[i] : &before.packets[i]);
    after.sent = 64;
    video_send_until(rig, &after, FRAME_COUNT);
    await_finished_segments(2);
    return before;
}

static void a_change_of_format_in_the_post_roll_leaves_the_event_in_its_clip(void **state)
{
    record_a_change_of_format(*state);
    rig_sql("UPDATE events SET (video_start, video_end) ="
            " (SELECT max(start) - 1, max(start) + 1.9 FROM segments)");
    assert_int_equal(play_clip(*state, 1).last, 63);
    rig_sql("UPDATE events SET video_end = video_end + 2");
    assert_int_equal(play_clip(*state, 1).first, 64);
}

static void an_export_ends_at_a_change_of_format_and_the_next_goes_on(void **state)
{
    struct store_rig *rig = *state;
    struct video before = record_a_change_of_format(rig);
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

static void a_clip_follows_a_file_that_grows(void **state)
{
    struct store_rig *rig = *state;
    struct video video;
    video_encode(&video, "libx264", 8);
    video_send_until(rig, &video, EVENT_FRAME - 8);
    rig_event(rig, (struct event){.start_time = video.event_time});
    video_send_until(rig, &video, EVENT_FRAME);
    rig_flush(rig);
    assert_eventually(rig_read(rig, 1).has_clip);
    assert_true(play_clip(rig, 1).last < EVENT_FRAME + 4);
    video_send_until(rig, &video, FRAME_COUNT);
    await_finished_segments(1);
    assert_true(play_clip(rig, 1).last >= EVENT_FRAME + 8);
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
        STORE_TEST(a_change_of_format_in_the_post_roll_leaves_the_event_in_its_clip),
        STORE_TEST(an_export_ends_at_a_change_of_format_and_the_next_goes_on),
        STORE_TEST(a_clip_follows_a_file_that_grows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
