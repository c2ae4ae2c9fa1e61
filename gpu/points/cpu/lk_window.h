/* A window on the CPU: part of gpu/points/math/lk_window.h. The patch is copied into rows that lie
 * end to end, so each step is one flat loop of full vectors whatever the window's side. */
#pragma once

#include "gpu/points/lk.h"
#include "gpu/runtime/cpu/words.h"

enum {
    /* Interpolation takes one more sample to a side, and gradients two more. */
    LK_MAX_STRIDE = LK_MAX_WINDOW + 3,
    LK_BUFFER_WORDS = ROUND_UP(LK_MAX_STRIDE * LK_MAX_STRIDE + 2 * WORDS, 32),
    /* A lane holds this many sums of two products, each up to 8160 * 4080. */
    LK_SAFE_WORDS = 32 * WORDS,
};

typedef int16_t lk_buffer[LK_BUFFER_WORDS] __attribute__((aligned(64)));

struct lk_window {
    struct {
        lk_buffer sample, gradient_x, gradient_y; /* the template */
        lk_buffer patch;                          /* pixels of either picture */
    } buffers[3];
    lk_buffer raw_x, raw_y;
    lk_buffer inside, kept; /* -1 or 0 */
    int side, channels, pixels, brightening;
    bool ignores_brightness;
    bool patch_valid; /* it holds the second picture, from (patch_x, patch_y) */
    int patch_x, patch_y;
};

/* A kernel whose windows are all grey and of one side defines LK_GREY_SIDE, and the loops unroll.
 */
#ifdef LK_GREY_SIDE
#define lk_side(window) LK_GREY_SIDE
#define lk_channels(window) 1
#define LK_UNROLLED UNROLLED
#define LK_STEP_FN LANE_FN
#else
#define lk_side(window) ((window)->side)
#define lk_channels(window) ((window)->channels)
#define LK_UNROLLED
#define LK_STEP_FN static inline
#endif
#define lk_stride(window) ROUND_UP(lk_side(window) + 3, 8)

/* An exact sum of more than 32 bits. */
struct wide_sum {
    lane_i high, low;
};

LANE_FN void wide_add(struct wide_sum *sum, lane_i value)
{
    sum->high += value >> 16;
    sum->low += value & 0xffff;
}

LANE_FN int64_t wide_total(const struct wide_sum *sum)
{
    return (int64_t)sum_i(sum->high) * 65536 + sum_i(sum->low);
}

static inline void lk_window_shape(struct lk_window *window, int side, int channels)
{
    memset(window, 0, sizeof *window);
    window->side = side;
    window->channels = channels;
    for (int row = 0; row < side; row++)
        memset(window->inside + row * lk_stride(window), 0xff, side * sizeof(int16_t));
}

LANE_FN void lk_copy_row(int16_t *patch, int stride, const uint8_t *from, int side)
{
#pragma GCC unroll 4
    for (int column = 0; column < LK_MAX_STRIDE; column += WORDS)
        if (column < side) {
            /* A store that ran into the next row would straddle two cache lines. */
            words wide = widen_bytes(from + column);
            memcpy(patch + column, &wide, 2 * stride <= WORDS ? sizeof wide / 2 : sizeof wide);
        }
}

LANE_FN void lk_copy_patch(int16_t *patch, int stride, const struct plane *plane, int x, int y,
                           int side)
{
    const uint8_t *data = plane->data;
    int height = plane->height, row_bytes = plane->stride;
    if (x >= 0 && x + side <= plane->width) {
        if (y >= 0 && y + side <= height) {
            LK_UNROLLED
            for (int row = 0; row < side; row++)
                lk_copy_row(patch + row * stride, stride, data + (y + row) * row_bytes + x, side);
        } else {
            for (int row = 0; row < side; row++)
                lk_copy_row(patch + row * stride, stride,
                            data + mirror_index(y + row, height) * row_bytes + x, side);
        }
        return;
    }
    int columns[LK_MAX_STRIDE];
    for (int column = 0; column < side; column++)
        columns[column] = mirror_index(x + column, plane->width);
    for (int row = 0; row < side; row++, patch += stride) {
        const uint8_t *from = data + mirror_index(y + row, height) * row_bytes;
        for (int column = 0; column < side; column++)
            patch[column] = from[columns[column]];
    }
}

