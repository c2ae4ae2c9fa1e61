#include "tests/support/stage.h"
#include "tests/support/unit.h"

#include <math.h>
#include <stdlib.h>

#define AREA(name) "[zone " name "]\npoints = 0.5,0.5 1,0.5 1,1 0.5,1\n"
#define YARD AREA("yard")
#define TIMERS "motion = off\nloiter = 10s\nobject_left = 8s\nobject_removed = 4s\n"

static void the_bottom_centre_decides(void **state)
{
    (void)state;
    stage_configure("[ignore sky]\npoints = 0,0 1,0 1,1\n" YARD);
    struct scene_object *walker = stage_enter(0.1F, 0.6F);
    stage_walk(walker, 0.495F, 0.6F, 1);
    assert_true(walker->record.zones == 0 && stage.event_count == 0);
    stage_walk(walker, 0.7F, 1.05F, 2); /* the box passes the picture's edge */
    assert_int_equal(walker->record.zones, 1 << 1);
    stage_wait(4);
    stage_walk(walker, 0.8F, 0.9F, 1);
    assert_true(stage_count(EVENT_MOTION, "yard") == 1 && stage.events[0].open);
    stage_wait(6);
    assert_true(!stage.events[0].open && fabs(stage.events[0].end_time - 8) < 0.01);
    assert_false(walker->watched);
}

static void each_object_enters_once_a_visit(void **state)
{
    (void)state;
    stage_configure(YARD "enter = on\n");
    struct scene_object *first = stage_enter(0.4F, 0.7F);
    for (int i = 0; i < 4; i++) { /* to and fro on the edge */
        stage_walk(first, 0.52F, 0.7F, 1);
        stage_walk(first, 0.49F, 0.7F, 2);
    }
    stage_walk(first, 0.8F, 0.7F, 1);
    assert_int_equal(stage_count(EVENT_ENTER, "yard"), 1);

    struct scene_object *second = stage_enter(0.9F, 0.9F); /* out of a door in the zone */
    stage_walk(second, 0.7F, 0.9F, 1);
    const struct event *news = &stage.events[stage.event_count - 1];
    assert_true(news->type == EVENT_ENTER && !news->open && news->object_count == 1);
    assert_int_equal(news->objects[0], second->record.id);
    assert_int_equal(stage_count(EVENT_MOTION, "yard"), 1);

    stage_walk(first, 0.1F, 0.7F, 4);
    stage_walk(first, 0.8F, 0.7F, 2);
    assert_int_equal(stage_count(EVENT_ENTER, "yard"), 3);
}

static void entering_obeys_the_filters_and_needs_an_arrival(void **state)
{
    (void)state;
    static const char zones[] = YARD "enter = on\nmotion = off\n" AREA(
        "leftwards") "enter = on\ndirection = left\n" AREA("large") "enter = on\nmin_size = 5%\n";
    stage_configure(zones);
    stage_enter(0.9F, 0.9F)->travelled = false; /* a bag */
    struct scene_object *walker = stage_enter(0.3F, 0.7F);
    walker->visible = false;
    stage_walk(walker, 0.6F, 0.7F, 2);
    assert_int_equal(stage.event_count, 0);
    walker->visible = true;
    stage_walk(walker, 0.8F, 0.7F, 2);
    assert_true(stage_count(EVENT_ENTER, "yard") == 1 && stage.event_count == 1);
}

static void size_and_distance_filter_events(void **state)
{
    (void)state;
    stage_configure("[camera]\nstereo = side_by_side\nfocal_length = 1\nbaseline = 0.1\n" AREA(
        "large") "min_size = 1%\n" AREA("small") "max_size = 1%\n" AREA("near") "max_distance = "
                                                                                "3m\n" AREA(
                                                                                    "far") "min_"
                                                                                           "distanc"
                                                                                           "e = "
                                                                                           "3m\n");
    struct scene_object *walker = stage_enter(0.6F, 0.6F);
    walker->record.distance_m = 4;
    stage_walk(walker, 0.9F, 0.6F, 1);
    assert_true(stage_count(EVENT_MOTION, "small") && stage_count(EVENT_MOTION, "far"));
    assert_int_equal(stage.event_count, 2);
    walker->record.distance_m = 0;
    stage_walk(walker, 0.6F, 0.6F, 1);
    assert_int_equal(stage_count(EVENT_MOTION, "near"), 1);
}

