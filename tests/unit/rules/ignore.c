#include "daemon/scene/rules/ignore.h"

#include "tests/support/unit.h"

static bool hides(float area_top, float area_bottom, float top, float bottom)
{
    struct rule area = {
        .shape = {4, {{0, area_top}, {1, area_top}, {1, area_bottom}, {0, area_bottom}}}};
    return ignore_hides(&area, (struct box){0.4F, top, 0.1F, bottom - top});
}

static void a_whole_box_and_what_sticks_out_are_judged_alike(void **state)
{
    (void)state;
    assert_true(hides(0.6F, 1, 0.7F, 0.9F));
    assert_true(hides(0.6F, 1, 0.4F, 0.95F) && hides(0.6F, 1, 0.4F, 0.595F));
    assert_false(hides(0.6F, 1, 0.3F, 0.57F));
    assert_false(hides(0.4F, 0.6F, 0.45F, 0.7F));
}

static void a_timestamp_over_the_legs_hides_nobody_who_is_close(void **state)
{
    (void)state;
    assert_false(hides(0.92F, 1, 0.3F, 0.92F));
    assert_false(hides(0.92F, 1, 0.3F, 1));
    assert_false(hides(0.88F, 0.97F, 0.55F, 0.88F));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_whole_box_and_what_sticks_out_are_judged_alike),
        cmocka_unit_test(a_timestamp_over_the_legs_hides_nobody_who_is_close),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
