#include "daemon/camera/video_cursor.h"

#include "gpu/runtime/backend.h"
#include "tests/support/coded_clip.h"
#include "tests/support/devices.h"
#include "tests/support/queued.h"
#include "tests/support/unit.h"
#include "tests/support/wrap.h"

#include <math.h>

static struct coded_clip clip;
static struct video_cursor cursor;
static int sessions_opened, level; /* the second: of the last frame */
static double now_s = 100;

WRAP(double, clock_monotonic_s, void)
{
    return now_s;
}

/* Software stands in for NVDEC. */
WRAP(struct decoder *, decoder_open, const struct decoder_params *params, struct error *error)
{
    sessions_opened += params->nvdec.cuda_context != NULL;
    return real_decoder_open(&(struct decoder_params){params->format, .threads = 1}, error);
}

WRAP(bool, decoder_needs_draining, const struct decoder *decoder)
{
    return cursor.format || decoder_reorders(decoder);
}

static double time_of(int frame)
{
    return (double)clip.packets[0]->pts * 1e-6 + (double)frame / FPS;
}

/* Reads a new copy of packets `from` to `to` up to frame `wanted`, checks that none is left out or
 * damaged, and returns the first frame that was decoded. */
static int read_to(int from, int to, int wanted)
{
    struct packet_queue video = {0};
    for (int i = from; i < to; i++) {
        AVPacket *packet = av_packet_clone(clip.packets[i]);
        packet->dts = (int64_t)(time_of(i - 3) * 1e6);
        packet_queue_append(&video, as_queued(packet, i % GOP ? NULL : clip.format));
        av_packet_free(&packet);
    }
    bool goes_on = video_cursor_seek(&cursor, &video, time_of(wanted));
    int first = -1, last = -1;
    for (struct video_frame *frame; last != wanted; video_frame_free(frame)) {
        assert_true(video_cursor_step(&cursor, &frame));
        if (!frame)
            continue;
        int number = (int)lround(((double)frame->pts_us * 1e-6 - time_of(0)) * FPS);
        assert_true(!frame->damaged && (last < 0 || number == last + 1));
        first = last < 0 ? number : first;
        last = number;
        level = frame->pixels.planes[0].data[0];
    }
    assert_int_equal(goes_on, first != from);
    packet_queue_clear(&video);
    return first;
}

static void the_snapshots_of_a_gop_share_its_decoding(void **state)
{
    (void)state;
    const struct recipe recipes[] = {X264("bframes=0"), X264("bframes=2"),
                                     X265("bframes=2:open-gop=0")};
    for (int i = 0; i < 3; i++) { /* each finds the decoder of the one before */
        clip = coded_clip_encode(recipes[i], 40);
        assert_int_equal(read_to(0, GOP, 3), 0);
        assert_int_equal(read_to(0, GOP, 4), 4);
        assert_int_equal(read_to(0, GOP, 7), 5);
        assert_int_equal(read_to(0, GOP, 6), 0);
        assert_int_equal(read_to(0, 2 * GOP, GOP + 1), 7);
        assert_int_equal(read_to(GOP, 2 * GOP, 2 * GOP - 1), GOP + 2);
        assert_int_equal(read_to(3 * GOP, 4 * GOP, 3 * GOP + 2), 3 * GOP);
        coded_clip_free(&clip);
    }
    video_cursor_close(&cursor);
}

static struct vision_device *gpu;
static struct nvdec_budget *budget;
static struct spare_sessions *spares;

static int join_spares(void **state)
{
    (void)state;
    gpu = device_named("cpu");
    gpu->info.cuda_context = gpu;
    budget = nvdec_budget_of(&gpu->info);
    spares = spare_sessions_join(gpu);
    sessions_opened = 0;
    return 0;
}

static int leave_spares(void **state)
{
    (void)state;
    spare_sessions_leave(spares);
    assert_int_equal(budget->spares, 0);
    *budget = (struct nvdec_budget){.cuda_context = budget->cuda_context};
    vision_device_close(gpu);
    return 0;
}

/* Stops with a frame left in the decoder. Returns whether that was a spare session. */
static bool take_snapshot(struct recipe recipe, int brightness)
{
    clip = coded_clip_encode(recipe, brightness);
    cursor.spares = spares;
    assert_int_equal(read_to(0, GOP, GOP - 1), 0);
    assert_int_equal(read_to(0, GOP, 3), 0);
    assert_in_range(level, brightness - 10, brightness + 25);
    bool borrowed = cursor.loan != NULL;
    decoder_send(cursor.decoder, clip.packets[GOP]);
    video_cursor_close(&cursor);
    coded_clip_free(&clip);
    return borrowed;
}

static void cameras_of_one_format_share_a_session_and_get_their_own_pictures(void **state)
{
    (void)state;
    assert_true(take_snapshot(X264("bframes=0"), 40));
    assert_true(take_snapshot(X264("bframes=0"), 160));
    assert_int_equal(sessions_opened, 1);
}

static void streams_that_would_open_a_session_each_time_stay_in_software(void **state)
{
    (void)state;
    assert_false(take_snapshot(X265("bframes=0:open-gop=0"), 40));
    assert_int_equal(sessions_opened, 0);
    assert_false(take_snapshot(X264("bframes=2"), 40));
    now_s += DECODER_IDLE_LIMIT_S - 1;
    spare_sessions_tidy(spares);
    assert_false(take_snapshot(X264("bframes=2"), 160));
    assert_int_equal(sessions_opened, 1);
    now_s += 2;
    spare_sessions_tidy(spares);
    assert_int_equal(budget->spares, 0);
}

static void formats_beyond_the_spare_sessions_stay_in_software(void **state)
{
    (void)state;
    const struct recipe recipes[] = {X264("bframes=0:ref=1"), X264("bframes=0:ref=2"),
                                     X264("bframes=0:ref=3"), X264("bframes=0:ref=4"),
                                     X264("bframes=0:ref=5")};
    for (int i = 0; i < 5; i++)
        assert_int_equal(take_snapshot(recipes[i], 40), i < SPARE_SESSIONS);
    assert_true(take_snapshot(recipes[0], 160));
    assert_int_equal(sessions_opened, SPARE_SESSIONS);
}

static void a_busy_nvdec_is_left_to_the_cameras(void **state)
{
    (void)state;
    budget->load = NVDEC_JOIN_LOAD;
    assert_false(take_snapshot(X264("bframes=0"), 40));
    budget->load = 0;
    budget->max_sessions = budget->sessions = 10;
    assert_false(take_snapshot(X264("bframes=0"), 40));
    budget->sessions--;
    assert_true(take_snapshot(X264("bframes=0"), 40));
    assert_false(nvdec_budget_has_session(budget, now_s));
}

#define WITH_SPARES(test) cmocka_unit_test_setup_teardown(test, join_spares, leave_spares)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_snapshots_of_a_gop_share_its_decoding),
        WITH_SPARES(cameras_of_one_format_share_a_session_and_get_their_own_pictures),
        WITH_SPARES(streams_that_would_open_a_session_each_time_stay_in_software),
        WITH_SPARES(formats_beyond_the_spare_sessions_stay_in_software),
        WITH_SPARES(a_busy_nvdec_is_left_to_the_cameras),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
