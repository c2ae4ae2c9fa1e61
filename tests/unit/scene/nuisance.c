#include "daemon/scene/nuisance.h"
#include "tests/support/unit.h"

enum {
    WIDTH = 640,
    HEIGHT = 360,
    FPS = 10,
};

static const struct vision_box SPLASH = {100, 300, 30, 20};

/* A frame with one blob, or none for an empty box. It lasts until the next call. */
static const struct vision_motion_result *frame_with(struct vision_box box)
{
    static struct vision_blob blob;
    static struct vision_motion_result motion = {.width = WIDTH, .height = HEIGHT, .blobs = &blob};
    blob = (struct vision_blob){.box = box,
                                .area = box.width * box.height,
                                .centre_x = (float)box.x,
                                .centre_y = (float)box.y};
    motion.blob_count = blob.area > 0;
    return &motion;
}

static void show(struct nuisance_map *map, struct vision_box box, int seconds, bool occupied)
{
    for (int frame = 0; frame < seconds * FPS; frame++)
        nuisance_learn(map, frame_with(box), 1.0F / FPS, occupied);
}

static bool is_unusual(const struct nuisance_map *map, struct vision_box box)
{
    return has_unusual_blob(map, frame_with(box), 1);
}

static void what_keeps_coming_is_usual_only_in_its_place_and_shape(void **state)
{
    (void)state;
    struct nuisance_map map = {0};
    assert_true(is_unusual(&map, SPLASH));
    show(&map, SPLASH, 20, false);
    assert_false(is_unusual(&map, SPLASH));
    assert_true(is_unusual(&map, (struct vision_box){400, 300, 30, 20}));
    assert_true(is_unusual(&map, (struct vision_box){100, 300, 12, 36}));
    assert_true(is_unusual(&map, (struct vision_box){100, 300, 60, 10}));
    show(&map, (struct vision_box){0}, 180, false);
    assert_true(is_unusual(&map, SPLASH));
}

static void headlights_once_a_minute_hide_nobody(void **state)
{
    (void)state;
    struct nuisance_map map = {0};
    for (int minute = 0; minute < 60; minute++) {
        show(&map, (struct vision_box){100, 300, 300, 200}, 3, false);
        assert_true(is_unusual(&map, (struct vision_box){100, 300, 10, 30}));
        show(&map, (struct vision_box){0}, 57, false);
    }
}

static void a_moth_hides_nobody(void **state)
{
    (void)state;
    struct nuisance_map map = {0};
    show(&map, (struct vision_box){100, 300, 50, 50}, 4, false);
    assert_true(is_unusual(&map, (struct vision_box){100, 300, 5, 15}));
}

static void neither_objects_nor_tall_blobs_become_usual(void **state)
{
    (void)state;
    struct nuisance_map map = {0};
    show(&map, SPLASH, 600, true);
    assert_true(is_unusual(&map, SPLASH));
    const struct vision_box tall = {100, 300, 20, HEIGHT / 6 + 1};
    show(&map, tall, 600, false);
    assert_true(is_unusual(&map, tall));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_keeps_coming_is_usual_only_in_its_place_and_shape),
        cmocka_unit_test(headlights_once_a_minute_hide_nobody),
        cmocka_unit_test(a_moth_hides_nobody),
        cmocka_unit_test(neither_objects_nor_tall_blobs_become_usual),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