struct lk_weights {
    words upper, lower;
};

LANE_FN struct lk_weights lk_weights_of(struct lk_place place)
{
    return (struct lk_weights){
        (words)splat_i((int32_t)lk_weight_pair(place.upper_left, place.upper_right)),
        (words)splat_i((int32_t)lk_weight_pair(place.lower_left, place.lower_right))};
}

LANE_FN words lk_interpolate(const int16_t *from, int stride, struct lk_weights weights, int shift)
{
    lane_i even = dot_pairs(load_words(from), weights.upper) +
                  dot_pairs(load_words(from + stride), weights.lower) + (1 << (shift - 1));
    lane_i odd = dot_pairs(load_words(from + 1), weights.upper) +
                 dot_pairs(load_words(from + stride + 1), weights.lower) + (1 << (shift - 1));
    return (words)(((lane_u)even >> shift & 0xffff) | ((lane_u)odd << (16 - shift) & 0xffff0000));
}

/* Gradients at whole pixels, from a patch that starts one pixel above and left of `place`. */
static inline void lk_raw_gradients(struct lk_window *window, const int16_t *patch,
                                    const struct plane *plane, struct lk_place place)
{
    int stride = lk_stride(window), side = lk_side(window) + 1;
    LK_UNROLLED
    for (int i = 0; i < side * stride; i += WORDS) {
#define AT(column, row) load_words(patch + i + (row)*stride + (column))
        store_words(window->raw_x + i,
                    SCHARR_3(AT(2, 0) - AT(0, 0), AT(2, 1) - AT(0, 1), AT(2, 2) - AT(0, 2)));
        store_words(window->raw_y + i,
                    SCHARR_3(AT(0, 2) - AT(0, 0), AT(1, 2) - AT(1, 0), AT(2, 2) - AT(2, 0)));
#undef AT
    }
    int first = clamp_index(-place.x, side + 1),
        end = clamp_index(plane->width - place.x, side + 1);
    if (first == 0 && end == side && place.y >= 0 && place.y + side <= plane->height)
        return;
    for (int row = 0; row < side; row++) {
        int16_t *x = window->raw_x + row * stride, *y = window->raw_y + row * stride;
        bool inside = (unsigned)(place.y + row) < (unsigned)plane->height;
        for (int column = 0; column < (inside ? first : end); column++)
            x[column] = y[column] = 0;
        for (int column = end; column < side; column++)
            x[column] = y[column] = 0;
    }
}

static inline void lk_apply_stencil(struct lk_window *window, struct lk_place place,
                                    struct lk_stencil stencil)
{
    int side = lk_side(window), stride = lk_stride(window);
    window->pixels = side * side;
    for (int i = 0; i < side * stride; i += WORDS)
        store_words(window->kept + i, load_words(window->inside + i));
    if (!stencil.mask)
        return;
    /* A copy, so that the compiler knows no store changes it. */
    const struct bit_mask mask = *stencil.mask;
    stencil.mask = &mask;
    lane_i count = {0};
    for (int row = 0; row < side; row++)
        for (int column = 0; column < side; column += LANES) {
            lane_mask kept =
                lk_stencil_keeps(stencil, place, column, row) & (column + lane_index() < side);
            store_i16(window->kept + row * stride + column, kept);
            count -= kept;
        }
    window->pixels = sum_i(count);
}

