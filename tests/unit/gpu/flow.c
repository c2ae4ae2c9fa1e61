#include <math.h>
#include <string.h>

#include "tests/support/backends.h"
#include "tests/support/frames.h"
#include "tests/support/sparse_lk.h"
#include "tests/support/texture.h"

enum {
    WIDTH = 331, /* enough pixels for each of the GPU's tile shapes */
    HEIGHT = 235,
    PIXELS = WIDTH * HEIGHT,
};

static uint8_t pixels[3][PIXELS];
static struct vision_vector field[PIXELS], other[PIXELS];

/* The top half moves by (3.4, -1.7) a frame; of the bottom half, the left moves back. */
static int paint_frames(void **state)
{
    (void)state;
    for (int i = 0; i < 3; i++) {
        struct texture still = {1, 128, 110, 0, 0}, top = {2, 128, 110, 3.4F * i, -1.7F * i};
        struct texture back = {3, 128, 110, -2.0F * i, 0};
        texture_paint(&still, (struct vision_box){0, 0, WIDTH, HEIGHT}, pixels[i], WIDTH, HEIGHT);
        texture_paint(&top, (struct vision_box){0, 0, WIDTH, 120}, pixels[i], WIDTH, HEIGHT);
        texture_paint(&back, (struct vision_box){0, 120, 160, HEIGHT}, pixels[i], WIDTH, HEIGHT);
    }
    return 0;
}

static void push(struct vision_flow *flow, int number)
{
    struct vision_frame frame = frame_packed(pixels[number], WIDTH, HEIGHT, 1);
    assert_int_equal(vision_flow_push(flow, &frame), VISION_OK);
}

static void compute(struct vision_flow *flow, const struct vision_vector *initial,
                    struct vision_vector *out)
{
    assert_int_equal(vision_flow_compute(flow, initial), VISION_OK);
    assert_int_equal(vision_flow_read(flow, out), VISION_OK);
}

/* From the second frame to the third. */
static struct vision_flow *measure(struct vision_stream *stream, struct vision_flow_params params,
                                   struct vision_vector *out)
{
    struct vision_flow *flow;
    assert_int_equal(vision_flow_create(stream, WIDTH, HEIGHT, &params, &flow), VISION_OK);
    push(flow, 1);
    push(flow, 2);
    compute(flow, NULL, out);
    return flow;
}

static double top_error(const struct vision_vector *flow)
{
    double sum = 0;
    for (int y = 20; y < 90; y++)
        for (int x = 20; x < 300; x++)
            sum += hypot(flow[y * WIDTH + x].x - 3.4, flow[y * WIDTH + x].y + 1.7);
    return sum / (70 * 280);
}

static void every_option_finds_the_motion_as_the_baseline_does(void **state)
{
    struct vision_stream *stream = backend_stream(state), *baseline = baseline_stream();
    const struct vision_flow_params options[] = {
        vision_flow_defaults(VISION_FLOW_FARNEBACK),
        vision_flow_defaults(VISION_FLOW_LK),
        {VISION_FLOW_FARNEBACK, 4, 0.5F, false, 15, false, 3, 0, 5, 1.2F},
        {VISION_FLOW_FARNEBACK, 3, 0.6F, false, VISION_FLOW_MAX_WINDOW, true, 2, 0.1F, 7, 1.5F},
        {VISION_FLOW_LK, 2, 0.3F, false, 7, true, 6, 1, 0, 0},
    };
    for (size_t option = 0; option < sizeof options / sizeof *options; option++) {
        vision_flow_destroy(measure(stream, options[option], field));
        vision_flow_destroy(measure(baseline, options[option], other));
        double apart = 0;
        for (int i = 0; i < PIXELS; i++)
            apart += hypotf(field[i].x - other[i].x, field[i].y - other[i].y) / PIXELS;
        assert_true(top_error(field) < 0.15);
        assert_true(apart < 0.01);
    }
}

static void video_equals_separate_pairs(void **state)
{
    struct vision_flow *flow =
        measure(backend_stream(state), vision_flow_defaults(VISION_FLOW_FARNEBACK), other);
    push(flow, 1);
    compute(flow, NULL, field);
    assert_float_equal(field[50 * WIDTH + 100].x, -3.4, 0.1);
    push(flow, 2);
    compute(flow, NULL, field);
    assert_memory_equal(field, other, sizeof field);
    vision_flow_destroy(flow);
}

static void an_initial_field_replaces_coarse_levels(void **state)
{
    struct vision_flow_params params = vision_flow_defaults(VISION_FLOW_LK);
    params.levels = params.iterations = 1;
    struct vision_flow *flow = measure(backend_stream(state), params, field);
    assert_true(top_error(field) > 0.5);
    for (int i = 0; i < PIXELS; i++)
        other[i] = (struct vision_vector){3, -2};
    compute(flow, other, field);
    assert_true(top_error(field) < 0.1);
    other[WIDTH + 5].y = NAN;
    assert_int_equal(vision_flow_compute(flow, other), VISION_INVALID);
    assert_non_null(strstr(vision_error(), "(5, 1)"));
    vision_flow_destroy(flow);
}

