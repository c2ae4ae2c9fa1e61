/* The tracker with a made-up network. */
#include "daemon/scene/tracking/tuning.h"
#include "tests/support/theatre.h"
#include "tests/support/unit.h"

static struct theatre *with_network(void **state)
{
    struct theatre *theatre = *state;
    theatre->classifying = true;
    return theatre;
}

static struct actor person(float x, float y, float pixels_per_s)
{
    struct actor actor = theatre_walker(x, y, pixels_per_s);
    actor.class = CLASS_PERSON;
    return actor;
}

static struct actor car(float x, float y, float pixels_per_s)
{
    struct actor actor = theatre_walker(x, y, pixels_per_s);
    actor.box = (struct box){x, y, 50, 26};
    actor.class = CLASS_VEHICLE;
    return actor;
}

static void an_empty_scene_costs_nothing_and_a_walker_a_few_looks(void **state)
{
    struct theatre *theatre = with_network(state);
    theatre_play(theatre, 3);
    assert_int_equal(theatre->look_count, 0);
    theatre->actors[0] = person(20, 100, 15);
    theatre_play(theatre, 5);
    assert_int_equal(theatre->out.tracks.objects[0].class, CLASS_PERSON);
    int looks = theatre->look_count;
    assert_in_range(looks, 1, 12);
    theatre_play(theatre, 8);
    assert_int_equal(theatre->look_count, looks);
    assert_int_equal(theatre_id_of(theatre, 0), 1);
}

static void endless_clutter_costs_under_a_look_a_second(void **state)
{
    struct theatre *theatre = with_network(state);
    for (int second = 0; second < 30; second++) {
        for (int a = 0; a < 12; a++)
            theatre->actors[a] = theatre_walker(10 + 25 * (float)a, second % 2 ? 30 : 150, 0);
        theatre_play(theatre, 1);
    }
    assert_in_range(theatre->look_count, 10, 29);
    assert_int_equal(theatre->event_count, 0);
}

static void a_failed_look_is_asked_for_again(void **state)
{
    struct theatre *theatre = with_network(state);
    theatre->failing = true;
    theatre->actors[0] = person(20, 100, 20);
    theatre_play(theatre, 2);
    assert_int_equal(theatre->out.tracks.objects[0].class, CLASS_UNKNOWN);
    theatre->failing = false;
    theatre_play(theatre, 0.5);
    assert_int_equal(theatre->out.tracks.objects[0].class, CLASS_PERSON);
}

static void a_dim_walker_is_named_by_an_equalised_look(void **state)
{
    struct theatre *theatre = with_network(state);
    theatre->actors[0] = person(20, 100, 20);
    theatre->actors[0].dim = true;
    theatre_play(theatre, 2);
    assert_int_equal(theatre->out.tracks.objects[0].class, CLASS_PERSON);
}

static struct tuning fitted;

/* Whatever stirs scores -2, so it needs the network. */
static int set_up_doubt(void **state)
{
    fitted = tuning;
#define IGNORE(name, ...) tuning.weight.name = 0;
    TRACKER_FEATURES(IGNORE)
    tuning.allowance = -2;
    return theatre_setup(state);
}

static int tear_down_doubt(void **state)
{
    tuning = fitted;
    return theatre_teardown(state);
}

/* A body that is part of the background, and its head, which is a blob. Returns how many objects
 * there are after a while. */
static int play_head(void **state, enum object_class class, float confidence, float pixels_per_s)
{
    struct theatre *theatre = with_network(state);
    theatre->actors[0] = (struct actor){
        .box = {100, 100, 70, 80}, .class = class, .confidence = confidence, .learned = true};
    theatre->actors[1] = theatre_walker(102, 102, pixels_per_s);
    theatre->actors[1].box.height = 16;
    theatre_play(theatre, 3);
    assert_true(theatre->look_count > 2);
    return theatre->out.tracks.object_count;
}

static void faint_findings_of_a_body_confirm_its_head_and_do_not_name_it(void **state)
{
    const struct theatre *theatre = *state;
    assert_int_equal(play_head(state, CLASS_PERSON, 0.3f, 10), 1);
    assert_int_equal(theatre->events[0].classes, 1 << CLASS_UNKNOWN);
}

static void sure_findings_name_it_too(void **state)
{
    const struct theatre *theatre = *state;
    assert_int_equal(play_head(state, CLASS_ANIMAL, 0.8f, 10), 1);
    assert_int_equal(theatre->events[0].classes, 1 << CLASS_ANIMAL);
}

