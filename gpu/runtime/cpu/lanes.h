/* Lanes on the CPU: GCC vectors of the native width. Include gpu/runtime/math/lanes.h, which has
 * the contract. The portable forms serve NEON; x86 names its instructions where compilers miss
 * them. */
#pragma once

#include <math.h>
#include <string.h>
#ifdef __SSE2__
#include <immintrin.h>
#endif

#if defined(__AVX512F__)
#define LANES 16
#define X86(name) _mm512_##name
typedef __m512i x86_int;
#elif defined(__AVX2__)
#define LANES 8
#define X86(name) _mm256_##name
typedef __m256i x86_int;
#elif defined(__SSE2__)
#define LANES 4
#define X86(name) _mm_##name
typedef __m128i x86_int;
#else
#define LANES 4
#endif

#define LANE_FN static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

typedef float lane_f __attribute__((vector_size(4 * LANES)));
typedef int32_t lane_i __attribute__((vector_size(4 * LANES)));
typedef uint32_t lane_u __attribute__((vector_size(4 * LANES)));
typedef lane_i lane_mask;

LANE_FN lane_f splat_f(float value)
{
    return value - (lane_f){0};
}

LANE_FN lane_i splat_i(int32_t value)
{
    return value - (lane_i){0};
}

LANE_FN lane_f to_float(lane_i value)
{
    return __builtin_convertvector(value, lane_f);
}

LANE_FN lane_i to_int(lane_f value)
{
    return __builtin_convertvector(value, lane_i);
}

LANE_FN lane_i round_to_int(lane_f value)
{
#ifdef X86
    return (lane_i)X86(cvtps_epi32)(value);
#else
    for (int lane = 0; lane < LANES; lane++)
        value[lane] = rintf(value[lane]);
    return to_int(value);
#endif
}

LANE_FN lane_mask lane_not(lane_mask mask)
{
    return ~mask;
}

LANE_FN lane_i select_i(lane_mask mask, lane_i yes, lane_i no)
{
    return (mask & yes) | (~mask & no);
}

LANE_FN lane_f select_f(lane_mask mask, lane_f yes, lane_f no)
{
    return (lane_f)select_i(mask, (lane_i)yes, (lane_i)no);
}

LANE_FN lane_f min_f(lane_f a, lane_f b)
{
#ifdef X86
    return X86(min_ps)(a, b);
#else
    return select_f(a < b, a, b);
#endif
}

LANE_FN lane_f max_f(lane_f a, lane_f b)
{
#ifdef X86
    return X86(max_ps)(a, b);
#else
    return select_f(a > b, a, b);
#endif
}

LANE_FN lane_f abs_f(lane_f value)
{
    return (lane_f)((lane_i)value & INT32_MAX);
}

LANE_FN lane_f sqrt_f(lane_f value)
{
#ifdef X86
    return X86(sqrt_ps)(value);
#else
    for (int lane = 0; lane < LANES; lane++)
        value[lane] = sqrtf(value[lane]);
    return value;
#endif
}

LANE_FN lane_i min_i(lane_i a, lane_i b)
{
#if LANES > 4
    return (lane_i)X86(min_epi32)((x86_int)a, (x86_int)b);
#else
    return select_i(a < b, a, b);
#endif
}

LANE_FN lane_i max_i(lane_i a, lane_i b)
{
#if LANES > 4
    return (lane_i)X86(max_epi32)((x86_int)a, (x86_int)b);
#else
    return select_i(a > b, a, b);
#endif
}

LANE_FN lane_i abs_i(lane_i value)
{
    return max_i(value, -value);
}

LANE_FN int32_t sum_i(lane_i value)
{
    int32_t sum = 0;
    for (int lane = 0; lane < LANES; lane++)
        sum += value[lane];
    return sum;
}

/* The sums of neighbouring lanes: those of `a`, then those of `b`. */
LANE_FN lane_i add_pairs(lane_i a, lane_i b)
{
#define FOUR_FROM(i) (i), (i) + 2, (i) + 4, (i) + 6
#if LANES == 16
#define EVERY_SECOND(i) FOUR_FROM(i), FOUR_FROM((i) + 8), FOUR_FROM((i) + 16), FOUR_FROM((i) + 24)
#elif LANES == 8
#define EVERY_SECOND(i) FOUR_FROM(i), FOUR_FROM((i) + 8)
#else
#define EVERY_SECOND(i) FOUR_FROM(i)
#endif
    return __builtin_shufflevector(a, b, EVERY_SECOND(0)) +
           __builtin_shufflevector(a, b, EVERY_SECOND(1));
}

LANE_FN uint32_t lane_bits(lane_mask mask)
{
#if LANES == 16
    return _mm512_movepi32_mask((x86_int)mask);
#elif defined(X86)
    return (uint32_t)X86(movemask_ps)((lane_f)mask);
#else
    return (uint32_t)sum_i(mask & (lane_i){1, 2, 4, 8});
#endif
}

#include "gpu/runtime/cpu/lane_memory.h"

LANE_FN lane_i lane_index(void)
{
    static const int32_t indices[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return load_i32(indices);
}

LANE_FN lane_mask lane_from_bits(uint32_t bits)
{
    return (splat_i((int32_t)bits) & (1 << lane_index())) != 0;
}
