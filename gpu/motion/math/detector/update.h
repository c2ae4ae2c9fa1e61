/* Prepares what the mixture learns: the frame as it would look in the model's light, without the
 * held pixels. Ghosts are healed here, and the model's light slowly follows the day. */
#pragma once

#include "gpu/motion/math/detector/youth.h"

#define RELIGHT_FROM 0.03F /* smaller changes of gain are not worth touching every mode */

/* A word of a frame's mask, lined up with the model and grown by a pixel. */
LANE_FN uint32_t grown_word(const struct bit_mask *mask, const struct aligned_frame *view,
                            int column, int y)
{
    int x = column * 32 + view->shift_x - 1;
    uint64_t bits = 0;
    UNROLLED
    for (int i = -1; i <= 1; i++)
        bits |= bits_at(mask, x, y + view->shift_y + i) |
                (uint64_t)bits_at(mask, x + 32, y + view->shift_y + i) << 32;
    return (uint32_t)(bits | bits >> 1 | bits >> 2);
}

/* Stores a word of the pixels that must not learn, and returns those to heal. */
LANE_FN uint32_t plan_word(const struct update_args *args, const struct aligned_frame *view,
                           int column, int y)
{
    const struct detector_memory *memory = &args->memory;
    uint32_t spared = grown_word(&memory->held, view, column, y) | ~bits_in_view(view, column, y);
    memory->spared.words[y * memory->spared.stride_words + column] = spared;
    return ~spared & (args->adopt ? UINT32_MAX : grown_word(&memory->healed, view, column, y));
}

LANE_FN lane_f stored_level(lane_f level, int channel)
{
    return clamp_f(channel ? level + 128.0F : level, 0, 255);
}

/* The part of the light that moves into the model. */
struct relight {
    lane_f gain, tint[3];
};

LANE_FN void rewrite_modes(const struct update_args *args, int channels, struct relight relight,
                           lane_mask heals, const lane_f *levels, int x, int y)
{
    const struct mixture *model = &args->memory.model;
    for (int k = 0; k < model->modes; k++) {
        struct mode mode = load_mode(model, channels, k, x, y);
        int variance = k ? 0 : (int)(args->initial_variance * VARIANCE_UNITS(channels));
        struct mode fresh = {{splat_i(0), splat_i(0), splat_i(0)}, splat_i(variance), splat_i(0)};
        lane_f luma = relight.gain * mean_level(mode.mean[0], 0) + 8.0F;
        UNROLLED
        for (int c = 0; c < channels; c++) {
            lane_f level = relight.gain * mean_level(mode.mean[c], c) + relight.tint[c] * luma;
            mode.mean[c] = round_to_int(stored_level(level, c) * (float)MEAN_UNITS);
            fresh.mean[c] = round_to_int(levels[c] * (float)MEAN_UNITS);
        }
        store_mode(model, channels, k, x, y, select_mode(heals, fresh, mode));
    }
}

/* Gives the levels to learn in `out`. */
LANE_FN void prepare_pixels(const struct update_args *args, const struct aligned_frame *view,
                            const struct tile_ambience *ambience, int channels, lane_mask heals,
                            int x, int y, lane_i *out)
{
    const struct detector_memory *memory = &args->memory;
    lane_f gain = ramp_at(ambience->gain, y % TILE_ROWS);
    lane_f share = splat_f(0);
    struct relight relight = {splat_f(1), {splat_f(0), splat_f(0), splat_f(0)}};
    if (args->relight_share > 0) {
        lane_f change = abs_f(gain - 1.0F) + abs_f(ambience->tint_u) + abs_f(ambience->tint_v);
        share = select_f(change > RELIGHT_FROM, splat_f(args->relight_share), share);
        relight.gain += share * (gain - 1.0F);
        relight.tint[1] = share * ambience->tint_u;
        relight.tint[2] = share * ambience->tint_v;
    }
    struct lane_colour seen = untinted(frame_colour(view, x, y), view, ambience, 1.0F - share);
    lane_f scale = relight.gain / gain;
    lane_f levels[3] = {seen.luma * scale, seen.u * scale, seen.v * scale};
    if (args->young_s > 0) {
        struct young_verdict verdict = judge_young_pixels(args, view, ambience, heals, x, y);
        heals = verdict.heals;
        UNROLLED
        for (int c = 0; c < channels; c++)
            if (lane_any(verdict.holds))
                levels[c] =
                    select_f(verdict.holds, model_level(&memory->model, c, x, y), levels[c]);
    }
    /* A clipped pixel only says that it is at least this bright. */
    lane_mask clipped = (seen.luma >= (float)CLIPPED_LEVEL) & lane_not(heals);
    if (lane_any(clipped)) {
        lane_f known = relight.gain * model_level(&memory->model, 0, x, y);
        levels[0] = select_f(clipped, max_f(levels[0], known), levels[0]);
    }
    UNROLLED
    for (int c = 0; c < channels; c++) {
        levels[c] = stored_level(levels[c], c);
        out[c] = round_to_int(levels[c]);
    }
    if (lane_any((share > 0) | heals))
        rewrite_modes(args, channels, relight, heals, levels, x, y);
}
