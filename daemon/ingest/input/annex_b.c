#include "daemon/ingest/input/annex_b.h"

#include <string.h>

/* The first of the zeros of the next start code, or `end`. `*unit` is what follows that code. */
static const uint8_t *find_start_code(const uint8_t *start, const uint8_t *end,
                                      const uint8_t **unit)
{
    *unit = end;
    for (const uint8_t *one = start; (one = memchr(one, 1, (size_t)(end - one))); one++) {
        const uint8_t *zeros = one;
        while (zeros > start && zeros[-1] == 0)
            zeros--;
        if (one - zeros >= 2) {
            *unit = one + 1;
            return zeros;
        }
    }
    return end;
}

/* One byte is a header without its unit, but for H.264's ends of a sequence and of a stream. */
static bool is_empty(const uint8_t *unit, const uint8_t *end)
{
    return unit == end || (end - unit == 1 && *unit != 10 && *unit != 11);
}

/* Returns the size of what is kept, and writes that to `out` unless it is NULL. */
static size_t keep_units(const uint8_t *picture, size_t size, uint8_t *out)
{
    const uint8_t *end = picture + size, *unit, *next_unit;
    const uint8_t *code = find_start_code(picture, end, &unit);
    size_t kept = (size_t)(code - picture);
    while (code < end) {
        const uint8_t *next_code = find_start_code(unit, end, &next_unit);
        if (!is_empty(unit, next_code)) {
            if (out)
                memmove(out + kept, code, (size_t)(next_code - code));
            kept += (size_t)(next_code - code);
        }
        code = next_code;
        unit = next_unit;
    }
    return kept;
}

size_t annex_b_remove_empty_units(uint8_t *picture, size_t size)
{
    return keep_units(picture, size, picture);
}

bool annex_b_has_empty_unit(const uint8_t *picture, size_t size)
{
    return keep_units(picture, size, NULL) < size;
}
