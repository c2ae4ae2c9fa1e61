/* What reaches the mask. These run on one back end; the last test shows that the others agree. */
#include "tests/support/backends.h"
#include "tests/support/yard.h"

static const struct vision_motion_shape SHAPE = {160, 120, 3, 3};
static const struct figure PERSON = {.box = {60, 40, 18, 44}, .luma = 35};

static struct yard yard;

static int open_yard(void **state)
{
    (void)state;
    yard_open(&yard, baseline_stream(), SHAPE);
    return 0;
}

static int close_yard(void **state)
{
    yard_close(&yard);
    return backend_teardown(state);
}

static void assert_mask_is(struct vision_box box)
{
    assert_float_equal(yard_overlap(&yard, box), 1, 0.12);
}

static void a_person_who_stops_is_held_for_five_memories(void **state)
{
    (void)state;
    yard_play(&yard, 30);
    yard.figures[0] = PERSON;
    yard.params.elapsed_s = 1;
    yard_play(&yard, 290);
    assert_mask_is(PERSON.box);
    const struct vision_blob *blob = yard.result.blobs;
    assert_int_equal(blob->verdict, VISION_BLOB_OBJECT);
    assert_float_equal(blob->colour[0], PERSON.luma, 5);
    assert_float_equal(blob->contrast, 110 - PERSON.luma, 10);
    assert_float_equal(blob->flicker, 0, 0.1);
    yard_play(&yard, 40);
    assert_int_equal(yard.result.blob_count, 0);
}

static void a_parked_van_settles_in_one_frame_and_its_gap_heals(void **state)
{
    (void)state;
    struct figure *van = &yard.figures[0];
    yard.params.memory_s = 4;
    yard_play(&yard, 100);
    *van = (struct figure){.box = {-60, 40, 60, 36}, .speed = 2, .luma = 220};
    yard_play(&yard, 55);
    van->speed = 0;
    int frames = 0;
    for (; frames < 250 && yard.result.blob_count > 0; frames++) {
        assert_mask_is(van->box);
        yard_play(&yard, 1);
    }
    assert_in_range(frames, 170, 210);
    yard_play(&yard, 100);
    assert_int_equal(yard.most_blobs, 0);
    van->speed = 4;
    yard_play(&yard, 22);
    assert_mask_is(van->box);
    yard_play(&yard, 10);
    assert_int_equal(yard.result.blob_count, 0);
}

/* The ghost must go while it still touches the walker, and neither may pass for noise. */
static void a_walker_in_the_first_frame_sheds_the_ghost(void **state)
{
    (void)state;
    struct figure *walker = &yard.figures[0];
    *walker = PERSON;
    walker->speed = 1;
    for (int n = 0; n <= PERSON.box.width; n++) {
        yard_play(&yard, 1);
        if (n >= 5)
            assert_true(yard.result.blob_count > 0 && yard.result.blobs[0].flicker < 0.4);
    }
    assert_true(yard_overlap(&yard, walker->box) > 0.7);
    yard_play(&yard, 12);
    assert_mask_is(walker->box);
}

/* Uncovered, a post has its outline in the frame, just as an object has. */
static void a_post_that_was_hidden_in_the_first_frame_is_no_object(void **state)
{
    (void)state;
    yard.figures[0] = (struct figure){.box = {65, 45, 8, 34}, .luma = 230};
    yard.figures[1] = (struct figure){.box = PERSON.box, .luma = 105, .u = -8, .v = 6};
    yard_play(&yard, 2);
    yard.figures[1].box.width = 0;
    yard_play(&yard, 1);
    assert_int_equal(yard.result.blobs[0].verdict, VISION_BLOB_OBJECT);
    yard_play(&yard, 25);
    assert_int_equal(yard.result.blob_count, 0);
}

static void a_person_who_stops_before_a_young_model_is_held(void **state)
{
    (void)state;
    yard_play(&yard, 15);
    yard.figures[0] = PERSON;
    yard_play(&yard, 150);
    assert_mask_is(PERSON.box);
}

static void water_is_calm_within_a_second_up_to_its_shore(void **state)
{
    (void)state;
    yard.noise = 50;
    yard.calm_rows = 40;
    yard_play(&yard, 10);
    yard_play(&yard, 30);
    assert_int_equal(yard.most_blobs, 0);
}

