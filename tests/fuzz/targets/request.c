/* A request's path and query string, and its Range header. */
#include "api/http/range.h"
#include "api/http/target.h"
#include "base/records.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>
#include <string.h>

void fuzz_one(char *text, size_t size)
{
    struct range range = range_parse(text, size * 100);
    REQUIRE(range.kind != RANGE_PART || (range.length > 0 && range.length <= size * 100 &&
                                         range.start <= size * 100 - range.length));

    struct request_target target;
    struct error error;
    if (!target_parse(text, &target, &error))
        return;
    for (int i = 0; i < target.part_count; i++)
        REQUIRE(!strpbrk(target.parts[i], "\r\n"));
    double since = 0, until = INFINITY;
    int64_t limit = 1;
    const char *name = "a";
    unsigned types = 0;
    REQUIRE(!target_span(&target, 1.8e9, &since, &until, &error) || since <= until);
    REQUIRE(!target_integer(&target, "limit", 1, 1000, &limit, &error) || limit <= 1000);
    REQUIRE(!target_name(&target, "camera", &name, &error) || !strpbrk(name, "/. "));
    REQUIRE(!target_choices(&target, "type", event_type_names, EVENT_TYPE_COUNT, &types, &error) ||
            types < 1U << EVENT_TYPE_COUNT);
}
