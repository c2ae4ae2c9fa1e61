#include "daemon/ingest/sleep/policy.h"
#include "tests/support/queued.h"
#include "tests/support/unit.h"

#include <string.h>

enum {
    FPS = 10,
    FRAMES = 1000,
};

/* A camera and its analysis. Frames are numbered from 0. */
struct play {
    int gop;                      /* frames from keyframe to keyframe */
    int changed_from, changed_to; /* these differ from the background */
    int large_from, large_to;     /* these have large packets */
    int large_every;              /* and so do those this many later, again and again */
    int lifted_from, lifted_to;   /* these have packets that are a fifth larger */
    int watched_from, watched_to, reconnect_at;
    bool occupied, brief; /* the changed frames hold an object, or only a blob */
    bool unanswered;      /* trials get no report */
    bool skips_warm_up;
    bool pulsing; /* every keyframe on trial differs from the background */

    struct sleep_policy policy;
    int pushed, last, decoded, analysed;
    int analysed_at[FRAMES]; /* how many had been pushed by then; 0: never */
};

static enum activity_level look(const struct play *play, int frame)
{
    if (frame < play->changed_from || frame >= play->changed_to)
        return ACTIVITY_QUIET;
    if (play->brief)
        return ACTIVITY_BLOB;
    return play->occupied ? ACTIVITY_OCCUPIED : ACTIVITY_CHANGED;
}

static void work_off(struct play *play)
{
    for (struct sleep_step step; sleep_next(&play->policy, &step); queued_packet_free(step.item)) {
        int frame = (int)(step.item->packet->pts * FPS / 1000000) - FPS;
        assert_true(step.item->format || (frame == play->decoded + 1 && !step.rewind));
        play->decoded = frame;
        if (play->skips_warm_up && !play->analysed)
            assert_true(sleep_without_warm_up(&play->policy, queued_packet_copy(step.item)));
        enum activity_level verdict = play->pulsing ? ACTIVITY_CHANGED : look(play, frame);
        if (step.on_trial && (play->unanswered || !sleep_report(&play->policy, verdict)))
            continue;
        if (play->analysed && frame <= play->last) {
            assert_true(step.rewind && frame == play->last);
            continue;
        }
        play->last = frame;
        play->analysed++;
        play->analysed_at[frame] = play->pushed;
        sleep_report(&play->policy, look(play, frame));
    }
}

static void run_to(struct play *play, int end)
{
    AVPacket *packet = av_packet_alloc();
    AVCodecParameters *format = avcodec_parameters_alloc();
    while (play->pushed < end) {
        int frame = play->pushed++;
        int phase = play->large_every ? frame % play->large_every : frame;
        bool large = phase >= play->large_from && phase < play->large_to;
        bool keyframe = frame % play->gop == 0;
        int bytes = frame >= play->lifted_from && frame < play->lifted_to ? 1200 : 1000;
        assert_int_equal(av_new_packet(packet, keyframe ? 50000 : large ? 3000 : bytes), 0);
        packet->pts = (int64_t)(frame + FPS) * 1000000 / FPS;
        struct queued_packet *item = as_queued(packet, keyframe ? format : NULL);
        item->connection = 1 + (play->reconnect_at && frame >= play->reconnect_at);
        if (frame >= play->watched_from && frame < play->watched_to)
            sleep_report(&play->policy, ACTIVITY_WATCHED);
        work_off(play);
        sleep_push(&play->policy, item);
        work_off(play);
    }
    avcodec_parameters_free(&format);
    av_packet_free(&packet);
}

static void assert_all_analysed(const struct play *play, int from, int to)
{
    for (int frame = from; frame < to; frame++)
        assert_int_not_equal(play->analysed_at[frame], 0);
}

static void a_quiet_camera_comes_down_to_its_keyframes(void **state)
{
    (void)state;
    struct play play = {.gop = 20};
    run_to(&play, 401);
    for (int frame = 0; frame <= 400; frame++)
        assert_int_equal(play.analysed_at[frame], frame < 20 || frame % 20 == 0 ? frame + 1 : 0);
    assert_int_equal(play.policy.skipped, 401 - play.analysed);
    assert_int_equal(play.policy.wakes, 0);
    assert_null(sleep_reason(&play.policy));
    packet_queue_clear(&play.policy.held);
}