static void a_patch_that_lies_still_on_a_body_is_not_confirmed(void **state)
{
    assert_int_equal(play_head(state, CLASS_PERSON, 0.8f, 0), 0);
}

static void a_speck_that_stirs_on_a_parked_car_is_not_confirmed(void **state)
{
    assert_int_equal(play_head(state, CLASS_VEHICLE, 0.8f, 10), 0);
}

static void a_vehicle_is_confirmed_only_while_its_points_move_as_one(void **state)
{
    struct theatre *theatre = with_network(state);
    theatre->actors[0] = car(40, 100, 10);
    theatre->actors[0].point_scatter = 6;
    theatre_play(theatre, 3);
    assert_true(theatre->look_count > 2 && theatre->event_count == 0);
    theatre->actors[0].point_scatter = 0;
    theatre_play(theatre, 3);
    assert_int_equal(theatre->events[0].classes, 1 << CLASS_VEHICLE);
}

static void a_person_who_goes_nowhere_is_confirmed_and_held(void **state)
{
    struct theatre *theatre = with_network(state);
    theatre->actors[0] = person(100, 100, 0);
    theatre_play(theatre, 40);
    assert_int_equal(theatre_id_of(theatre, 0), 1);
    assert_int_equal(theatre_count(theatre, EVENT_MOTION), 1);
    assert_false(theatre->events[0].open);
    assert_int_equal(theatre->out.feedback->region_count, 1);
    assert_int_equal(theatre->out.feedback->regions[0].kind, VISION_REGION_HOLD);
    theatre->actors[0].class = CLASS_NONE;
    theatre_play(theatre, 12);
    assert_int_equal(theatre->out.feedback->region_count, 0);
}

static void a_parked_car_is_no_motion_and_names_no_passer_by(void **state)
{
    struct theatre *theatre = with_network(state);
    theatre->actors[0] = car(100, 100, 0);
    theatre_play(theatre, 4);
    assert_true(theatre->look_count > 0);
    assert_int_equal(theatre->event_count, 0);
    theatre->actors[0].learned = true;
    theatre->actors[1] = theatre_walker(60, 112, 20);
    theatre->actors[1].box.height = 12;
    theatre_play(theatre, 6);
    assert_int_equal(theatre->out.tracks.object_count, 1);
    assert_int_not_equal(theatre_id_of(theatre, 1), 0);
    assert_int_equal(theatre->events[0].classes, 1 << CLASS_UNKNOWN);
}

/* The first actor stands, and two others drive past. */
static struct theatre *show_a_car_in_traffic(void **state, float pixels_per_s)
{
    struct theatre *theatre = with_network(state);
    theatre->actors[0] = car(100, 110, 0);
    theatre->actors[0].learned = true;
    theatre->actors[1] = car(40, 70, pixels_per_s);
    theatre->actors[2] = car(160, 150, -pixels_per_s);
    theatre_play(theatre, 3);
    assert_int_not_equal(theatre_id_of(theatre, 0), 0);
    return theatre;
}

static void a_car_that_stands_in_traffic_is_shown_and_is_in_no_event(void **state)
{
    struct theatre *theatre = show_a_car_in_traffic(state, 30);
    assert_int_equal(theatre->events[0].object_count, 2);
    theatre_play(theatre, 30);
    assert_int_equal(theatre->out.tracks.object_count, 0);
    assert_int_equal(theatre->event_count, 1);
}

static void faint_findings_do_not_keep_a_standing_vehicle(void **state)
{
    struct theatre *theatre = show_a_car_in_traffic(state, 15);
    theatre->actors[0].confidence = 0.3f;
    theatre_play(theatre, 4);
    assert_int_equal(theatre_id_of(theatre, 0), 0);
}

static void expect_each_to_keep_its_box(struct theatre *theatre, int count)
{
    theatre_play(theatre, 3);
    uint32_t first = theatre_id_of(theatre, 0), last = theatre_id_of(theatre, count - 1);
    assert_true(first && last && (first != last || count == 1));
    for (int frame = 0; frame < 30; frame++) {
        theatre_play(theatre, 1 / theatre->fps);
        assert_int_equal(theatre->out.tracks.object_count, count);
        assert_int_equal(theatre_id_of(theatre, 0), first);
        assert_int_equal(theatre_id_of(theatre, count - 1), last);
    }
}

