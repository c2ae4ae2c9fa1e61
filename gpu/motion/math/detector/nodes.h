/* What each node of the grid measures in a frame, and what it remembers. */
#pragma once

#include "gpu/motion/math/detector/view.h"

#define CHROMA_UNITS 4.0F   /* to a level, in the sums */
#define TINT_SUSPICION 0.2F /* the share of a shift in colour that counts as unexplained */

#define INITIAL_LUMA_VARIANCE 25.0F
#define INITIAL_CHROMA_VARIANCE 4.0F
#define CHROMA_MARGIN 1.2F      /* compression makes the noise of chroma blotchy */
#define PASSING_S 0.7F          /* what stays longer than this is not noise */
#define OUTLIER_RATIO 4.0F      /* nor is an object this far above it, in variances */
#define NOISE_OFFSET 0.015F     /* the share of a residual that noise puts into the mean */
#define WIDE_NOISE_OFFSET 0.08F /* the same, where the nodes around are as restless */
#define SURGE_PACE 3.0F         /* how much faster a sudden rise of noise is followed */

#define HALO_SHARE 0.2F /* of a bold object's contrast; less is its blur or its shade */

#define BELIEF_S 0.4F /* an object stays one through this much doubt */

enum {
    SURVEY_ROWS = 4,
};

enum survey_sum {
    SUM_COUNT,
    SUM_SEEN,
    SUM_KNOWN,
    SUM_SEEN_SQUARED,
    SUM_KNOWN_SQUARED,
    SUM_PRODUCT,
    SUM_U,
    SUM_V,
    SUM_CHROMA_SQUARED,
    SURVEY_SUMS,
};

/* Adds up a few rows of the square around a node, from `first` pixels in and `step` at a time. */
LANE_FN void survey_pixels(const struct detector_memory *memory, const struct aligned_frame *view,
                           int column, int row, int first, int step, lane_i *sums)
{
    const struct mixture *model = &memory->model;
    int side = 1 << memory->grid.side_log2;
    int left = WITHIN(column * side - side / 2, 0, (model->width - 8) & ~7);
    int top = WITHIN(row * side - side / 2, 0, model->height - 8);
    int right = LESSER(left + side, model->width), height = LESSER(side, model->height - top);
    UNROLLED
    for (int i = 0; i < SURVEY_SUMS; i++)
        sums[i] = splat_i(0);
    for (int x = left + first; x < right; x += step) {
        UNROLLED
        for (int i = 0; i < SURVEY_ROWS; i++) {
            int y = top + (2 * i + 1) * height / (2 * SURVEY_ROWS);
            struct lane_colour seen = frame_colour(view, x, y), known = model_colour(model, x, y);
            lane_f ratio = luma_ratio(seen.luma, known.luma);
            lane_i u = round_to_int(clamp_f(seen.u - ratio * known.u, -64, 64) * CHROMA_UNITS);
            lane_i v = round_to_int(clamp_f(seen.v - ratio * known.v, -64, 64) * CHROMA_UNITS);
            lane_i a = to_int(seen.luma), b = round_to_int(known.luma);
            lane_mask valid = in_view(view, x + lane_index(), y) & (max_i(a, b) < CLIPPED_LEVEL);
            lane_i terms[SURVEY_SUMS] = {splat_i(1), a, b, a * a,        b * b,
                                         a * b,      u, v, u * u + v * v};
            UNROLLED
            for (int k = 0; k < SURVEY_SUMS; k++)
                sums[k] += select_i(valid, terms[k], splat_i(0));
        }
    }
}

struct light {
    lane_f gain, tint_u, tint_v;
};

/* The parts lie `stride` apart. */
LANE_FN struct light load_light(const float *from, int stride)
{
    struct light light = {load_f32(from), load_f32(from + stride), load_f32(from + 2 * stride)};
    return light;
}

LANE_FN void store_light(float *to, int stride, struct light light)
{
    store_f32(to, light.gain);
    store_f32(to + stride, light.tint_u);
    store_f32(to + 2 * stride, light.tint_v);
}

/* 1 at 0 and a half at 1, falling fast from there. */
LANE_FN lane_f fade(lane_f excess)
{
    return 1 / (1 + excess * excess * (excess * excess));
}

/* Here and below, a lane is a node, from column x on. */
LANE_FN void fit_nodes(const struct node_grid *grid, int x, int y, const lane_i *sums)
{
    struct node_row *row = grid->nodes + y;
    lane_mask enough = sums[SUM_COUNT] >= 8;
    lane_f zero = splat_f(0), share = 1 / to_float(max_i(sums[SUM_COUNT], splat_i(1)));
    lane_f seen = to_float(sums[SUM_SEEN]) * share, known = to_float(sums[SUM_KNOWN]) * share;
    lane_f ratio = (seen + 2) / (known + 2);
    lane_f luma = to_float(sums[SUM_SEEN_SQUARED]) - 2 * ratio * to_float(sums[SUM_PRODUCT]) +
                  ratio * ratio * to_float(sums[SUM_KNOWN_SQUARED]);
    luma = max_f(luma * share, zero);
    lane_f u = to_float(sums[SUM_U]) * share / CHROMA_UNITS,
           v = to_float(sums[SUM_V]) * share / CHROMA_UNITS;
    lane_f chroma = to_float(sums[SUM_CHROMA_SQUARED]) * share / (CHROMA_UNITS * CHROMA_UNITS);
    chroma = max_f(chroma - (1 - TINT_SUSPICION) * (u * u + v * v), zero);
    lane_f slack = 16 + 0.001F * seen * seen;
    lane_f excess = luma / (4 * load_f32(row->luma_variance + x) + slack) +
                    chroma / (4 * load_f32(row->chroma_variance + x) + slack);
    /* Few pixels or dark ones say little about the gain. */
    lane_f coverage = to_float(sums[SUM_COUNT]) / (float)(SURVEY_ROWS << grid->side_log2);
    lane_f trust = fade(excess) * coverage * min_f((known + 1) / 40, splat_f(1));

    struct light light = {select_f(enough, ratio, splat_f(1)),
                          select_f(enough, u / (seen + 8), zero),
                          select_f(enough, v / (seen + 8), zero)};
    store_light(row->light[0] + x, NODE_COLUMNS, light);
    store_f32(row->level + x, seen);
    store_f32(row->trust + x, select_f(enough, trust, zero));
    store_f32(row->luma_residual + x, select_f(enough, luma, splat_f(-1)));
    store_f32(row->chroma_residual + x, select_f(enough, chroma, splat_f(-1)));
}

