#include "api/http/range.h"
#include "api/http/target.h"
#include "tests/support/unit.h"

#include <string.h>

static void splits_before_decoding(void **state)
{
    (void)state;
    struct request_target target;
    assert_true(target_parse("/a%2Fb//c+d/?x=1%262&&y=a+b%2B&flag&z=", &target, NULL));
    assert_int_equal(target.part_count, 2);
    assert_string_equal(target.parts[0], "a/b");
    assert_string_equal(target.parts[1], "c+d");
    assert_int_equal(target.parameter_count, 4);
    assert_string_equal(target_value(&target, "x"), "1&2");
    assert_string_equal(target_value(&target, "y"), "a b+");
    assert_null(target_value(&target, "z"));
    assert_null(target_value(&target, "flag"));
}

static void refuses_ambiguous_targets(void **state)
{
    (void)state;
    const char *bad[] = {"",
                         "a",
                         "/%",
                         "/%4",
                         "/%zz",
                         "/%00",
                         "/?a=%0a",
                         "/?a=1&%61=2",
                         "/1/2/3/4/5/6/7/8/9",
                         "/?a&b&c&d&e&f&g&h&i&j&k&l&m&n&o&p&q&r&s&t&u&v&w&x&y"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        struct request_target target;
        struct error error = {0};
        assert_false(target_parse(bad[i], &target, &error));
        assert_true(strlen(error.message) > 0);
    }
}

static void reads_ranges(void **state)
{
    (void)state;
    const struct {
        const char *header;
        struct range expected;
    } cases[] = {
        {NULL, {RANGE_WHOLE, 0, 100}},
        {"bytes=0-", {RANGE_PART, 0, 100}},
        {"bytes=10-19", {RANGE_PART, 10, 10}},
        {"bytes=99-99999999999999999999999", {RANGE_PART, 99, 1}},
        {"bytes=-30", {RANGE_PART, 70, 30}},
        {"bytes=-300", {RANGE_PART, 0, 100}},
        {"bytes=100-", {RANGE_UNSATISFIABLE, 0, 0}},
        {"bytes=-0", {RANGE_UNSATISFIABLE, 0, 0}},
        {"bytes=20-10", {RANGE_WHOLE, 0, 100}},
        {"bytes=0-1,5-6", {RANGE_WHOLE, 0, 100}},
        {"bytes=-", {RANGE_WHOLE, 0, 100}},
        {"bytes=", {RANGE_WHOLE, 0, 100}},
        {"frames=1-2", {RANGE_WHOLE, 0, 100}},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct range range = range_parse(cases[i].header, 100);
        assert_int_equal(range.kind, cases[i].expected.kind);
        assert_int_equal(range.start, cases[i].expected.start);
        assert_int_equal(range.length, cases[i].expected.length);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(splits_before_decoding),
        cmocka_unit_test(refuses_ambiguous_targets),
        cmocka_unit_test(reads_ranges),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
