#include "tests/support/theatre.h"
#include "tests/support/unit.h"

#include <math.h>

static const float LEAVES = 0.2F; /* their grain */

static void a_walker_is_one_object_and_one_event_at_any_frame_rate(void **state)
{
    struct theatre *theatre = *state;
    const double rates[] = {1, 2, 5, 25};
    for (int i = 0; i < 4; i++) {
        theatre->fps = rates[i];
        theatre->actors[0] = theatre_walker(200, 100, 20);
        theatre_play(theatre, fmax(0.8, 3 / rates[i]));
        assert_int_equal(theatre_id_of(theatre, 0), i + 1);
        theatre_play(theatre, 2);
        const struct tracks *tracks = &theatre->out.tracks;
        assert_int_equal(tracks->object_count, 1);
        assert_float_equal(tracks->objects[0].velocity.x * THEATRE_WIDTH, 20, 3);
        assert_float_equal(tracks->objects[0].path[0].x * THEATRE_WIDTH, 208 + 20 / rates[i], 1);
        assert_int_equal(tracks->points[0].object, i + 1);
        theatre_play(theatre, 4 + theatre->settings.event_hold_s);
        assert_int_equal(theatre->event_count, i + 1);
        assert_true(!theatre->events[i].open && theatre->events[i].object_count == 1);
    }
}

static void expect_rejection(struct theatre *theatre, enum rejection reason)
{
    assert_int_equal(theatre->out.tracks.rejected_count, 1);
    assert_string_equal(rejection_names[theatre->out.tracks.rejected[0].reason],
                        rejection_names[reason]);
    uint64_t before = theatre->out.rejected_counts[reason];
    theatre->actors[0] = (struct actor){0};
    theatre_play(theatre, 1);
    assert_int_equal(theatre->out.rejected_counts[reason], before + 1);
    assert_int_equal(theatre->event_count, 0);
}

static void each_rejection_is_shown_and_counted(void **state)
{
    struct theatre *theatre = *state;
    struct actor *actor = &theatre->actors[0];

    *actor = theatre_walker(50, 100, 200);
    theatre_play(theatre, 0.4);
    expect_rejection(theatre, REJECTED_BRIEF);

    *actor = theatre_walker(50, 100, 20);
    actor->box.width = actor->box.height = 2;
    theatre_play(theatre, 1.5);
    expect_rejection(theatre, REJECTED_SMALL);

    *actor = theatre_walker(50, 100, 40);
    actor->look.edge_frame = actor->look.edge_background = 4;
    theatre_play(theatre, 1.5);
    expect_rejection(theatre, REJECTED_LIGHT);

    *actor = theatre_walker(50, 100, 0);
    actor->point_drift.x = 30;
    theatre_play(theatre, 1.5);
    expect_rejection(theatre, REJECTED_INCOHERENT);

    *actor = theatre_walker(50, 100, 12);
    actor->box = (struct box){50, 100, 48, 16};
    actor->look.edge_background = actor->look.edge_frame;
    actor->grain = LEAVES;
    for (int swing = 0; swing < 3; swing++) {
        theatre_play(theatre, 0.6);
        actor->velocity.x *= -1;
    }
    expect_rejection(theatre, REJECTED_SWAY);

    *actor = theatre_walker(50, 100, 0);
    actor->look.edge_background = actor->look.edge_frame;
    theatre->shake = 1;
    theatre_play(theatre, 1.5);
    expect_rejection(theatre, REJECTED_SHAKE);

    *actor = theatre_walker(50, 100, 40);
    theatre->damaged = true;
    theatre_play(theatre, 1.5);
    expect_rejection(theatre, REJECTED_DAMAGED);
}

/* Whether a squat thing is reported that creeps along for a second, darkening by `fade` a frame. */
static bool creeping_is_reported(struct theatre *theatre, float grain, int fade)
{
    struct actor *actor = &theatre->actors[0];
    *actor = (struct actor){0};
    theatre_play(theatre, 60);
    int before = theatre->event_count;
    *actor = theatre_walker(100, 100, 6);
    actor->box = (struct box){100, 100, 48, 16};
    actor->grain = grain;
    actor->hollow = 0.3F;
    for (int frame = 0; frame < 10; frame++) {
        actor->brightness -= fade;
        theatre_play(theatre, 0.1);
    }
    return theatre->event_count > before;
}

