/* A source's long waits, in no time: the linker replaces its clock and its camera. The source
 * runs in the test's own thread, and time passes only when it waits. */
#include "daemon/ingest/input/source.h"
#include "daemon/log.h"
#include "tests/support/unit.h"
#include "tests/support/wrap.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    ATTEMPTS = 4
};

static const double START_S = 1000, PICTURE_S = 0.5, STALL_INTERVAL_S = 100;

static struct script {
    enum refusal refusals[ATTEMPTS];
    double keyframe_s; /* after each connection opens */
    double hang_up_s;  /* likewise */
    double damage_s;   /* likewise, for good; 0 for never */
    double interval_s; /* to each later keyframe; 0 for none */
    bool consumed;     /* or the queue overflows in the end */
    bool undecoded;
    double reload_s; /* after the start; 0 for never */
    double ready_s;  /* likewise: until then it answers no ping */
    /* HLS: every STALL_INTERVAL_S nothing is published for a while. */
    double segment_s, stall_s;
    bool loses_stalled_video;
} script;

static struct run {
    struct source *source;
    double now_s;
    int attempts;
    double opened_s[ATTEMPTS], closed_s[ATTEMPTS];
    enum camera_state state_while_reading;
    struct source_status first_failure;
    int packets, tapped;
    int pictures;                 /* of HLS */
    double filmed_s, most_late_s; /* the latter away from the stalls, */
    int bursts;                   /* like the pictures that came with no pause */
    double delivered_s;
} run;

static AVStream *stream;

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes,
     void *(*function)(void *), void *argument)
{
    (void)thread, (void)attributes;
    run.source = argument;
    function(argument);
    return 0;
}

WRAP(double, clock_monotonic_s, void)
{
    return run.now_s;
}

WRAP(bool, clock_wait_until, pthread_cond_t *condition, pthread_mutex_t *mutex, double deadline_s)
{
    (void)condition, (void)mutex;
    /* Waits end early now and then, as real ones may. */
    run.now_s = fmax(run.now_s, fmin(run.now_s + 100, deadline_s));
    if (script.reload_s && run.now_s >= START_S + script.reload_s) {
        script.reload_s = 0;
        run.source->retry = true;
    }
    return run.now_s < deadline_s;
}

WRAP(bool, network_input_open, struct network_input *input, struct error *error)
{
    run.opened_s[run.attempts] = run.now_s;
    run.pictures = 0;
    input->stream = stream;
    input->refusal = script.refusals[run.attempts];
    return !input->refusal || error_set(error, ERROR_UNAVAILABLE, "refused");
}

WRAP(bool, network_ping, const struct address *address, const atomic_bool *cancelled)
{
    (void)address, (void)cancelled;
    return run.now_s >= START_S + script.ready_s;
}

static bool read_segment(struct network_input *input, AVPacket *packet)
{
    double time_s = run.pictures++ * PICTURE_S;
    /* A segment is published when it ends; the first is there already. */
    double published_s = time_s - fmod(time_s, script.segment_s);
    double stalled_s = fmod(published_s, STALL_INTERVAL_S);
    if (published_s >= STALL_INTERVAL_S && stalled_s < script.stall_s) {
        published_s += script.stall_s - stalled_s;
        if (script.loses_stalled_video)
            run.pictures = (int)((time_s = published_s) / PICTURE_S) + 1;
    }
    run.filmed_s = run.opened_s[run.attempts] + time_s;
    run.now_s = fmax(run.now_s, run.opened_s[run.attempts] + published_s);
    input->comes_in_segments = true;
    input->extra_wait_s = (int)(1.5 * script.segment_s);
    av_packet_unref(packet);
    assert_int_equal(av_new_packet(packet, 1), 0);
    packet->flags = AV_PKT_FLAG_KEY;
    packet->pts = packet->dts = llround(time_s * 1000);
    return time_s < script.hang_up_s;
}

WRAP(bool, network_input_read, struct network_input *input, AVPacket *packet, struct error *error)
{
    if (script.segment_s)
        return read_segment(input, packet) || error_set(error, ERROR_UNAVAILABLE, "hung up");
    run.state_while_reading = run.source->status.state;
    double age_s = (run.now_s += PICTURE_S) - run.opened_s[run.attempts];
    av_packet_unref(packet);
    assert_int_equal(av_new_packet(packet, 1), 0);
    bool key =
        age_s == script.keyframe_s || fmod(age_s - script.keyframe_s, script.interval_s) == 0;
    packet->flags = key ? AV_PKT_FLAG_KEY : 0;
    if (script.consumed)
        queued_packet_free(packet_queue_pop(&run.source->queue));
    run.source->status.decoding.frames_damaged += script.damage_s && age_s >= script.damage_s;
    return age_s < script.hang_up_s || error_set(error, ERROR_UNAVAILABLE, "hung up");
}

