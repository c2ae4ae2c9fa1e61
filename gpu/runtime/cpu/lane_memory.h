/* Loads, stores and gathers of CPU lanes: part of gpu/runtime/cpu/lanes.h. */
#pragma once

typedef uint8_t lane_bytes __attribute__((vector_size(LANES)));
typedef int16_t lane_halves __attribute__((vector_size(2 * LANES)));

/* With several cameras, or a few frames a second, nothing of the last frame is in the cache. */
LANE_FN void prefetch_bytes(const void *start, size_t bytes)
{
    for (size_t offset = 0; offset < bytes; offset += 64)
        __builtin_prefetch((const char *)start + offset);
}

LANE_FN lane_i load_i32(const int32_t *from)
{
    lane_i value;
    memcpy(&value, from, sizeof value);
    return value;
}

LANE_FN lane_f load_f32(const float *from)
{
    lane_f value;
    memcpy(&value, from, sizeof value);
    return value;
}

LANE_FN void store_i32(int32_t *to, lane_i value)
{
    memcpy(to, &value, sizeof value);
}

LANE_FN void store_f32(float *to, lane_f value)
{
    memcpy(to, &value, sizeof value);
}

LANE_FN lane_i load_u8(const uint8_t *from)
{
#if LANES == 16
    return (lane_i)_mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)from));
#elif LANES == 8
    return (lane_i)_mm256_cvtepu8_epi32(_mm_loadu_si64(from));
#elif defined(X86)
    __m128i zero = _mm_setzero_si128();
    return (lane_i)_mm_unpacklo_epi16(_mm_unpacklo_epi8(_mm_loadu_si32(from), zero), zero);
#else
    return (lane_i){from[0], from[1], from[2], from[3]};
#endif
}

LANE_FN lane_i load_u8_doubled(const uint8_t *from)
{
#if LANES == 16
    __m128i half = _mm_loadu_si64(from);
    return (lane_i)_mm512_cvtepu8_epi32(_mm_unpacklo_epi8(half, half));
#elif LANES == 8
    __m128i half = _mm_loadu_si32(from);
    return (lane_i)_mm256_cvtepu8_epi32(_mm_unpacklo_epi8(half, half));
#else
    return (lane_i){from[0], from[0], from[1], from[1]};
#endif
}

LANE_FN lane_i load_u16(const uint16_t *from)
{
#if LANES == 16
    return (lane_i)_mm512_cvtepu16_epi32(_mm256_loadu_si256((const void *)from));
#elif LANES == 8
    return (lane_i)_mm256_cvtepu16_epi32(_mm_loadu_si128((const void *)from));
#elif defined(X86)
    return (lane_i)_mm_unpacklo_epi16(_mm_loadu_si64(from), _mm_setzero_si128());
#else
    return (lane_i){from[0], from[1], from[2], from[3]};
#endif
}

LANE_FN lane_i load_u8_even(const uint8_t *from)
{
    return load_u16((const void *)from) & 255;
}

LANE_FN lane_i load_u16_even(const uint16_t *from)
{
    return load_i32((const void *)from) & 0xffff;
}

#if LANES == 8
LANE_FN __m128i half_of(lane_i value, int upper)
{
    return upper ? _mm256_extracti128_si256((x86_int)value, 1)
                 : _mm256_castsi256_si128((x86_int)value);
}
#endif

LANE_FN void store_i16(int16_t *to, lane_i value)
{
#if LANES == 8
    _mm_storeu_si128((void *)to, _mm_packs_epi32(half_of(value, 0), half_of(value, 1)));
#elif LANES == 4 && defined(X86)
    _mm_storeu_si64(to, _mm_packs_epi32((x86_int)value, (x86_int)value));
#else
    lane_halves narrow = __builtin_convertvector(value, lane_halves);
    memcpy(to, &narrow, sizeof narrow);
#endif
}

LANE_FN void store_u16(uint16_t *to, lane_i value)
{
#if LANES == 8
    _mm_storeu_si128((void *)to, _mm_packus_epi32(half_of(value, 0), half_of(value, 1)));
#elif LANES == 4 && defined(X86)
    store_i16((int16_t *)to, (value ^ 0x8000) - 0x8000);
#else
    store_i16((int16_t *)to, value);
#endif
}

LANE_FN void store_u8(uint8_t *to, lane_i value)
{
#if LANES == 8
    __m128i halves = _mm_packs_epi32(half_of(value, 0), half_of(value, 1));
    _mm_storeu_si64(to, _mm_packus_epi16(halves, halves));
#elif LANES == 4 && defined(X86)
    __m128i halves = _mm_packs_epi32((x86_int)value, (x86_int)value);
    _mm_storeu_si32(to, _mm_packus_epi16(halves, halves));
#else
    lane_bytes narrow = __builtin_convertvector(value, lane_bytes);
    memcpy(to, &narrow, sizeof narrow);
#endif
}

LANE_FN lane_i gather_i32(const int32_t *base, lane_i index)
{
#if LANES == 16
    return (lane_i)_mm512_i32gather_epi32((x86_int)index, base, 4);
#elif LANES == 8
    return (lane_i)_mm256_i32gather_epi32(base, (x86_int)index, 4);
#else
    return (lane_i){base[index[0]], base[index[1]], base[index[2]], base[index[3]]};
#endif
}

LANE_FN lane_f gather_f32(const float *base, lane_i index)
{
#if LANES > 4
    return (lane_f)gather_i32((const void *)base, index);
#else
    return (lane_f){base[index[0]], base[index[1]], base[index[2]], base[index[3]]};
#endif
}

LANE_FN lane_i gather_u8(const uint8_t *base, lane_i index)
{
#if LANES == 16
    return (lane_i)_mm512_i32gather_epi32((x86_int)index, base, 1) & 255;
#elif LANES == 8
    return (lane_i)_mm256_i32gather_epi32((const void *)base, (x86_int)index, 1) & 255;
#else
    return (lane_i){base[index[0]], base[index[1]], base[index[2]], base[index[3]]};
#endif
}

LANE_FN lane_f pick_f32(const float *base, lane_i index)
{
#if LANES == 16
    return _mm512_permutexvar_ps((x86_int)index, load_f32(base));
#elif LANES == 8
    return _mm256_permutevar8x32_ps(load_f32(base), (x86_int)index);
#else
    lane_f values = load_f32(base);
    return (lane_f){values[index[0]], values[index[1]], values[index[2]], values[index[3]]};
#endif
}

LANE_FN lane_i pick_i32(const int32_t *base, lane_i index)
{
    return (lane_i)pick_f32((const void *)base, index);
}

LANE_FN lane_f gather_near_f32(const float *base, lane_i index)
{
#if LANES > 4
    lane_i step = index - index[0];
    if (step[LANES - 1] < 2 * LANES) {
        lane_f low = load_f32(base + index[0]), high = load_f32(base + index[0] + LANES);
#if LANES == 16
        return _mm512_permutex2var_ps(low, (x86_int)step, high);
#else
        return select_f(step < LANES, _mm256_permutevar8x32_ps(low, (x86_int)step),
                        _mm256_permutevar8x32_ps(high, (x86_int)step));
#endif
    }
#endif
    return gather_f32(base, index);
}