static inline struct lk_matrix lk_window_load(struct lk_window *window, const struct plane *planes,
                                              struct lk_place place, struct lk_stencil stencil)
{
    int stride = lk_stride(window), count = lk_side(window) * stride;
    struct lk_weights weights = lk_weights_of(place);
    struct wide_sum xx = {0}, xy = {0}, yy = {0};
    lane_i sum_x = {0}, sum_y = {0};
    lk_apply_stencil(window, place, stencil);
    window->patch_valid = false;
    for (int channel = 0; channel < lk_channels(window); channel++) {
        int16_t *patch = window->buffers[channel].patch;
        lk_copy_patch(patch, stride, planes + channel, place.x - 1, place.y - 1,
                      lk_side(window) + 3);
        lk_raw_gradients(window, patch, planes + channel, place);
        lane_i part_xx = {0}, part_xy = {0}, part_yy = {0};
        for (int i = 0; i < count; i += WORDS) {
            words kept = load_words(window->kept + i);
            words x = lk_interpolate(window->raw_x + i, stride, weights, LK_WEIGHT_BITS) & kept;
            words y = lk_interpolate(window->raw_y + i, stride, weights, LK_WEIGHT_BITS) & kept;
            store_words(window->buffers[channel].sample + i,
                        lk_interpolate(patch + i + stride + 1, stride, weights, LK_SAMPLE_SHIFT));
            store_words(window->buffers[channel].gradient_x + i, x);
            store_words(window->buffers[channel].gradient_y + i, y);
            part_xx += dot_pairs(x, x);
            part_xy += dot_pairs(x, y);
            part_yy += dot_pairs(y, y);
            sum_x -= dot_pairs(x, kept);
            sum_y -= dot_pairs(y, kept);
        }
        wide_add(&xx, part_xx);
        wide_add(&xy, part_xy);
        wide_add(&yy, part_yy);
    }
    bool wanted = window->ignores_brightness;
    return (struct lk_matrix){wide_total(&xx), wide_total(&xy), wide_total(&yy),
                              wanted ? sum_i(sum_x) : 0, wanted ? sum_i(sum_y) : 0};
}

/* Most steps stay between the same four pixels and need no new copy. */
LANE_FN void lk_move_patch(struct lk_window *window, const struct plane *planes,
                           struct lk_place place)
{
    if (window->patch_valid && window->patch_x == place.x && window->patch_y == place.y)
        return;
    for (int channel = 0; channel < lk_channels(window); channel++)
        lk_copy_patch(window->buffers[channel].patch, lk_stride(window), planes + channel, place.x,
                      place.y, lk_side(window) + 1);
    window->patch_valid = true;
    window->patch_x = place.x;
    window->patch_y = place.y;
}

LANE_FN words lk_residual(const struct lk_window *window, int channel, int index,
                          struct lk_weights weights)
{
    return lk_interpolate(window->buffers[channel].patch + index, lk_stride(window), weights,
                          LK_SAMPLE_SHIFT) -
           load_words(window->buffers[channel].sample + index);
}

LK_STEP_FN struct lk_vector lk_window_mismatch(struct lk_window *window, const struct plane *planes,
                                               struct lk_place place)
{
    lk_move_patch(window, planes, place);
    struct lk_weights weights = lk_weights_of(place);
    struct wide_sum x = {0}, y = {0};
    lane_i plain = {0};
    int count = lk_side(window) * lk_stride(window);
    for (int channel = 0; channel < lk_channels(window); channel++)
        for (int start = 0; start < count; start += LK_SAFE_WORDS) {
            int end = start + LK_SAFE_WORDS < count ? start + LK_SAFE_WORDS : count;
            lane_i part_x = {0}, part_y = {0};
            LK_UNROLLED
            for (int i = start; i < end; i += WORDS) {
                words residual = lk_residual(window, channel, i, weights);
                part_x += dot_pairs(residual, load_words(window->buffers[channel].gradient_x + i));
                part_y += dot_pairs(residual, load_words(window->buffers[channel].gradient_y + i));
                if (window->ignores_brightness)
                    plain -= dot_pairs(residual, load_words(window->kept + i));
            }
            wide_add(&x, part_x);
            wide_add(&y, part_y);
        }
    return (struct lk_vector){wide_total(&x), wide_total(&y),
                              window->ignores_brightness ? sum_i(plain) : 0};
}

static inline int lk_window_difference(struct lk_window *window, const struct plane *planes,
                                       struct lk_place place)
{
    lk_move_patch(window, planes, place);
    struct lk_weights weights = lk_weights_of(place);
    lane_i sum = {0};
    for (int channel = 0; channel < lk_channels(window); channel++)
        for (int i = 0; i < lk_side(window) * lk_stride(window); i += WORDS) {
            words residual =
                lk_residual(window, channel, i, weights) - (int16_t)window->brightening;
            words sign = (residual >> 15) | 1;
            sum += dot_pairs(residual, sign & load_words(window->kept + i));
        }
    return sum_i(sum);
}
