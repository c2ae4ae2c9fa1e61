#include "daemon/scene/events.h"
#include "tests/support/unit.h"

#include <math.h>

static const struct event_change *changes;

static int setup(void **state)
{
    *state = event_book_create();
    return *state == NULL;
}

static int teardown(void **state)
{
    event_book_destroy(*state);
    return 0;
}

/* One frame with at most one sighting. */
static int frame(struct event_book *book, double time_s, const struct sighting *sighting)
{
    event_book_begin_frame(book, (struct scene_time){time_s, 5000 + time_s}, 0);
    if (sighting)
        event_book_hold(book, sighting);
    return event_book_end_frame(book, &changes);
}

static void a_gap_within_the_hold_time_is_bridged(void **state)
{
    struct sighting sighting = {.object = 7, .hold_s = 2};
    assert_int_equal(frame(*state, 0, &sighting), 1);
    assert_true(changes[0].phase == EVENT_STARTED && changes[0].event.open);
    assert_int_equal(frame(*state, 1.9, NULL), 0);
    sighting.object = 8;
    assert_int_equal(frame(*state, 2, &sighting), 1);
    assert_int_equal(changes[0].phase, EVENT_UPDATED);
    assert_int_equal(frame(*state, 4.1, NULL), 1);
    const struct event *event = &changes[0].event;
    assert_true(changes[0].phase == EVENT_ENDED && changes[0].key == 1 && !event->open);
    assert_true(event->start_time == 5000 && event->end_time == 5002);
    assert_true(event->object_count == 2 && event->objects[0] == 7 && event->objects[1] == 8);
}

static void a_long_event_hands_over_without_a_gap(void **state)
{
    struct sighting sighting = {.since_s = 3, .hold_s = 20, .max_length_s = 10};
    frame(*state, 0, &sighting);
    assert_true(changes[0].event.start_time == 4997);
    assert_int_equal(frame(*state, 10, &sighting), 2);
    assert_true(changes[0].phase == EVENT_ENDED && changes[0].event.end_time == 5010);
    assert_true(changes[1].phase == EVENT_STARTED && changes[1].event.start_time == 5010);
    assert_int_not_equal(changes[0].key, changes[1].key);
}

static void no_event_outlasts_its_maximum_length(void **state)
{
    struct sighting sighting = {.since_s = 3, .hold_s = 20, .max_length_s = 10};
    frame(*state, 0, &sighting);
    assert_int_equal(frame(*state, 7, &sighting), 2);
    frame(*state, 16, &sighting);
    frame(*state, 17, NULL);
    assert_int_equal(frame(*state, 30, &sighting), 2);
    assert_true(changes[0].event.start_time == 5007 && changes[0].event.end_time == 5016);
    assert_true(changes[1].event.start_time == 5027);
}

static void the_box_is_that_of_the_best_picture(void **state)
{
    const float prominences[] = {1, 1.02f, 2, 1};
    const bool best[] = {true, false, true, false};
    for (int i = 0; i < 4; i++) {
        frame(*state, i,
              &(struct sighting){.box = {.x = i}, .hold_s = 5, .prominence = prominences[i]});
        assert_int_equal(changes[0].best_picture, best[i]);
    }
    assert_true(changes[0].event.box.x == 2);
}

static void a_picture_with_a_tenth_more_area_is_better(void **state)
{
    frame(*state, 0, &(struct sighting){.hold_s = 5, .prominence = sqrtf(0.9f)});
    frame(*state, 0.04, &(struct sighting){.hold_s = 5, .prominence = 1});
    assert_true(changes[0].best_picture);
}

static int stepped_frame(struct event_book *book, double time_s, double step_s, bool sighted)
{
    event_book_begin_frame(book, (struct scene_time){time_s, 5000 + time_s + step_s}, 0);
    if (sighted)
        event_book_hold(book, &(struct sighting){.hold_s = 2});
    return event_book_end_frame(book, &changes);
}

static void a_step_of_the_clock_changes_no_length(void **state)
{
    const double steps_s[] = {400 * 86400, -4900, 5, -5};
    for (int i = 0; i < 4; i++) {
        double start_s = 100 * i, step_s = steps_s[i];
        stepped_frame(*state, start_s, 0, true);
        assert_int_equal(stepped_frame(*state, start_s + 1, step_s, true), 2);
        assert_true(changes[0].phase == EVENT_ENDED && changes[1].phase == EVENT_STARTED);
        assert_true(changes[0].event.start_time == 5000 + start_s);
        assert_true(changes[0].event.end_time == 5001 + start_s);
        assert_int_equal(stepped_frame(*state, start_s + 3, step_s, true), 1);

        /* A step during the hold time neither ends it early nor moves its end. */
        assert_int_equal(stepped_frame(*state, start_s + 4, 0, false), 0);
        assert_int_equal(stepped_frame(*state, start_s + 6, 0, false), 1);
        assert_true(changes[0].event.start_time == 5001 + start_s + step_s);
        assert_true(changes[0].event.end_time == 5003 + start_s + step_s);
    }
}

