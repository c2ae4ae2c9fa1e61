#include "gpu/motion/math/cells.h"
#include "gpu/runtime/cuda/launch.h"

LANE_FN int sum_samples(const struct plane *plane, int left, int right, int top, int bottom)
{
    unsigned sum = 0, ones = 0x01010101U;
    for (int x = left & ~3; x < right; x += 4) {
        unsigned inside = ones << 8 * max(left - x, 0) & ones >> 8 * max(x + 4 - right, 0);
#pragma unroll 4
        for (int y = top; y < bottom; y++)
            sum = __dp4a(*(const unsigned *)(plane->data + y * plane->stride + x), inside, sum);
    }
    return sum;
}

LANE_FN int sum_foreground(const struct bit_mask *mask, int left, int side, int top, int bottom)
{
    int sum = 0;
#pragma unroll 4
    for (int y = top; y < bottom; y++)
        sum += __popc(cell_bits(mask->words[y * mask->stride_words + left / 32], left, side));
    return 255 * sum;
}

/* A thread for each cell of each plane. */
static __global__ void measure_cells(const __grid_constant__ struct cells_args args)
{
    struct cell_source source = find_source(&args, blockIdx.y);
    int column = threadIdx.x, row = blockIdx.x, side = source.side;
    int left = column * side, right = min(left + side, source.plane.width);
    int top = row * side, bottom = min(top + side, source.plane.height);
    int sum = blockIdx.y ? sum_samples(&source.plane, left, right, top, bottom)
                         : sum_foreground(&args.mask, left, side, top, bottom);
    source.out[row * args.columns + column] = cell_mean(&source, sum, column, row);
}

static void measure(struct vision_stream *stream, const struct cells_args *args)
{
    launch(stream, measure_cells, dim3(args->rows, 1 + args->frame.channels), args->columns, *args);
}

DEFINE_KERNELS(cells) = {.measure = measure};