static void what_creeps_is_an_object_unless_it_is_grainy_or_flares(void **state)
{
    assert_true(creeping_is_reported(*state, 0, 0));
    assert_false(creeping_is_reported(*state, LEAVES, 0));
    assert_false(creeping_is_reported(*state, 0, 4));
}

static void ripples_count_against_what_creeps_beside_them_unless_they_are_ignored(void **state)
{
    struct theatre *theatre = *state;
    theatre->backdrop.ripples = (struct box){0, 80, THEATRE_WIDTH, 16};
    assert_false(creeping_is_reported(theatre, 0, 0));

    float top = 80.0F / THEATRE_HEIGHT, bottom = 96.0F / THEATRE_HEIGHT;
    struct rule *rule = &theatre->settings.rules[theatre->settings.rule_count++];
    rule_init(rule, RULE_IGNORE, "stream");
    rule->shape = (struct polygon){4, {{0, top}, {1, top}, {1, bottom}, {0, bottom}}};
    assert_true(scene_configure(theatre->scene, &theatre->settings));
    assert_true(creeping_is_reported(theatre, 0, 0));
}

static void a_lamp_that_comes_on_is_no_unrest(void **state)
{
    struct theatre *theatre = *state;
    theatre->backdrop.gain = 0.5F;
    theatre_play(theatre, 5);
    theatre->actors[0] = theatre_walker(100, 100, 6);
    theatre->actors[0].box.height = 20;
    theatre->actors[0].hollow = 0.5F;
    theatre_play(theatre, 0.1);
    theatre->backdrop.gain = 1;
    theatre_play(theatre, 0.6);
    assert_int_equal(theatre_count(theatre, EVENT_MOTION), 1);
}

static void keyframes_alone_confirm_nothing(void **state)
{
    struct theatre *theatre = *state;
    theatre_play(theatre, 2);
    theatre->fps = 0.5;
    theatre->slept = true;
    theatre->actors[0] = theatre_walker(100, 100, 4);
    theatre_play(theatre, 10);
    assert_int_equal(theatre->event_count, 0);
    theatre->fps = 10;
    theatre->slept = false;
    theatre_play(theatre, 0.5);
    assert_int_equal(theatre->event_count, 1);
}

static void sensitivity_sets_the_smallest_object(void **state)
{
    struct theatre *theatre = *state;
    theatre->actors[0] = theatre_walker(50, 100, 10);
    theatre->actors[0].box.width = theatre->actors[0].box.height = 2;
    theatre_play(theatre, 2);
    assert_int_equal(theatre->event_count, 0);
    theatre->settings.sensitivity = 9;
    assert_true(scene_configure(theatre->scene, &theatre->settings));
    theatre_play(theatre, 0.1);
    assert_int_equal(theatre->event_count, 1);
}

static void a_runner_too_fast_for_points_is_confirmed_by_its_box(void **state)
{
    struct theatre *theatre = *state;
    theatre->fps = 5;
    theatre_play(theatre, 2);
    theatre->actors[0] = theatre_walker(-50, 100, 320);
    theatre->actors[0].pointless = true;
    theatre_play(theatre, 1);
    assert_int_equal(theatre_count(theatre, EVENT_MOTION), 1);
}

static struct actor raindrop(float x, float y, float width, float height)
{
    struct actor drop = theatre_walker(x, y, 0);
    drop.box = (struct box){x, y, width, height};
    drop.pointless = true;
    return drop;
}

/* Every actor but the first, beginning above `lowest`. */
static void scatter_rain(struct theatre *theatre, float width, float height, float lowest)
{
    for (int i = 1; i < THEATRE_MAX_ACTORS; i++) {
        float y = random_between(&theatre->random, 0, lowest);
        theatre->actors[i] =
            raindrop(random_between(&theatre->random, 0, THEATRE_WIDTH), y, width, height);
    }
}

