/* Who is told of what: the filters, visits and cooldowns of one target, on one camera. */
#include "daemon/notify/target/filter.h"

#include "config/options/options.h"
#include "tests/support/unit.h"

#include <stdlib.h>
#include <string.h>

/* Monday, 4 January 2027, 00:00 UTC. */
static const double MONDAY = 1799020800;

static struct target_settings target;
static struct camera_memory memory;
static struct log_entry entry;

static void set(const char *key, const char *value)
{
    assert_true(
        option_parse(option_find(SECTION_WEBHOOK, span_of(key), NULL), value, NULL, &target, NULL));
}

static int reset(void **state)
{
    (void)state;
    options_set_defaults(IN_TARGETS, &target, sizeof target);
    memory = (struct camera_memory){0};
    entry = (struct log_entry){.mode = MODE_AWAY, .run = 1, .event.camera = "yard-2"};
    setenv("TZ", "UTC", 1);
    tzset();
    return 0;
}

static enum filter_verdict settle(enum class_outlook outlook)
{
    enum filter_verdict verdict = filter_passes(&target.filter, &entry, "", &(struct location){0})
                                      ? filter_judge(&target, &memory, &entry, outlook)
                                      : FILTER_SKIP;
    filter_remember(&target, &memory, &entry, verdict);
    return verdict;
}

/* Each of these says whether the target is told. Object 0 is none. */
static bool start(int64_t id, enum event_type type, uint32_t object, double after_s)
{
    entry.ended = false;
    entry.time = entry.event.start_time = MONDAY + after_s;
    entry.event.id = id;
    entry.event.type = type;
    entry.event.objects[0] = object;
    entry.event.object_count = object != 0;
    return settle(CLASSES_COMING) == FILTER_TELL;
}

static bool end(int64_t id)
{
    entry.ended = true;
    entry.event.id = id;
    return settle(CLASSES_COMING) == FILTER_TELL;
}

static void by_default_all_is_told_unless_disarmed(void **state)
{
    (void)state;
    for (enum arming_mode mode = 0; mode < MODE_COUNT; mode++) {
        entry.mode = mode;
        assert_int_equal(start(1, EVENT_TAMPER, 0, 0), mode != MODE_DISARMED);
        assert_int_equal(end(1), mode != MODE_DISARMED);
    }
    assert_memory_equal(&memory, &(struct camera_memory){0}, sizeof memory);
    set("armed", "away");
    assert_false(start(2, EVENT_MOTION, 1, 0));
    set("armed", "always");
    entry.mode = MODE_DISARMED;
    assert_true(start(3, EVENT_MOTION, 1, 0));
}

static void names_types_and_hours_must_all_match(void **state)
{
    (void)state;
    set("cameras", "gate, yard");
    assert_false(start(1, EVENT_MOTION, 1, 0));
    set("cameras", "gate yard-?");
    assert_true(start(2, EVENT_MOTION, 1, 0));
    set("rules", "*");
    assert_false(start(3, EVENT_MOTION, 1, 0));
    strcpy(entry.event.rule, "door");
    set("types", "Object left, line");
    assert_false(start(4, EVENT_MOTION, 1, 0));
    assert_true(start(5, EVENT_OBJECT_LEFT, 1, 0));
    set("schedule", "mon 18:00-07:00");
    assert_false(start(6, EVENT_LINE, 1, 6 * 3600));
    assert_true(start(7, EVENT_LINE, 1, 30 * 3600));
    entry.time += 2 * 3600;
    assert_true(end(7));
}

static void a_visit_is_one_message_and_a_second_visitor_another(void **state)
{
    (void)state;
    set("format", "ntfy");
    assert_true(start(1, EVENT_MOTION, 1, 0));
    assert_false(start(2, EVENT_MOTION, 1, 2));
    assert_false(start(3, EVENT_LINE, 1, 3));
    assert_false(start(4, EVENT_MOTION, 2, 4)); /* the tracker has lost and found the visitor */
    assert_true(start(5, EVENT_LINE, 3, 5));
    assert_false(start(6, EVENT_LINE, 3, 6));
    assert_true(start(7, EVENT_LOITER, 1, 30));
    assert_true(start(8, EVENT_MOTION, 4, 40)); /* a busy street does not hide the driveway */
    assert_false(end(8));
    assert_true(start(9, EVENT_MOTION, 5, 41));
    assert_false(end(9));
    assert_false(start(10, EVENT_MOTION, 5, 641)); /* the continuation of a long event */
}

