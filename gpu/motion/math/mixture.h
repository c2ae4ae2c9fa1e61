/* One step of the mixture model for one pixel: update_leading(), and update_all() if that missed.
 */
#pragma once

#include "gpu/motion/math/mixture_state.h"

/* What a pixel shows, and how its model should take it. */
struct sample {
    lane_i value[3]; /* in MEAN_UNITS, at most 65535 */
    lane_f rate, threshold;
};

LANE_FN struct sample make_sample(const struct mixture_update_args *args, const lane_i *levels)
{
    struct sample sample = {
        {levels[0] * MEAN_UNITS, levels[1] * MEAN_UNITS, levels[2] * MEAN_UNITS},
        splat_f(args->params.rate),
        splat_f(args->params.threshold)};
    return sample;
}

LANE_FN struct sample load_sample(const struct mixture_update_args *args, int channels, int x,
                                  int y)
{
    lane_i levels[3] = {splat_i(0), splat_i(0), splat_i(0)};
    UNROLLED
    for (int c = 0; c < channels; c++) {
        int shift = c ? args->frame.chroma_shift : 0;
        const struct plane *plane = &args->frame.planes[c];
        const uint8_t *from = plane->data + (y >> shift) * plane->stride + (x >> shift);
        levels[c] = shift ? load_u8_doubled(from) : load_u8(from);
    }
    return make_sample(args, levels);
}

/* The squared distance, in the units of a stored variance. */
LANE_FN lane_f mode_distance(struct mode mode, const struct sample *sample, int channels)
{
    lane_f sum = splat_f(0);
    UNROLLED
    for (int c = 0; c < channels; c++) {
        lane_f difference = to_float(sample->value[c] - mode.mean[c]);
        sum = c ? sum + difference * difference : difference * difference;
    }
    return sum * (VARIANCE_UNITS(channels) / (MEAN_UNITS * MEAN_UNITS));
}

LANE_FN lane_mask mode_matches(struct mode mode, const struct sample *sample, int channels)
{
    return mode_distance(mode, sample, channels) < sample->threshold * to_float(mode.variance);
}

LANE_FN int stored_variance(float variance, int channels)
{
    /* On the CPU fminf() would be a call, which spills every vector. */
    float units = variance * VARIANCE_UNITS(channels) + 0.5F;
    return (int)(units > UINT16_MAX ? UINT16_MAX : units > 1 ? units : 1);
}

/* Moves the mean and the variance toward the sample. At rate 0 nothing changes. */
LANE_FN struct mode mode_adapt(struct mode mode, const struct sample *sample, lane_f rate,
                               const struct mixture_update_args *args, int channels)
{
    lane_f excess = mode_distance(mode, sample, channels) - to_float(mode.variance);
    lane_i variance = clamp_i(mode.variance + round_to_int(rate * excess + args->dither),
                              stored_variance(args->params.min_variance, channels), UINT16_MAX);
    mode.variance = select_i(rate > 0, variance, mode.variance);
    UNROLLED
    for (int c = 0; c < channels; c++)
        mode.mean[c] +=
            round_to_int(rate * to_float(sample->value[c] - mode.mean[c]) + args->dither);
    return mode;
}

/* Learns the sample where it matches the leading mode, which is always background. Returns those
 * lanes; the others are unchanged. */
LANE_FN lane_mask update_leading(struct mode *mode, const struct sample *sample,
                                 const struct mixture_update_args *args, int channels)
{
    lane_mask match = mode_matches(*mode, sample, channels);
    lane_f rate = select_f(match, sample->rate, splat_f(0));
    *mode = mode_adapt(*mode, sample, rate, args, channels);
    /* The weight gains rate * rest, and normalising divides the rest by 1 + gain. The loss is
     * gain / (1 + gain); this cubic is within gain^3 of it and spares a division. */
    lane_f rest = to_float(mode->share), gain = rate * rest * (1 / SHARE_UNITS);
    mode->share -= round_to_int(rest * gain * (1 - gain * (1 - 0.5F * gain)) + args->dither);
    return match;
}

/* The first mode that matches, or else the one to replace. */
struct choice {
    lane_mask matched;
    lane_i slot;
    struct mode mode;
    lane_f weight;
};

LANE_FN struct choice choose_mode(const struct pixel_modes *pixel, const struct sample *sample,
                                  int channels, int capacity, int modes)
{
    struct choice choice = {splat_i(0) != 0, splat_i(modes - 1), pixel->modes[0], splat_f(0)};
    UNROLLED
    for (int k = capacity - 1; k >= 0; k--) {
        lane_mask match = mode_matches(pixel->modes[k], sample, channels);
        lane_mask unused = (pixel->modes[k].variance == 0) & (choice.slot > k);
        choice.matched |= match;
        choice.slot = select_i(match | unused, splat_i(k), choice.slot);
        choice.mode = select_mode(match, pixel->modes[k], choice.mode);
        choice.weight = select_f(match, pixel->weights[k], choice.weight);
    }
    return choice;
}

