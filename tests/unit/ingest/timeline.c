#include "daemon/ingest/input/timeline.h"
#include "tests/support/unit.h"

#include <math.h>

enum {
    FRAMES = 1500 /* a minute */
};
static const double START_S = 5000, INTERVAL_S = 0.04;

struct run {
    double time_s[FRAMES], arrival_s[FRAMES];
    double fps;
};

#define assert_near(value, expected, tolerance) \
    assert_true(fabs((value) - (expected)) <= (tolerance))

static double on_time(int frame)
{
    return frame * INTERVAL_S;
}

/* Adds up to 15 ms of jitter, and checks what holds for any input. */
static const struct run *play(double (*timestamp_s)(int), double (*arrival_s)(int))
{
    static struct run run;
    struct timeline timeline = {0};
    uint64_t seed = 1;
    int64_t last_dts_us = 0;
    for (int i = 0; i < FRAMES; i++) {
        run.arrival_s[i] = fmax(START_S + arrival_s(i) + random_between(&seed, 0, 0.015),
                                i ? run.arrival_s[i - 1] : 0);
        struct packet_times times = timeline_stamp(&timeline, timestamp_s(i), run.arrival_s[i]);
        assert_true(times.dts_us > last_dts_us && times.dts_us <= times.pts_us);
        last_dts_us = times.dts_us;
        run.time_s[i] = (double)times.pts_us / 1e6;
    }
    run.fps = timeline.fps;
    return &run;
}

static void assert_steady(const struct run *run, int from, double tolerance_s)
{
    for (int i = from; i < FRAMES; i++)
        assert_near(run->time_s[i] - run->time_s[i - 1], INTERVAL_S, tolerance_s);
    assert_near(run->time_s[FRAMES - 1] - run->arrival_s[FRAMES - 1], 0, 0.2);
    assert_near(run->fps, 25, 0.6);
}

static double stalled(int frame)
{
    return frame >= 200 && frame < 325 ? on_time(325) : on_time(frame);
}

static void good_timestamps_take_out_jitter_and_stalls(void **state)
{
    (void)state;
    assert_steady(play(on_time, on_time), 1, 1e-5);
    assert_steady(play(on_time, stalled), 1, 1e-5);
}

static double after_cached_frames(int frame)
{
    return fmax(on_time(frame) - 3, 0);
}

static double drifting(int frame)
{
    return on_time(frame) * 1.03;
}

static void an_offset_is_worked_off_gently(void **state)
{
    (void)state;
    assert_steady(play(on_time, after_cached_frames), 1, 0.0045);
    assert_steady(play(drifting, on_time), 1, 0.0045);
}

static double absent(int frame)
{
    (void)frame;
    return NAN;
}

static double constant(int frame)
{
    (void)frame;
    return 3;
}

static double backwards(int frame)
{
    return -on_time(frame);
}

static double jumping(int frame)
{
    return on_time(frame) + frame / 100 % 2 * 3600;
}

static double too_fast(int frame)
{
    return on_time(frame) * 2.5;
}

static double too_slow(int frame)
{
    return on_time(frame) * 0.4;
}

static void bad_timestamps_give_way_to_the_clock(void **state)
{
    (void)state;
    double (*const clocks[])(int) = {absent, constant, backwards, jumping, too_fast, too_slow};
    for (size_t i = 0; i < sizeof clocks / sizeof *clocks; i++)
        assert_steady(play(clocks[i], on_time), 300, 0.016);
}

static double b_pyramid(int frame)
{
    static const int shift[] = {-1, 3, 0, -2};
    return frame ? on_time(frame + shift[frame % 4]) : 0;
}

static void reordered_frames_keep_their_order(void **state)
{
    (void)state;
    const struct run *run = play(b_pyramid, on_time);
    for (int i = 1; i < FRAMES; i++)
        assert_near(run->time_s[i] - run->time_s[i - 1], b_pyramid(i) - b_pyramid(i - 1), 0.017);
    assert_near(run->fps, 25, 0.6);
}

static void any_input_goes_forward_across_restarts(void **state)
{
    (void)state;
    struct timeline timeline = {0};
    uint64_t seed = 2;
    int64_t last_dts_us = 0;
    double arrival_s = START_S, timestamp_s = 0;
    for (int i = 0; i < 200000; i++) {
        if (random_next(&seed) % 300 == 0)
            timeline_restart(&timeline);
        arrival_s += random_next(&seed) % 4 ? random_between(&seed, 0, 0.1) : 0;
        timestamp_s += random_between(&seed, -0.2, 0.3) * (random_next(&seed) % 500 ? 1 : 1e4);
        struct packet_times times =
            timeline_stamp(&timeline, random_next(&seed) % 50 ? timestamp_s : NAN, arrival_s);
        assert_true(times.dts_us > last_dts_us && times.dts_us <= times.pts_us);
        assert_true(fabs((double)times.pts_us / 1e6 - arrival_s) < 10);
        last_dts_us = times.dts_us;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(good_timestamps_take_out_jitter_and_stalls),
        cmocka_unit_test(an_offset_is_worked_off_gently),
        cmocka_unit_test(bad_timestamps_give_way_to_the_clock),
        cmocka_unit_test(reordered_frames_keep_their_order),
        cmocka_unit_test(any_input_goes_forward_across_restarts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