static void a_changed_keyframe_brings_back_the_frames_before_it(void **state)
{
    (void)state;
    struct play play = {.gop = 20, .changed_from = 205, .changed_to = 260};
    run_to(&play, 400);
    assert_int_equal(play.analysed_at[199], 0);
    assert_int_equal(play.analysed_at[201], 221);
    assert_all_analysed(&play, 200, 280);
    assert_int_equal(play.analysed_at[281], 0);
    assert_int_equal(play.policy.wakes, 1);
    packet_queue_clear(&play.policy.held);
}

static void larger_packets_wake_it_between_keyframes(void **state)
{
    (void)state;
    struct play play = {.gop = 40, .large_from = 210, .large_to = 215};
    run_to(&play, 400);
    assert_int_equal(play.analysed_at[201], 211);
    assert_all_analysed(&play, 200, 240);
    assert_int_equal(play.analysed_at[241], 0);
    packet_queue_clear(&play.policy.held);
}

static void a_busy_gop_in_place_of_the_warm_up_does_not_leave_it_deaf(void **state)
{
    (void)state;
    struct play play = {.gop = 20, .large_from = 5, .large_to = 15, .skips_warm_up = true};
    run_to(&play, 41);
    assert_int_equal(play.analysed, 3);
    play.large_from = 45;
    play.large_to = 50;
    run_to(&play, 60);
    assert_all_analysed(&play, 40, 60);
    packet_queue_clear(&play.policy.held);
}

static void a_blob_that_does_not_last_costs_only_the_gops_around_it(void **state)
{
    (void)state;
    struct play play = {.gop = 20, .changed_from = 220, .changed_to = 238, .brief = true};
    run_to(&play, 300);
    assert_all_analysed(&play, 200, 240);
    assert_int_equal(play.analysed_at[241], 0);
    packet_queue_clear(&play.policy.held);
}

static void swings_that_recur_become_normal(void **state)
{
    (void)state;
    struct play play = {.gop = 20, .large_from = 65, .large_to = 70, .large_every = 80};
    run_to(&play, 400);
    uint64_t wakes = play.policy.wakes;
    assert_true(wakes > 0);
    run_to(&play, FRAMES);
    assert_int_equal(play.policy.wakes, wakes);
    packet_queue_clear(&play.policy.held);
}

static void a_slight_rise_over_most_of_a_gop_shows_among_such_swings(void **state)
{
    (void)state;
    struct play play = {.gop = 20, .large_from = 65, .large_to = 70, .large_every = 80};
    run_to(&play, 800);
    uint64_t wakes = play.policy.wakes;
    play.lifted_from = 803;
    play.lifted_to = 812;
    run_to(&play, 820);
    assert_int_equal(play.policy.wakes, wakes);

    play.lifted_from = 823;
    play.lifted_to = 837;
    run_to(&play, 860);
    assert_int_equal(play.analysed_at[821], 833);
    assert_all_analysed(&play, 820, 840);
    assert_int_equal(play.analysed_at[841], 0);
    packet_queue_clear(&play.policy.held);
}

static void one_burst_does_not_hide_the_next(void **state)
{
    (void)state;
    struct play play = {.gop = 20, .large_from = 201, .large_to = 220};
    run_to(&play, 260);
    play.large_from = 265;
    play.large_to = 275;
    run_to(&play, 300);
    assert_all_analysed(&play, 260, 280);
    packet_queue_clear(&play.policy.held);
}

static void packets_that_stay_large_become_normal(void **state)
{
    (void)state;
    struct play play = {.gop = 20, .large_from = 210, .large_to = FRAMES};
    run_to(&play, FRAMES);
    assert_in_range(play.policy.wakes, 1, 3);
    assert_int_equal(play.analysed_at[301], 0);
    assert_true(play.policy.asleep);
    packet_queue_clear(&play.policy.held);
}

static void a_viewer_keeps_it_awake(void **state)
{
    (void)state;
    struct play play = {.gop = 20, .watched_from = 210, .watched_to = 400};
    run_to(&play, 400);
    assert_all_analysed(&play, 200, 400);
    assert_non_null(strstr(sleep_reason(&play.policy), "watching"));
    run_to(&play, 460);
    assert_true(play.policy.asleep);
    packet_queue_clear(&play.policy.held);
}

static void what_came_before_a_reconnect_is_analysed(void **state)
{
    (void)state;
    struct play play = {.gop = 20, .reconnect_at = 200};
    run_to(&play, 240);
    assert_all_analysed(&play, 180, 221);
    packet_queue_clear(&play.policy.held);
}

