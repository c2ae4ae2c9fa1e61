#include <math.h>
#include <string.h>

#include "gpu/image/pyramid.h"
#include "tests/support/backends.h"
#include "tests/support/frames.h"
#include "tests/support/sparse_lk.h"
#include "tests/support/texture.h"

enum {
    WIDTH = 131,
    HEIGHT = 97,
    POINTS = 60,
};

static int mirrored(int index, int count)
{
    return index < 0 ? -index : index < count ? index : 2 * count - 2 - index;
}

static void check_level(const uint8_t *pixels, int width, int height, const uint8_t *halved,
                        struct plane half)
{
    static const int taps[] = {1, 4, 6, 4, 1};
    for (int i = 0; i < half.width * half.height; i++) {
        int sum = 128;
        for (int tap = 0; tap < 25; tap++)
            sum += taps[tap / 5] * taps[tap % 5] *
                   pixels[mirrored(i / half.width * 2 + tap / 5 - 2, height) * width +
                          mirrored(i % half.width * 2 + tap % 5 - 2, width)];
        assert_int_equal(halved[i], sum / 256);
    }
}

static void check_pyramid(struct vision_stream *stream, int width, int height)
{
    static uint8_t pixels[2][400 * 200];
    uint64_t seed = width;
    for (int i = 0; i < width * height; i++)
        pixels[0][i] = i < 6 * width ? 255 : random_next(&seed);
    struct arena arena = {.stream = stream};
    struct pyramid pyramid = pyramid_allocate(&arena, width, height, 1, PYRAMID_MAX_LEVELS, 3);
    struct plane from = pyramid.levels[0][0] = plane_allocate(&arena, width, height);
    stream_copy_rows(stream, from.data, from.stride, pixels[0], width, width, height);
    pyramid_build(stream, &pyramid, pyramid.level_count);
    for (int level = 1; level < pyramid.level_count; level++) {
        struct plane half = pyramid.levels[level][0];
        uint8_t *halved = pixels[level % 2];
        stream_copy_rows(stream, halved, half.width, half.data, half.stride, half.width,
                         half.height);
        assert_int_equal(stream_wait(stream), VISION_OK);
        check_level(pixels[(level - 1) % 2], from.width, from.height, halved, half);
        from = half;
    }
    arena_release(&arena);
}

static void halving_equals_the_plain_filter(void **state)
{
    struct vision_stream *stream = backend_stream(state);
    static const int sizes[][2] = {{16, 16}, {17, 19}, {25, 25}, {63, 31}, {257, 145}, {400, 200}};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        check_pyramid(stream, sizes[i][0], sizes[i][1]);
    /* The GPU's blocks each take 128x72 pixels. Edges fall on both sides of their seams. */
    for (int i = -15; i <= 17; i++)
        check_pyramid(stream, 128 + i, 72 - i);
}

/* Follows points scattered over and beyond the picture through a shift of (5.3, -3.6). */
static void follow_shift(struct vision_stream *stream, int channels, int window,
                         struct lk_track *tracks)
{
    static uint8_t planes[3][WIDTH * HEIGHT];
    struct lk_params params = LK_DEFAULTS;
    params.window = window;
    struct sparse_lk *tracker;
    struct sparse_lk_shape shape = {WIDTH, HEIGHT, channels, POINTS};
    assert_int_equal(sparse_lk_create(stream, &shape, &tracker), VISION_OK);
    uint64_t seed = 1;
    for (int i = 0; i < POINTS; i++) {
        int margin = i % 2 ? -25 : 20;
        tracks[i] = (struct lk_track){.from = {random_between(&seed, margin, WIDTH - margin),
                                               random_between(&seed, margin, HEIGHT - margin)}};
    }
    for (int step = 0; step < 2; step++) {
        struct vision_frame frame = {.channels = channels};
        for (int i = 0; i < channels; i++) {
            struct texture texture = {i, 128, 120, 5.3F * step, -3.6F * step};
            texture_paint(&texture, (struct vision_box){0, 0, WIDTH, HEIGHT}, planes[i], WIDTH,
                          HEIGHT);
            frame.planes[i] = frame_packed(planes[i], WIDTH, HEIGHT, 1).planes[0];
        }
        assert_int_equal(sparse_lk_update(tracker, &frame, &params, tracks, step * POINTS),
                         VISION_OK);
    }
    sparse_lk_destroy(tracker);
}

static void every_window_gives_the_baselines_bits(void **state)
{
    struct vision_stream *stream = backend_stream(state), *baseline = baseline_stream();
    for (int channels = 1; channels <= 3; channels += 2)
        for (int window = 3; window <= LK_MAX_WINDOW; window += 2) {
            struct lk_track tracks[POINTS], expected[POINTS];
            follow_shift(stream, channels, window, tracks);
            follow_shift(baseline, channels, window, expected);
            for (int i = 0; i < POINTS; i++) {
                assert_memory_equal(tracks + i, expected + i, offsetof(struct lk_track, found) + 1);
                if (i % 2 || window < 11)
                    continue;
                assert_true(tracks[i].found);
                assert_float_equal(tracks[i].to.x - tracks[i].from.x, 5.3, 0.1);
                assert_float_equal(tracks[i].to.y - tracks[i].from.y, -3.6, 0.1);
            }
        }
}

static void loses_plain_ground_and_refuses_bad_input(void **state)
{
    static const uint8_t pixels[16 * 16];
    struct vision_stream *stream = backend_stream(state);
    struct vision_frame frame = frame_packed(pixels, 16, 16, 1);
    struct lk_params params = LK_DEFAULTS;
    struct lk_track tracks[] = {{.from = {8, 8}}, {.from = {1e30F, 8}}, {.from = {NAN, 8}}};
    struct sparse_lk *tracker;
    struct sparse_lk_shape shape = {16, 16, 2, 3};
    assert_int_equal(sparse_lk_create(stream, &shape, &tracker), VISION_INVALID);
    shape.channels = 1;
    assert_int_equal(sparse_lk_create(stream, &shape, &tracker), VISION_OK);
    assert_int_equal(sparse_lk_update(tracker, &frame, &params, tracks, 1), VISION_INVALID);
    assert_non_null(strstr(vision_error(), "no earlier frame"));
    assert_int_equal(sparse_lk_update(tracker, &frame, &params, NULL, 0), VISION_OK);
    assert_int_equal(sparse_lk_update(tracker, &frame, &params, tracks, 2), VISION_OK);
    assert_false(tracks[0].found || tracks[1].found);
    assert_int_equal(sparse_lk_update(tracker, &frame, &params, tracks, 3), VISION_INVALID);
    assert_non_null(strstr(vision_error(), "point 2"));
    params.window = 20;
    assert_int_equal(sparse_lk_update(tracker, &frame, &params, tracks, 1), VISION_INVALID);
    sparse_lk_destroy(tracker);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_BACKEND(halving_equals_the_plain_filter),
        ON_EVERY_BACKEND(every_window_gives_the_baselines_bits),
        ON_EVERY_BACKEND(loses_plain_ground_and_refuses_bad_input),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
