#include <stdlib.h>
#include <string.h>

#include "gpu/image/image.h"
#include "tests/support/backends.h"
#include "tests/support/frames.h"

static int sample_shown_at(const struct vision_plane *from, struct vision_orientation way, int x,
                           int y)
{
    int width = way.transposed ? from->height : from->width;
    int height = way.transposed ? from->width : from->height;
    x = way.flipped_x ? width - 1 - x : x;
    y = way.flipped_y ? height - 1 - y : y;
    return from->data[(way.transposed ? x : y) * from->stride_bytes +
                      (way.transposed ? y : x) * from->step_bytes];
}

static void expect_drawn(struct vision_stream *stream, const struct vision_frame *original,
                         const struct vision_canvas_params *params,
                         const struct vision_frame *drawn)
{
    assert_int_equal(drawn->channels, original->channels);
    assert_int_equal(drawn->limited_range, original->limited_range);
    int columns = (drawn->planes[0].width + 1) / 2;
    for (int c = 0; c < original->channels; c++) {
        const struct vision_plane *from = &original->planes[c], *to = &drawn->planes[c];
        assert_int_equal(to->width, params->orientation.transposed ? from->height : from->width);
        assert_int_equal(to->height, params->orientation.transposed ? from->width : from->height);
        uint8_t *got = malloc((size_t)to->width * to->height);
        stream_copy_rows(stream, got, to->width, to->data, to->stride_bytes, to->width, to->height);
        assert_int_equal(stream_wait(stream), VISION_OK);
        int shift = c == 0, black = c ? 128 : original->limited_range ? 16 : 0;
        for (int i = 0; i < to->width * to->height; i++) {
            int x = i % to->width, y = i / to->width;
            bool hidden = params->hidden && params->hidden[(y >> shift) * columns + (x >> shift)];
            assert_int_equal(got[i],
                             hidden ? black : sample_shown_at(from, params->orientation, x, y));
        }
        free(got);
    }
}

static struct vision_frame frame_of(const uint8_t *pixels, int width, int height, int variant)
{
    struct vision_frame frame = variant == 2 ? frame_packed(pixels, width, height, 1)
                                             : frame_420(pixels, width, height, variant == 1);
    frame.limited_range = variant != 0;
    return frame;
}

/* Planar, NV12 and grey, from the host and from the device, one after the other on one canvas. */
static void check_canvas(struct vision_stream *stream, const struct vision_canvas_params *params)
{
    uint64_t random = params->width;
    size_t bytes = frame_420_bytes(params->width, params->height);
    uint8_t *pixels = malloc(bytes), *afterwards = malloc(bytes);
    struct arena arena = {.stream = stream};
    uint8_t *device = arena_device(&arena, bytes);
    struct vision_canvas *canvas;
    assert_int_equal(vision_canvas_create(stream, params, &canvas), VISION_OK);
    for (int variant = 0; variant < 3; variant++) {
        for (size_t i = 0; i < bytes; i++)
            pixels[i] = random_next(&random);
        struct vision_frame host = frame_of(pixels, params->width, params->height, variant), drawn;
        stream_copy(stream, device, pixels, bytes);
        assert_int_equal(vision_canvas_draw(canvas, &host, &drawn), VISION_OK);
        expect_drawn(stream, &host, params, &drawn);

        struct vision_frame decoded = frame_of(device, params->width, params->height, variant);
        decoded.on_device = stream->target == TARGET_CUDA;
        assert_int_equal(vision_canvas_draw(canvas, &decoded, &drawn), VISION_OK);
        expect_drawn(stream, &host, params, &drawn);
        /* A decoder predicts its next frames from this one. */
        stream_copy(stream, afterwards, device, bytes);
        assert_int_equal(stream_wait(stream), VISION_OK);
        assert_memory_equal(afterwards, pixels, bytes);
    }
    vision_canvas_destroy(canvas);
    arena_release(&arena);
    free(pixels), free(afterwards);
}

static void frames_are_turned_and_blacked_out(void **state)
{
    static const int sizes[][2] = {{16, 16}, {128, 34}, {83, 69}};
    struct vision_stream *stream = backend_stream(state);
    uint8_t hidden[64 * 35];
    uint64_t random = 1;
    /* Runs of all lengths, so that words of the mask are empty, full and mixed. */
    for (size_t i = 0, run = 0; i < sizeof hidden; run++)
        for (size_t end = i + 1 + random_next(&random) % (run % 3 ? 3 : 60);
             i < end && i < sizeof hidden; i++)
            hidden[i] = run % 2;
    for (int size = 0; size < 3; size++)
        for (int way = 0; way < 16; way++)
            check_canvas(stream, &(struct vision_canvas_params){sizes[size][0],
                                                                sizes[size][1],
                                                                {way & 1, way & 2, way & 4},
                                                                way & 8 ? hidden : NULL});
}

static void a_size_out_of_range_is_refused(void **state)
{
    struct vision_canvas *canvas;
    struct vision_canvas_params params = {.width = 16, .height = VISION_MAX_SIDE + 1};
    assert_int_equal(vision_canvas_create(backend_stream(state), &params, &canvas), VISION_INVALID);
    assert_null(canvas);
}

int main(void)
{
    const struct CMUnitTest tests[] = {ON_EVERY_BACKEND(frames_are_turned_and_blacked_out),
                                       ON_EVERY_BACKEND(a_size_out_of_range_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