static void a_trial_without_a_verdict_loses_nothing(void **state)
{
    (void)state;
    struct play play = {.gop = 20, .unanswered = true};
    run_to(&play, 300);
    sleep_wake(&play.policy);
    work_off(&play);
    assert_all_analysed(&play, 0, 300);
    packet_queue_clear(&play.policy.held);
}

static void it_says_why_it_cannot_sleep(void **state)
{
    (void)state;
    static struct play plays[] = {{.gop = 1},
                                  {.gop = 150},
                                  {.gop = 20, .changed_to = FRAMES},
                                  {.gop = 20, .changed_to = FRAMES, .occupied = true}};
    static const char *const words[] = {"MJPEG", "too far apart", "keeps changing", "still"};
    for (int i = 0; i < 4; i++) {
        run_to(&plays[i], 500);
        for (int frame = 0; frame < 500; frame++)
            assert_int_equal(plays[i].analysed_at[frame], frame + 1);
        assert_non_null(strstr(sleep_reason(&plays[i].policy), words[i]));
        packet_queue_clear(&plays[i].policy.held);
    }
}

static void a_camera_that_every_keyframe_wakes_seldom_tries_and_says_why(void **state)
{
    (void)state;
    struct play play = {.gop = 20, .pulsing = true};
    run_to(&play, 400);
    uint64_t wakes = play.policy.wakes;
    run_to(&play, 600);
    assert_int_equal(play.policy.wakes, wakes);
    assert_non_null(strstr(sleep_reason(&play.policy), "keeps changing"));
    play.pulsing = false;
    run_to(&play, FRAMES);
    assert_true(play.policy.asleep);
    packet_queue_clear(&play.policy.held);
}

static void keyframes_that_stop_coming_wake_it(void **state)
{
    (void)state;
    struct play play = {.gop = 20};
    run_to(&play, 201);
    play.gop = FRAMES;
    run_to(&play, 201 + (SLEEP_MAX_INTERVAL_S + 1) * FPS);
    assert_all_analysed(&play, 200, play.pushed);
    packet_queue_clear(&play.policy.held);
}

static void a_keyframe_out_of_turn_is_not_taken_for_mjpeg(void **state)
{
    (void)state;
    struct play play = {.gop = 20};
    run_to(&play, 201);
    play.gop = 1;
    run_to(&play, 202);
    play.gop = 20;
    run_to(&play, 300);
    assert_int_equal(play.policy.wakes, 0);
    packet_queue_clear(&play.policy.held);
}

static void a_packet_from_a_backlog_brings_no_others_along(void **state)
{
    (void)state;
    struct packet_queue backlog = {0};
    struct sleep_policy policy = {0};
    AVPacket *packet = av_packet_alloc();
    AVCodecParameters format = {0};
    for (int i = 0; i < 3; i++)
        packet_queue_push(&backlog, as_queued(packet, &format));
    sleep_push(&policy, packet_queue_pop(&backlog));
    struct sleep_step step;
    assert_true(sleep_next(&policy, &step));
    queued_packet_free(step.item);
    assert_false(sleep_next(&policy, &step));
    packet_queue_clear(&backlog);
    av_packet_free(&packet);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_quiet_camera_comes_down_to_its_keyframes),
        cmocka_unit_test(a_changed_keyframe_brings_back_the_frames_before_it),
        cmocka_unit_test(larger_packets_wake_it_between_keyframes),
        cmocka_unit_test(a_busy_gop_in_place_of_the_warm_up_does_not_leave_it_deaf),
        cmocka_unit_test(a_blob_that_does_not_last_costs_only_the_gops_around_it),
        cmocka_unit_test(swings_that_recur_become_normal),
        cmocka_unit_test(a_slight_rise_over_most_of_a_gop_shows_among_such_swings),
        cmocka_unit_test(one_burst_does_not_hide_the_next),
        cmocka_unit_test(packets_that_stay_large_become_normal),
        cmocka_unit_test(a_viewer_keeps_it_awake),
        cmocka_unit_test(what_came_before_a_reconnect_is_analysed),
        cmocka_unit_test(a_trial_without_a_verdict_loses_nothing),
        cmocka_unit_test(it_says_why_it_cannot_sleep),
        cmocka_unit_test(a_camera_that_every_keyframe_wakes_seldom_tries_and_says_why),
        cmocka_unit_test(keyframes_that_stop_coming_wake_it),
        cmocka_unit_test(a_keyframe_out_of_turn_is_not_taken_for_mjpeg),
        cmocka_unit_test(a_packet_from_a_backlog_brings_no_others_along),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