static void direction_is_measured_on_the_screen(void **state)
{
    (void)state;
    stage_configure(YARD "direction = up_left\ndirection_tolerance = 10\n");
    struct scene_object *walker = stage_enter(0.6F, 0.6F);
    stage_walk(walker, 0.9F, 0.9F, 2);
    stage_walk(walker, 0.895F, 0.89F, 0.2); /* a step back is no change of course */
    stage_walk(walker, 0.8F, 0.79F, 2); /* 27 degrees, as the picture is twice as wide as tall */
    assert_int_equal(stage.event_count, 0);
    stage_walk(walker, 0.7F, 0.59F, 2);
    assert_int_equal(stage.event_count, 1);
}

static void flow_judges_direction_without_objects(void **state)
{
    (void)state;
    stage_configure(YARD "direction = left\nflow = on\n");
    stage.flow_count = 1;
    for (int i = 0; i < 5; i++) {
        stage.flow =
            (struct zone_flow){0, {0.1F, 0}, .moving_share = 0.5F, .heading_share = 0.008F};
        stage_wait(2);
        stage.flow = (struct zone_flow){0, {0.08F, 0}, .moving_share = 0.5F, .heading_share = 0.1F};
        stage_wait(0.2);
    }
    assert_int_equal(stage.event_count, 0);
    stage_wait(1);
    assert_int_equal(stage_count(EVENT_MOTION, "yard"), 1);
}

static void loitering_survives_the_edge_but_not_leaving(void **state)
{
    (void)state;
    stage_configure(YARD TIMERS);
    struct scene_object *walker = stage_enter(0.6F, 0.6F);
    stage_wait(8);
    stage_walk(walker, 0.3F, 0.6F, 0.1);
    stage_wait(3);
    for (int i = 0; i < 4; i++) {
        stage_walk(walker, i % 2 ? 0.49F : 0.51F, 0.6F, 0.1);
        stage_wait(2.3);
    }
    assert_true(stage.event_count == 0 && walker->watched);
    walker->presence = PRESENCE_ADDED;
    stage_wait(30);
    assert_true(stage.event_count == 1 && stage_count(EVENT_LOITER, "yard") == 1);
    assert_true(fabs(stage.events[0].start_time - 21.2) < 0.15 && stage.events[0].open);
}

static void a_parked_car_is_let_go(void **state)
{
    (void)state;
    stage_configure("[camera]\nevent_max_length = 1min\n" YARD TIMERS);
    struct scene_object *car = stage_enter(0.3F, 0.6F);
    stage_walk(car, 0.7F, 0.6F, 4);
    stage_wait(300);
    assert_true(stage.event_count == 1 && !stage.events[0].open && !car->watched);
}

static struct scene_object *appear(enum presence presence, float x)
{
    struct scene_object *thing = stage_enter(x, 0.8F);
    thing->travelled = false;
    thing->presence = presence;
    return thing;
}

static void a_thing_left_and_taken_is_reported_once_each(void **state)
{
    (void)state;
    stage_configure(YARD TIMERS AREA("plain"));
    struct scene_object *bag = appear(PRESENCE_ADDED, 0.7F);
    appear(PRESENCE_ADDED, 0.74F); /* a second piece of it */
    struct scene_object *elsewhere = appear(PRESENCE_ADDED, 0.2F);
    stage_wait(7.5);
    assert_true(stage.event_count == 0 && bag->watched && !elsewhere->watched);
    stage_wait(4);
    assert_true(stage_count(EVENT_OBJECT_LEFT, "yard") == 1 && !bag->watched);
    stage.object_count = 0;
    appear(PRESENCE_REMOVED, 0.7F);
    stage_wait(30);
    assert_true(stage_count(EVENT_OBJECT_REMOVED, "yard") == 1 && stage.event_count == 2);
    assert_float_equal(stage.leads_s[0], 8, 0.3);
    assert_float_equal(stage.leads_s[1], 4, 0.3);
}

