/* The sums over a Lucas-Kanade window, in integers so that every back end gives the same bits.
 *
 * A window lies between pixels and is read by bilinear interpolation. Outside the picture samples
 * are mirrored and gradients are 0. Samples and Scharr gradients both count in 1/32 grey level. */
#pragma once

#include "gpu/image/image.h"
#include "gpu/image/math/filters.h"
#include "gpu/runtime/math/team.h"

enum {
    LK_WEIGHT_BITS = 14,
    LK_FRACTION_BITS = 5,
    LK_SAMPLE_SHIFT = LK_WEIGHT_BITS - LK_FRACTION_BITS,
};

/* A window's top left corner: the pixel before it, and the weights of the four around it. */
struct lk_place {
    int x, y;
    int upper_left, upper_right, lower_left, lower_right;
};

/* Restricts a window to the foreground. The mask has the size of level 0. */
struct lk_stencil {
    const struct bit_mask *mask; /* NULL keeps every pixel */
    int level;
};

/* An exact sum. Its only use is as a float, to which the GPU rounds it as it adds its parts. */
#ifdef __CUDACC__
typedef float lk_sum;
#else
typedef int64_t lk_sum;
#endif

struct lk_matrix {
    lk_sum xx, xy, yy;
    int x, y; /* the gradients alone, in a window that ignores brightness */
};

struct lk_vector {
    lk_sum x, y;
    int plain; /* the differences alone, in a window that ignores brightness */
};

LANE_FN bool mask_covers(const struct bit_mask *mask, int x, int y)
{
    return (unsigned)x < (unsigned)mask->width && (unsigned)y < (unsigned)mask->height &&
           (mask->words[y * mask->stride_words + (x >> 5)] >> (x & 31) & 1);
}

/* The same for a row of pixels of a level, from x on. */
LANE_FN lane_mask mask_covers_lanes(const struct bit_mask *mask, int level, int x, int y)
{
#ifdef __CUDACC__
    return mask_covers(mask, x * (1 << level), y * (1 << level));
#else
    int left = x * (1 << level), row = y * (1 << level);
    if ((unsigned)row >= (unsigned)mask->height || left >= mask->width)
        return splat_i(0);
    int first = left > 0 ? left >> 5 : 0;
    lane_i column = left + (lane_index() << level);
    const void *start = mask->words + row * mask->stride_words + first;
    lane_i word = (lane_i)pick_f32(start, max_i((column >> 5) - first, splat_i(0)));
    return (column >= 0) & (column < mask->width) & ((word >> (column & 31) & 1) != 0);
#endif
}

LANE_FN lane_mask lk_stencil_keeps(struct lk_stencil stencil, struct lk_place place, int column,
                                   int row)
{
    int half = 1 << (LK_WEIGHT_BITS - 1);
    int x = place.x + column + (place.upper_right + place.lower_right > half);
    int y = place.y + row + (place.lower_left + place.lower_right > half);
    return mask_covers_lanes(stencil.mask, stencil.level, x, y);
}

/* Conversions are slow on the GPU, and each step waits for them. Adding LK_WHOLE to a float under
 * 2^22 rounds it to a whole number, which is then in the low bits. */
#ifdef __CUDACC__
#define LK_WHOLE 0x1.8p23F
#define lk_whole_bits(sum) ((int)(__float_as_uint(sum) - __float_as_uint(LK_WHOLE)))
#define lk_floor(value) (__fadd_rd(value, LK_WHOLE) - LK_WHOLE)
#define lk_floor_index(value) lk_whole_bits(__fadd_rd(value, LK_WHOLE))
#define lk_weight(share) lk_whole_bits(fmaf(share, 1 << LK_WEIGHT_BITS, LK_WHOLE))
#else
#define lk_floor(value) floorf(value)
#define lk_floor_index(value) ((int)floorf(value))
#define lk_weight(share) ((int)lrintf((share) * (1 << LK_WEIGHT_BITS)))
#endif

/* Two weights as the halves of a word, for instructions that multiply in pairs. */
LANE_FN uint32_t lk_weight_pair(int left, int right)
{
    return ((uint32_t)left & 0xffff) | (uint32_t)right << 16;
}

#ifdef __CUDACC__
#include "gpu/points/cuda/lk_window.h"
#else
#include "gpu/points/cpu/lk_window.h"
#endif

/* Both of those headers define these, for a whole team to call. `planes` has one per channel.
 *
 *   struct lk_window                        with `side`, `channels` and the `pixels` kept
 *   lk_window_shape(window, side, ...)      once, by the kernel
 *   lk_window_load(window, planes, place, stencil)
 *                                           takes the template; gives its gradient matrix
 *   lk_window_mismatch(window, planes, place)    sums (sample - template) * gradient
 *   lk_window_difference(window, planes, place)  sums |sample - template - window->brightening|
 *
 * A kernel may set `ignores_brightness` after shaping a window. Tracking then allows for a constant
 * difference between the pictures, and leaves it in `brightening`. */