/* Steps of a fixed ratio settle at the median, which passing objects hardly move. A first
 * guess that is far too high falls quickly. */
LANE_FN lane_f follow_median(const struct light_args *args, lane_f variance, lane_f residual,
                             lane_f step, float least)
{
    step = select_f((residual >= 0) & (OUTLIER_RATIO * residual < variance),
                    splat_f(args->quick_step), step);
    variance = select_f(residual > variance, variance * (1 + step), variance / (1 + step));
    return max_f(variance, splat_f(least));
}

LANE_FN lane_f next_doubt(lane_f doubt_s, lane_i seen, float elapsed_s)
{
    lane_f zero = splat_f(0), two = splat_f(2), fallen_s = doubt_s - elapsed_s;
    lane_f ghost_s = doubt_s + elapsed_s * select_f(doubt_s < 0, two, splat_f(1));
    lane_f risen_s = doubt_s + elapsed_s * select_f((seen & SEEN_BLOB) != 0, splat_f(0.3F), two);
    lane_f next_s = select_f(doubt_s > 0, max_f(fallen_s, zero), min_f(risen_s, zero));
    next_s = select_f((seen & SEEN_OBJECT) != 0, max_f(fallen_s, splat_f(-BELIEF_S)), next_s);
    return select_f((seen & SEEN_GHOST) != 0, min_f(ghost_s, splat_f(1)), next_s);
}

/* How fast to believe that a larger residual is the background's own. Wind, water and sensor gain
 * leave the mean colour as it was, and stir the nodes `around` too. Anything else may be somebody
 * walking, and is believed slowly, or not at all under an object. */
LANE_FN lane_f rising_step(const struct light_args *args, const struct node_row *row, int x,
                           lane_f around)
{
    struct light own = load_light(row->light[0] + x, NODE_COLUMNS),
                 ambient = load_light(row->ambient[0] + x, NODE_COLUMNS);
    lane_f residual = load_f32(row->luma_residual + x), level = load_f32(row->level + x);
    lane_f variance = load_f32(row->luma_variance + x);
    lane_f luma = 1 - ambient.gain / own.gain;
    lane_f u = own.tint_u - ambient.tint_u, v = own.tint_v - ambient.tint_v;
    lane_f offset = (luma * luma + 4 * (u * u + v * v)) * level * level;
    lane_mask outlier = residual > OUTLIER_RATIO * variance;
    lane_mask covered = (outlier & ((load_i32(row->seen + x) & SEEN_OBJECT) != 0)) |
                        (load_f32(row->held_s + x) >= PASSING_S);
    lane_mask stays = (covered & (offset >= NOISE_OFFSET * residual)) | (residual < 0);
    return select_f((around > variance) & (offset < WIDE_NOISE_OFFSET * residual),
                    args->quick_step * select_f(outlier, splat_f(SURGE_PACE), splat_f(1)),
                    select_f(stays, splat_f(0), splat_f(args->noise_step)));
}

/* `around` is as much of the luma residual as a wide area shares. */
LANE_FN void age_nodes(const struct light_args *args, struct node_row *row, int x, lane_f around)
{
    lane_f luma = load_f32(row->luma_variance + x), chroma = load_f32(row->chroma_variance + x);
    if (args->restart) {
        luma = splat_f(INITIAL_LUMA_VARIANCE);
        chroma = splat_f(INITIAL_CHROMA_VARIANCE);
        store_f32(row->held_s + x, splat_f(0));
        store_f32(row->doubt_s + x, splat_f(0));
    } else if (args->elapsed_s > 0) {
        lane_i seen = load_i32(row->seen + x);
        store_f32(row->held_s + x,
                  select_f((seen & (SEEN_HELD | SEEN_OBJECT)) != 0,
                           load_f32(row->held_s + x) + args->elapsed_s, splat_f(0)));
        store_f32(row->doubt_s + x, next_doubt(load_f32(row->doubt_s + x), seen, args->elapsed_s));
        lane_f step = rising_step(args, row, x, around);
        luma = follow_median(args, luma, load_f32(row->luma_residual + x), step, 1);
        chroma = follow_median(args, chroma, load_f32(row->chroma_residual + x), step, 0.3F);
    }
    store_i32(row->seen + x, splat_i(0));
    store_f32(row->luma_variance + x, luma);
    store_f32(row->chroma_variance + x, chroma);
    lane_f contrast = sqrt_f(max_f(load_f32(row->luma_residual + x), splat_f(0)));
    store_f32(row->luma_limit + x, max_f(args->noise_sigmas * sqrt_f(luma), HALO_SHARE * contrast));
    store_f32(row->chroma_limit + x, CHROMA_MARGIN * args->noise_sigmas * sqrt_f(chroma));
}