static void in_rain_a_row_along_the_border_is_an_object_only_if_it_keeps_its_size(void **state)
{
    struct theatre *theatre = *state;
    const float shown[2][5] = {{20, 20, 6, 6, 5}, {20, 20, 20, 20, 20}};
    for (int steady = 0; steady < 2; steady++) {
        for (int frame = -30; frame < 60; frame++) {
            scatter_rain(theatre, 6, 20, THEATRE_HEIGHT - 60);
            theatre->actors[0] =
                frame < 0
                    ? (struct actor){0}
                    : raindrop(50 + 4 * frame, THEATRE_HEIGHT - shown[steady][frame % 5], 6, 20);
            theatre_play(theatre, 0.1);
        }
        assert_int_equal(theatre->event_count, steady);
    }
}

static void chance_rows_of_raindrops_are_not_objects_but_a_walker_among_them_is(void **state)
{
    struct theatre *theatre = *state;
    for (int frame = 0; frame < 310; frame++) {
        scatter_rain(theatre, 2, 12, THEATRE_HEIGHT);
        if (frame == 300) {
            assert_int_equal(theatre->event_count, 0);
            theatre->actors[0] = theatre_walker(50, 100, 40);
        }
        theatre_play(theatre, 0.1);
    }
    assert_int_equal(theatre->event_count, 1);
}

static void rows_of_raindrops_beside_a_walker_do_not_hold_up_his_event(void **state)
{
    struct theatre *theatre = *state;
    theatre->actors[0] = theatre_walker(150, 100, 20);
    for (int frame = 0; frame < 7; frame++) {
        for (int i = 0; i < 4; i++)
            theatre->actors[1 + i] =
                raindrop(i % 2 ? 125 : 188, i < 2 ? 75 : 135, 10, frame % 2 ? 10 : 36);
        theatre_play(theatre, 0.1);
    }
    assert_int_equal(theatre->out.tracks.object_count, 1);
    assert_int_equal(theatre_id_of(theatre, 0), 1);
}

static void people_who_meet_keep_their_ids_whether_they_pass_or_turn_back(void **state)
{
    struct theatre *theatre = *state;
    struct actor *actors = theatre->actors;
    for (int turn_back = 0; turn_back < 2; turn_back++) {
        actors[0] = theatre_walker(90, 100, 30);
        actors[1] = theatre_walker(210, 104, -30);
        actors[1].brightness = 220;
        theatre_play(theatre, 1);
        uint32_t first = theatre_id_of(theatre, 0), second = theatre_id_of(theatre, 1);
        assert_true(first && second && first != second);
        theatre_play(theatre, 1);
        assert_int_equal(theatre->out.tracks.object_count, 2);
        actors[0].velocity.x *= turn_back ? -1 : 1;
        actors[1].velocity.x *= turn_back ? -1 : 1;
        theatre_play(theatre, 2);
        assert_int_equal(theatre_id_of(theatre, 0), first);
        assert_int_equal(theatre_id_of(theatre, 1), second);
        theatre_finish(theatre);
    }
}

static void a_bag_put_down_is_held_for_the_rules_and_is_not_confirmed(void **state)
{
    struct theatre *theatre = *state;
    struct rule *zone = &theatre->settings.rules[theatre->settings.rule_count++];
    rule_init(zone, RULE_ZONE, "hall");
    zone->shape = (struct polygon){4, {{0, 0}, {1, 0}, {1, 1}, {0, 1}}};
    zone->object_left_s = 4;
    assert_true(scene_configure(theatre->scene, &theatre->settings));
    theatre->actors[0] = theatre_walker(50, 100, 30);
    theatre_play(theatre, 1);
    theatre->actors[1] = theatre_walker(82, 134, 0);
    theatre->actors[1].box.height = 14;
    theatre_play(theatre, 3);
    assert_int_equal(theatre->out.tracks.object_count, 1);
    assert_int_equal(theatre_id_of(theatre, 0), 1);
    const struct vision_feedback *feedback = theatre->out.feedback;
    assert_int_equal(feedback->region_count, 2);
    assert_int_equal(feedback->regions[1].kind, VISION_REGION_HOLD);
    theatre_play(theatre, 3);
    assert_int_equal(theatre_count(theatre, EVENT_OBJECT_LEFT), 1);
    assert_int_equal(feedback->regions[1].kind, VISION_REGION_HEAL);
}