WRAP(void, network_input_close, struct network_input *input)
{
    (void)input;
    if (run.attempts == 0) {
        run.first_failure = run.source->status;
        run.packets = run.source->queue.packets;
    }
    run.closed_s[run.attempts] = run.now_s;
    if (++run.attempts == ATTEMPTS)
        run.source->stopped_s = run.now_s;
}

static void count_packet(void *context, const struct tapped_packet *packet)
{
    (void)context, (void)packet;
    run.tapped++;
    if (fmod(run.now_s - run.opened_s[run.attempts], STALL_INTERVAL_S) > 20) {
        run.most_late_s = fmax(run.most_late_s, run.now_s - run.filmed_s);
        run.bursts += run.now_s - run.delivered_s < PICTURE_S / 2;
    }
    run.delivered_s = run.now_s;
}

static void play(struct script wanted)
{
    static struct camera_settings settings;
    camera_settings_init(&settings);
    snprintf(settings.url, sizeof settings.url, "rtsp://camera.invalid/");
    AVFormatContext *container = avformat_alloc_context();
    stream = avformat_new_stream(container, NULL);
    stream->codecpar->codec_id = AV_CODEC_ID_MPEG4; /* any of its keyframes will do */
    stream->time_base = (AVRational){1, 1000};
    script = wanted;
    run = (struct run){.now_s = START_S};
    struct source_params params = {&settings, {count_packet, NULL}, .decoded = !script.undecoded};
    source_release(source_start(&params, NULL));
    avformat_free_context(container);
}

static double pause_after_s(int attempt)
{
    return run.opened_s[attempt + 1] - run.closed_s[attempt];
}

static void each_connection_gets_150_s_for_a_keyframe(void **state)
{
    (void)state;
    play((struct script){.keyframe_s = INFINITY, .hang_up_s = 1000});
    assert_int_equal(run.state_while_reading, CAMERA_WAITING_KEYFRAME);
    assert_int_equal(run.first_failure.state, CAMERA_OFFLINE);
    assert_non_null(strstr(run.first_failure.error, "sent no keyframe for 150 s"));
    assert_int_equal(run.packets, 0);
    for (int i = 0; i < ATTEMPTS; i++)
        assert_float_equal(run.closed_s[i] - run.opened_s[i], 150.5, 0.6);
    assert_true(pause_after_s(0) > 0 && pause_after_s(0) <= 15);
}

static void a_keyframe_just_in_time_ends_the_deadline(void **state)
{
    (void)state;
    play((struct script){.keyframe_s = 150, .hang_up_s = 320});
    assert_string_equal(run.first_failure.error, "hung up");
    assert_true(run.packets > 0);
}

static void a_loss_that_no_keyframe_mends_ends_the_connection(void **state)
{
    (void)state;
    const struct {
        double damage_s, interval_s, lasts_s;
    } cases[] = {{0, 0, 2000}, {10, 120, 2000}, {10, 0, 151}, {900, 0, 900}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        play((struct script){.keyframe_s = 1,
                             .hang_up_s = 2000,
                             .consumed = true,
                             .damage_s = cases[i].damage_s,
                             .interval_s = cases[i].interval_s});
        for (int j = 0; j < ATTEMPTS; j++)
            assert_float_equal(run.closed_s[j] - run.opened_s[j], cases[i].lasts_s, 0.01);
    }
    assert_non_null(strstr(run.first_failure.error, "sent no keyframe for 150 s"));
}

static void so_does_a_queue_that_overflowed(void **state)
{
    (void)state;
    play((struct script){.keyframe_s = 1, .hang_up_s = 2000});
    assert_non_null(strstr(run.first_failure.error, "sent no keyframe for 150 s"));
    assert_float_equal(run.closed_s[0] - run.opened_s[0], 1 + PACKET_QUEUE_MAX_PACKETS * PICTURE_S,
                       0.01);
}

static void a_source_without_a_decoder_is_online_and_queues_nothing(void **state)
{
    (void)state;
    play((struct script){.keyframe_s = 1, .hang_up_s = 2000, .undecoded = true});
    assert_int_equal(run.state_while_reading, CAMERA_ONLINE);
    assert_string_equal(run.first_failure.error, "hung up");
    assert_string_equal(run.first_failure.decoding.codec, "mpeg4");
    assert_int_equal(run.packets, 0);
    assert_int_equal(run.tapped, ATTEMPTS * 1999 / PICTURE_S);
}

