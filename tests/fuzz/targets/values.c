/* Durations, sizes, times, addresses, points and schedules. What is accepted is in its range, and
 * a rule's value reads back from its own text. */
#include "config/values/values.h"

#include "config/options/options.h"
#include "config/values/addresses.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>

static void check_shape(const struct polygon *shape)
{
    uint8_t mask[7 * 5];
    polygon_fill(shape, mask, 7, 5);
    if (polygon_check(shape, NULL))
        REQUIRE(polygon_contains(shape, shape->points[0]));
}

void fuzz_one(char *text, size_t size)
{
    (void)size;
    struct error error;
    double number;
    int64_t bytes;
    struct box box;
    struct polygon shape;
    struct listen_address address;
    char url[64];
    REQUIRE(!parse_duration(text, &number, &error) || (number >= 0 && isfinite(number)));
    REQUIRE(!parse_time(text, 1.8e9, &number, &error) || fabs(number) < 1e12);
    REQUIRE(!parse_size(text, &bytes, &error) || bytes >= 0);
    REQUIRE(!parse_box(text, &box, &error) || (box.width > 0 && box.height > 0));
    REQUIRE(!parse_listen_address(text, &address, &error) || address.port <= 65535);
    REQUIRE(!parse_url(text, (const char *[]){"rtsp://"}, 1, url, sizeof url, &error) || url[7]);
    if (parse_points(text, &shape, &error))
        check_shape(&shape);

    EACH_OPTION (option, IN_RULES) {
        struct rule first = {0}, second = {0};
        char written[POLYGON_MAX_POINTS * 32];
        if (!option_parse(option, text, NULL, &first, &error) ||
            (option->type == OPTION_POINTS && !polygon_check(&first.shape, NULL)))
            continue;
        option_format(option, &first, written, sizeof written);
        REQUIRE(option_parse(option, written, NULL, &second, &error));
        REQUIRE(option_equal(option, &first, &second));
    }
}
