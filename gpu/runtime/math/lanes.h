/* The lane types that pixel maths is written on: one value under nvcc, a vector of the native
 * width on the CPU. Every back end and instruction set gives the same bits.
 *
 * Arithmetic, shifts and comparisons are the C operators, and one operand may be a scalar of the
 * lane's own type. A comparison gives a lane_mask: combine masks with &, | and lane_not(), and
 * never use one as a number. Loads and stores touch LANES elements and need no alignment beyond
 * the element's own. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __CUDACC__
#include "gpu/runtime/cuda/lanes.h"
#else
#include "gpu/runtime/cpu/lanes.h"
#endif

/* Both of those headers define:
 *
 *   LANES, LANE_FN                      the width; what precedes a function written on lanes
 *   UNROLLED                            before a loop with a constant count, to keep arrays in
 *                                       registers
 *   lane_f, lane_i, lane_u, lane_mask   float, int32_t, uint32_t, and a truth value
 *   splat_f, splat_i, lane_index        a scalar in every lane; 0, 1, 2, ...
 *   to_float, to_int, round_to_int      to_int cuts toward zero; rounding ties go to even
 *   select_f, select_i, lane_not
 *   min_f, max_f, abs_f, sqrt_f, min_i, max_i, abs_i      no operand may be NaN
 *   lane_bits, lane_from_bits           a mask as an integer, the first lane in bit 0
 *   load_u8, load_u16, load_i32, load_f32
 *   store_u8, store_u16, store_i16, store_i32, store_f32  a stored value must fit its type
 *   load_u8_doubled                     LANES / 2 samples, each twice: subsampled chroma
 *   load_u8_even, load_u16_even         every second of 2 * LANES samples
 *   gather_u8, gather_i32, gather_f32   base[index]; gather_u8 may read 3 bytes further
 *   gather_near_f32                     the same for rising indices, faster when they lie close;
 *                                       may read 2 * LANES elements from the first
 *   pick_f32, pick_i32                  the same for indices under LANES, or any on the GPU
 *   sum_i                               over the lanes */

LANE_FN bool lane_any(lane_mask mask)
{
    return lane_bits(mask) != 0;
}

LANE_FN bool lane_all(lane_mask mask)
{
    return lane_bits(mask) == (1U << LANES) - 1;
}

LANE_FN lane_f clamp_f(lane_f value, float low, float high)
{
    return min_f(max_f(value, splat_f(low)), splat_f(high));
}

LANE_FN lane_i clamp_i(lane_i value, int low, int high)
{
    return min_i(max_i(value, splat_i(low)), splat_i(high));
}

LANE_FN lane_i floor_to_int(lane_f value)
{
    lane_i cut = to_int(value);
    return select_i(to_float(cut) > value, cut - 1, cut);
}