static void quality_is_that_of_a_tracked_point(void **state)
{
    static float error[PIXELS], eigenvalue[PIXELS];
    struct vision_stream *stream = backend_stream(state);
    struct vision_flow *flow = measure(stream, vision_flow_defaults(VISION_FLOW_LK), field);
    assert_int_equal(vision_flow_quality(flow, VISION_FLOW_ERROR, error), VISION_OK);
    assert_int_equal(vision_flow_quality(flow, VISION_FLOW_MIN_EIGENVALUE, eigenvalue), VISION_OK);
    vision_flow_destroy(flow);
    struct sparse_lk *tracker;
    struct sparse_lk_shape shape = {WIDTH, HEIGHT, 1, 1};
    struct lk_params params = LK_DEFAULTS;
    struct lk_track track = {.from = {100, 50}};
    params.window = 13;
    assert_int_equal(sparse_lk_create(stream, &shape, &tracker), VISION_OK);
    for (int i = 0; i < 2; i++) {
        struct vision_frame frame = frame_packed(pixels[1 + i], WIDTH, HEIGHT, 1);
        assert_int_equal(sparse_lk_update(tracker, &frame, &params, &track, i), VISION_OK);
    }
    sparse_lk_destroy(tracker);
    assert_float_equal(error[50 * WIDTH + 100], track.error, 0.1);
    assert_true(eigenvalue[50 * WIDTH + 100] == track.min_eigenvalue);
    assert_true(error[120 * WIDTH + 100] > 3 * track.error); /* where two motions meet */
    assert_true(error[PIXELS - 1] < 0.1F && eigenvalue[PIXELS - 1] > 0);
}

static void zones_average_their_moving_pixels(void **state)
{
    static uint8_t inside[PIXELS];
    static const struct vision_box boxes[] = {{0, 0, WIDTH, 100},
                                              {0, 140, WIDTH, HEIGHT},
                                              {180, 140, WIDTH, HEIGHT},
                                              {0, 0, 140, HEIGHT},
                                              {0}};
    struct vision_flow *flow =
        measure(backend_stream(state), vision_flow_defaults(VISION_FLOW_FARNEBACK), field);
    for (int i = 0; i < 5; i++) {
        memset(inside, 0, sizeof inside);
        texture_paint(&(struct texture){.mean = 1}, boxes[i], inside, WIDTH, HEIGHT);
        struct vision_flow_zone leftward = {inside, {-1, 0}, 0.5F};
        assert_int_equal(vision_flow_add_zone(flow, &leftward), VISION_OK);
    }
    struct vision_zone_flow zones[5];
    static const int frames[][2] = {{0, 1}, {1, 1}, {1, 2}};
    for (int i = 0; i < 3; i++) {
        push(flow, frames[i][0]);
        push(flow, frames[i][1]);
        assert_int_equal(vision_flow_compute(flow, NULL), VISION_OK);
        assert_int_equal(vision_flow_zones(flow, (struct vision_vector){0, 0}, 0.5F, zones),
                         VISION_OK);
        assert_int_equal(zones[0].moving_share > 0, i == 2);
    }
    assert_true(hypot(zones[0].mean.x - 3.4, zones[0].mean.y + 1.7) < 0.1);
    assert_true(hypotf(zones[1].mean.x + 2, zones[1].mean.y) < 0.1);
    assert_true(zones[1].moving_share > 0.25F && zones[1].moving_share < 0.5F);
    assert_true(zones[0].heading_share < 0.01F && zones[1].heading_share > 0.99F);
    assert_true(zones[2].moving_share == 0 && zones[2].mean.x == 0 && zones[4].moving_share == 0);
    assert_float_equal(zones[3].heading_share, 0.45, 0.1);
    assert_int_equal(vision_flow_zones(flow, (struct vision_vector){3.4F, -1.7F}, 0.5F, zones),
                     VISION_OK);
    assert_true(zones[0].moving_share < 0.02F);
    vision_flow_destroy(flow);
}

static void plain_tiny_frames_have_no_flow_and_bad_input_is_refused(void **state)
{
    struct vision_stream *stream = backend_stream(state);
    static const uint8_t black[16 * 16];
    struct vision_frame frame = frame_packed(black, 16, 16, 1);
    const struct vision_flow_params good = {
        VISION_FLOW_FARNEBACK, 9, 0.8F, false, 41, false, 2, 0, 7, 1};
    struct vision_flow_params bad[] = {good, good, good, good, good, good};
    bad[0].window = 12;
    bad[1].radius = 6;
    bad[2].fast_pyramid = true;
    bad[3].pyramid_scale = 1;
    bad[4].sigma = NAN;
    bad[5].levels = 0;
    struct vision_flow *flow;
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_int_equal(vision_flow_create(stream, 16, 16, bad + i, &flow), VISION_INVALID);
    assert_int_equal(vision_flow_create(stream, 16, 16, &good, &flow), VISION_OK);
    assert_int_equal(vision_flow_push(flow, &frame), VISION_OK);
    assert_int_equal(vision_flow_compute(flow, NULL), VISION_INVALID);
    assert_int_equal(vision_flow_push(flow, &frame), VISION_OK);
    assert_int_equal(vision_flow_read(flow, field), VISION_INVALID);
    compute(flow, NULL, field);
    for (int i = 0; i < 16 * 16; i++)
        assert_true(hypotf(field[i].x, field[i].y) < 1e-3F);
    vision_flow_destroy(flow);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_BACKEND(every_option_finds_the_motion_as_the_baseline_does),
        ON_EVERY_BACKEND(video_equals_separate_pairs),
        ON_EVERY_BACKEND(an_initial_field_replaces_coarse_levels),
        ON_EVERY_BACKEND(quality_is_that_of_a_tracked_point),
        ON_EVERY_BACKEND(zones_average_their_moving_pixels),
        ON_EVERY_BACKEND(plain_tiny_frames_have_no_flow_and_bad_input_is_refused),
    };
    return cmocka_run_group_tests(tests, paint_frames, NULL);
}
