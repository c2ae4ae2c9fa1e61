#include "daemon/scene/tamper.h"
#include "tests/support/theatre.h"
#include "tests/support/unit.h"

#include <string.h>

static const struct backdrop NORMAL = {.gain = 1};

static void show(struct theatre *theatre, struct backdrop backdrop, double seconds)
{
    theatre->backdrop = backdrop;
    theatre_play(theatre, seconds);
}

static void each_kind_is_one_event_that_ends_when_the_view_returns(void **state)
{
    const struct {
        struct backdrop backdrop;
        enum tamper_kind kind;
        struct point shift;
    } cases[] = {
        {{.gain = 0.1f, .blurred = true, .pattern = 1}, TAMPER_COVERED, {0, 0}},
        {{.gain = 0}, TAMPER_COVERED, {0, 0}},
        {{.gain = 1, .blurred = true}, TAMPER_DEFOCUSED, {0, 0}},
        {{.gain = 1, .shift_x = 8, .shift_y = -3}, TAMPER_MOVED, {0.1f, -0.05f}},
        {{.gain = 1, .pattern = 1, .shift_x = 2, .shift_y = 2}, TAMPER_MOVED, {0, 0}},
    };
    struct theatre *theatre = *state;
    show(theatre, NORMAL, 3);
    for (int i = 0; i < 5; i++) {
        double onset_s = theatre->now_s;
        show(theatre, cases[i].backdrop, 5);
        const struct event *event = &theatre->events[i];
        assert_int_equal(theatre->event_count, i + 1);
        assert_true(event->type == EVENT_TAMPER && event->open);
        assert_int_equal(event->detail.kind, cases[i].kind);
        assert_float_equal(event->detail.shift.x, cases[i].shift.x, 0.005);
        assert_float_equal(event->detail.shift.y, cases[i].shift.y, 0.005);
        assert_true(event->start_time >= onset_s && event->start_time < onset_s + 0.4);
        show(theatre, NORMAL, 2);
        assert_false(event->open);
        assert_int_equal(theatre->relearn_count, 2 * (i + 1));
    }
}

/* Their edges stay sharp and in place, whatever happens to the camera. */
static void privacy_areas_hide_no_tampering(void **state)
{
    struct theatre *theatre = *state;
    for (int i = 0; i < 2; i++) {
        struct rule *rule = &theatre->settings.rules[theatre->settings.rule_count++];
        float left = 0.06F + 0.62F * (float)i, right = left + 0.25F;
        rule_init(rule, RULE_PRIVACY, i ? "window" : "garden");
        rule->shape =
            (struct polygon){4, {{left, 0.08F}, {right, 0.08F}, {right, 0.6F}, {left, 0.6F}}};
    }
    assert_true(scene_configure(theatre->scene, &theatre->settings));
    each_kind_is_one_event_that_ends_when_the_view_returns(state);
}

static void trouble_that_keeps_changing_its_kind_is_one_event(void **state)
{
    struct theatre *theatre = *state;
    show(theatre, NORMAL, 3);
    double onset_s = theatre->now_s;
    for (int i = 0; i < 3; i++) {
        show(theatre, (struct backdrop){.gain = 0}, 1.5);
        show(theatre, (struct backdrop){.gain = 1, .blurred = true}, 1.5);
    }
    show(theatre, NORMAL, 2);
    assert_int_equal(theatre_count(theatre, EVENT_TAMPER), 1);
    assert_float_equal(theatre->events[0].start_time, onset_s, 0.4);
    assert_false(theatre->events[0].open);
}

static void dim_light_and_a_brief_cover_are_no_tampering(void **state)
{
    show(*state, NORMAL, 3);
    show(*state, (struct backdrop){.gain = 0.2f}, 5);
    show(*state, (struct backdrop){.gain = 0}, 2);
    show(*state, NORMAL, 5);
    assert_int_equal(theatre_count(*state, EVENT_TAMPER), 0);
}

static void a_light_that_comes_on_in_a_dim_room_is_no_blur(void **state)
{
    show(*state, (struct backdrop){.gain = 0.08f}, 5);
    show(*state, NORMAL, 5);
    assert_int_equal(theatre_count(*state, EVENT_TAMPER), 0);
}

static void a_camera_that_starts_in_the_dark_takes_its_first_real_view(void **state)
{
    show(*state, (struct backdrop){.gain = 0}, 5);
    show(*state, NORMAL, 5);
    assert_int_equal(theatre_count(*state, EVENT_TAMPER), 0);
    show(*state, (struct backdrop){.gain = 0}, 5);
    assert_int_equal(theatre_count(*state, EVENT_TAMPER), 1);
}

static void infrared_is_a_scene_change_however_different_it_looks(void **state)
{
    struct theatre *theatre = *state;
    for (int day = 0; day < 2; day++) {
        show(theatre, NORMAL, 5);
        show(theatre, (struct backdrop){.gain = 0}, 0.4);
        show(theatre, (struct backdrop){.gain = 0.8f, .pattern = 1, .monochrome = true}, 5);
    }
    assert_int_equal(theatre_count(theatre, EVENT_SCENE_CHANGE), 3);
    assert_int_equal(theatre->event_count, 3);
}

