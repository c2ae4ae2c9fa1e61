#include "base/text.h"
#include "tests/support/stage.h"
#include "tests/support/unit.h"

#include <math.h>

/* Drawn upwards, so its left and right are the screen's. */
#define DOOR "[line door]\npoints = 0.5,0.9 0.5,0.3\n"

static void a_crossing_has_a_direction_and_its_own_time(void **state)
{
    (void)state;
    stage_configure(DOOR "[line reversed]\npoints = 0.5,0.3 0.5,0.9\ndirection = right_to_left");
    struct scene_object *walker = stage_enter(0.3F, 0.6F);
    stage_walk(walker, 0.7F, 0.6F, 10);
    stage_walk(walker, 0.3F, 0.6F, 1);
    assert_int_equal(stage_count(EVENT_LINE, "door"), 2);
    assert_int_equal(stage_count(EVENT_LINE, "reversed"), 1);
    assert_int_equal(stage.events[0].detail.direction, CROSSING_LEFT_TO_RIGHT);
    assert_int_equal(stage.events[1].detail.direction, CROSSING_RIGHT_TO_LEFT);
    assert_int_equal(stage.events[2].detail.direction, CROSSING_RIGHT_TO_LEFT);
    assert_int_equal(stage.events[0].objects[0], walker->record.id);
    assert_true(fabs(stage.events[0].start_time - 5) < 0.15 && !stage.events[0].open);
}

static void a_direction_is_named_as_it_looks_however_the_line_was_drawn(void **state)
{
    (void)state;
    stage_configure("[line up]\npoints = 0.3,1 0.3,0\n[line down]\npoints = 0.4,0 0.4,1\n"
                    "[line east]\npoints = 0,0.5 1,0.5\n[line west]\npoints = 1,0.7 0,0.7\n"
                    "left_to_right_name = in");
    struct scene_object *walker = stage_enter(0.1F, 0.3F);
    stage_walk(walker, 0.6F, 0.3F, 3);
    stage_walk(walker, 0.6F, 0.9F, 3);
    stage_walk(walker, 0.6F, 0.3F, 3);
    stage_walk(walker, 0.1F, 0.3F, 3);
    const char *names[] = {"rightwards", "rightwards", "downwards", "downwards",
                           "in",         "upwards",    "leftwards", "leftwards"};
    assert_int_equal(stage.event_count, COUNT_OF(names));
    for (int i = 0; i < COUNT_OF(names); i++)
        assert_string_equal(stage.events[i].detail.direction_name, names[i]);
}

static void an_ignored_area_neither_adds_a_crossing_nor_loses_one(void **state)
{
    (void)state;
    stage_configure(DOOR);
    struct scene_object *walker = stage_enter(0.3F, 0.6F);
    stage_walk(walker, 0.505F, 0.6F, 1);
    walker->ignored = true;
    stage_walk(walker, 0.3F, 0.6F, 1);
    assert_int_equal(stage.event_count, 1);
    walker->ignored = false;
    stage_walk(walker, 0.2F, 0.6F, 1);
    assert_int_equal(stage.event_count, 1);
    stage_walk(walker, 0.7F, 0.6F, 1);
    assert_int_equal(stage.event_count, 2);
}

static void standing_on_the_line_counts_once_or_not_at_all(void **state)
{
    (void)state;
    stage_configure(DOOR);
    struct scene_object *walker = stage_enter(0.3F, 0.6F);
    for (int passes = 0; passes < 2; passes++) {
        for (int i = 0; i < 20; i++)
            stage_walk(walker, i % 2 ? 0.485F : 0.515F, 0.6F, 0.3);
        stage_walk(walker, passes ? 0.7F : 0.3F, 0.6F, 1);
        assert_int_equal(stage.event_count, passes);
    }
}

static void going_around_an_end_is_no_crossing(void **state)
{
    (void)state;
    stage_configure(DOOR);
    struct scene_object *walker = stage_enter(0.3F, 0.95F);
    stage_walk(walker, 0.51F, 0.95F, 1);
    stage_walk(walker, 0.51F, 0.6F, 1);
    stage_walk(walker, 0.7F, 0.6F, 1);
    assert_int_equal(stage.event_count, 0);
    stage_walk(walker, 0.1F, 0.6F, 0.1);
    assert_int_equal(stage.event_count, 1);
}

static void a_hidden_object_counts_where_it_comes_out(void **state)
{
    (void)state;
    stage_configure(DOOR);
    struct scene_object *walker = stage_enter(0.3F, 0.6F);
    for (int passes = 0; passes < 2; passes++) {
        stage_walk(walker, 0.45F, 0.6F, 1);
        walker->visible = false;
        stage_walk(walker, 0.6F, 0.6F, 1);
        walker->visible = true;
        stage_walk(walker, passes ? 0.6F : 0.4F, 0.6F, 0.1);
        assert_int_equal(stage.event_count, passes);
    }
}

static void the_start_and_the_end_of_a_track_count(void **state)
{
    (void)state;
    stage_configure(DOOR);
    struct scene_object *late = stage_enter(0.6F, 0.6F);
    late->record.path[late->record.path_length++] = (struct point){0.45F, 0.6F};
    stage_wait(1);
    assert_int_equal(stage.event_count, 1);
    stage_walk(late, 0.49F, 0.6F, 1);
    assert_int_equal(stage.event_count, 1);
    stage.object_count = 0;
    stage_wait(1);
    assert_int_equal(stage.event_count, 2);

    /* Its successor takes the same slot, on the other side. */
    stage_enter(0.3F, 0.6F);
    stage_wait(1);
    assert_int_equal(stage.event_count, 2);
}

static void a_new_line_does_not_count_the_past(void **state)
{
    (void)state;
    stage_configure("");
    struct scene_object *walker = stage_enter(0.3F, 0.6F);
    walker->record.path[walker->record.path_length++] = (struct point){0.3F, 0.6F};
    stage_walk(walker, 0.7F, 0.6F, 1);
    stage_configure(DOOR);
    stage_wait(1);
    assert_int_equal(stage.event_count, 0);
}

static void only_moving_objects_of_the_right_size_count(void **state)
{
    (void)state;
    stage_configure(DOOR "min_size = 1%\n");
    struct scene_object *small = stage_enter(0.3F, 0.6F), *ghost = stage_enter(0.3F, 0.6F);
    stage_walk(small, 0.7F, 0.6F, 1);
    ghost->travelled = false;
    ghost->record.box.width = small->record.box.width = 0.1F;
    stage_walk(ghost, 0.7F, 0.6F, 1);
    assert_int_equal(stage.event_count, 0);
    stage_walk(small, 0.3F, 0.6F, 1);
    assert_int_equal(stage.event_count, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        stage_test(a_crossing_has_a_direction_and_its_own_time),
        stage_test(a_direction_is_named_as_it_looks_however_the_line_was_drawn),
        stage_test(an_ignored_area_neither_adds_a_crossing_nor_loses_one),
        stage_test(standing_on_the_line_counts_once_or_not_at_all),
        stage_test(going_around_an_end_is_no_crossing),
        stage_test(a_hidden_object_counts_where_it_comes_out),
        stage_test(the_start_and_the_end_of_a_track_count),
        stage_test(a_new_line_does_not_count_the_past),
        stage_test(only_moving_objects_of_the_right_size_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
