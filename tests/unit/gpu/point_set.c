#include <math.h>
#include <string.h>

#include "tests/support/backends.h"
#include "tests/support/point_rig.h"
#include "tests/support/texture.h"

enum {
    WIDTH = 243,
    HEIGHT = 161,
};

static const struct vision_box whole = {0, 0, WIDTH, HEIGHT};
static uint8_t pixels[WIDTH * HEIGHT], mask[WIDTH * HEIGHT];

/* The rig under test, and one on the baseline that must give the same bits. */
static struct point_rig rig, twin;
static const struct vision_motion_result *const result = &rig.result;

static void start(void **state)
{
    assert_int_equal(point_rig_open(&rig, backend_stream(state), WIDTH, HEIGHT), VISION_OK);
    assert_int_equal(point_rig_open(&twin, baseline_stream(), WIDTH, HEIGHT), VISION_OK);
}

static void finish(void)
{
    arena_release(&rig.arena);
    arena_release(&twin.arena);
}

static void paint_ground(float brightness, float shake_x, float shake_y)
{
    struct texture ground = {1, 120 * brightness, 80 * brightness, shake_x, shake_y};
    texture_paint(&ground, whole, pixels, WIDTH, HEIGHT);
    memset(mask, 0, sizeof mask);
}

static void paint_figure(struct vision_box box, uint32_t seed, float contrast)
{
    struct texture clothes = {seed, 100, contrast, box.x, box.y}, solid = {.mean = 255};
    texture_paint(&clothes, box, pixels, WIDTH, HEIGHT);
    texture_paint(&solid, box, mask, WIDTH, HEIGHT);
}

static void step(float elapsed_s)
{
    twin.restart = rig.restart;
    assert_int_equal(point_rig_step(&rig, pixels, mask, elapsed_s), VISION_OK);
    assert_int_equal(point_rig_step(&twin, pixels, mask, elapsed_s), VISION_OK);
    assert_true(result->shake_x == twin.result.shake_x && result->shake_y == twin.result.shake_y);
    assert_int_equal(result->point_count, twin.result.point_count);
    assert_memory_equal(result->points, twin.result.points,
                        result->point_count * sizeof *result->points);
    for (int i = 1; i < result->point_count; i++)
        assert_true(result->points[i].id > result->points[i - 1].id);
}

/* The points on `blob` that have been followed for `age` frames and last moved by (dx, dy). */
static int count_points(int blob, int age, float dx, float dy)
{
    int count = 0;
    for (int i = 0; i < result->point_count; i++) {
        const struct vision_point *point = result->points + i;
        count += point->blob == blob && point->age == age &&
                 hypotf(point->dx - dx, point->dy - dy) < 0.5F;
    }
    return count;
}

static void follows_a_faint_small_figure_beside_a_runner(void **state)
{
    start(state);
    for (int frame = 0; frame < 5; frame++) {
        paint_ground(1, 0, 0);
        paint_figure((struct vision_box){10 + 45 * frame, 70 + frame, 20, 56}, 2, 60);
        paint_figure((struct vision_box){200 - 2 * frame, 20, 7, 20}, 3, 15);
        step(0.2F);
        assert_in_range(count_points(0, frame, frame ? 45 : 0, frame > 0), 10, 120);
        assert_in_range(count_points(1, frame, frame ? -2 : 0, 0), 3, 8);
    }
    paint_ground(1, 0, 0);
    for (int frame = 0; frame < 3; frame++)
        step(0.2F);
    assert_int_equal(result->point_count, 0);
    finish();
}

static void tells_apart_two_who_cross_and_survives_a_dropped_frame(void **state)
{
    start(state);
    static const int frames[] = {0, 1, 2, 5, 6};
    for (int i = 0; i < 5; i++) {
        paint_ground(1, 0, 0);
        paint_figure((struct vision_box){60 + 5 * frames[i], 40, 20, 56}, 2, 60);
        paint_figure((struct vision_box){128 - 4 * frames[i], 50, 20, 50}, 3, 60);
        step(i ? 0.1F * (float)(frames[i] - frames[i - 1]) : 0);
    }
    assert_true(count_points(0, 4, 5, 0) >= 5 && count_points(0, 4, -4, 0) >= 5);
    finish();
}

