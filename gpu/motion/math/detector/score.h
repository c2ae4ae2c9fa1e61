/* How strongly each pixel speaks for an object: its difference from the model in luma, chroma or
 * texture, whichever is largest, in units of what the background does by itself. */
#pragma once

#include "gpu/motion/math/detector/ambience.h"

#define SCORE_UNITS 5.0F   /* stored for a difference that just counts */
#define MAX_SCORE 2.0F     /* so that no few pixels outvote the rest */
#define CHANGED_SCORE 1.0F /* a pixel from here on joins an object that encloses it */
#define PROBE_SCORE 1.4F   /* a probed pixel differs from here on */

/* The least differences that count at sensitivity 5, in grey levels. */
#define LUMA_FLOOR 5.5F
#define LUMA_FLOOR_SHARE 0.08F /* of the expected level, on top of that */
#define GRADIENT_FLOOR 1.25F   /* times the luma's limit: it is a difference of two pixels */
#define CHROMA_FLOOR 4.0F
#define CHROMA_FLOOR_SHARE 0.01F

/* In a clean picture the luma's floor sinks to this many of the noise's limits, but not far. */
#define CLEAN_LIMITS 2.5F
#define CLEAN_FLOOR_SHARE 0.5F

#define WIDEST_MODE 0.08F /* its deviation, as a share of its luma */

/* Luma that may be a shadow or a glint cannot decide alone. */
#define SHADOW_SCORE 0.7F

/* By how much of a gradient, a luma difference, a change of light or a clipped level the limits
 * widen. */
#define EDGE_SLACK 0.4F
#define RESAMPLED_SLACK 0.15F
#define BLEED_SLACK 0.07F
#define GAIN_SLACK 0.25F
#define HUE_SLACK 0.06F
#define CLIPPING_SLACK 0.8F

#define MATCH_VARIANCES 6.25F
#define CHROMA_WEIGHT 2.0F
#define KNOWN_WEIGHT 0.1F /* a further mode is background from this weight on */

enum {
    BUSY_PROBES = 2, /* a tile is looked at in full if this many of its probed pixels differ */
};

/* The even columns of the first, middle and last rows: whatever is 4 rows tall, or reaches in,
 * crosses them. */
#define EACH_PROBED_ROW(row) \
    UNROLLED                 \
    for (int(row) = 0; (row) < TILE_ROWS; (row) += (row) ? 3 : 4)

struct limits {
    lane_f gain, luma, chroma;
};

LANE_FN struct limits pixel_limits(const struct score_args *args,
                                   const struct tile_ambience *ambience, int row, lane_f known_luma)
{
    lane_f gain = ramp_at(ambience->gain, row);
    lane_f noise = ramp_at(ambience->luma_limit, row);
    lane_f least = LUMA_FLOOR + LUMA_FLOOR_SHARE * gain * known_luma;
    least = min_f(least, max_f(CLEAN_LIMITS * noise, CLEAN_FLOOR_SHARE * least));
    struct limits limits = {
        gain, max_f(noise, least * args->floor_scale),
        max_f(ramp_at(ambience->chroma_limit, row),
              (CHROMA_FLOOR + CHROMA_FLOOR_SHARE * gain * known_luma) * args->floor_scale)};
    return limits;
}

/* For every second pixel from an even x. */
LANE_FN lane_mask probe_pixels(const struct score_args *args, const struct aligned_frame *view,
                               const struct tile_ambience *ambience, int x, int top, int row)
{
    int y = LESSER(top + row, args->memory.model.height - 1);
    struct lane_colour seen = untinted(even_frame_colour(view, x, y), view, ambience, splat_f(1)),
                       known = even_model_colour(&args->memory.model, x, y);
    struct limits limits = pixel_limits(args, ambience, row, known.luma);
    lane_f luma = abs_f(seen.luma - expected_luma(seen.luma, known.luma, limits.gain));
    lane_f chroma = PROBE_SCORE * limits.chroma;
    return in_view(view, x + 2 * lane_index(), y) &
           ((luma > PROBE_SCORE * limits.luma) |
            (chroma_distance(seen, known, limits.gain) > chroma * chroma));
}

struct texture {
    lane_f difference; /* between the gradients, with the model's scaled by the shade */
    lane_f edge;       /* the size of the model's */
};

LANE_FN struct texture compare_texture(const struct mixture *model,
                                       const struct aligned_frame *view, lane_f gain, lane_f shade,
                                       int x, int y)
{
    y = WITHIN(y, 1, model->height - 2);
    lane_f difference = splat_f(0), edge = splat_f(0);
    UNROLLED
    for (int down = 0; down < 2; down++) {
        int across = 1 - down;
        lane_f seen =
            frame_luma(view, x + across, y + down) - frame_luma(view, x - across, y - down);
        lane_f known = min_f(gain * model_level(model, 0, x + across, y + down), splat_f(255)) -
                       min_f(gain * model_level(model, 0, x - across, y - down), splat_f(255));
        lane_i column = x + lane_index();
        lane_mask inside = (column >= across) & (column < model->width - across);
        difference += select_f(inside, abs_f(seen - shade * known), splat_f(0));
        edge += select_f(inside, abs_f(known), splat_f(0));
    }
    struct texture texture = {difference, edge};
    return texture;
}