static void damage_delays_a_real_change_and_reports_no_smear(void **state)
{
    (void)state;
    stage_configure(YARD TIMERS);
    stage_wait(3);
    struct scene_object *bag = appear(PRESENCE_ADDED, 0.6F);
    stage_wait(1);
    stage.damaged = true;
    bag->presence = PRESENCE_REMOVED; /* smeared over */
    appear(PRESENCE_ADDED, 0.75F);
    appear(PRESENCE_REMOVED, 0.9F);
    stage_wait(20);
    stage.damaged = false;
    stage.object_count = 1;
    stage_wait(0.5);
    assert_true(stage.event_count == 0 && bag->watched);
    bag->presence = PRESENCE_ADDED;
    stage_wait(1);
    assert_true(stage.event_count == 1 && stage.events[0].type == EVENT_OBJECT_LEFT);
}

static void damage_neither_starts_nor_ends_loitering(void **state)
{
    (void)state;
    stage_configure(YARD TIMERS);
    stage_enter(0.6F, 0.6F);
    stage.damaged = true;
    stage_wait(20);
    assert_int_equal(stage.event_count, 0);
    stage.damaged = false;
    stage_wait(0.1);
    stage.damaged = true;
    stage_wait(20);
    assert_true(stage_count(EVENT_LOITER, "yard") == 1 && stage.events[0].open);
}

static void flow_in_a_damaged_picture_is_not_believed(void **state)
{
    (void)state;
    stage_configure(YARD "direction = left\nflow = on\n");
    stage.flow_count = 1;
    stage.flow = (struct zone_flow){0, {-0.1F, 0}, .moving_share = 0.5F, .heading_share = 0.9F};
    for (int events = 0; events < 2; events++) {
        stage.damaged = events == 0;
        stage_wait(3);
        assert_int_equal(stage.event_count, events);
    }
}

static struct scene_object *bag_at(float x)
{
    struct scene_object *bag = stage_enter(x, 0.8F);
    bag->record.box.height = 0.06F;
    bag->presence = PRESENCE_ADDED;
    stage_place(bag, x, 0.8F);
    return bag;
}

static void a_carried_thing_is_left_but_a_dog_loiters(void **state)
{
    (void)state;
    stage_configure(YARD TIMERS);
    struct scene_object *owner = stage_enter(0.6F, 0.8F), *bag = bag_at(0.61F), *dog = bag_at(0.6F);
    stage_walk(dog, 0.9F, 0.8F, 1);
    stage_wait(8.5);
    assert_true(stage.event_count == 0 && bag->watched); /* its owner still has it */
    stage_walk(owner, 0.1F, 0.8F, 0.3);
    stage_wait(10);
    assert_int_equal(stage.event_count, 2);
    assert_true(stage.events[0].type == EVENT_OBJECT_LEFT && stage.events[1].type == EVENT_LOITER);
    assert_int_equal(stage.events[0].objects[0], bag->record.id);
    assert_int_equal(stage.events[1].objects[0], dog->record.id);
}

/* A zone finds a bag lying while the tracker still has it travelling, and it slips over a line. */
static void the_order_of_sections_changes_nothing(void **state)
{
#define STEP "[line step]\npoints = 0.5,0.803 1,0.803\n"
    const char *orders[] = {YARD TIMERS STEP, STEP YARD TIMERS};
    for (int order = 0; order < 2; order++) {
        stage_teardown(state);
        stage_configure(orders[order]);
        stage_enter(0.6F, 0.8F);
        struct scene_object *bag = bag_at(0.61F);
        stage_wait(1);
        bag->travelled = true;
        stage_walk(bag, 0.61F, 0.815F, 0.1);
        assert_true(bag->watched && !bag->travelled);
        assert_true(stage.event_count == 1 && stage_count(EVENT_LINE, "step") == 1);
    }
}

static void a_track_that_shrinks_is_a_bag_only_if_somebody_walks_away(void **state)
{
    (void)state;
    stage_configure(YARD TIMERS);
    for (int leaves = 0; leaves < 2; leaves++) {
        stage.object_count = 0;
        struct scene_object *track = stage_enter(0.2F, 0.8F);
        track->presence = PRESENCE_ADDED;
        stage_walk(track, 0.6F, 0.8F, 2);
        track->record.box = (struct box){0.58F, 0.74F, 0.04F, 0.06F};
        stage_wait(0.5);
        if (leaves) {
            struct scene_object *owner = stage_enter(0.48F, 0.8F);
            owner->record.path[owner->record.path_length++] = (struct point){0.55F, 0.8F};
        }
        stage_wait(15);
        assert_int_equal(stage_count(EVENT_LOITER, "yard"), 1);
        assert_int_equal(stage_count(EVENT_OBJECT_LEFT, "yard"), leaves);
    }
}