static void a_still_picture_under_fresh_noise_has_no_blobs(void **state)
{
    (void)state;
    yard.noise = 0;
    yard_play(&yard, 100);
    yard.noise = 8;
    yard_play(&yard, 100);
    assert_int_equal(yard.most_blobs, 0);
}

/* Too faint for a blob, so model updates are rare; the memory must be as long all the same. */
static void a_calm_picture_is_learned_within_its_memory(void **state)
{
    (void)state;
    enum {
        WIDTH = 160,
        HEIGHT = 120,
        PATCH = 62 * WIDTH + 69
    };
    static uint8_t planes[3][WIDTH * HEIGHT];
    struct vision_picture background = {WIDTH, HEIGHT, {planes[0], planes[1], planes[2]}};
    yard.relief = 0;
    yard_play(&yard, 600);
    assert_int_equal(vision_motion_background(yard.motion, &background), VISION_OK);
    int before = planes[0][PATCH];
    yard.figures[0] = (struct figure){.box = {67, 60, 4, 4}, .luma = before + 6};
    yard_play(&yard, 600);
    assert_int_equal(yard.most_blobs, 0);
    assert_int_equal(vision_motion_background(yard.motion, &background), VISION_OK);
    assert_in_range(planes[0][PATCH] - before, 3, 5); /* 6 * (1 - 1 / e) */
}

static void a_ghost_heals_within_a_second(void **state)
{
    (void)state;
    yard.figures[0] = PERSON;
    yard_play(&yard, 100);
    yard.figures[0].box.width = 0;
    yard_play(&yard, 1);
    assert_int_equal(yard.result.blobs[0].verdict, VISION_BLOB_GHOST);
    yard_play(&yard, 9);
    assert_int_equal(yard.result.blob_count, 0);
}

static void light_is_not_motion_and_hides_nobody(void **state)
{
    (void)state;
    yard_play(&yard, 30);
    for (int n = 0; n < 40; n++) {
        yard.gain = n < 10 ? 1.5F : 0.6F;
        yard.tint = n < 20 ? 0 : 0.08F;
        yard.beam = n < 20 ? 0 : (float)(n - 20) * 0.05F;
        yard.beam_x = (float)(n - 20) * 6;
        yard_play(&yard, 1);
        assert_int_equal(yard.result.blob_count, 0);
        if (n == 5)
            assert_float_equal(yard.result.gain, 1.5, 0.06);
    }
    yard.figures[0] = PERSON;
    yard_play(&yard, 5);
    assert_mask_is(PERSON.box);
}

static void the_model_follows_dusk_and_dawn_under_a_person(void **state)
{
    (void)state;
    yard_play(&yard, 30);
    yard.params.elapsed_s = 1;
    for (int n = 0; n < 280; n++) {
        yard.gain *= n < 140 ? 0.99F : 1 / 0.99F;
        yard.figures[0] = n >= 20 && n < 120 ? PERSON : (struct figure){0};
        yard_play(&yard, 1);
        assert_int_equal(yard.result.blob_count > 0, yard.figures[0].box.width > 0);
        assert_float_equal(yard.result.gain, 1, 0.3);
    }
}

static void a_shadow_is_left_out(void **state)
{
    (void)state;
    yard_play(&yard, 30);
    yard.figures[0] = (struct figure){.box = {70, 66, 50, 18}, .shade = 0.65F};
    yard.figures[1] = PERSON;
    yard_play(&yard, 3);
    assert_mask_is(PERSON.box);
}

static void without_colour_a_faint_plain_figure_is_no_shadow(void **state)
{
    (void)state;
    yard.relief = 0;
    yard.feedback.monochrome = true;
    yard_play(&yard, 200);
    yard.figures[0] = (struct figure){.box = PERSON.box, .luma = 140, .u = -8, .v = 6};
    yard_play(&yard, 5);
    assert_mask_is(PERSON.box);
}

static void a_clean_picture_shows_a_dim_slow_body_whole(void **state)
{
    (void)state;
    yard.relief = 0;
    yard.feedback.monochrome = true;
    yard_play(&yard, 30);
    assert_int_equal(yard.most_blobs, 0);
    for (int contrast = -16; contrast <= 16; contrast += 32) {
        struct figure *body = &yard.figures[0];
        *body = (struct figure){{40, 40, 18, 44}, 1, 110 + contrast, -8, 6, 0};
        yard_play(&yard, 50);
        assert_int_equal(yard.result.blob_count, 1);
        assert_mask_is(body->box);
    }
}