static void a_full_stage_of_random_actors_gives_well_formed_output(void **state)
{
    struct theatre *theatre = *state;
    uint64_t random = 7;
    for (int frame = 0; frame < 300; frame++) {
        struct actor *actor = &theatre->actors[random_next(&random) % THEATRE_MAX_ACTORS];
        *actor =
            theatre_walker(random_between(&random, -30, 330), random_between(&random, -30, 250),
                           random_between(&random, -80, 80));
        actor->box.width *= random_between(&random, 0.05, 2);
        actor->box.height *= random_between(&random, 0.05, 2);
        actor->velocity.y = random_between(&random, -40, 40);
        theatre_play(theatre, 0.1);
        const struct tracks *tracks = &theatre->out.tracks;
        for (int i = 0; i < tracks->object_count; i++) {
            struct box box = tracks->objects[i].box;
            assert_true(box.x >= 0 && box.width > 0 && box.x + box.width < 1.0001f);
            assert_true(box.y >= 0 && box.height > 0 && box.y + box.height < 1.0001f);
            assert_in_range(tracks->objects[i].path_length, 1, OBJECT_MAX_PATH);
            for (int other = 0; other < i; other++)
                assert_int_not_equal(tracks->objects[other].id, tracks->objects[i].id);
        }
    }
    assert_true(theatre->events[0].object_count > 20);
}

static void an_id_is_carried_behind_an_obstacle(void **state)
{
    struct theatre *theatre = *state;
    theatre->actors[0] = theatre_walker(50, 100, 30);
    theatre_play(theatre, 2);
    theatre->actors[0].box.width = 0;
    theatre_play(theatre, 1.5);
    theatre->actors[0].box.width = 16;
    theatre_play(theatre, 0.5);
    assert_int_equal(theatre_id_of(theatre, 0), 1);
}

static void who_stands_keeps_the_id_but_ends_the_motion_event(void **state)
{
    struct theatre *theatre = *state;
    theatre->actors[0] = theatre_walker(50, 100, 30);
    theatre_play(theatre, 2);
    theatre->actors[0].velocity.x = 0;
    theatre_play(theatre, 4 + theatre->settings.event_hold_s);
    assert_false(theatre->events[0].open);
    theatre->actors[0].velocity.x = 30;
    theatre_play(theatre, 0.5);
    assert_true(theatre->event_count == 2 && theatre->events[1].objects[0] == 1);
}

static void a_visitor_who_only_sways_is_an_object(void **state)
{
    struct theatre *theatre = *state;
    theatre_play(theatre, 3);
    theatre->actors[0] = theatre_walker(150, 100, 6);
    for (int swing = 0; swing < 40; swing++) {
        theatre_play(theatre, 0.5);
        theatre->actors[0].velocity.x *= -1;
    }
    assert_int_equal(theatre->event_count, 1);
    assert_true(theatre->events[0].open && theatre->events[0].start_time < 5);
}

static void a_change_of_box_is_not_movement(void **state)
{
    struct theatre *theatre = *state;
    struct actor *van = &theatre->actors[0];
    *van = theatre_walker(20, 100, 40);
    van->box.width = 100;
    theatre_play(theatre, 3);
    van->velocity.x = 0;
    theatre_play(theatre, 10);
    struct box parked = theatre->out.tracks.objects[0].box;
    for (int step = 0; step < 8; step++) {
        van->box.x += 10;
        van->box.width -= 10;
        theatre_play(theatre, 0.5);
        assert_memory_equal(&theatre->out.tracks.objects[0].box, &parked, sizeof parked);
    }
    assert_true(theatre->event_count == 1 && !theatre->events[0].open);
}

static void a_lorry_is_no_piece_of_somebody_who_once_stood_there(void **state)
{
    struct theatre *theatre = *state;
    struct actor *actor = &theatre->actors[0];
    *actor = theatre_walker(50, 100, 30);
    theatre_play(theatre, 2);
    actor->velocity.x = 0;
    theatre_play(theatre, 6);
    *actor = (struct actor){0};
    theatre_play(theatre, 10);
    *actor = theatre_walker(20, 80, 40);
    actor->box.width = 140;
    actor->box.height = 80;
    for (int frame = 0; frame < 10 && theatre->out.tracks.object_count == 0; frame++)
        theatre_play(theatre, 0.1);
    assert_int_equal(theatre->out.tracks.object_count, 1);
    assert_float_equal(theatre->out.tracks.objects[0].box.width * THEATRE_WIDTH, 140, 4);
}

