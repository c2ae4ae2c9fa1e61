/* Text that is built in memory comes out whole or not at all. */
#include "base/text.h"
#include "config/files/rule_text.h"
#include "tests/support/unit.h"

#include <libavutil/mem.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char long_text[100000];

/* Lets the buffer grow a little further each time. Short writes still fit after a long one has
 * failed, so they could leave a hole. */
static void assert_whole_or_nothing(char *(*make)(void))
{
    for (size_t limit = 1000, failures = 0;; limit += 1000, failures++) {
        av_max_alloc(limit);
        char *text = make();
        if (limit < strlen(long_text))
            assert_null(text);
        assert_true(limit < 3 * sizeof long_text);
        if (!text)
            continue;
        assert_true(failures > 2);
        assert_string_equal(text, long_text);
        free(text);
        return;
    }
}

/* Memory comes back after the first failure. */
static char *print_in_pieces(void)
{
    AVBPrint buffer;
    av_bprint_init(&buffer, 0, AV_BPRINT_SIZE_UNLIMITED);
    for (size_t at = 0; at < sizeof long_text; at += 100) {
        av_bprintf(&buffer, "%.100s", long_text + at);
        if (!av_bprint_is_complete(&buffer))
            av_max_alloc(INT_MAX);
    }
    size_t size;
    char *text = text_finish(&buffer, &size);
    assert_int_equal(size, text ? strlen(long_text) : 0);
    return text;
}

static void printed_text_is_whole_or_missing(void **state)
{
    (void)state;
    assert_whole_or_nothing(print_in_pieces);
}

static char *delete_rule(void)
{
    static char file[sizeof long_text + 64];
    snprintf(file, sizeof file, "%.30000s[zone a]\n%s", long_text, long_text + 30000);
    struct rule rule;
    rule_init(&rule, RULE_ZONE, "a");
    return rule_text_delete(file, &rule);
}

static void a_rewritten_camera_file_is_whole_or_missing(void **state)
{
    (void)state;
    assert_whole_or_nothing(delete_rule);
}

static void nothing_printed_is_an_empty_text(void **state)
{
    (void)state;
    AVBPrint buffer;
    av_bprint_init(&buffer, 0, AV_BPRINT_SIZE_UNLIMITED);
    char *text = text_finish(&buffer, NULL);
    assert_string_equal(text, "");
    free(text);
}

int main(void)
{
    for (size_t at = 0; at + 10 < sizeof long_text; at += 10)
        snprintf(long_text + at, 11, "# %07zu\n", at);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(printed_text_is_whole_or_missing),
        cmocka_unit_test(a_rewritten_camera_file_is_whole_or_missing),
        cmocka_unit_test(nothing_printed_is_an_empty_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
