#include "tests/support/stage.h"
#include "tests/support/unit.h"

#define YARD "[zone yard]\npoints = 0,0 1,0 1,1 0,1\n"
#define DOOR "[line door]\npoints = 0.5,0.9 0.5,0.3\n"

static struct scene_object *enter_unnamed(float x)
{
    struct scene_object *object = stage_enter(x, 0.6F);
    object->record.class = CLASS_UNKNOWN;
    object->class_pending = true;
    return object;
}

static void answer(struct scene_object *object, enum object_class class)
{
    object->record.class = class;
    object->class_pending = false;
}

static void assert_start(int event, double time)
{
    assert_float_equal(stage.events[event].start_time, time, 0.01);
}

static void a_filtered_event_waits_for_the_answer_and_keeps_its_start(void **state)
{
    (void)state;
    stage_configure(YARD "classes = person, unknown");
    struct scene_object *walker = enter_unnamed(0.1F);
    stage_walk(walker, 0.2F, 0.6F, 1.5);
    assert_int_equal(stage.event_count, 0);
    answer(walker, CLASS_PERSON);
    stage_walk(walker, 0.21F, 0.6F, 0.1);
    assert_int_equal(stage.event_count, 1);
    assert_start(0, 0.1);
    assert_int_equal(stage.events[0].classes, 1U << CLASS_PERSON);
}

static void another_class_raises_nothing(void **state)
{
    (void)state;
    stage_configure(YARD "classes = person, unknown\nloiter = 1s\n" DOOR "classes = vehicle");
    struct scene_object *cat = enter_unnamed(0.4F);
    stage_walk(cat, 0.6F, 0.6F, 1.5);
    answer(cat, CLASS_ANIMAL);
    stage_walk(cat, 0.1F, 0.6F, 5);
    stage.object_count = 0;
    stage_wait(3);
    assert_int_equal(stage.event_count, 0);
}

static void without_an_answer_it_fires_within_two_seconds_and_once(void **state)
{
    (void)state;
    stage_configure("[camera]\nevent_hold = 0.2s\n" YARD "classes = vehicle\n" DOOR
                    "classes = vehicle");
    struct scene_object *walker = enter_unnamed(0.1F);
    stage_walk(walker, 0.2F, 0.6F, 1.8);
    assert_int_equal(stage.event_count, 0);
    stage_walk(walker, 0.21F, 0.6F, 0.3);
    assert_int_equal(stage.event_count, 1);
    assert_start(0, 0.1);
    stage_walk(walker, 0.6F, 0.6F, 5);
    assert_int_equal(stage_count(EVENT_MOTION, "yard"), 1);
    assert_int_equal(stage_count(EVENT_LINE, "door"), 1);
    assert_int_equal(stage.events[0].classes, 0);
}

static void a_crossing_is_kept_until_a_later_look_names_it(void **state)
{
    (void)state;
    stage_configure(DOOR "classes = person");
    struct scene_object *walker = enter_unnamed(0.41F);
    answer(walker, CLASS_UNKNOWN);
    stage_walk(walker, 0.61F, 0.6F, 1);
    stage_configure(YARD "motion = off\n" DOOR "classes = person");
    stage_wait(1);
    assert_int_equal(stage.event_count, 0);
    answer(walker, CLASS_PERSON);
    stage_wait(0.1);
    assert_int_equal(stage_count(EVENT_LINE, "door"), 1);
    assert_start(0, 0.5);
}

static void what_stays_unknown_counts_only_where_that_is_asked_for(void **state)
{
    (void)state;
    stage_configure(YARD "classes = person\n" DOOR "classes = person, unknown");
    struct scene_object *thing = enter_unnamed(0.3F);
    stage_wait(0.1);
    answer(thing, CLASS_UNKNOWN);
    stage_walk(thing, 0.7F, 0.6F, 6);
    assert_int_equal(stage.event_count, 1);
    assert_int_equal(stage_count(EVENT_LINE, "door"), 1);
}

static void one_that_leaves_unanswered_counts(void **state)
{
    (void)state;
    stage_configure(DOOR "classes = person");
    stage_walk(enter_unnamed(0.4F), 0.6F, 0.6F, 0.5);
    assert_int_equal(stage.event_count, 0);
    stage.object_count = 0;
    stage_wait(0.1);
    assert_int_equal(stage_count(EVENT_LINE, "door"), 1);
}

static void what_a_removed_rule_held_is_forgotten(void **state)
{
    (void)state;
    stage_configure(DOOR "classes = person");
    stage_walk(enter_unnamed(0.4F), 0.6F, 0.6F, 0.5);
    stage_configure("");
    stage_wait(3);
    assert_int_equal(stage.event_count, 0);
}

static void an_unfiltered_event_starts_at_once_and_follows_its_objects_names(void **state)
{
    (void)state;
    stage_configure(YARD);
    struct scene_object *first = enter_unnamed(0.1F), *second = enter_unnamed(0.8F);
    stage_walk(first, 0.11F, 0.6F, 0.1);
    assert_int_equal(stage.event_count, 1);
    assert_int_equal(stage.events[0].classes, 0);
    answer(first, CLASS_UNKNOWN);
    answer(second, CLASS_VEHICLE);
    stage_wait(0.1);
    assert_int_equal(stage.events[0].classes, 1U << CLASS_UNKNOWN);
    answer(first, CLASS_PERSON);
    stage_walk(second, 0.7F, 0.6F, 0.1);
    assert_int_equal(stage.events[0].classes, 1U << CLASS_PERSON | 1U << CLASS_VEHICLE);
}

static void an_entry_counts_once_however_late_its_object_is_named(void **state)
{
    (void)state;
    for (int frames = 1; frames < 40; frames++) {
        for (enum object_class first = CLASS_UNKNOWN; first < CLASS_COUNT; first++) {
            stage_configure(YARD "enter = on\nmotion = off\nclasses = person");
            struct scene_object *walker = enter_unnamed(0.1F);
            stage_walk(walker, 0.2F, 0.6F, 0.2);
            answer(walker, first);
            stage_walk(walker, 0.5F, 0.6F, frames * 0.1);
            assert_int_equal(stage.event_count, first == CLASS_PERSON);
            answer(walker, CLASS_PERSON);
            stage_walk(walker, 0.8F, 0.6F, 3);
            assert_int_equal(stage_count(EVENT_ENTER, "yard"), 1);
            stage_teardown(NULL);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        stage_test(a_filtered_event_waits_for_the_answer_and_keeps_its_start),
        stage_test(another_class_raises_nothing),
        stage_test(without_an_answer_it_fires_within_two_seconds_and_once),
        stage_test(a_crossing_is_kept_until_a_later_look_names_it),
        stage_test(what_stays_unknown_counts_only_where_that_is_asked_for),
        stage_test(one_that_leaves_unanswered_counts),
        stage_test(an_entry_counts_once_however_late_its_object_is_named),
        stage_test(what_a_removed_rule_held_is_forgotten),
        stage_test(an_unfiltered_event_starts_at_once_and_follows_its_objects_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
