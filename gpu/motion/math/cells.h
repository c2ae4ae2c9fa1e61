#pragma once

#include "gpu/motion/cells.h"
#include "gpu/runtime/math/lanes.h"

/* What is averaged into one plane of cells: the mask, sized as the first channel, or a channel. */
struct cell_source {
    struct plane plane;
    int side;
    uint8_t *out;
};

LANE_FN struct cell_source find_source(const struct cells_args *args, int index)
{
    struct cell_source source = {args->frame.planes[index ? index - 1 : 0],
                                 args->side >> (index > 1 ? args->frame.chroma_shift : 0),
                                 args->out + index * args->columns * args->rows};
    return source;
}

/* A sum over a cell's samples as their mean. Cells at the right and bottom may be cut short. */
LANE_FN lane_i cell_mean(const struct cell_source *source, lane_i sum, lane_i column, int row)
{
    int side = source->side;
    lane_i width = clamp_i(source->plane.width - column * side, 1, side);
    lane_i height = clamp_i(splat_i(source->plane.height - row * side), 1, side);
    return round_to_int(to_float(sum) / to_float(width * height));
}

/* The bits of a mask's word that lie in the cell that starts at column x. */
LANE_FN uint32_t cell_bits(uint32_t word, int x, int side)
{
    return word >> x % 32 & UINT32_MAX >> (32 - side);
}