static void motion_goes_on_in_a_moved_view_and_reset_accepts_it(void **state)
{
    struct theatre *theatre = *state;
    show(theatre, NORMAL, 3);
    show(theatre, (struct backdrop){.gain = 1, .shift_x = 6}, 5);
    theatre->actors[0] = theatre_walker(50, 100, 30);
    theatre_play(theatre, 1);
    assert_int_equal(theatre_count(theatre, EVENT_MOTION), 1);
    assert_true(theatre->events[0].type == EVENT_TAMPER && theatre->events[0].open);
    scene_reset(theatre->scene);
    assert_true(theatre->out.feedback->relearn);
    theatre_play(theatre, 5);
    assert_false(theatre->events[0].open);
    assert_int_equal(theatre_count(theatre, EVENT_TAMPER), 1);
}

static void only_identical_keyframes_for_a_minute_are_frozen(void **state)
{
    struct theatre *theatre = *state;
    theatre->fps = 2;
    show(theatre, NORMAL, 70);
    show(theatre, (struct backdrop){.gain = 1, .noiseless = true}, 59);
    assert_int_equal(theatre->event_count, 0);
    theatre_play(theatre, 7);
    assert_int_equal(theatre->event_count, 1);
    assert_int_equal(theatre->events[0].detail.kind, TAMPER_FROZEN);
    show(theatre, NORMAL, 6);
    assert_false(theatre->events[0].open);
}

static void a_sleeping_camera_learns_its_view_as_fast_as_a_waking_one(void **state)
{
    struct theatre *theatre = *state;
    static struct {
        char format[8];
        struct long_term_view references[LIGHTING_COUNT];
    } saved[2];
    for (int slept = 0; slept < 2; slept++) {
        scene_reset(theatre->scene);
        theatre->fps = 2;
        show(theatre, NORMAL, 6);
        theatre->slept = slept;
        theatre->fps = slept ? 0.25 : 2;
        show(theatre, (struct backdrop){.gain = 0.5f}, 40);
        assert_int_equal(scene_export_view(theatre->scene, &saved[slept], sizeof *saved),
                         sizeof *saved);
    }
    for (int i = 0; i < VIEW_SIZE; i++)
        assert_float_equal(saved[1].references[LIGHTING_COLOUR].view.brightness[i],
                           saved[0].references[LIGHTING_COLOUR].view.brightness[i], 2);
}

static void a_saved_view_shows_a_move_made_while_stopped(void **state)
{
    static char saved[1 << 16];
    struct theatre *theatre = *state;
    assert_int_equal(scene_export_view(theatre->scene, saved, sizeof saved), 0);
    show(theatre, NORMAL, 3);
    size_t size = scene_export_view(theatre->scene, saved, sizeof saved);
    assert_in_range(size, 1, sizeof saved);
    scene_reset(theatre->scene);
    assert_false(scene_import_view(theatre->scene, saved, size - 1));
    assert_true(scene_import_view(theatre->scene, saved, size));
    memset(saved + 100, 0xff, 8);
    assert_false(scene_import_view(theatre->scene, saved, size));
    show(theatre, (struct backdrop){.gain = 1, .shift_y = 6}, 5);
    assert_int_equal(theatre->events[0].detail.kind, TAMPER_MOVED);
}

static void tamper_events_can_be_turned_off(void **state)
{
    struct theatre *theatre = *state;
    theatre->settings.tamper = false;
    assert_true(scene_configure(theatre->scene, &theatre->settings));
    show(theatre, NORMAL, 3);
    show(theatre, (struct backdrop){.gain = 0}, 5);
    assert_int_equal(theatre_count(theatre, EVENT_TAMPER), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        THEATRE_TEST(each_kind_is_one_event_that_ends_when_the_view_returns),
        THEATRE_TEST(privacy_areas_hide_no_tampering),
        THEATRE_TEST(trouble_that_keeps_changing_its_kind_is_one_event),
        THEATRE_TEST(dim_light_and_a_brief_cover_are_no_tampering),
        THEATRE_TEST(a_light_that_comes_on_in_a_dim_room_is_no_blur),
        THEATRE_TEST(a_camera_that_starts_in_the_dark_takes_its_first_real_view),
        THEATRE_TEST(infrared_is_a_scene_change_however_different_it_looks),
        THEATRE_TEST(motion_goes_on_in_a_moved_view_and_reset_accepts_it),
        THEATRE_TEST(only_identical_keyframes_for_a_minute_are_frozen),
        THEATRE_TEST(a_sleeping_camera_learns_its_view_as_fast_as_a_waking_one),
        THEATRE_TEST(a_saved_view_shows_a_move_made_while_stopped),
        THEATRE_TEST(tamper_events_can_be_turned_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
