/* The linker puts this program's realloc() in place of the real one. */
#include "config/buffer.h"

#include "config/files/rule_text.h"
#include "tests/support/unit.h"
#include "tests/support/wrap.h"

#include <stdlib.h>
#include <string.h>

static int calls, failing_call;
static char long_text[100000];

WRAP(void *, realloc, void *memory, size_t size)
{
    return ++calls == failing_call ? NULL : real_realloc(memory, size);
}

/* Fails each allocation in turn, and that one only, so that later writes could leave a hole. */
static void assert_whole_or_nothing(char *(*make)(void))
{
    for (failing_call = 1;; failing_call++) {
        calls = 0;
        char *text = make();
        if (calls >= failing_call) {
            assert_null(text);
            continue;
        }
        assert_true(failing_call > 2);
        assert_string_equal(text, long_text);
        free(text);
        return;
    }
}

static char *print_in_pieces(void)
{
    struct buffer buffer;
    assert_true(buffer_open(&buffer));
    for (size_t at = 0; at < sizeof long_text; at += 100)
        fprintf(buffer.out, "%.100s", long_text + at);
    char *text = buffer_finish(&buffer);
    assert_int_equal(buffer.size, text ? strlen(long_text) : 0);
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
    failing_call = 0;
    struct buffer buffer;
    assert_true(buffer_open(&buffer));
    char *text = buffer_finish(&buffer);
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