static void a_speck_does_not_take_the_id_of_somebody_hidden(void **state)
{
    struct theatre *theatre = *state;
    theatre->actors[0] = theatre_walker(50, 100, 30);
    theatre_play(theatre, 2);
    theatre->actors[0].box.width = 0;
    theatre->actors[1] = raindrop(120, 120, 5, 5);
    theatre->actors[1].velocity.y = 100;
    theatre_play(theatre, 0.4);
    assert_int_equal(theatre->out.tracks.object_count, 0);
}

static void people_who_arrive_as_one_and_part_are_two(void **state)
{
    struct theatre *theatre = *state;
    theatre->actors[0] = theatre_walker(50, 100, 30);
    theatre->actors[1] = theatre_walker(54, 100, 30);
    theatre_play(theatre, 2);
    assert_int_equal(theatre->out.tracks.object_count, 1);
    theatre->actors[1].velocity.x = 50;
    theatre_play(theatre, 3);
    uint32_t first = theatre_id_of(theatre, 0), second = theatre_id_of(theatre, 1);
    assert_true(first && second && first != second);
}

static void an_event_goes_on_while_somebody_fills_the_view(void **state)
{
    struct theatre *theatre = *state;
    theatre_play(theatre, 5);
    theatre->actors[0] = theatre_walker(50, 100, 30);
    theatre_play(theatre, 2);
    theatre->actors[0] = (struct actor){0};
    for (int frame = 0; frame < 10; frame++) {
        theatre->backdrop.pattern = 1 + frame;
        theatre_play(theatre, 0.1);
    }
    theatre_finish(theatre);
    assert_int_equal(theatre_count(theatre, EVENT_MOTION), 1);
    assert_float_equal(theatre->events[0].end_time, 8, 0.05);
}

static void finishing_closes_events_and_ids_go_on(void **state)
{
    struct theatre *theatre = *state;
    theatre->actors[0] = theatre_walker(50, 100, 30);
    theatre_play(theatre, 2);
    theatre_finish(theatre);
    assert_false(theatre->events[0].open);
    assert_float_equal(theatre->events[0].end_time, 2, 1e-6);
    theatre_play(theatre, 1);
    assert_int_equal(theatre_id_of(theatre, 0), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        THEATRE_TEST(a_walker_is_one_object_and_one_event_at_any_frame_rate),
        THEATRE_TEST(each_rejection_is_shown_and_counted),
        THEATRE_TEST(what_creeps_is_an_object_unless_it_is_grainy_or_flares),
        THEATRE_TEST(ripples_count_against_what_creeps_beside_them_unless_they_are_ignored),
        THEATRE_TEST(a_lamp_that_comes_on_is_no_unrest),
        THEATRE_TEST(keyframes_alone_confirm_nothing),
        THEATRE_TEST(sensitivity_sets_the_smallest_object),
        THEATRE_TEST(a_runner_too_fast_for_points_is_confirmed_by_its_box),
        THEATRE_TEST(in_rain_a_row_along_the_border_is_an_object_only_if_it_keeps_its_size),
        THEATRE_TEST(chance_rows_of_raindrops_are_not_objects_but_a_walker_among_them_is),
        THEATRE_TEST(rows_of_raindrops_beside_a_walker_do_not_hold_up_his_event),
        THEATRE_TEST(people_who_meet_keep_their_ids_whether_they_pass_or_turn_back),
        THEATRE_TEST(a_bag_put_down_is_held_for_the_rules_and_is_not_confirmed),
        THEATRE_TEST(a_full_stage_of_random_actors_gives_well_formed_output),
        THEATRE_TEST(an_id_is_carried_behind_an_obstacle),
        THEATRE_TEST(who_stands_keeps_the_id_but_ends_the_motion_event),
        THEATRE_TEST(a_visitor_who_only_sways_is_an_object),
        THEATRE_TEST(a_change_of_box_is_not_movement),
        THEATRE_TEST(a_lorry_is_no_piece_of_somebody_who_once_stood_there),
        THEATRE_TEST(a_speck_does_not_take_the_id_of_somebody_hidden),
        THEATRE_TEST(people_who_arrive_as_one_and_part_are_two),
        THEATRE_TEST(an_event_goes_on_while_somebody_fills_the_view),
        THEATRE_TEST(finishing_closes_events_and_ids_go_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
