/* Lanes of bytes on the CPU: part of gpu/runtime/math/bytes.h, which has the contract. */
#pragma once

typedef uint8_t lane_b __attribute__((vector_size(BYTES)));

LANE_FN lane_b splat_b(uint8_t value)
{
    return value - (lane_b){0};
}

LANE_FN uint32_t load_four_bytes(const uint8_t *from)
{
    uint32_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

LANE_FN lane_b load_b(const uint8_t *from)
{
    lane_b value;
    memcpy(&value, from, sizeof value);
    return value;
}

LANE_FN void store_b(uint8_t *to, lane_b value)
{
    memcpy(to, &value, sizeof value);
}

LANE_FN lane_b less_b(lane_b a, lane_b b)
{
    return (lane_b)(a < b);
}

LANE_FN lane_b min_b(lane_b a, lane_b b)
{
#ifdef X86
    return (lane_b)X86(min_epu8)((x86_int)a, (x86_int)b);
#else
    return b ^ ((a ^ b) & less_b(a, b));
#endif
}

LANE_FN lane_b difference_b(lane_b a, lane_b b)
{
    lane_b least = min_b(a, b);
    return (a - least) | (b - least);
}

typedef uint64_t lane_eights __attribute__((vector_size(BYTES)));

/* The absolute differences of the bytes, summed over each eight. */
LANE_FN lane_eights eight_differences(lane_eights a, lane_eights b)
{
#ifdef X86
    return (lane_eights)X86(sad_epu8)((x86_int)a, (x86_int)b);
#else
    lane_eights sums = (lane_eights)difference_b((lane_b)a, (lane_b)b);
    sums = (sums & 0x00ff00ff00ff00ff) + (sums >> 8 & 0x00ff00ff00ff00ff);
    sums += sums >> 16;
    return (sums + (sums >> 32)) & 0xffff;
#endif
}

/* Rounded up. */
LANE_FN lane_b mean_b(lane_b a, lane_b b)
{
#ifdef X86
    return (lane_b)X86(avg_epu8)((x86_int)a, (x86_int)b);
#else
    return (a | b) - ((a ^ b) >> 1);
#endif
}

LANE_FN lane_b previous_b(lane_b before, lane_b value)
{
#if LANES == 16
    x86_int lower = _mm512_alignr_epi32((x86_int)value, (x86_int)before, 12);
    return (lane_b)_mm512_alignr_epi8((x86_int)value, lower, 15);
#elif LANES == 8
    x86_int lower = _mm256_permute2x128_si256((x86_int)before, (x86_int)value, 0x21);
    return (lane_b)_mm256_alignr_epi8((x86_int)value, lower, 15);
#elif defined(X86)
    return (lane_b)(_mm_slli_si128((x86_int)value, 1) | _mm_srli_si128((x86_int)before, 15));
#else
    return __builtin_shufflevector(before, value, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26,
                                   27, 28, 29, 30);
#endif
}

LANE_FN lane_b next_b(lane_b value, lane_b after)
{
#if LANES == 16
    x86_int higher = _mm512_alignr_epi32((x86_int)after, (x86_int)value, 4);
    return (lane_b)_mm512_alignr_epi8(higher, (x86_int)value, 1);
#elif LANES == 8
    x86_int higher = _mm256_permute2x128_si256((x86_int)value, (x86_int)after, 0x21);
    return (lane_b)_mm256_alignr_epi8(higher, (x86_int)value, 1);
#elif defined(X86)
    return (lane_b)(_mm_srli_si128((x86_int)value, 1) | _mm_slli_si128((x86_int)after, 15));
#else
    return __builtin_shufflevector(value, after, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
                                   16);
#endif
}

/* The least byte, in every byte. */
LANE_FN lane_b least_b(lane_b value)
{
#if LANES > 4
#if LANES == 16
    __m256i half = _mm256_min_epu8(_mm512_castsi512_si256((x86_int)value),
                                   _mm512_extracti64x4_epi64((x86_int)value, 1));
#else
    __m256i half = (x86_int)value;
#endif
    __m128i part = _mm_min_epu8(_mm256_castsi256_si128(half), _mm256_extracti128_si256(half, 1));
    return (lane_b)X86(broadcastb_epi8)(
        _mm_minpos_epu16(_mm_min_epu8(part, _mm_srli_epi16(part, 8))));
#else
    lane_u fours = (lane_u)value;
    fours = (lane_u)min_b(value, (lane_b)(lane_u){fours[2], fours[3], fours[0], fours[1]});
    fours = (lane_u)min_b((lane_b)fours, (lane_b)(lane_u){fours[1], fours[0], fours[3], fours[2]});
    fours = (lane_u)min_b((lane_b)fours, (lane_b)(fours << 16 | fours >> 16));
    return min_b((lane_b)fours, (lane_b)(fours << 8 | fours >> 24));
#endif
}
