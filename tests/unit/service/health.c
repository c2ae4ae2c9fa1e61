#include "daemon/service/health.h"
#include "tests/support/unit.h"

static void a_camera_is_stuck_after_a_minute_and_may_recover(void **state)
{
    (void)state;
    struct health health = {0};
    struct error error;
    assert_true(health_update(&health, "gate", 1000, 1059));
    assert_true(health_check(&health, 1059, &error));

    assert_false(health_update(&health, "gate", 1000, 1061));
    assert_false(health_check(&health, 1061, &error));
    assert_int_equal(error.kind, ERROR_UNAVAILABLE);
    assert_string_equal(error.message, "vigil has been stuck for 61 s; restart it");

    assert_true(health_update(&health, "gate", 1062, 1062));
    assert_true(health_check(&health, 1062, &error));
}

static void a_main_loop_that_stops_reporting_is_stuck(void **state)
{
    (void)state;
    struct health health = {0};
    assert_true(health_check(&health, 1000, NULL)); /* it has not begun yet */
    assert_true(health_update(&health, "", 1000, 1000));
    assert_false(health_check(&health, 1061, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_camera_is_stuck_after_a_minute_and_may_recover),
        cmocka_unit_test(a_main_loop_that_stops_reporting_is_stuck),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