/* A mode starts wide and narrows slowly. In the dark that width would hide whole objects. */
LANE_FN lane_f mode_variance(struct mode mode, int channels)
{
    lane_f widest = WIDEST_MODE * (mean_level(mode.mean[0], 0) + 16.0F);
    return min_f(to_float(max_i(mode.variance, splat_i(1))) * (1 / VARIANCE_UNITS(channels)),
                 widest * widest);
}

/* The distance to the nearest other mode that is background, where 1 is just a match. */
LANE_FN lane_f other_modes_score(const struct mixture *model, int channels, struct lane_colour seen,
                                 lane_f gain, lane_f rest, int x, int y)
{
    lane_f nearest = splat_f(MAX_SCORE * MAX_SCORE);
    for (int k = 1; k < model->modes; k++) {
        struct mode mode = load_other(model, channels, k, x, y);
        lane_mask counts =
            (rest * to_float(mode.share) > KNOWN_WEIGHT * SHARE_UNITS) & (mode.variance > 0);
        if (!lane_any(counts))
            continue;
        struct lane_colour known = {mean_level(mode.mean[0], 0), mean_level(mode.mean[1], 1),
                                    mean_level(mode.mean[2], 2)};
        lane_f luma = seen.luma - gain * known.luma, distance = luma * luma;
        if (channels == 3)
            distance += CHROMA_WEIGHT * chroma_distance(seen, known, gain);
        lane_f reach = MATCH_VARIANCES * mode_variance(mode, channels);
        nearest = select_f(counts, min_f(nearest, distance / (reach * gain * gain)), nearest);
    }
    return sqrt_f(nearest);
}

/* Stores the scores. Returns the pixels that have changed at all, if only as under a shadow. */
LANE_FN lane_mask score_pixels(const struct score_args *args, const struct aligned_frame *view,
                               const struct tile_ambience *ambience, int channels, int x, int top,
                               int row)
{
    const struct mixture *model = &args->memory.model;
    int y = top + row;
    struct lane_colour seen = untinted(frame_colour(view, x, y), view, ambience, splat_f(1)),
                       known = model_colour(model, x, y);
    struct mode leading = load_mode(model, channels, 0, x, y);
    struct limits limits = pixel_limits(args, ambience, row, known.luma);
    lane_f gain = limits.gain, expected = expected_luma(seen.luma, known.luma, gain);

    /* Paint and glass do not follow a change of light as the ground around them does. */
    limits.luma += GAIN_SLACK * abs_f(expected - known.luma);
    lane_f ratio = luma_ratio(seen.luma, expected);
    lane_f shade = clamp_f(ratio, args->darkest_shadow, args->brightest_glint);
    struct texture texture = compare_texture(model, view, gain, shade, x, y);
    /* Focus, compression and shake all move strong edges a little. */
    lane_f difference = abs_f(seen.luma - expected);
    float blur_slack = args->blurred ? EDGE_SLACK : view->resampled ? RESAMPLED_SLACK : 0;
    lane_f luma = difference / (limits.luma + blur_slack * texture.edge);
    lane_f score = args->blurred ? splat_f(0)
                                 : texture.difference /
                                       (GRADIENT_FLOOR * limits.luma + EDGE_SLACK * texture.edge);
    /* Gradients reach a pixel past an outline; where the luma agrees, they count for less. */
    score = min_f(score, 2.0F * luma);
    if (channels == 3) {
        lane_f chroma = min_f(chroma_distance(seen, known, gain),
                              chroma_distance(seen, known, gain * min_f(ratio, splat_f(1.5F))));
        /* A change of light shifts the hue a little, and much once a colour channel clips. */
        lane_f clipping =
            max_f(min_f(seen.luma, max_f(gain, splat_f(1)) * known.luma) - 170.0F, splat_f(0));
        lane_f slack = HUE_SLACK * difference + CLIPPING_SLACK * clipping * abs_f(gain - 1.0F);
        /* Compression smears colour across edges, the more the stronger it is. */
        slack += BLEED_SLACK * ((blur_slack > 0 ? 2.0F : 1.0F) * texture.edge + texture.difference);
        score = max_f(score, sqrt_f(chroma) / (limits.chroma + slack));
    }
    lane_f change = max_f(score, luma);
    score = max_f(score, select_f(shade == ratio, min_f(luma, splat_f(SHADOW_SCORE)), luma));

    lane_f rest = to_float(leading.share) * (1 / SHARE_UNITS), most = splat_f(MAX_SCORE);
    lane_mask has_others = (rest > KNOWN_WEIGHT) & (change > 0.5F);
    if (lane_any(has_others))
        most =
            select_f(has_others, other_modes_score(model, channels, seen, gain, rest, x, y), most);
    most = select_f(in_view(view, x + lane_index(), y), most, splat_f(0));
    const struct plane *plane = &args->memory.score;
    store_u8(plane->data + y * plane->stride + x, round_to_int(min_f(score, most) * SCORE_UNITS));
    return min_f(change, most) > CHANGED_SCORE;
}

LANE_FN uint8_t *tile_flag(const struct detector_memory *memory, int column, int y)
{
    return memory->busy_tiles + y / TILE_ROWS * memory->mask.stride_words + column;
}