static void a_person_shows_in_the_dark_from_the_start(void **state)
{
    (void)state;
    yard.gain = 0.25F;
    yard_play(&yard, 5);
    yard.figures[0] = PERSON;
    yard_play(&yard, 5);
    assert_mask_is(PERSON.box);
}

static void large_plain_objects_have_no_holes(void **state)
{
    (void)state;
    static const struct figure figures[] = {{.box = {20, 15, 100, 90}, .luma = 40},
                                            {.box = {20, 15, 100, 90}, .luma = 200},
                                            {.box = {20, 15, 100, 90}, .luma = 110, .u = 25},
                                            {.box = {50, 30, 24, 60}, .luma = 70, .v = 16}};
    yard.relief = 0;
    yard_play(&yard, 30);
    for (size_t i = 0; i < sizeof figures / sizeof *figures; i++) {
        yard.figures[0] = figures[i];
        yard_play(&yard, 20);
        assert_mask_is(figures[i].box);
        assert_int_equal(yard.scene_changes, 0);
        yard.figures[0].box.width = 0;
        yard_play(&yard, 10);
        assert_int_equal(yard.result.blob_count, 0);
    }
}

static void thresholds_follow_the_noise(void **state)
{
    (void)state;
    yard_play(&yard, 100);
    yard.noise = 50;
    yard.calm_rows = 70;
    yard_play(&yard, 100);
    yard_play(&yard, 10);
    assert_int_equal(yard.most_blobs, 0);
    yard.figures[0] = (struct figure){.box = {60, 80, 18, 36}, .luma = 250};
    yard_play(&yard, 1);
    assert_mask_is(yard.figures[0].box);
    assert_true(yard.result.blobs[0].flicker > 0.7);
}

static void sensitivity_sets_the_least_contrast(void **state)
{
    (void)state;
    yard.relief = 0;
    int previous = 255;
    for (int sensitivity = 1; sensitivity <= 10; sensitivity += 3) {
        yard.params.sensitivity = (float)sensitivity;
        yard.params.frozen = false;
        yard.figures[0].box.width = 0;
        yard_play(&yard, 60);
        yard.params.frozen = true;
        yard.figures[0] = (struct figure){.box = {60, 40, 8, 20}, .luma = 110, .u = -8, .v = 6};
        do {
            yard.figures[0].u++;
            yard_play(&yard, 1);
        } while (yard.result.blob_count == 0 && yard.figures[0].u < previous);
        assert_true(yard.figures[0].u < previous);
        previous = yard.figures[0].u;
    }
}

static void shake_is_not_motion(void **state)
{
    (void)state;
    /* Shake is measured in windows of a fixed size, and the person must not be in most of them. */
    yard_close(&yard);
    yard_open(&yard, baseline_stream(), (struct vision_motion_shape){320, 240, 3, 3});
    yard_play(&yard, 30);
    for (int n = 0; n < 20; n++) {
        yard.shift_x = n * 3 % 7 - 3;
        yard.shift_y = n * 2 % 5 - 2;
        yard_play(&yard, 1);
        assert_int_equal(yard.result.blob_count, 0);
    }
    yard.figures[0] = PERSON;
    yard.shift_x = -3;
    yard.shift_y = 3;
    yard_play(&yard, 1);
    assert_float_equal(yard.result.shake_x, -3, 0.2);
    assert_mask_is((struct vision_box){57, 43, PERSON.box.width, PERSON.box.height});
}

static void another_view_is_learned_and_a_very_different_one_at_once(void **state)
{
    (void)state;
    yard.relief = 4;
    yard_play(&yard, 100);
    yard.ground = 3;
    yard_play(&yard, 150);
    assert_int_equal(yard.result.blob_count, 0);
    yard.ground = 1;
    yard.paint = 50;
    yard_play(&yard, 10);
    assert_int_equal(yard.scene_changes, 1);
    assert_int_equal(yard.result.blob_count, 0);
    yard.ground = 2;
    yard.feedback.relearn = true;
    yard_play(&yard, 1);
    assert_int_equal(yard.result.blob_count, 0);
}

