/* Seeded properties of the geometry, against references that are written differently. */
#include "base/geometry.h"

#include "base/text.h"
#include "config/values/values.h"
#include "tests/support/shapes.h"
#include "tests/support/unit.h"

#include <math.h>
#include <string.h>

static bool winds_around(const struct polygon *shape, struct point point)
{
    double angle = 0;
    for (int i = 0; i < shape->count; i++) {
        struct point a = shape->points[i], b = shape->points[(i + 1) % shape->count];
        angle += remainder(
            atan2f(b.y - point.y, b.x - point.x) - atan2f(a.y - point.y, a.x - point.x), 2 * M_PI);
    }
    return fabs(angle) > M_PI;
}

static void containment_and_filling_agree_with_the_winding_angle(void **state)
{
    (void)state;
    enum {
        WIDTH = 37,
        HEIGHT = 23
    };
    uint64_t seed = 1;
    for (int round = 0; round < 60; round++) {
        struct polygon shape = random_polygon(&seed);
        assert_true(polygon_check(&shape, NULL));
        uint8_t mask[HEIGHT][WIDTH];
        memset(mask, 7, sizeof mask);
        polygon_fill(&shape, mask[0], WIDTH, HEIGHT);
        for (int y = 0; y < HEIGHT; y++) {
            for (int x = 0; x < WIDTH; x++) {
                struct point centre = {(x + 0.5F) / WIDTH, (y + 0.5F) / HEIGHT};
                if (polygon_edge_distance(&shape, centre) < 1e-5F)
                    continue;
                bool inside = winds_around(&shape, centre);
                assert_int_equal(polygon_contains(&shape, centre), inside);
                assert_int_equal(mask[y][x], inside ? 255 : 7);
            }
        }
        for (int i = 0; i < shape.count; i++)
            assert_true(polygon_contains(&shape, shape.points[i]));
    }
}

static void the_whole_picture_holds_its_border(void **state)
{
    (void)state;
    const struct polygon whole = {4, {{0, 0}, {1, 0}, {1, 1}, {0, 1}}};
    assert_true(polygon_contains(&whole, (struct point){0.5F, 1}));
    assert_true(polygon_contains(&whole, (struct point){1, 0.3F}));
    assert_false(polygon_contains(&whole, (struct point){0.5F, 1.001F}));
    uint8_t mask[5 * 3] = {0}, full[5 * 3];
    memset(full, 255, sizeof full);
    polygon_fill(&whole, mask, 5, 3);
    assert_memory_equal(mask, full, sizeof mask);
}

static void only_simple_outlines_pass(void **state)
{
    (void)state;
    static const char *const refused[] = {
        "0,0 1,1",         "0,0 0.5,0.5 1,1",       "0,0 1,1 1,0 0,1",
        "0,0 1,0 1,0 1,1", "0,0 1,0 1,1 0.5,0 0,1", "0,0 1,0 0.5,0 1,1",
    };
    struct polygon shape;
    for (int i = 0; i < COUNT_OF(refused); i++) {
        assert_true(parse_points(refused[i], &shape, NULL));
        assert_false(polygon_check(&shape, NULL));
    }
    assert_true(parse_points("0,0 0.5,0 1,0 1,1 0.5,0.2 0,1", &shape, NULL));
    assert_true(polygon_check(&shape, NULL));
}

static void segments_cross_where_their_equations_meet(void **state)
{
    (void)state;
    uint64_t seed = 2;
    int crossings = 0;
    for (int round = 0; round < 5000; round++) {
        struct point p[4];
        for (int i = 0; i < 4; i++)
            p[i] = (struct point){random_between(&seed, 0, 1), random_between(&seed, 0, 1)};
        double ux = p[1].x - p[0].x, uy = p[1].y - p[0].y, vx = p[3].x - p[2].x,
               vy = p[3].y - p[2].y;
        double wx = p[2].x - p[0].x, wy = p[2].y - p[0].y, determinant = ux * vy - uy * vx;
        double s = (wx * vy - wy * vx) / determinant, t = (wx * uy - wy * ux) / determinant;
        bool meet = s >= 0 && s <= 1 && t >= 0 && t <= 1;
        assert_int_equal(line_segments_cross(p[0], p[1], p[2], p[3]), meet);
        assert_int_equal(line_segments_cross(p[3], p[2], p[0], p[1]), meet);
        crossings += meet;
    }
    assert_in_range(crossings, 1000, 1400);
}

static void right_is_the_right_hand_of_one_who_follows_the_line(void **state)
{
    (void)state;
    const struct point bottom = {0.5F, 1}, top = {0.5F, 0}, east = {0.75F, 0.5F};
    assert_true(line_offset(bottom, top, east) == 0.25F);
    assert_true(line_offset(top, bottom, east) == -0.25F);
}

static void boxes(void **state)
{
    (void)state;
    const struct box a = {0, 0, 0.5F, 0.5F}, b = {0.25F, 0.25F, 0.5F, 0.5F},
                     far = {0.75F, 0.75F, 0.25F, 0.25F};
    assert_true(box_overlap(a, b) == 0.0625F);
    assert_true(box_overlap(a, far) == 0);
    assert_true(fabsf(box_iou(a, b) - 1 / 7.0F) < 1e-6F);
    assert_true(box_area(box_union(a, far)) == 1);
    assert_true(box_contains(b, box_foot(b)) && !box_contains(a, box_foot(b)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(containment_and_filling_agree_with_the_winding_angle),
        cmocka_unit_test(the_whole_picture_holds_its_border),
        cmocka_unit_test(only_simple_outlines_pass),
        cmocka_unit_test(segments_cross_where_their_equations_meet),
        cmocka_unit_test(right_is_the_right_hand_of_one_who_follows_the_line),
        cmocka_unit_test(boxes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
