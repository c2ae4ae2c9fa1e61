/* How long a connection is waited for. */
#include "base/clock.h"
#include "daemon/ingest/input/network_input.h"
#include "tests/support/unit.h"

static void count_report(void *context, const struct error *error)
{
    (void)error;
    ++*(int *)context;
}

static void only_a_camera_that_was_reached_and_is_starting_gets_45_s(void **state)
{
    (void)state;
    static const struct address address = {.kind = ADDRESS_RTSP};
    static const atomic_bool cancelled;
    const struct {
        bool reached, had_video;
        int extra_wait_s, waited_s;
        int given_up, reports;
    } cases[] = {
        {false, false, 0, 5, false, 0}, {false, false, 0, 9, true, 0},
        {true, false, 0, 5, false, 0},  {true, false, 0, 9, false, 1},
        {true, false, 0, 41, false, 1}, {true, false, 0, 46, true, 0},
        {true, true, 0, 9, true, 0},    {true, true, 15, 20, false, 0},
        {true, true, 15, 24, true, 0},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        int reports = 0;
        struct network_input input = {&address,
                                      &cancelled,
                                      count_report,
                                      &reports,
                                      .reached = cases[i].reached,
                                      .had_video = cases[i].had_video,
                                      .extra_wait_s = cases[i].extra_wait_s,
                                      .waiting_since_s = clock_monotonic_s() - cases[i].waited_s};
        assert_int_equal(network_interrupted(&input), cases[i].given_up);
        assert_int_equal(network_interrupted(&input), cases[i].given_up);
        assert_int_equal(reports, cases[i].reports);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_camera_that_was_reached_and_is_starting_gets_45_s),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