static void people_in_one_blob_are_split_even_by_answers_a_second_late(void **state)
{
    struct theatre *theatre = with_network(state);
    theatre->answer_delay = 9;
    theatre->actors[0] = person(20, 100, 25);
    theatre->actors[1] = person(35, 100, 25);
    expect_each_to_keep_its_box(theatre, 2);
}

static void a_shadow_does_not_pull_the_box_back(void **state)
{
    struct theatre *theatre = with_network(state);
    theatre->actors[0] = person(20, 100, 25);
    theatre->actors[1] = theatre_walker(35, 120, 25);
    theatre->actors[1].box = (struct box){35, 110, 30, 38};
    expect_each_to_keep_its_box(theatre, 1);
}

static void pieces_of_one_vehicle_are_joined(void **state)
{
    struct theatre *theatre = *state;
    theatre->actors[0] = car(20, 100, 25);
    theatre->actors[0].box = (struct box){20, 100, 80, 48};
    theatre->actors[0].learned = true;
    theatre->actors[1] = theatre_walker(20, 100, 25);
    theatre->actors[2] = theatre_walker(84, 100, 25);
    theatre_play(theatre, 1.5);
    assert_int_equal(theatre->out.tracks.object_count, 2);
    expect_each_to_keep_its_box(with_network(state), 1);
}

static void an_object_keeps_its_id_when_the_network_changes_its_mind(void **state)
{
    struct theatre *theatre = with_network(state);
    theatre->actors[0] = person(20, 100, 20);
    theatre->actors[0].confidence = 0.42f;
    theatre_play(theatre, 3);
    theatre->actors[0].class = CLASS_ANIMAL;
    theatre->actors[0].confidence = 0.58f;
    theatre_play(theatre, 8);
    assert_int_equal(theatre->out.tracks.objects[0].class, CLASS_ANIMAL);
    assert_int_equal(theatre->events[0].object_count, 1);
}

static void a_finding_that_is_mostly_background_leaves_an_object_its_box(void **state)
{
    struct theatre *theatre = *state;
    theatre->actors[0] = theatre_walker(100, 100, 8);
    theatre_play(theatre, 3);
    struct box own = theatre->actors[0].box;
    theatre->actors[1] =
        (struct actor){.box = {own.x - 5, own.y - 4, 5 * own.width, own.height + 8},
                       .class = CLASS_PERSON,
                       .learned = true};
    theatre_play(with_network(state), 2);
    assert_int_equal(theatre->out.tracks.objects[0].class, CLASS_PERSON);
    assert_int_equal(theatre_id_of(theatre, 0), 1);
    assert_int_equal(theatre->events[0].object_count, 1);
}

#define DOUBT_TEST(name) cmocka_unit_test_setup_teardown(name, set_up_doubt, tear_down_doubt)

int main(void)
{
    const struct CMUnitTest tests[] = {
        THEATRE_TEST(an_empty_scene_costs_nothing_and_a_walker_a_few_looks),
        THEATRE_TEST(endless_clutter_costs_under_a_look_a_second),
        THEATRE_TEST(a_failed_look_is_asked_for_again),
        THEATRE_TEST(a_dim_walker_is_named_by_an_equalised_look),
        DOUBT_TEST(faint_findings_of_a_body_confirm_its_head_and_do_not_name_it),
        DOUBT_TEST(sure_findings_name_it_too),
        DOUBT_TEST(a_patch_that_lies_still_on_a_body_is_not_confirmed),
        DOUBT_TEST(a_speck_that_stirs_on_a_parked_car_is_not_confirmed),
        DOUBT_TEST(a_vehicle_is_confirmed_only_while_its_points_move_as_one),
        THEATRE_TEST(a_person_who_goes_nowhere_is_confirmed_and_held),
        THEATRE_TEST(a_parked_car_is_no_motion_and_names_no_passer_by),
        THEATRE_TEST(a_car_that_stands_in_traffic_is_shown_and_is_in_no_event),
        THEATRE_TEST(faint_findings_do_not_keep_a_standing_vehicle),
        THEATRE_TEST(people_in_one_blob_are_split_even_by_answers_a_second_late),
        THEATRE_TEST(a_shadow_does_not_pull_the_box_back),
        THEATRE_TEST(pieces_of_one_vehicle_are_joined),
        THEATRE_TEST(an_object_keeps_its_id_when_the_network_changes_its_mind),
        THEATRE_TEST(a_finding_that_is_mostly_background_leaves_an_object_its_box),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