static void an_id_from_before_a_restart_is_somebody_else(void **state)
{
    (void)state;
    set("send", "visits");
    assert_true(start(1, EVENT_LINE, 1, 0));
    assert_true(start(2, EVENT_LINE, 2, 1));
    entry.run++;
    assert_true(start(3, EVENT_LINE, 1, 5));
    assert_true(start(4, EVENT_LINE, 2, 6));
}

static void a_cooldown_hides_nothing_more_serious(void **state)
{
    (void)state;
    static const enum event_type rising[] = {EVENT_SCENE_CHANGE, EVENT_MOTION,      EVENT_LINE,
                                             EVENT_LOITER,       EVENT_OBJECT_LEFT, EVENT_OFFLINE,
                                             EVENT_TAMPER};
    set("cooldown", "1min");
    for (int i = 0; i < COUNT_OF(rising); i++) {
        assert_true(start(2 * i + 1, rising[i], 1, i));
        assert_false(start(2 * i + 2, rising[i], 2, i));
        assert_false(end(2 * i + 2));
        assert_true(end(2 * i + 1));
    }
    assert_false(start(20, EVENT_MOTION, 3, 63));
    assert_true(start(21, EVENT_MOTION, 3, 64.5));  /* the tampering at 6 s does not count */
    assert_true(start(22, EVENT_MOTION, 4, -3600)); /* the clock was set back */
}

static void an_event_waits_for_its_class_as_long_as_it_is_open(void **state)
{
    (void)state;
    set("classes", "person");
    assert_true(start(1, EVENT_TAMPER, 0, 0));
    assert_false(start(2, EVENT_MOTION, 1, 0));
    assert_int_equal(settle(CLASSES_OVERDUE), FILTER_TELL); /* the classifier has not answered */
    assert_true(end(2));

    entry.event.classes = 1U << CLASS_ANIMAL;
    assert_false(start(3, EVENT_MOTION, 2, 10));
    assert_int_equal(settle(CLASSES_OVERDUE), FILTER_WAIT);
    assert_false(end(3));
    assert_int_equal(memory.held_count, 0);

    assert_false(start(4, EVENT_MOTION, 3, 20));
    entry.event.classes |= 1U << CLASS_PERSON;
    assert_int_equal(settle(CLASSES_OVERDUE), FILTER_TELL);
    assert_true(end(4));

    entry.event.classes = 1U << CLASS_ANIMAL;
    assert_false(start(5, EVENT_MOTION, 4, 30));
    assert_int_equal(settle(CLASSES_UNAVAILABLE), FILTER_WAIT);
    entry.event.object_count++;
    assert_int_equal(settle(CLASSES_UNAVAILABLE), FILTER_TELL);
}

static void what_cannot_be_watched_is_told(void **state)
{
    (void)state;
    set("classes", "person");
    for (int id = 1; id <= MEMORY_HELD_EVENTS; id++)
        assert_false(start(id, EVENT_LOITER, id, 0));
    assert_true(start(100, EVENT_LOITER, 100, 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(by_default_all_is_told_unless_disarmed, reset),
        cmocka_unit_test_setup(names_types_and_hours_must_all_match, reset),
        cmocka_unit_test_setup(a_visit_is_one_message_and_a_second_visitor_another, reset),
        cmocka_unit_test_setup(an_id_from_before_a_restart_is_somebody_else, reset),
        cmocka_unit_test_setup(a_cooldown_hides_nothing_more_serious, reset),
        cmocka_unit_test_setup(an_event_waits_for_its_class_as_long_as_it_is_open, reset),
        cmocka_unit_test_setup(what_cannot_be_watched_is_told, reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
