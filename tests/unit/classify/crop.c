#include "daemon/classify/crop.h"
#include "tests/support/backends.h"
#include "tests/support/frames.h"

#include <string.h>

enum {
    WIDTH = 640,
    HEIGHT = 480
};

static const struct network_shape SQUARE = {64, 64};
/* In pixels: 40 wide and 80 tall. */
static const struct box FIGURE = {0.5F, 0.25F, 40.0F / WIDTH, 80.0F / HEIGHT};

static struct crop crop_of(void **state, struct box box, float pixel_aspect)
{
    static uint8_t pixels[WIDTH * HEIGHT * 3 / 2];
    memset(pixels, 0, sizeof pixels);
    for (int y = 120; y < 200; y++) {
        memset(pixels + y * WIDTH + 320, 255, 40);
        memset(pixels + (HEIGHT + y / 2) * WIDTH + 320, 255, 40);
    }
    struct crop_source source = {backend_stream(state), frame_420(pixels, WIDTH, HEIGHT, true),
                                 pixel_aspect};
    struct crop crop;
    assert_true(crop_read(&source, box, SQUARE, &crop, NULL));
    return crop;
}

static void assert_area(struct box area, int x, int y, int width, int height)
{
    assert_float_equal(area.x * WIDTH, x, 0.01);
    assert_float_equal(area.y * HEIGHT, y, 0.01);
    assert_float_equal(area.width * WIDTH, width, 0.01);
    assert_float_equal(area.height * HEIGHT, height, 0.01);
}

static void a_box_is_padded_with_more_of_the_picture(void **state)
{
    struct crop crop = crop_of(state, FIGURE, 1);
    assert_area(crop.area, 300, 120, 80, 80);
    assert_true(crop.picture.width == 64 && crop.picture.height == 64);
    for (int i = 0; i < 64 * 64; i++)
        assert_int_equal(crop.picture.planes[0][i], i % 64 >= 16 && i % 64 < 48 ? 255 : 0);
    for (int i = 0; i < 32 * 32; i++)
        assert_int_equal(crop.picture.planes[2][i], i % 32 >= 8 && i % 32 < 24 ? 255 : 0);
    crop_free(&crop);
}

static void squeezed_pixels_get_their_true_width(void **state)
{
    struct crop crop = crop_of(state, FIGURE, 2);
    assert_area(crop.area, 320, 120, 40, 80);
    assert_true(crop.covered.width == 64 && crop.covered.height == 64);
    crop_free(&crop);
    assert_float_equal(crop_guess_pixel_aspect(960, 1080), 2, 0);
    assert_float_equal(crop_guess_pixel_aspect(720, 1280), 1, 0);
}

static void a_box_at_the_edge_is_moved_inside(void **state)
{
    struct crop crop = crop_of(state, (struct box){0.99F, -0.1F, 0.1F, 0.25F}, 1);
    assert_area(crop.area, 520, 0, 120, 120);
    crop_free(&crop);
}

static void a_picture_that_is_too_low_covers_part_of_the_input(void **state)
{
    struct crop crop = crop_of(state, (struct box){-1, -1, 3, 3}, 1);
    assert_area(crop.area, 0, 0, WIDTH, HEIGHT);
    assert_true(crop.covered.width == 64 && crop.covered.height == 48);
    crop_free(&crop);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_BACKEND(a_box_is_padded_with_more_of_the_picture),
        ON_EVERY_BACKEND(squeezed_pixels_get_their_true_width),
        ON_EVERY_BACKEND(a_box_at_the_edge_is_moved_inside),
        ON_EVERY_BACKEND(a_picture_that_is_too_low_covers_part_of_the_input),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
