#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/image/image.h"
#include "tests/support/backends.h"
#include "tests/support/frames.h"

static double area_average(const struct vision_plane *from, const struct vision_plane *to, int x,
                           int y)
{
    double wide = (double)from->width / to->width, tall = (double)from->height / to->height;
    double sum = 0;
    for (int v = (int)(y * tall); v < from->height && v < (y + 1) * tall; v++)
        for (int u = (int)(x * wide); u < from->width && u < (x + 1) * wide; u++)
            sum += from->data[v * from->stride_bytes + u * from->step_bytes] *
                   (fmin(u + 1, (x + 1) * wide) - fmax(u, x * wide)) *
                   (fmin(v + 1, (y + 1) * tall) - fmax(v, y * tall));
    return sum / (wide * tall);
}

static void expect_scaled(const struct vision_frame *from, const struct vision_frame *to)
{
    for (int c = 0; c < 3; c++) {
        const struct vision_plane *plane = &to->planes[c];
        for (int i = 0; i < plane->width * plane->height; i++) {
            double level = 128;
            if (c < from->channels)
                level = area_average(&from->planes[c], plane, i % plane->width, i / plane->width);
            if (from->limited_range)
                level = c ? 128 + (level - 128) * 255 / 224 : (level - 16) * 255 / 219;
            assert_float_equal(plane->data[i], fmin(fmax(level, 0), 255), 0.52);
        }
    }
}

static uint8_t *read_picture(struct vision_stream *stream, const struct vision_frame *frame,
                             int width, int height)
{
    uint8_t *pixels = malloc(frame_420_bytes(width, height));
    struct vision_frame layout = frame_420(pixels, width, height, false);
    struct vision_picture picture = {width, height, {0}};
    for (int c = 0; c < 3; c++)
        picture.planes[c] = (uint8_t *)layout.planes[c].data;
    assert_int_equal(vision_picture_read(stream, frame, &picture), VISION_OK);
    return pixels;
}

enum layout {
    GREY,
    PLANAR,
    NV12,
    NV21,
    PACKED,
    HIGH_BYTES,
    LAYOUT_COUNT
};

static size_t layout_bytes(enum layout layout, int width, int height)
{
    size_t pixels = (size_t)width * height, subsampled = frame_420_bytes(width, height);
    return layout == GREY         ? pixels
           : layout == PACKED     ? 3 * pixels
           : layout == HIGH_BYTES ? 2 * subsampled
                                  : subsampled;
}

static struct vision_frame layout_frame(enum layout layout, const uint8_t *bytes, int width,
                                        int height)
{
    if (layout == GREY || layout == PACKED)
        return frame_packed(bytes, width, height, layout == GREY ? 1 : 3);
    struct vision_frame frame = frame_420(bytes, width, height, layout != PLANAR);
    if (layout == NV21)
        frame.planes[1].data++, frame.planes[2].data--;
    for (struct vision_plane *p = frame.planes; layout == HIGH_BYTES && p < frame.planes + 3; p++)
        *p = (struct vision_plane){bytes + 2 * (p->data - bytes) + 1, p->width, p->height,
                                   2 * p->stride_bytes, 2 * p->step_bytes};
    return frame;
}

/* The source has no byte to spare, so that a sanitizer sees any read past its end. */
static void check_layout(struct vision_stream *stream, struct vision_stream *baseline,
                         enum layout layout, const int *size, bool limited_range)
{
    uint64_t random = size[0];
    size_t bytes = layout_bytes(layout, size[0], size[1]);
    uint8_t *source = malloc(bytes);
    for (size_t i = 0; i < bytes; i++)
        source[i] = random_next(&random);
    struct vision_frame frame = layout_frame(layout, source, size[0], size[1]);
    frame.limited_range = limited_range;
    uint8_t *expected = read_picture(baseline, &frame, size[2], size[3]);
    uint8_t *from_host = read_picture(stream, &frame, size[2], size[3]);
    struct vision_frame result = frame_420(from_host, size[2], size[3], false);
    expect_scaled(&frame, &result);
    assert_memory_equal(from_host, expected, frame_420_bytes(size[2], size[3]));

    struct arena arena = {.stream = stream};
    uint8_t *device = arena_device(&arena, bytes);
    stream_copy(stream, device, source, bytes);
    frame = layout_frame(layout, device, size[0], size[1]);
    frame.limited_range = limited_range;
    frame.on_device = stream->target == TARGET_CUDA;
    uint8_t *from_device = read_picture(stream, &frame, size[2], size[3]);
    assert_memory_equal(from_device, expected, frame_420_bytes(size[2], size[3]));

    /* At an odd place in its block, as a cropped picture is. */
    uint8_t *pinned = (uint8_t *)arena_pinned(&arena, bytes + 3) + 3;
    frame = layout_frame(layout, memcpy(pinned, source, bytes), size[0], size[1]);
    frame.limited_range = limited_range;
    uint8_t *from_pinned = read_picture(stream, &frame, size[2], size[3]);
    assert_memory_equal(from_pinned, expected, frame_420_bytes(size[2], size[3]));
    arena_release(&arena);
    free(source), free(expected), free(from_host), free(from_device), free(from_pinned);
}

static void every_layout_is_averaged(void **state)
{
    static const int sizes[][4] = {{96, 18, 96, 18},  {83, 21, 83, 21},  {192, 27, 128, 18},
                                   {131, 40, 65, 19}, {333, 77, 37, 11}, {19, 17, 70, 41},
                                   {8192, 3, 1, 1},   {1, 1, 8192, 2}};
    struct vision_stream *stream = backend_stream(state), *baseline = baseline_stream();
    for (int size = 0; size < 8; size++)
        for (int layout = 0; layout < LAYOUT_COUNT; layout++)
            for (int limited = 0; limited < 2; limited++)
                check_layout(stream, baseline, layout, sizes[size], limited);
}

static void bad_frames_are_refused(void **state)
{
    struct vision_stream *stream = backend_stream(state);
    static uint8_t pixels[16 * 16 * 3];
    struct vision_picture picture = {16, 16, {pixels, pixels, pixels}};
    struct vision_frame good = frame_packed(pixels, 16, 16, 3), bad[4] = {good, good, good, good};
    bad[0].channels = 2;
    bad[1].planes[2].data = NULL;
    bad[2].planes[0].stride_bytes = -48;
    bad[3].planes[0].height = VISION_MAX_SIDE + 1;
    for (int i = 0; i < 4; i++)
        assert_int_equal(vision_picture_read(stream, &bad[i], &picture), VISION_INVALID);
    assert_non_null(strstr(vision_error(), "16x8193"));
    picture.width = 0;
    assert_int_equal(vision_picture_read(stream, &good, &picture), VISION_INVALID);
}

int main(void)
{
    const struct CMUnitTest tests[] = {ON_EVERY_BACKEND(every_layout_is_averaged),
                                       ON_EVERY_BACKEND(bad_frames_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