static void a_tremor_does_not_restart_the_timer_but_a_move_does(void **state)
{
    (void)state;
    stage_configure(YARD TIMERS);
    struct scene_object *bag = appear(PRESENCE_ADDED, 0.7F);
    stage_wait(5);
    stage_walk(bag, 0.8F, 0.8F, 0.1);
    stage_wait(5);
    bag->travelled = true;
    stage_walk(bag, 0.805F, 0.8F, 0.1);
    assert_true(stage.event_count == 0 && bag->watched);
    stage_wait(3.5);
    assert_true(stage.event_count == 1 && stage_count(EVENT_OBJECT_LEFT, "yard") == 1);
}

static void a_zone_for_removals_lets_new_things_settle(void **state)
{
    (void)state;
    stage_configure(YARD "object_removed = 3s\n");
    struct scene_object *parcel = appear(PRESENCE_ADDED, 0.7F);
    stage_wait(9);
    assert_true(parcel->watched);
    stage_wait(2);
    assert_true(!parcel->watched && stage.event_count == 0);
}

static void a_gap_from_the_first_picture_is_no_removal(void **state)
{
    (void)state;
    stage_configure(YARD TIMERS);
    stage_wait(0.5);
    struct scene_object *gap = appear(PRESENCE_REMOVED, 0.7F);
    stage_wait(10);
    assert_true(stage.event_count == 0 && !gap->watched);
}

static void schedules_go_by_local_time(void **state)
{
    (void)state;
    setenv("TZ", "EST5EDT,M3.2.0,M11.1.0", 1);
    tzset();
    stage_configure(YARD "schedule = thu 22:00-06:00\n");
    stage.time.label = 1814493595; /* Thursday 1 July 2027, 21:59:55 in summer time */
    struct scene_object *walker = stage_enter(0.6F, 0.6F);
    stage_walk(walker, 0.9F, 0.6F, 4);
    assert_true(stage.event_count == 0 && walker->record.zones == 1);
    stage_walk(walker, 0.6F, 0.6F, 2);
    assert_int_equal(stage.event_count, 1);
}

static void an_edit_keeps_the_state_of_other_rules(void **state)
{
    (void)state;
    stage_configure(AREA("gone") YARD TIMERS AREA("edited") TIMERS);
    struct scene_object *walker = stage_enter(0.6F, 0.6F);
    stage_walk(walker, 0.9F, 0.6F, 6);
    assert_true(stage.events[0].open);
    stage_configure(YARD TIMERS AREA("brief"));
    stage_configure(YARD TIMERS AREA("edited") TIMERS "min_size = 0.1%\n");
    stage_wait(0.1);
    assert_true(!stage.events[0].open && walker->record.zones == 3);
    stage_wait(5);
    assert_true(stage_count(EVENT_LOITER, "yard") == 1 && stage_count(EVENT_LOITER, "edited") == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        stage_test(the_bottom_centre_decides),
        stage_test(each_object_enters_once_a_visit),
        stage_test(entering_obeys_the_filters_and_needs_an_arrival),
        stage_test(size_and_distance_filter_events),
        stage_test(direction_is_measured_on_the_screen),
        stage_test(flow_judges_direction_without_objects),
        stage_test(loitering_survives_the_edge_but_not_leaving),
        stage_test(a_parked_car_is_let_go),
        stage_test(a_thing_left_and_taken_is_reported_once_each),
        stage_test(damage_delays_a_real_change_and_reports_no_smear),
        stage_test(damage_neither_starts_nor_ends_loitering),
        stage_test(flow_in_a_damaged_picture_is_not_believed),
        stage_test(a_carried_thing_is_left_but_a_dog_loiters),
        stage_test(the_order_of_sections_changes_nothing),
        stage_test(a_track_that_shrinks_is_a_bag_only_if_somebody_walks_away),
        stage_test(a_tremor_does_not_restart_the_timer_but_a_move_does),
        stage_test(a_zone_for_removals_lets_new_things_settle),
        stage_test(a_gap_from_the_first_picture_is_no_removal),
        stage_test(schedules_go_by_local_time),
        stage_test(an_edit_keeps_the_state_of_other_rules),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
