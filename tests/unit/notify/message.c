/* An event in words, and those words in a template. */
#include "daemon/notify/target/message.h"

#include "daemon/notify/outlet.h"
#include "daemon/notify/target/body.h"
#include "tests/support/unit.h"

#include <stdlib.h>

/* Monday, 4 January 2027, 18:30:05 UTC. */
static const double EVENING = 1799087405;

static void assert_filled(struct log_entry entry, const char *name, double delay_s,
                          const char *template, enum template_syntax syntax, const char *expected)
{
    entry.time = entry.event.start_time = entry.event.end_time = EVENING;
    struct message message;
    assert_true(
        message_init(&message, &(struct message_params){
                                   .entry = &entry,
                                   .document = outlet_document(&entry, (struct shard){0}, ""),
                                   .camera_name = name,
                                   .now_s = EVENING + delay_s,
                               }));
    char *text = body_fill(span_of(template), syntax, &message);
    assert_string_equal(text, expected);
    free(text);
    message_free(&message);
}

static void assert_words(struct log_entry entry, double delay_s, const char *expected)
{
    assert_filled(entry, "Gate", delay_s, "{{title}}|{{message}}", SYNTAX_PLAIN, expected);
}

static void a_message_says_what_where_and_when(void **state)
{
    (void)state;
    unsigned both = 1U << CLASS_UNKNOWN | 1U << CLASS_PERSON | 1U << CLASS_ANIMAL;
    assert_words(
        (struct log_entry){.event = {.rule = "lawn", .classes = both}}, 1,
        "Person and animal at Gate|Person and animal (lawn) at 18:30:05 UTC on Mon 04 Jan.");
    assert_words(
        (struct log_entry){.event = {.type = EVENT_LINE,
                                     .rule = "fence",
                                     .classes = 1U << CLASS_VEHICLE,
                                     .detail.direction = CROSSING_LEFT_TO_RIGHT}},
        1,
        "Line crossed by vehicle at Gate|Line crossed by vehicle (fence, left_to_right) at "
        "18:30:05 UTC on Mon 04 Jan.");
    assert_words((struct log_entry){.event = {.type = EVENT_OBJECT_LEFT, .classes = both}}, 1,
                 "Object left at Gate|Object left at 18:30:05 UTC on Mon 04 Jan.");
    assert_words((struct log_entry){.ended = true,
                                    .event = {.type = EVENT_TAMPER, .detail.kind = TAMPER_FROZEN}},
                 300,
                 "Late: Ended: Camera frozen at Gate|Camera frozen ended at 18:30:05 UTC on Mon 04 "
                 "Jan. This message is 5 min late.");
}

static void line_breaks_and_broken_bytes_reach_no_format(void **state)
{
    (void)state;
    struct log_entry entry = {.event = {.type = EVENT_OFFLINE, .cause = "no\r\nBcc: \x01\xff"}};
    const char *name = "\"a\"\n<é>";
    assert_filled(entry, name, 0, "{{message}}", SYNTAX_PLAIN,
                  "Camera offline at 18:30:05 UTC on Mon 04 Jan: no  Bcc:  ?.");
    assert_filled(entry, name, 0, "{{title}}", SYNTAX_PARTS, "Camera offline at \"a\" <é>");
    assert_filled(entry, name, 0, "{\"n\":{{id}}}{{camera_name}}", SYNTAX_JSON,
                  "{\"n\":0}\\\"a\\\" <é>");
    assert_filled(entry, name, 0, "{{camera_name}}", SYNTAX_XML, "&quot;a&quot; &lt;é&gt;");
    assert_filled(entry, name, 0, "n={{camera_name}}\r\n", SYNTAX_QUERY,
                  "n=%22a%22%20%3C%C3%A9%3E");
}

int main(void)
{
    setenv("TZ", "UTC", 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_says_what_where_and_when),
        cmocka_unit_test(line_breaks_and_broken_bytes_reach_no_format),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
