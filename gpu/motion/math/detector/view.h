/* Lines the frame up with the model, and reads both. */
#pragma once

#include "gpu/image/math/components.h"
#include "gpu/image/math/filters.h"
#include "gpu/motion/detector.h"
#include "gpu/motion/math/mixture_state.h"

#define CLIPPED_LEVEL 250 /* from here on the true level is unknown */

/* For scalars. On the CPU fminf() would be a call. */
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define WITHIN(value, low, high) LESSER(GREATER(value, low), high)

LANE_FN bool is_shaken(const struct steady_args *args)
{
    return args->shake->x != 0 || args->shake->y != 0;
}

LANE_FN void describe_view(const struct steady_args *args)
{
    float x = args->shake->x, y = args->shake->y;
    int width = args->frame.planes[0].width, height = args->frame.planes[0].height;
    struct aligned_frame view = {is_shaken(args) ? args->steady : args->frame,
                                 is_shaken(args),
                                 (int)rintf(x),
                                 (int)rintf(y),
                                 (int)ceilf(GREATER(-x, 0)),
                                 (int)ceilf(GREATER(-y, 0)),
                                 width - (int)ceilf(GREATER(x, 0)),
                                 height - (int)ceilf(GREATER(y, 0))};
    *args->view = view;
}

/* One plane's shift, in whole pixels and 256ths. */
struct plane_shift {
    int x, y, right_share, lower_share;
};

LANE_FN struct plane_shift plane_shift(const struct steady_args *args, int channel)
{
    float units = channel && args->frame.chroma_shift ? 128 : 256;
    int x = (int)rintf(args->shake->x * units), y = (int)rintf(args->shake->y * units);
    struct plane_shift shift = {x >> 8, y >> 8, x & 255, y & 255};
    return shift;
}

LANE_FN void steady_pixels(const struct plane *from, const struct plane *to,
                           struct plane_shift shift, int x, int y)
{
    lane_i rows[2];
    UNROLLED
    for (int i = 0; i < 2; i++) {
        lane_i left = load_clamped(from, x + shift.x, y + shift.y + i);
        lane_i right = load_clamped(from, x + shift.x + 1, y + shift.y + i);
        rows[i] = (left << 8) + (right - left) * shift.right_share;
    }
    lane_i level = (rows[0] << 8) + (rows[1] - rows[0]) * shift.lower_share;
    store_u8(to->data + y * to->stride + x, (level + 0x8000) >> 16);
}

LANE_FN lane_mask in_view(const struct aligned_frame *view, lane_i column, int y)
{
    return (column >= view->left) &
           (column < (y >= view->top && y < view->bottom ? view->right : 0));
}

/* In grey levels. Chroma is 0 for grey, so that light scales all three alike. */
struct lane_colour {
    lane_f luma, u, v;
};

LANE_FN lane_f frame_luma(const struct aligned_frame *view, int x, int y)
{
    return to_float(load_u8(view->image.planes[0].data + y * view->image.planes[0].stride + x));
}

/* On the CPU, x is even. */
LANE_FN struct lane_colour frame_colour(const struct aligned_frame *view, int x, int y)
{
    struct lane_colour colour = {frame_luma(view, x, y), splat_f(0), splat_f(0)};
    if (view->image.channels == 3) {
        int offset = (y >> 1) * view->image.planes[1].stride + (x >> 1);
        colour.u = to_float(load_u8_doubled(view->image.planes[1].data + offset) - 128);
        colour.v = to_float(load_u8_doubled(view->image.planes[2].data + offset) - 128);
    }
    return colour;
}

LANE_FN lane_f mean_level(lane_i mean, int channel)
{
    return to_float(channel ? mean - 128 * MEAN_UNITS : mean) * (1.0F / MEAN_UNITS);
}

LANE_FN lane_f model_level(const struct mixture *model, int channel, int x, int y)
{
    return mean_level(load_u16(leading_field(model, model->channels, channel, x, y)), channel);
}

/* The leading mode's. */
LANE_FN struct lane_colour model_colour(const struct mixture *model, int x, int y)
{
    struct lane_colour colour = {model_level(model, 0, x, y), splat_f(0), splat_f(0)};
    if (model->channels == 3) {
        colour.u = model_level(model, 1, x, y);
        colour.v = model_level(model, 2, x, y);
    }
    return colour;
}

/* As frame_colour() and model_colour(), for every second pixel from an even x. */
LANE_FN struct lane_colour even_frame_colour(const struct aligned_frame *view, int x, int y)
{
    const struct plane *planes = view->image.planes;
    struct lane_colour colour = {to_float(load_u8_even(planes[0].data + y * planes[0].stride + x)),
                                 splat_f(0), splat_f(0)};
    if (view->image.channels == 3) {
        int offset = (y >> 1) * planes[1].stride + (x >> 1);
        colour.u = to_float(load_u8(planes[1].data + offset) - 128);
        colour.v = to_float(load_u8(planes[2].data + offset) - 128);
    }
    return colour;
}

LANE_FN struct lane_colour even_model_colour(const struct mixture *model, int x, int y)
{
    lane_f levels[3] = {splat_f(0), splat_f(0), splat_f(0)};
    UNROLLED
    for (int c = 0; c < 3; c++)
        if (c < model->channels)
            levels[c] =
                mean_level(load_u16_even(leading_field(model, model->channels, c, x, y)), c);
    struct lane_colour colour = {levels[0], levels[1], levels[2]};
    return colour;
}

/* Squared, between `seen` and `known` under light of strength `gain`. */
LANE_FN lane_f chroma_distance(struct lane_colour seen, struct lane_colour known, lane_f gain)
{
    lane_f u = seen.u - gain * known.u, v = seen.v - gain * known.v;
    return u * u + v * v;
}

/* The offset keeps the ratio of two dark levels from being all noise. */
LANE_FN lane_f luma_ratio(lane_f seen, lane_f known)
{
    return (seen + 3.0F) / (known + 3.0F);
}

/* 0 outside the mask. */
LANE_FN uint32_t word_at(const struct bit_mask *mask, int column, int y)
{
    bool inside =
        (unsigned)column < (unsigned)mask->stride_words && (unsigned)y < (unsigned)mask->height;
    return inside ? mask->words[y * mask->stride_words + column] : 0;
}

/* 32 pixels from any x. */
LANE_FN uint32_t bits_at(const struct bit_mask *mask, int x, int y)
{
    uint64_t pair = (uint64_t)word_at(mask, (x >> 5) + 1, y) << 32 | word_at(mask, x >> 5, y);
    return (uint32_t)(pair >> (x & 31));
}

/* The bits of a word that lie left of pixel `end`. */
LANE_FN uint32_t bits_before(int end, int column)
{
    return (uint32_t)((1ULL << WITHIN(end - column * 32, 0, 32)) - 1);
}

LANE_FN uint32_t bits_in_view(const struct aligned_frame *view, int column, int y)
{
    uint32_t bits = bits_before(view->right, column) & ~bits_before(view->left, column);
    return y >= view->top && y < view->bottom ? bits : 0;
}