static void follows_a_walker_who_changes_pace_between_distant_frames(void **state)
{
    start(state);
    static const int lefts[] = {10, 50, 70, 125, 110};
    for (int i = 0; i < 5; i++) {
        paint_ground(1, 0, 0);
        paint_figure((struct vision_box){lefts[i], 70, 20, 56}, 2, 60);
        step(1);
        assert_true(count_points(0, i, i ? (float)(lefts[i] - lefts[i - 1]) : 0, 0) >= 10);
    }
    finish();
}

static void every_blob_gets_points_when_slots_run_short(void **state)
{
    start(state);
    for (int frame = 0; frame < 3; frame++) {
        paint_ground(1, 0, 0);
        for (int i = 0; i < 160; i++)
            paint_figure((struct vision_box){i % 16 * 15 + frame, i / 16 * 16, 14, 15}, i, 90);
        step(0.1F);
        assert_int_equal(result->point_count, VISION_MAX_POINTS);
        for (int blob = 0; blob < 160; blob++)
            assert_true(count_points(blob, frame, frame > 0, 0) > 0);
    }
    finish();
}

static void measures_shake_without_drift_and_returns_to_zero(void **state)
{
    start(state);
    for (int frame = 0; frame < 50; frame++) {
        float reach = frame >= 5 && frame < 40 ? 4 : 0;
        float x = reach * sinf(frame * 1.9F), y = reach * cosf(frame * 1.3F);
        paint_ground(1, x, y);
        paint_figure((struct vision_box){4 * frame, 30, 70, 100}, 2, 60);
        step(2);
        assert_true(hypotf(result->shake_x - x, result->shake_y - y) < 0.2F);
    }
    assert_true(result->shake_x == 0 && result->shake_y == 0);
    finish();
}

static void a_steady_camera_has_no_shake(void **state)
{
    start(state);
    for (int frame = 0; frame < 40; frame++) {
        /* Water over most of the picture, the light changing, then a lorry, then a new view. */
        paint_ground(1 - 0.01F * frame, frame >= 35 ? 12 : 0, 0);
        struct texture water = {9 + frame / 3, 120, 90, 1.5F * frame, 0};
        if (frame < 20)
            texture_paint(&water, (struct vision_box){0, 40, WIDTH, HEIGHT}, pixels, WIDTH, HEIGHT);
        else if (frame < 33)
            paint_figure((struct vision_box){2 * frame - 60, 35, WIDTH, HEIGHT}, 2, 90);
        step(0.2F);
        assert_true(result->shake_x == 0 && result->shake_y == 0);
    }
    finish();
}

static void a_restart_takes_the_frame_as_the_view(void **state)
{
    start(state);
    for (int frame = 0; frame < 8; frame++) {
        paint_ground(1, frame >= 5 ? 3 : 0, 0);
        rig.restart = frame == 6;
        step(1);
        assert_float_equal(result->shake_x, frame == 5 ? 3 : 0, 0.1);
    }
    finish();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_BACKEND(follows_a_faint_small_figure_beside_a_runner),
        ON_EVERY_BACKEND(tells_apart_two_who_cross_and_survives_a_dropped_frame),
        ON_EVERY_BACKEND(follows_a_walker_who_changes_pace_between_distant_frames),
        ON_EVERY_BACKEND(every_blob_gets_points_when_slots_run_short),
        ON_EVERY_BACKEND(measures_shake_without_drift_and_returns_to_zero),
        ON_EVERY_BACKEND(a_steady_camera_has_no_shake),
        ON_EVERY_BACKEND(a_restart_takes_the_frame_as_the_view),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
