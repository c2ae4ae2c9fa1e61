/* Reads the grid of light and noise at a pixel. */
#pragma once

#include "gpu/motion/math/detector/view.h"

/* A value along a column of pixels: at a tile's first row, and its change per row. */
struct ramp {
    lane_f start, slope;
};

struct tile_ambience {
    struct ramp gain, luma_limit, chroma_limit;
    lane_f tint_u, tint_v; /* halfway down the tile; tints are too smooth to need more */
};

/* Where pixels lie between their four nodes. */
struct node_place {
    lane_i offset; /* of the left ones */
    lane_f across;
    float rows_down, per_side;
};

LANE_FN lane_f between_nodes(const float *row, struct node_place place)
{
    lane_f left = pick_f32(row, place.offset);
    return left + (pick_f32(row + 1, place.offset) - left) * place.across;
}

LANE_FN struct ramp make_ramp(const float *upper_row, const float *lower_row,
                              struct node_place place)
{
    lane_f upper = between_nodes(upper_row, place);
    lane_f slope = (between_nodes(lower_row, place) - upper) * place.per_side;
    struct ramp ramp = {upper + slope * place.rows_down, slope};
    return ramp;
}

LANE_FN lane_f ramp_at(struct ramp ramp, int row)
{
    return ramp.start + ramp.slope * (float)row;
}

/* For the pixels from x on, `step` apart. */
LANE_FN struct tile_ambience tile_ambience(const struct node_grid *grid, int x, int step, int top)
{
    int shift = grid->side_log2, side = 1 << shift, last = grid->columns - 2;
    int first = LESSER(x >> shift, last);
    const struct node_row *upper = grid->nodes + (top >> shift), *lower = upper + 1;
    lane_i column = x + step * lane_index();
    float per_side = 1 / (float)side;
    struct node_place place = {min_i(column >> shift, splat_i(last)) - first,
                               to_float(column & (side - 1)) * per_side, (float)(top & (side - 1)),
                               per_side};
#define RAMP(field) make_ramp(upper->field + first, lower->field + first, place)
    struct tile_ambience ambience = {RAMP(ambient[LIGHT_GAIN]), RAMP(luma_limit),
                                     RAMP(chroma_limit),
                                     ramp_at(RAMP(ambient[LIGHT_TINT_U]), TILE_ROWS / 2),
                                     ramp_at(RAMP(ambient[LIGHT_TINT_V]), TILE_ROWS / 2)};
#undef RAMP
    return ambience;
}

/* A colour of the frame with `share` of the tint taken out. */
LANE_FN struct lane_colour untinted(struct lane_colour colour, const struct aligned_frame *view,
                                    const struct tile_ambience *ambience, lane_f share)
{
    if (view->image.channels == 3) {
        lane_f luma = (colour.luma + 8.0F) * share;
        colour.u -= ambience->tint_u * luma;
        colour.v -= ambience->tint_v * luma;
    }
    return colour;
}

struct node {
    struct node_row *row;
    int column;
};

/* The node nearest to a pixel of the model, which may lie outside it. */
LANE_FN struct node nearest_node(const struct node_grid *grid, int x, int y)
{
    int half = 1 << (grid->side_log2 - 1);
    int column = (x + half) >> grid->side_log2, row = (y + half) >> grid->side_log2;
    struct node node = {grid->nodes + WITHIN(row, 0, grid->rows - 1),
                        WITHIN(column, 0, grid->columns - 1)};
    return node;
}

/* The luma that the model expects. Where the model is clipped, anything brighter will do too. */
LANE_FN lane_f expected_luma(lane_f seen, lane_f known, lane_f gain)
{
    lane_f expected = min_f(gain * known, splat_f(255));
    return select_f(known >= (float)CLIPPED_LEVEL, max_f(seen, expected), expected);
}
