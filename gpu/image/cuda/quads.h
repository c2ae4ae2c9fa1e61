/* Four neighbouring samples of a plane in one register, from any column, mirrored at the edges. */
#pragma once

#include "gpu/image/image.h"
#include "gpu/image/math/filters.h"

/* Where in a row the samples are. Mirrored or not, they lie within two aligned words. */
struct quad_columns {
    int offset;
    unsigned selector;
};

LANE_FN struct quad_columns quad_columns_inside(int x)
{
    return {x & ~3, 0x3210U + 0x1111U * (x & 3)};
}

LANE_FN struct quad_columns quad_columns_mirrored(int x, int width)
{
    int a = mirror_index(x, width), b = mirror_index(x + 1, width);
    int c = mirror_index(x + 2, width), d = mirror_index(x + 3, width);
    int offset = min(min(a, b), min(c, d)) & ~3;
    return {offset, (unsigned)(a + 0x10 * b + 0x100 * c + 0x1000 * d - 0x1111 * offset)};
}

LANE_FN unsigned load_quad(const uint8_t *data, int row_offset, struct quad_columns columns)
{
    const unsigned *words = (const unsigned *)(data + (unsigned)(row_offset + columns.offset));
    return __byte_perm(__ldg(words), __ldg(words + 1), columns.selector);
}

/* sum + the samples weighted by four small signed constants. */
LANE_FN int quad_dot(unsigned samples, int a, int b, int c, int d, int sum)
{
    unsigned weights = (a & 255) | (b & 255) << 8 | (c & 255) << 16 | (unsigned)d << 24;
    asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(samples), "r"(weights));
    return sum;
}