static void a_slight_step_back_neither_ends_nor_reverses_an_event(void **state)
{
    stepped_frame(*state, 0, 0, true);
    assert_int_equal(stepped_frame(*state, 0.1, -0.5, true), 1);
    assert_true(changes[0].event.open && changes[0].event.end_time == 5000);
}

static void every_object_is_listed_however_many_pass(void **state)
{
    uint32_t listed = 0;
    for (uint32_t object = 1; object <= 2 * EVENT_MAX_OBJECTS + 1; object++) {
        struct sighting sighting = {.object = object, .hold_s = 2};
        int count = frame(*state, object, &sighting);
        assert_int_equal(count, object > 1 && object % EVENT_MAX_OBJECTS == 1 ? 2 : 1);
        for (int i = 0; count == 2 && i < changes[0].event.object_count; i++)
            assert_int_equal(changes[0].event.objects[i], ++listed);
        /* One that is listed already fits a full event too. */
        assert_int_equal(frame(*state, object, &sighting), 1);
    }
    assert_int_equal(listed, 2 * EVENT_MAX_OBJECTS);
    assert_true(changes[0].event.object_count == 1 && changes[0].event.objects[0] == listed + 1);
}

static void closing_a_rule_leaves_the_others(void **state)
{
    frame(*state, 0, &(struct sighting){.rule = "gate", .hold_s = 9});
    frame(*state, 1, &(struct sighting){.hold_s = 9});
    event_book_close(*state, "gate");
    assert_int_equal(frame(*state, 2, NULL), 1);
    assert_string_equal(changes[0].event.rule, "gate");
    event_book_close(*state, NULL);
    assert_int_equal(frame(*state, 3, NULL), 1);
    assert_string_equal(changes[0].event.rule, "");
}

static void every_start_has_an_end_even_in_a_flood(void **state)
{
    int open = 0, started = 0;
    for (int step = 0; step < 4; step++) {
        event_book_begin_frame(*state, (struct scene_time){step, step}, 0);
        event_book_close(*state, NULL);
        for (uint32_t subject = 0; subject < 1000 && step < 3; subject++)
            event_book_hold(
                *state, &(struct sighting){.subject = subject, .hold_s = 9, .instant = step == 1});
        int count = event_book_end_frame(*state, &changes);
        for (int i = 0; i < count; i++) {
            open += changes[i].phase == EVENT_STARTED ? 1 : -1;
            started += changes[i].phase == EVENT_STARTED;
        }
    }
    assert_int_equal(open, 0);
    assert_int_equal(started, 3000);
}

static void a_crowd_of_loiterers_hides_no_alarm(void **state)
{
    enum {
        OWN = EVENT_BOOK_MAX_SINGLED_OUT,
        CROWD = OWN + 50
    };
    for (int step = 0; step < 2; step++) {
        event_book_begin_frame(*state, (struct scene_time){step, step}, 0);
        for (uint32_t id = 1; id <= CROWD; id++)
            event_book_hold(*state,
                            &(struct sighting){.type = EVENT_LOITER, .subject = id, .object = id});
        event_book_hold(*state, &(struct sighting){.type = EVENT_TAMPER, .subject = 1});
        event_book_hold(*state,
                        &(struct sighting){.type = EVENT_LINE, .object = 1, .instant = true});
        assert_int_equal(event_book_end_frame(*state, &changes), OWN + 4);
        assert_int_equal(changes[OWN].phase, step ? EVENT_UPDATED : EVENT_STARTED);
        assert_int_equal(changes[OWN].event.object_count, CROWD - OWN);
        assert_int_equal(changes[OWN + 1].event.type, EVENT_TAMPER);
        assert_int_equal(changes[OWN + 2].event.type, EVENT_LINE);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

static void an_event_keeps_the_delay_of_its_start(void **state)
{
    event_book_begin_frame(*state, (struct scene_time){10, 5010}, 12);
    event_book_hold(*state, &(struct sighting){.since_s = 0.5f});
    assert_int_equal(event_book_end_frame(*state, &changes), 1);
    assert_int_equal(frame(*state, 20, NULL), 1);
    assert_true(changes[0].phase == EVENT_ENDED && changes[0].event.delay_s == 2.5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_gap_within_the_hold_time_is_bridged),
        TEST(a_long_event_hands_over_without_a_gap),
        TEST(no_event_outlasts_its_maximum_length),
        TEST(the_box_is_that_of_the_best_picture),
        TEST(a_picture_with_a_tenth_more_area_is_better),
        TEST(a_step_of_the_clock_changes_no_length),
        TEST(a_slight_step_back_neither_ends_nor_reverses_an_event),
        TEST(every_object_is_listed_however_many_pass),
        TEST(closing_a_rule_leaves_the_others),
        TEST(a_crowd_of_loiterers_hides_no_alarm),
        TEST(every_start_has_an_end_even_in_a_flood),
        TEST(an_event_keeps_the_delay_of_its_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
