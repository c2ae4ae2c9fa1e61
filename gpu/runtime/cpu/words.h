/* Vectors of 16-bit integers, for sums that fit them: twice as many to a register as lanes. */
#pragma once

#include "gpu/runtime/math/lanes.h"

enum {
    WORDS = 2 * LANES,
};

typedef int16_t words __attribute__((vector_size(2 * WORDS)));
typedef uint16_t unsigned_words __attribute__((vector_size(2 * WORDS)));
typedef uint8_t word_bytes __attribute__((vector_size(WORDS)));

LANE_FN words load_words(const void *from)
{
    words value;
    memcpy(&value, from, sizeof value);
    return value;
}

LANE_FN void store_words(void *to, words value)
{
    memcpy(to, &value, sizeof value);
}

LANE_FN words widen_bytes(const uint8_t *from)
{
#if LANES == 16
    return (words)_mm512_cvtepu8_epi16(_mm256_loadu_si256((const void *)from));
#elif LANES == 8
    return (words)_mm256_cvtepu8_epi16(_mm_loadu_si128((const void *)from));
#elif defined(X86)
    return (words)_mm_unpacklo_epi8(_mm_loadu_si64(from), _mm_setzero_si128());
#else
    word_bytes bytes;
    memcpy(&bytes, from, sizeof bytes);
    return __builtin_convertvector(bytes, words);
#endif
}

LANE_FN void store_narrowed(uint8_t *to, unsigned_words value)
{
    word_bytes bytes = __builtin_convertvector(value, word_bytes);
    memcpy(to, &bytes, sizeof bytes);
}

/* A bit for each word of a comparison's result. */
LANE_FN uint32_t word_bits(words mask)
{
#if LANES == 16
    return _mm512_movepi16_mask((x86_int)mask);
#elif LANES == 8
    return _mm_movemask_epi8(_mm_packs_epi16(half_of((lane_i)mask, 0), half_of((lane_i)mask, 1)));
#elif defined(X86)
    return _mm_movemask_epi8(_mm_packs_epi16((x86_int)mask, _mm_setzero_si128()));
#else
    lane_i pairs = (lane_i)mask;
    return (uint32_t)sum_i(((pairs & 1) | (pairs >> 16 & 2)) << 2 * lane_index());
#endif
}

/* The upper 16 bits of each product. */
LANE_FN unsigned_words multiply_high(unsigned_words a, uint16_t b)
{
#ifdef X86
    return (unsigned_words)X86(mulhi_epu16)((x86_int)a, X86(set1_epi16)((int16_t)b));
#else
    lane_u pairs = (lane_u)a;
    return (unsigned_words)((pairs & 0xffff) * b >> 16 | ((pairs >> 16) * b & 0xffff0000));
#endif
}

/* Each lane is the sum of two neighbouring products. */
LANE_FN lane_i dot_pairs(words a, words b)
{
#ifdef X86
    return (lane_i)X86(madd_epi16)((x86_int)a, (x86_int)b);
#else
    lane_i a_even = (lane_i)((lane_u)a << 16) >> 16, b_even = (lane_i)((lane_u)b << 16) >> 16;
    return a_even * b_even + ((lane_i)a >> 16) * ((lane_i)b >> 16);
#endif
}