/* Takes the chosen mode out of its slot and, if it matched, lets it rise past the modes with less
 * weight over standard deviation. Returns its new place. */
LANE_FN lane_i place_mode(struct pixel_modes *pixel, const struct choice *choice, int capacity)
{
    lane_i place = choice->slot;
    lane_f strength = choice->weight * choice->weight, variance = to_float(choice->mode.variance);
    UNROLLED
    for (int k = capacity - 1; k >= 0; k--) {
        if (k > 0) {
            struct mode above = pixel->modes[k - 1];
            lane_f weight = pixel->weights[k - 1];
            lane_mask rises = choice->matched & (place == k) &
                              (strength * to_float(above.variance) > weight * weight * variance);
            pixel->modes[k] = select_mode(rises, above, pixel->modes[k]);
            pixel->weights[k] = select_f(rises, weight, pixel->weights[k]);
            place = select_i(rises, splat_i(k - 1), place);
        }
        pixel->modes[k] = select_mode(place == k, choice->mode, pixel->modes[k]);
        pixel->weights[k] = select_f(place == k, choice->weight, pixel->weights[k]);
    }
    return place;
}

/* Whether the modes ahead of `place` fall short of the ratio, so that it is background too. */
LANE_FN lane_mask is_background(const struct pixel_modes *pixel, lane_i place, int capacity,
                                float ratio)
{
    lane_f ahead = splat_f(0), total = splat_f(0);
    UNROLLED
    for (int k = 0; k < capacity; k++) {
        total += pixel->weights[k];
        ahead = select_f(place > k, total, ahead);
    }
    return ahead <= ratio * total;
}

/* The full step for the lanes in `missed`. Returns those that are foreground. */
LANE_FN lane_mask update_all(const struct mixture_update_args *args, const struct sample *sample,
                             lane_mask missed, int channels, int capacity, int x, int y)
{
    const struct mixture_params *params = &args->params;
    struct pixel_modes pixel;
    load_modes(&args->model, channels, capacity, x, y, &pixel);
    lane_mask learns = missed & (sample->rate > 0);
    lane_mask first_sample = learns & (pixel.modes[0].variance == 0);
    struct choice choice = choose_mode(&pixel, sample, channels, capacity, args->model.modes);
    lane_i place = choice.slot;
    if (lane_any(learns)) {
        struct mode fresh = {{sample->value[0], sample->value[1], sample->value[2]},
                             splat_i(stored_variance(params->initial_variance, channels)),
                             splat_i(0)};
        choice.mode = select_mode(
            choice.matched, mode_adapt(choice.mode, sample, sample->rate, args, channels), fresh);
        choice.weight = select_f(choice.matched, choice.weight + sample->rate * (1 - choice.weight),
                                 splat_f(params->initial_weight));
        /* Lanes that do not learn are judged on the order they have. */
        choice.slot = select_i(learns, choice.slot, splat_i(-1));
        place = select_i(learns, place_mode(&pixel, &choice, capacity), place);
        store_modes(&args->model, channels, capacity, x, y, &pixel, learns, args->dither);
    }
    lane_mask known =
        choice.matched & is_background(&pixel, place, capacity, params->background_ratio);
    return missed & lane_not(known | first_sample);
}

/* The held pixels from x to the end of its word, as bits. */
LANE_FN uint32_t held_bits(const struct mixture_update_args *args, int x, int y)
{
    const uint32_t *held = args->params.held;
    return held ? held[y * args->foreground.stride_words + x / 32] >> x % 32 : 0;
}

LANE_FN void draw_background(const struct mixture_background_args *args, int channels, int x, int y)
{
    struct pixel_modes pixel;
    load_modes(&args->model, channels, MIXTURE_MAX_MODES, x, y, &pixel);
    UNROLLED
    for (int c = 0; c < channels; c++) {
        lane_f total = splat_f(0), sum = splat_f(0);
        UNROLLED
        for (int k = 0; k < MIXTURE_MAX_MODES; k++) {
            lane_f weight = select_f(total <= args->background_ratio, pixel.weights[k], splat_f(0));
            sum += weight * to_float(pixel.modes[k].mean[c]);
            total += weight;
        }
        /* An empty model is black. */
        lane_f level = select_f(total > 0, sum / (max_f(total, splat_f(1e-12F)) * MEAN_UNITS),
                                splat_f(c ? 128 : 0));
        const struct plane *plane = &args->out.planes[c];
        store_u8(plane->data + y * plane->stride + x, round_to_int(min_f(level, splat_f(255))));
    }
}
