#include "gpu/motion/cells.h"
#include "tests/support/backends.h"
#include "tests/support/frames.h"

static void expect_means(const struct vision_cells *shape, int side, const uint8_t *means,
                         const struct vision_plane *plane)
{
    for (int cell = 0; cell < shape->width * shape->height; cell++) {
        int left = cell % shape->width * side, top = cell / shape->width * side;
        double sum = 0, count = 0;
        for (int y = top; y < top + side && y < plane->height; y++)
            for (int x = left; x < left + side && x < plane->width; x++, count++)
                sum += plane->data[y * plane->width + x];
        assert_float_equal(means[cell], sum / count, 0.501);
    }
}

static void check_size(struct vision_stream *stream, int width, int height, int side)
{
    struct arena arena = {.stream = stream};
    struct vision_cells shape = cells_shape(width, height);
    assert_int_equal(shape.side, side);
    size_t bytes = frame_420_bytes(width, height), cells = (size_t)shape.width * shape.height;
    uint8_t *pixels = arena_pinned(&arena, bytes), *moving = arena_pinned(&arena, bytes);
    uint64_t random = width;
    for (size_t i = 0; i < bytes; i++) {
        pixels[i] = random_next(&random);
        moving[i] = pixels[i] > 180 ? 255 : 0;
    }
    struct cells_args args = {image_allocate(&arena, width, height, 3, 1),
                              bit_mask_allocate(&arena, width, height),
                              shape.width,
                              shape.height,
                              side,
                              arena_pinned(&arena, 4 * cells)};
    struct vision_frame frame = frame_420(pixels, width, height, false);
    for (int c = 0; c < 3; c++) {
        const struct plane *to = &args.frame.planes[c];
        stream_fill(stream, to->data, 255, (size_t)to->stride * to->height);
        stream_copy_rows(stream, to->data, to->stride, frame.planes[c].data, to->width, to->width,
                         to->height);
    }
    assert_int_equal(bit_mask_write(stream, &args.mask, moving), VISION_OK);
    KERNELS(stream, cells)->measure(stream, &args);
    assert_int_equal(stream_wait(stream), VISION_OK);
    expect_means(&shape, side, args.out, &(struct vision_plane){moving, width, height, width, 1});
    for (int c = 0; c < 3; c++)
        expect_means(&shape, c ? side / 2 : side, args.out + (c + 1) * cells, &frame.planes[c]);
    arena_release(&arena);
}

static void cells_are_means(void **state)
{
    static const int sizes[][3] = {{17, 19, 2},   {512, 16, 2},   {513, 21, 4},
                                   {1921, 35, 8}, {23, 2051, 16}, {8192, 33, 32}};
    struct vision_stream *stream = backend_stream(state);
    for (int i = 0; i < 6; i++)
        check_size(stream, sizes[i][0], sizes[i][1], sizes[i][2]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {ON_EVERY_BACKEND(cells_are_means)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
