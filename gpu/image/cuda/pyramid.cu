#include "gpu/image/math/filters.h"
#include "gpu/image/pyramid.h"
#include "gpu/runtime/cuda/launch.h"

enum {
    PATCH_COLUMNS = 4,
    PATCH_ROWS = 3,
    /* What a block that halves three times makes of the last plane. */
    LAST_COLUMNS = 16,
    LAST_ROWS = 9,
    /* Beside a tile, for the neighbours that it needs and the whole words read around those. */
    TILE_MARGIN = 16,
};

/* A plane's samples, or those from (left, top) on in shared memory. */
struct tile {
    struct plane plane;
    int left, top;
};

LANE_FN uint8_t *tile_at(const struct tile &tile, int x, int y)
{
    return tile.plane.data + ((y - tile.top) * tile.plane.stride + x - tile.left);
}

/* The five weights around a column, a byte each. Those past an edge join their mirror images. */
LANE_FN uint64_t taps_around(int column, int width)
{
    uint64_t taps = column == 0 ? 0x0208060000 : 0x0104060401;
    taps = column == width - 2 ? 0x0004070401 : taps;
    return column == width - 1 ? 0x0000060802 : taps;
}

LANE_FN unsigned weigh(unsigned first, unsigned second, uint64_t taps)
{
    return __dp4a(first, (unsigned)taps, __dp4a(second, (unsigned)(taps >> 32), 0U));
}

/* Makes the halved pixels from (x, y) on, a word to a row. */
template <int rows>
LANE_FN void halve_patch(const struct tile &from, int x, int y, unsigned (&words)[rows])
{
    uint64_t taps[PATCH_COLUMNS];
#pragma unroll
    for (int i = 0; i < PATCH_COLUMNS; i++)
        taps[i] = taps_around(2 * (x + i), from.plane.width) << (i % 2 ? 0 : 16);
    /* Two sums share a word, because even the whole filter's fits in 16 bits. */
    unsigned sums[2][2 * rows + 3];
#pragma unroll
    for (int row = 0; row < 2 * rows + 3; row++) {
        auto *start = (const unsigned *)tile_at(from, 2 * x,
                                                mirror_index(2 * y - 2 + row, from.plane.height));
        uint2 middle = *(const uint2 *)start;
        unsigned before = x > 0 ? start[-1] : 0, after = start[2];
        sums[0][row] =
            weigh(before, middle.x, taps[0]) + (weigh(middle.x, middle.y, taps[1]) << 16);
        sums[1][row] = weigh(middle.x, middle.y, taps[2]) + (weigh(middle.y, after, taps[3]) << 16);
    }
#pragma unroll
    for (int row = 0; row < rows; row++) {
        const unsigned *a = sums[0] + 2 * row, *b = sums[1] + 2 * row, halves = 0x800080;
        words[row] = __byte_perm(BINOMIAL_5(a[0], a[1], a[2], a[3], a[4]) + halves,
                                 BINOMIAL_5(b[0], b[1], b[2], b[3], b[4]) + halves, 0x7531);
    }
}

static __global__ void halve_plane(const __grid_constant__ struct halve_args args)
{
    int x = (blockIdx.x * blockDim.x + threadIdx.x) * PATCH_COLUMNS;
    int y = (blockIdx.y * blockDim.y + threadIdx.y) * PATCH_ROWS;
    if (x >= args.to.width || y >= args.to.height)
        return;
    unsigned words[PATCH_ROWS];
    halve_patch({args.from}, x, y, words);
#pragma unroll
    for (int row = 0; row < PATCH_ROWS; row++)
        if (y + row < args.to.height)
            *(unsigned *)tile_at({args.to}, x, y + row) = words[row];
}

/* A block's part of the plane that is halved `later` more times: what it stores, and around that
 * what only its own later planes need. */
template <int later> struct plane_part {
    static constexpr int columns = LAST_COLUMNS << later, rows = LAST_ROWS << later;
    static constexpr int columns_before = PATCH_COLUMNS * later, rows_before = (2 << later) - 2;
    static constexpr int all_rows = ((LAST_ROWS + 3) << later) - 3;
    /* Tall patches keep a block small, so that it finds room among other cameras' kernels. */
    static constexpr int patch_rows = later == 2 ? 3 * PATCH_ROWS : later == 1 ? PATCH_ROWS : 1;
    static constexpr int across = (columns_before + columns) / PATCH_COLUMNS + (later > 0);
    static constexpr int threads = across * all_rows / patch_rows;
    static_assert(all_rows % patch_rows == 0);
};

/* Makes the block's part of `to[0]`, and from that its part of each later plane. */
template <int later> LANE_FN void halve_part(const struct tile &from, const struct plane *to)
{
    using shape = plane_part<later>;
    static_assert(shape::threads <= plane_part<2>::threads);
    constexpr int stride = shape::columns + 2 * TILE_MARGIN;
    __shared__ __align__(8) uint8_t samples[shape::all_rows * stride];
    int left = blockIdx.x * shape::columns, top = blockIdx.y * shape::rows;
    struct tile made = {
        {samples, to->width, to->height, stride}, left - TILE_MARGIN, top - shape::rows_before};
    int x = left - shape::columns_before + threadIdx.x % shape::across * PATCH_COLUMNS;
    int y = made.top + threadIdx.x / shape::across * shape::patch_rows;
    if (threadIdx.x < shape::threads && x >= 0 && x < to->width && y < to->height) {
        unsigned words[shape::patch_rows];
        halve_patch(from, x, y, words);
#pragma unroll
        for (int row = 0; row < shape::patch_rows; row++, y++) {
            if (later > 0)
                *(unsigned *)tile_at(made, x, y) = words[row];
            if ((unsigned)(x - left) < shape::columns && (unsigned)(y - top) < shape::rows &&
                y < to->height)
                *(unsigned *)tile_at({*to}, x, y) = words[row];
        }
    }
    if constexpr (later > 0) {
        __syncthreads();
        halve_part<later - 1>(made, to + 1);
    }
}

/* The small planes take less time to make than to launch, so blocks overlap and make all three. */
static __global__ void __launch_bounds__(plane_part<2>::threads)
    halve_planes(const __grid_constant__ struct halve_thrice_args args)
{
    halve_part<2>({args.from}, args.to);
}

static void halve(struct vision_stream *stream, const struct halve_args *args)
{
    dim3 block(32, 4), pixels(block.x * PATCH_COLUMNS, block.y * PATCH_ROWS);
    launch(stream, halve_plane, grid_covering(args->to.width, args->to.height, pixels), block,
           *args);
}

static void halve_thrice(struct vision_stream *stream, const struct halve_thrice_args *args)
{
    launch(stream, halve_planes,
           grid_covering(args->to[2].width, args->to[2].height, dim3(LAST_COLUMNS, LAST_ROWS)),
           plane_part<2>::threads, *args);
}

DEFINE_KERNELS(pyramid) = {.halve = halve, .halve_thrice = halve_thrice};