static void a_refused_login_is_tried_every_600_s(void **state)
{
    (void)state;
    play((struct script){.refusals = {REFUSAL_OF_LOGIN, REFUSAL_OF_LOGIN}});
    assert_int_equal(run.first_failure.state, CAMERA_AUTH_FAILED);
    assert_float_equal(pause_after_s(0), 600, 0.01);
    assert_float_equal(pause_after_s(1), 600, 0.01);
}

static void a_reload_cuts_only_one_such_pause_short(void **state)
{
    (void)state;
    play((struct script){.refusals = {REFUSAL_OF_LOGIN, REFUSAL_OF_LOGIN}, .reload_s = 200});
    assert_float_equal(pause_after_s(0), 200, 0.01);
    assert_float_equal(pause_after_s(1), 600, 0.01);
}

static void a_refusal_that_may_pass_costs_the_account_one_early_attempt(void **state)
{
    (void)state;
    const struct {
        enum refusal refusals[3];
        double pauses_s[3];
    } cases[] = {
        {{REFUSAL_NONE, REFUSAL_OF_LOGIN, REFUSAL_OF_LOGIN}, {0, 40, 600}},
        {{REFUSAL_NONE, REFUSAL_OF_STRANGER, REFUSAL_OF_STRANGER}, {0, 40, 40}},
        {{REFUSAL_OF_LOGIN, REFUSAL_NONE, REFUSAL_OF_LOGIN}, {600, 0, 40}},
        {{REFUSAL_OF_STRANGER, REFUSAL_OF_STRANGER, REFUSAL_OF_LOGIN}, {600, 600, 600}},
        {{REFUSAL_SUSPECTED, REFUSAL_SUSPECTED, REFUSAL_SUSPECTED}, {40, 600, 600}},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        struct script wanted = {.keyframe_s = 1, .hang_up_s = 2, .undecoded = true};
        memcpy(wanted.refusals, cases[i].refusals, sizeof cases[i].refusals);
        play(wanted);
        for (int j = 0; j < COUNT_OF(cases[i].pauses_s); j++)
            assert_float_equal(pause_after_s(j), cases[i].pauses_s[j], 0.6);
    }
}

static void a_camera_that_hangs_up_while_it_starts_is_back_within_a_minute(void **state)
{
    (void)state;
    for (int ready_s = 1; ready_s < 600; ready_s += 7) {
        play((struct script){.refusals = {REFUSAL_SUSPECTED, REFUSAL_SUSPECTED, REFUSAL_SUSPECTED,
                                          REFUSAL_SUSPECTED},
                             .ready_s = ready_s});
        /* Once it can judge a login it gets one, and if that fails too the next is 600 s later. */
        int first = run.opened_s[1] >= START_S + ready_s + 20 ? 1 : 2;
        assert_true(run.opened_s[first] - START_S - ready_s <= 40);
        assert_float_equal(pause_after_s(first), 600, 0.01);
    }
}

static void hls_returns_to_the_live_edge_after_each_stall(void **state)
{
    (void)state;
    for (int stall_s = 0; stall_s <= 10; stall_s += 2) {
        for (int loses = 0; loses < 2; loses++) {
            play((struct script){.hang_up_s = 1000,
                                 .undecoded = true,
                                 .segment_s = 2,
                                 .stall_s = stall_s,
                                 .loses_stalled_video = loses});
            assert_true(run.most_late_s <= 3.5);
            assert_int_equal(run.bursts, 0);
            assert_true(loses || run.tapped == ATTEMPTS * 1000 / PICTURE_S);
        }
    }
}

int main(void)
{
    log_set_level(LOG_LEVEL_ERROR);
    av_log_set_level(AV_LOG_QUIET); /* the pictures are no MPEG-4 */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_connection_gets_150_s_for_a_keyframe),
        cmocka_unit_test(a_keyframe_just_in_time_ends_the_deadline),
        cmocka_unit_test(a_loss_that_no_keyframe_mends_ends_the_connection),
        cmocka_unit_test(so_does_a_queue_that_overflowed),
        cmocka_unit_test(a_source_without_a_decoder_is_online_and_queues_nothing),
        cmocka_unit_test(a_refused_login_is_tried_every_600_s),
        cmocka_unit_test(a_reload_cuts_only_one_such_pause_short),
        cmocka_unit_test(a_refusal_that_may_pass_costs_the_account_one_early_attempt),
        cmocka_unit_test(a_camera_that_hangs_up_while_it_starts_is_back_within_a_minute),
        cmocka_unit_test(hls_returns_to_the_live_edge_after_each_stall),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
