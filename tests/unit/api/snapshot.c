/* Stored snapshots, and what is made of them on request. */
#include "api/image/snapshot.h"

#include "tests/support/unit.h"

#include <stdlib.h>
#include <string.h>

static struct encoded store_grey(int width, int height, const struct object_marks *marks)
{
    struct image picture;
    assert_true(image_create(&picture, IMAGE_YUV420, width, height, NULL));
    for (int i = 0; i < 3; i++)
        memset(picture.planes[i], 128,
               (size_t)image_row_bytes(&picture, i) * image_rows(&picture, i));
    struct encoded file;
    assert_true(marks ? snapshot_encode(&picture, marks, &file, NULL)
                      : jpeg_encode(&picture, &file, NULL));
    image_free(&picture);
    return file;
}

/* Takes over `file`, and returns how many of its pixels are drawn on. */
static int present(struct encoded file, struct snapshot_style style, int width, int height)
{
    struct image picture;
    assert_true(snapshot_present(&file, style, NULL));
    assert_true(jpeg_decode(&file, 0, &picture, NULL));
    assert_int_equal(picture.width, width);
    assert_int_equal(picture.height, height);
    int drawn = 0;
    for (int i = 0; i < width * height; i++)
        drawn += abs(picture.planes[0][i] - 128) > 8;
    image_free(&picture);
    free(file.bytes);
    return drawn;
}

static void boxes_are_drawn_unless_refused_at_any_size(void **state)
{
    (void)state;
    static const struct object_marks one = {1, {{7, {0.25F, 0.25F, 0.5F, 0.5F}, 0, ""}}};
    for (int side = 129; side <= 136; side++) {
        for (int width = 16; width <= 160; width += 9) {
            int shown = width < side ? width : side;
            struct snapshot_style plain = {true, width}, boxed = {false, width};
            assert_int_equal(present(store_grey(side, side, &one), plain, shown, shown), 0);
            assert_true(present(store_grey(side, side, &one), boxed, shown, shown) > shown);
        }
    }
}

static void the_most_objects_are_noted_with_their_labels(void **state)
{
    (void)state;
    struct object_marks marks = {TRACKS_MAX_OBJECTS, {{0}}}, read;
    for (int i = 0; i < marks.count; i++)
        marks.items[i] =
            (struct mark){UINT32_MAX - i, {1.2345e-7F, 0.12345F, 0.5F, 1}, 12.5F, "traffic light"};
    struct encoded file = store_grey(32, 32, &marks);
    assert_memory_equal(file.bytes + 6, "JFIF", 4);
    snapshot_marks(&file, &read);
    assert_memory_equal(&read, &marks, sizeof marks);
    free(file.bytes);
}

static void a_snapshot_with_its_boxes_drawn_in_is_sent_as_it_is(void **state)
{
    (void)state;
    struct encoded file = store_grey(64, 48, NULL), stored = file;
    assert_true(snapshot_present(&file, (struct snapshot_style){0}, NULL));
    assert_memory_equal(&file, &stored, sizeof file);
    assert_int_equal(present(file, (struct snapshot_style){.max_width = 32}, 32, 24), 0);
}

static void a_file_that_is_cut_short_is_refused_or_left_alone(void **state)
{
    (void)state;
    static const struct object_marks one = {1, {{7, {0, 0, 1, 1}, 0, "person"}}};
    struct encoded whole = store_grey(32, 32, &one);
    for (size_t size = 1; size < whole.size - 2; size++) {
        struct encoded file = {memcpy(malloc(size), whole.bytes, size), size};
        bool sent = snapshot_present(&file, (struct snapshot_style){0}, NULL);
        assert_int_equal(file.size, sent ? size : 0);
        free(file.bytes);
    }
    free(whole.bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(boxes_are_drawn_unless_refused_at_any_size),
        cmocka_unit_test(the_most_objects_are_noted_with_their_labels),
        cmocka_unit_test(a_snapshot_with_its_boxes_drawn_in_is_sent_as_it_is),
        cmocka_unit_test(a_file_that_is_cut_short_is_refused_or_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
