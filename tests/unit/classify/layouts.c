#include "daemon/classify/layouts.h"
#include "daemon/classify/onnx_file.h"
#include "tests/support/unit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void only_sound_distinct_boxes_of_the_three_classes_are_found(void **state)
{
    (void)state;
    const float rows[][6] = {
        {10, 10, 30, 50, 0.5F, 7},  /* a truck */
        {11, 10, 31, 50, 0.8F, 2},  /* that is rather a car */
        {10, 10, 30, 50, 0.3F, 0},  /* with somebody in it */
        {40, 10, 60, 50, 0.9F, 13}, /* a bench */
        {40, 10, 60, 50, 0.1F, 0},  {40, 10, 60, 50, NAN, 0},     {NAN, 10, 60, 50, 0.9F, 0},
        {60, 10, 40, 50, 0.9F, 0},  {40, 10, 60, 50, 0.9F, 1e9F},
    };
    struct network_output output = {.rows = 9, .columns = 6, .values = (const float *)rows};
    struct network_shape shape = {64, 64};
    struct look_answer answer;
    layout_find(layout_recognise(&output, shape, NULL), &output, shape, &answer);
    assert_int_equal(answer.count, 2);
    assert_string_equal(answer.findings[0].label, "car");
    assert_int_equal(answer.findings[1].class, CLASS_PERSON);
}

static void yolox_has_three_grids(void **state)
{
    (void)state;
    static float rows[64 + 16 + 4][85];
    float *cell = rows[64 + 4 + 2]; /* the second grid's second row and third column */
    memcpy(cell, (float[]){0.5F, 0.25F, 0, logf(2), 0.8F}, 5 * sizeof *cell);
    cell[5 + 16] = 0.5F;
    struct network_output output = {.rows = 84, .columns = 85, .values = (float *)rows};
    struct network_shape shape = {64, 64};
    struct look_answer answer;
    layout_find(layout_recognise(&output, shape, NULL), &output, shape, &answer);
    assert_int_equal(answer.count, 1);
    assert_string_equal(answer.findings[0].label, "dog");
    assert_float_equal(answer.findings[0].confidence, 0.4F, 1e-6);
    assert_float_equal(box_iou(answer.findings[0].box, (struct box){32, 4, 16, 32}), 1, 1e-4);

    cell[5 + 15] = 0.25F; /* or a cat, which is an animal too, */
    cell[5 + 0] = 0.25F;  /* or a person, which is not */
    layout_find(layout_recognise(&output, shape, NULL), &output, shape, &answer);
    assert_string_equal(answer.findings[0].label, "dog");
    assert_float_equal(answer.findings[0].confidence, 0.5F, 1e-6);

    rows[83][0] = 48;
    assert_null(layout_recognise(&output, shape, NULL));
}

/* The bytes are the keys of the path to a dimension, so that the walk goes deep. */
static void freeing_sizes_stays_inside_any_bytes(void **state)
{
    (void)state;
    const uint8_t whole[] = {0x3a, 12, 0x5a, 10, 0x12, 8, 0x0a, 6, 0x12, 4, 0x0a, 2, 0x08, 64};
    uint64_t seed = 0;
    for (int round = 0; round < 10000; round++) {
        size_t size = round ? 1 + random_next(&seed) % sizeof whole : sizeof whole;
        uint8_t *bytes = memcpy(test_malloc(size), whole, size);
        if (round)
            bytes[random_next(&seed) % size] = random_next(&seed);
        onnx_free_sizes(bytes, size);
        assert_true(round || (bytes[12] != 0x08 && memcmp(bytes, whole, 12) == 0));
        test_free(bytes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_sound_distinct_boxes_of_the_three_classes_are_found),
        cmocka_unit_test(yolox_has_three_grids),
        cmocka_unit_test(freeing_sizes_stays_inside_any_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
