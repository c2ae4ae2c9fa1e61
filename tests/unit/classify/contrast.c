#include "daemon/classify/contrast.h"
#include "tests/support/unit.h"

#include <stdlib.h>
#include <string.h>

enum {
    WIDTH = 96,
    HEIGHT = 60
};

/* Ramps of 32 levels over `base`. */
static uint8_t texture(int base, int x, int y)
{
    return (uint8_t)(base + (x + 11 * y) % 32);
}

static void a_dark_and_a_bright_part_both_gain_contrast_but_only_so_much(void **state)
{
    (void)state;
    uint8_t plane[HEIGHT][WIDTH];
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            plane[y][x] = texture(x < WIDTH / 2 ? 10 : 220, x, y);
    contrast_equalise(&plane[0][0], WIDTH, HEIGHT);
    /* These were 15 levels apart. Each level now takes 3, and its share of the 160 clipped. */
    assert_in_range(plane[0][15] - plane[0][0], 53, 56);
    assert_in_range(plane[0][WIDTH - 1] - plane[0][WIDTH - 16], 53, 56);
}

static void a_plain_picture_of_any_size_stays_plain(void **state)
{
    (void)state;
    static const int levels[] = {0, 114, 255};
    for (int side = 1; side < 8; side++) {
        for (int i = 0; i < 3; i++) {
            int count = side * (9 - side);
            uint8_t *plane = malloc(count);
            memset(plane, levels[i], count);
            contrast_equalise(plane, side, 9 - side);
            for (int pixel = 0; pixel < count; pixel++)
                assert_in_range(abs(plane[pixel] - levels[i]), 0, 4);
            free(plane);
        }
    }
}

static void tiles_leave_no_seams(void **state)
{
    (void)state;
    uint8_t plane[HEIGHT][WIDTH];
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            plane[y][x] = (uint8_t)(40 + x + y);
    contrast_equalise(&plane[0][0], WIDTH, HEIGHT);
    for (int y = 1; y < HEIGHT; y++) {
        for (int x = 1; x < WIDTH; x++) {
            assert_in_range(abs(plane[y][x] - plane[y][x - 1]), 0, 5);
            assert_in_range(abs(plane[y][x] - plane[y - 1][x]), 0, 5);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dark_and_a_bright_part_both_gain_contrast_but_only_so_much),
        cmocka_unit_test(a_plain_picture_of_any_size_stays_plain),
        cmocka_unit_test(tiles_leave_no_seams),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
