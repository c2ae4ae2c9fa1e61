/* How the mixture model is stored, in 16-bit fixed point.
 *
 * The leading mode stores the weight that it leaves to the others, and each of those its share of
 * that rest. A match of the leading mode keeps their proportions, and so need not touch them.
 *
 * `channels` and `capacity` (room for at least the model's modes) must be constants where these
 * functions are called, so that the loops unroll and the modes stay in registers. */
#pragma once

#include "gpu/motion/mixture.h"
#include "gpu/runtime/math/lanes.h"

#define MEAN_UNITS 256 /* in a grey level */
#define SHARE_UNITS 65535.0F
#define VARIANCE_UNITS(channels) ((channels) == 1 ? 16.0F : 4.0F)

struct mode {
    lane_i mean[3];
    lane_i variance; /* 0 marks an unused mode, which nothing matches; those come last */
    lane_i share;
};

/* A row of the leading mode holds each field in turn: the means, the variance, the share. */
LANE_FN uint16_t *leading_field(const struct mixture *model, int channels, int field, int x, int y)
{
    return model->leading + (y * (channels + 2) + field) * model->stride + x;
}

LANE_FN struct mode load_fields(const uint16_t *from, int stride, int channels)
{
    struct mode mode = {{splat_i(0), splat_i(0), splat_i(0)},
                        load_u16(from + channels * stride),
                        load_u16(from + (channels + 1) * stride)};
    UNROLLED
    for (int c = 0; c < channels; c++)
        mode.mean[c] = load_u16(from + c * stride);
    return mode;
}

LANE_FN void store_fields(uint16_t *to, int stride, int channels, struct mode mode)
{
    UNROLLED
    for (int c = 0; c < channels; c++)
        store_u16(to + c * stride, mode.mean[c]);
    store_u16(to + channels * stride, mode.variance);
    store_u16(to + (channels + 1) * stride, mode.share);
}

#ifdef __CUDACC__
/* Misses are scattered and threads take them singly, so a pixel's other modes lie together:
 * first the means and variances of all pixels, then the shares. */
LANE_FN size_t other_index(const struct mixture *model, int k, int x, int y)
{
    return (size_t)(y * model->stride + x) * (model->modes - 1) + k - 1;
}

LANE_FN uint16_t *other_shares(const struct mixture *model, int channels)
{
    return model->others + other_index(model, 1, 0, model->height) * (channels + 1);
}

LANE_FN struct mode load_other(const struct mixture *model, int channels, int k, int x, int y)
{
    size_t index = other_index(model, k, x, y);
    int share = other_shares(model, channels)[index];
    if (channels == 1) {
        ushort2 fields = ((const ushort2 *)model->others)[index];
        return {{fields.x, 0, 0}, fields.y, share};
    }
    ushort4 fields = ((const ushort4 *)model->others)[index];
    return {{fields.x, fields.y, fields.z}, fields.w, share};
}

LANE_FN void store_other(const struct mixture *model, int channels, int k, int x, int y,
                         struct mode mode)
{
    size_t index = other_index(model, k, x, y);
    other_shares(model, channels)[index] = mode.share;
    if (channels == 1)
        ((ushort2 *)model->others)[index] = make_ushort2(mode.mean[0], mode.variance);
    else
        ((ushort4 *)model->others)[index] =
            make_ushort4(mode.mean[0], mode.mean[1], mode.mean[2], mode.variance);
}
#else
/* On the CPU, each further mode of a few pixels gets a block when one of them first needs it, so
 * modes take memory only where they are used. Until then it is block 0, which stays all 0. */
LANE_FN uint32_t *other_block(const struct mixture *model, int k, int x, int y)
{
    return model->blocks + 1 +
           (unsigned)(y * model->stride + x) / MODE_BLOCK_PIXELS * (model->modes - 1) + k - 1;
}

/* x is a multiple of LANES. */
LANE_FN uint16_t *other_fields(const struct mixture *model, int channels, int k, int x, int y)
{
    return model->others +
           (size_t)*other_block(model, k, x, y) * MODE_BLOCK_PIXELS * (channels + 2) +
           (unsigned)x % MODE_BLOCK_PIXELS;
}

LANE_FN void prefetch_others(const struct mixture *model, int channels, int x, int y)
{
    for (int k = 1; k < model->modes; k++)
        prefetch_bytes(other_fields(model, channels, k, x, y),
                       sizeof(uint16_t) * MODE_BLOCK_PIXELS * (channels + 2));
}

