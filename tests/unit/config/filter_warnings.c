/* What is said of a target's filter that nothing can pass. */
#include "base/text.h"
#include "config/load.h"
#include "tests/support/scratch.h"
#include "tests/support/unit.h"

#include <stdio.h>

#define CAMERA "[camera]\nurl = rtsp://camera.example/1\n"
#define AREA "points = 0,0 1,0 1,1\n"

/* `expected` is NULL for no warning. */
static void assert_warning(const char *filter, const char *expected)
{
    static struct config config;
    char text[256];
    snprintf(text, sizeof text, "[webhook]\nurl = http://receiver.example/\n%s\n", filter);
    assert_true(config_load(scratch_write("vigil.conf", text), &config));
    assert_int_equal(config.problems.warnings, expected != NULL);
    if (expected)
        assert_mentions(config.problems.text, expected);
    config_free(&config);
}

static void only_a_filter_that_nothing_can_pass_is_warned_of(void **state)
{
    (void)state;
    scratch_write("cameras.d/gate.conf",
                  CAMERA "[line door]\npoints = 0,0 1,1\n"
                         "[zone porch]\nloiter = 30s\n" AREA "[ignore clock]\n" AREA);
    scratch_write("cameras.d/yard.conf", CAMERA "motion = off\n");
    const char *const possible[] = {"",
                                    "types = line",
                                    "types = enter, loiter",
                                    "rules = porch\ntypes = motion",
                                    "cameras = gate\nrules = door",
                                    "cameras = yard\ntypes = offline"};
    const char *const impossible[] = {"types = enter",
                                      "rules = clock",
                                      "rules = door\ntypes = tamper",
                                      "rules = porch\ntypes = line",
                                      "cameras = yard\nrules = door",
                                      "cameras = yard\ntypes = motion"};
    for (int i = 0; i < COUNT_OF(possible); i++)
        assert_warning(possible[i], NULL);
    for (int i = 0; i < COUNT_OF(impossible); i++)
        assert_warning(impossible[i], "[webhook]: no event can pass");
    assert_warning("rules = dor", "no rule in cameras.d matches 'dor'");

    scratch_write("cameras.d/yard.conf", CAMERA "[zone lawn]\npoints = 0,0\nenter = on\n");
    assert_warning("types = enter", NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(only_a_filter_that_nothing_can_pass_is_warned_of,
                                        scratch_setup, scratch_teardown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