static void regions_override_verdicts(void **state)
{
    (void)state;
    yard_play(&yard, 30);
    yard.figures[0] = PERSON;
    yard.feedback = (struct vision_feedback){
        .region_count = 2,
        .regions = {{{0, 0, 160, 120}, VISION_REGION_HOLD}, {PERSON.box, VISION_REGION_HEAL}}};
    yard_play(&yard, 2);
    assert_int_equal(yard.most_blobs, 1);
    assert_int_equal(yard.result.blob_count, 0);
    yard.feedback.region_count = 1;
    yard.figures[0].box.width = 0;
    yard_play(&yard, 50);
    assert_mask_is(PERSON.box);
}

static void a_frozen_model_does_not_change(void **state)
{
    (void)state;
    yard.figures[0] = PERSON;
    yard_play(&yard, 30);
    yard.figures[0].box.width = 0;
    yard.params.frozen = true;
    yard_play(&yard, 1);
    struct vision_blob ghost = yard.result.blobs[0];
    yard_play(&yard, 50);
    assert_int_equal(yard.result.blob_count, 1);
    assert_float_equal(yard.result.blobs[0].area, ghost.area, ghost.area / 10.0);
}

static uint64_t eventful_digest(struct vision_stream *stream, struct vision_motion_shape shape)
{
    struct yard busy;
    yard_open(&busy, stream, shape);
    busy.params.elapsed_s = 0.3F;
    busy.figures[0] = (struct figure){{0, 2, shape.width / 5, shape.height / 2}, 5, 30, 20, -10, 0};
    busy.figures[1] = (struct figure){{shape.width - 12, 0, 40, shape.height}, -3, 75, 0, 0, 0};
    for (int n = 0; n < 16; n++) {
        busy.gain = 1 + (float)(n % 8) * 0.15F;
        busy.params.memory_s = n < 14 ? 60 : 0.2F; /* the figures settle */
        busy.tint = (float)n * 0.004F;
        busy.noise = n < 12 ? 3 : 30;
        busy.shift_x = n > 8 ? n % 3 - 1 : 0;
        busy.shift_y = n > 8 ? n % 2 : 0;
        yard_play(&busy, 1);
    }
    yard_close(&busy);
    return busy.digest;
}

static void agrees_with_the_baseline(void **state)
{
    static const struct vision_motion_shape shapes[] = {
        {16, 16, 3, 1}, {203, 117, 3, 5}, {128, 67, 1, 3}, {1031, 40, 3, 8}, {17, 2100, 1, 2}};
    struct vision_stream *stream = backend_stream(state), *baseline = baseline_stream();
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        assert_int_equal(eventful_digest(stream, shapes[i]), eventful_digest(baseline, shapes[i]));
}

#define IN_YARD(test) cmocka_unit_test_setup_teardown(test, open_yard, close_yard)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_YARD(a_person_who_stops_is_held_for_five_memories),
        IN_YARD(a_parked_van_settles_in_one_frame_and_its_gap_heals),
        IN_YARD(a_walker_in_the_first_frame_sheds_the_ghost),
        IN_YARD(a_post_that_was_hidden_in_the_first_frame_is_no_object),
        IN_YARD(a_person_who_stops_before_a_young_model_is_held),
        IN_YARD(water_is_calm_within_a_second_up_to_its_shore),
        IN_YARD(a_still_picture_under_fresh_noise_has_no_blobs),
        IN_YARD(a_calm_picture_is_learned_within_its_memory),
        IN_YARD(a_ghost_heals_within_a_second),
        IN_YARD(light_is_not_motion_and_hides_nobody),
        IN_YARD(the_model_follows_dusk_and_dawn_under_a_person),
        IN_YARD(a_shadow_is_left_out),
        IN_YARD(without_colour_a_faint_plain_figure_is_no_shadow),
        IN_YARD(a_clean_picture_shows_a_dim_slow_body_whole),
        IN_YARD(a_person_shows_in_the_dark_from_the_start),
        IN_YARD(large_plain_objects_have_no_holes),
        IN_YARD(thresholds_follow_the_noise),
        IN_YARD(sensitivity_sets_the_least_contrast),
        IN_YARD(shake_is_not_motion),
        IN_YARD(another_view_is_learned_and_a_very_different_one_at_once),
        IN_YARD(regions_override_verdicts),
        IN_YARD(a_frozen_model_does_not_change),
        ON_EVERY_BACKEND(agrees_with_the_baseline),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
