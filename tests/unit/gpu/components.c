#include <stdlib.h>
#include <string.h>

#include "gpu/image/components.h"
#include "tests/support/backends.h"

struct found {
    struct vision_blob blob;
    int first_pixel;
};

/* Clears the component of one pixel, by flooding, and measures it. */
static struct vision_blob flood(uint8_t *pixels, int width, int height, int start, int *stack)
{
    int left = width, top = height, right = 0, bottom = 0, area = 0, depth = 0;
    double sum_x = 0, sum_y = 0;
    pixels[stack[depth++] = start] = 0;
    while (depth > 0) {
        int x = stack[--depth] % width, y = stack[depth] / width;
        area++, sum_x += x, sum_y += y;
        left = x < left ? x : left, right = x > right ? x : right;
        top = y < top ? y : top, bottom = y > bottom ? y : bottom;
        for (int v = y - 1; v <= y + 1; v++)
            for (int u = x - 1; u <= x + 1; u++)
                if (u >= 0 && v >= 0 && u < width && v < height && pixels[v * width + u])
                    pixels[stack[depth++] = v * width + u] = 0;
    }
    return (struct vision_blob){.box = {left, top, right - left + 1, bottom - top + 1},
                                .area = area,
                                .centre_x = sum_x / area,
                                .centre_y = sum_y / area};
}

static int by_rank(const void *first, const void *second)
{
    const struct found *a = first, *b = second;
    int larger = b->blob.area - a->blob.area;
    return larger ? larger : a->first_pixel - b->first_pixel;
}

static void expect_blobs(const struct blob_list *list, uint8_t *pixels, int width, int height,
                         int min_area)
{
    int *stack = test_malloc(sizeof *stack * width * height), count = 0, total = 0;
    struct found *found = test_malloc(sizeof *found * width * height / 2);
    for (int i = 0; i < width * height; i++)
        if (pixels[i]) {
            found[count] = (struct found){flood(pixels, width, height, i, stack), i};
            total += found[count].blob.area;
            count += found[count].blob.area >= min_area;
        }
    qsort(found, count, sizeof *found, by_rank);
    assert_int_equal(list->foreground_pixels, total);
    assert_int_equal(list->count, count < VISION_MAX_BLOBS ? count : VISION_MAX_BLOBS);
    for (int i = 0; i < list->count; i++) {
        assert_memory_equal(&list->blobs[i].box, &found[i].blob.box, sizeof(struct vision_box));
        assert_int_equal(list->blobs[i].area, found[i].blob.area);
        assert_float_equal(list->blobs[i].centre_x, found[i].blob.centre_x, 1e-3);
        assert_float_equal(list->blobs[i].centre_y, found[i].blob.centre_y, 1e-3);
    }
    test_free(stack);
    test_free(found);
}

/* Noise from empty to full, then the most components possible, a chequer, and one long snake. */
static bool pattern_at(int pattern, int x, int y, int height, uint64_t *random)
{
    static const double densities[] = {0, 0.02, 0.25, 0.41, 0.6, 0.95, 1};
    switch (pattern) {
    case 7:
        return x % 2 == 0 && y % 2 == 0;
    case 8:
        return (x + y) % 2;
    case 9:
        return x % 2 == 0 || y == (x % 4 == 1 ? height - 1 : 0);
    default:
        return random_between(random, 0, 1) < densities[pattern];
    }
}

static void blobs_match_flooding(void **state)
{
    static const int sizes[][2] = {{16, 16}, {64, 17}, {97, 33}, {417, 203}};
    struct arena arena = {.stream = backend_stream(state)};
    uint64_t random = 1;
    for (int size = 0; size < 4; size++) {
        int width = sizes[size][0], height = sizes[size][1];
        struct bit_mask mask = bit_mask_allocate(&arena, width, height);
        struct blob_list *list = arena_pinned(&arena, sizeof *list);
        struct blob_map map = blob_map_allocate(&arena, &mask, arena_device(&arena, sizeof *list));
        uint8_t *pixels = arena_pinned(&arena, (size_t)width * height);
        for (int pattern = 0; pattern < 10; pattern++) {
            for (int i = 0; i < width * height; i++)
                pixels[i] = pattern_at(pattern, i % width, i / width, height, &random);
            int min_area = pattern == 3 ? 5 : 1;
            assert_int_equal(bit_mask_write(arena.stream, &mask, pixels), VISION_OK);
            stream_batch(arena.stream);
            blob_map_update(arena.stream, &map, min_area);
            stream_download(arena.stream, list, map.list, sizeof *list);
            assert_int_equal(stream_wait(arena.stream), VISION_OK);
            expect_blobs(list, pixels, width, height, min_area);
        }
        arena_release(&arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {ON_EVERY_BACKEND(blobs_match_flooding)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
