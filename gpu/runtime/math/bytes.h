/* Lanes of unsigned bytes, four to each ordinary lane: a word under nvcc, a vector on the CPU.
 *
 * The bitwise operators apply, and so do + and - where no byte overflows. A comparison gives 255
 * or 0 in each byte. Loads need no alignment, and may read 3 bytes either side. */
#pragma once

#include "gpu/runtime/math/lanes.h"

enum {
    BYTES = 4 * LANES,
};

#ifdef __CUDACC__
typedef uint32_t lane_b;

#define splat_b(value) (0x01010101U * (uint8_t)(value))
#define min_b __vminu4
#define less_b __vcmpltu4
#define difference_b __vabsdiffu4
#define mean_b __vavgu4

LANE_FN uint32_t load_four_bytes(const uint8_t *from)
{
    unsigned offset = (uintptr_t)from % 4;
    const uint32_t *words = (const uint32_t *)(from - offset);
    return __funnelshift_r(words[0], offset ? words[1] : 0, 8 * offset);
}
#define load_b load_four_bytes

/* `to` is a multiple of 4. */
LANE_FN void store_b(uint8_t *to, lane_b value)
{
    *(uint32_t *)to = value;
}

/* Each byte's neighbour, where `before` and `after` continue the series. */
#define previous_b(before, value) __funnelshift_l(before, value, 8)
#define next_b(value, after) __funnelshift_r(value, after, 8)

LANE_FN lane_b least_b(lane_b value)
{
    return splat_b(min(min(value & 255, value >> 8 & 255), min(value >> 16 & 255, value >> 24)));
}
#else
#include "gpu/runtime/cpu/bytes.h"
#endif

LANE_FN lane_b select_b(lane_b mask, lane_b yes, lane_b no)
{
    return (mask & yes) | (~mask & no);
}

/* Each byte shifted right on its own. */
LANE_FN lane_b shift_b(lane_b value, int bits)
{
    return (lane_b)((lane_u)value >> bits) & splat_b(255 >> bits);
}

LANE_FN lane_b count_bits_b(lane_b value)
{
#if LANES > 4
    lane_b counts = (lane_b)select_i(
        (lane_index() & 3) == 0, splat_i(0x02010100),
        select_i((lane_index() & 3) == 3, splat_i(0x04030302), splat_i(0x03020201)));
    return (lane_b)X86(shuffle_epi8)((x86_int)counts, (x86_int)(value & 15)) +
           (lane_b)X86(shuffle_epi8)((x86_int)counts, (x86_int)shift_b(value, 4));
#else
    value -= shift_b(value, 1) & splat_b(0x55);
    value = (value & splat_b(0x33)) + (shift_b(value, 2) & splat_b(0x33));
    return (value + shift_b(value, 4)) & splat_b(15);
#endif
}