LANE_FN struct mode load_other(const struct mixture *model, int channels, int k, int x, int y)
{
    return load_fields(other_fields(model, channels, k, x, y), MODE_BLOCK_PIXELS, channels);
}

LANE_FN void store_other(const struct mixture *model, int channels, int k, int x, int y,
                         struct mode mode)
{
    uint32_t *block = other_block(model, k, x, y);
    if (*block == 0 && lane_any(mode.variance != 0))
        *block = ++model->blocks[0];
    if (*block != 0)
        store_fields(other_fields(model, channels, k, x, y), MODE_BLOCK_PIXELS, channels, mode);
}
#endif

LANE_FN struct mode load_mode(const struct mixture *model, int channels, int k, int x, int y)
{
    if (k == 0)
        return load_fields(leading_field(model, channels, 0, x, y), model->stride, channels);
    struct mode unused = {{splat_i(0), splat_i(0), splat_i(0)}, splat_i(0), splat_i(0)};
    return k < model->modes ? load_other(model, channels, k, x, y) : unused;
}

LANE_FN void store_mode(const struct mixture *model, int channels, int k, int x, int y,
                        struct mode mode)
{
    if (k == 0)
        store_fields(leading_field(model, channels, 0, x, y), model->stride, channels, mode);
    else if (k < model->modes)
        store_other(model, channels, k, x, y, mode);
}

LANE_FN struct mode select_mode(lane_mask mask, struct mode yes, struct mode no)
{
    UNROLLED
    for (int c = 0; c < 3; c++)
        no.mean[c] = select_i(mask, yes.mean[c], no.mean[c]);
    no.variance = select_i(mask, yes.variance, no.variance);
    no.share = select_i(mask, yes.share, no.share);
    return no;
}

/* Every mode of a pixel, strongest first. */
struct pixel_modes {
    struct mode modes[MIXTURE_MAX_MODES];
    lane_f weights[MIXTURE_MAX_MODES];
};

LANE_FN void load_modes(const struct mixture *model, int channels, int capacity, int x, int y,
                        struct pixel_modes *pixel)
{
    UNROLLED
    for (int k = 0; k < capacity; k++)
        pixel->modes[k] = load_mode(model, channels, k, x, y);
    lane_f rest = to_float(pixel->modes[0].share) * (1 / SHARE_UNITS);
    pixel->weights[0] = select_f(pixel->modes[0].variance != 0, 1 - rest, splat_f(0));
    UNROLLED
    for (int k = 1; k < capacity; k++)
        pixel->weights[k] = to_float(pixel->modes[k].share) * (rest * (1 / SHARE_UNITS));
}

/* Normalises the weights and stores the lanes in `chosen`. */
LANE_FN void store_modes(const struct mixture *model, int channels, int capacity, int x, int y,
                         const struct pixel_modes *pixel, lane_mask chosen, float dither)
{
    lane_f rest = splat_f(0);
    UNROLLED
    for (int k = 1; k < capacity; k++)
        rest += pixel->weights[k];
    lane_f per_weight = SHARE_UNITS / max_f(rest, splat_f(1e-12F));
    UNROLLED
    for (int k = 0; k < capacity; k++) {
        lane_f share =
            k ? pixel->weights[k] * per_weight : SHARE_UNITS * rest / (rest + pixel->weights[0]);
        struct mode mode = pixel->modes[k];
        mode.share = round_to_int(min_f(share + dither, splat_f(SHARE_UNITS)));
        if (!lane_all(chosen))
            mode = select_mode(chosen, mode, load_mode(model, channels, k, x, y));
        store_mode(model, channels, k, x, y, mode);
    }
}

/* Expands CALL(channels, capacity) with the constants that suit `model`. */
#define WITH_MODEL_SHAPE(model, CALL) \
    ((model)->channels == 1 ? WITH_CAPACITY(model, CALL, 1) : WITH_CAPACITY(model, CALL, 3))
#define WITH_CAPACITY(model, CALL, channels)   \
    ((model)->modes <= 3   ? CALL(channels, 3) \
     : (model)->modes <= 5 ? CALL(channels, 5) \
                           : CALL(channels, MIXTURE_MAX_MODES))
