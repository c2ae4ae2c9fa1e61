/* Dense flow in tiles. An iteration is one kernel, and its terms never leave shared memory.
 * Memory traffic sets its time, so coefficients are kept in half precision: a plane of the first
 * four together, then a plane of the fifth. */
#include <cuda_fp16.h>

#include "gpu/flow/math/flow.h"
#include "gpu/runtime/cuda/queue.h"

enum {
    EXPAND_COLUMNS = 128,
    EXPAND_ROWS = 8,
    TILE_COLUMNS = 64,
    USUAL_RADIUS = 6, /* the default window has code of its own */
    RUN = 4,          /* the pixels that one thread solves */
};

struct __align__(8) half4
{
    half2 low, high;
};

LANE_FN half *fifth_plane(const void *coefficients, struct flow_shape shape)
{
    return (half *)((half4 *)coefficients + shape.stride * shape.height);
}

#define THREAD_X (int)(blockIdx.x * blockDim.x + threadIdx.x)
#define THREAD_Y (int)(blockIdx.y * blockDim.y + threadIdx.y)

static __global__ void shrink_rows(const __grid_constant__ struct shrink_args args)
{
    if (THREAD_X < args.from.width && THREAD_Y < args.shape.height)
        flow_shrink_rows(&args, THREAD_X, THREAD_Y,
                         flow_source_row(THREAD_Y, args.shape.height, args.from.height));
}

static __global__ void shrink_columns(const __grid_constant__ struct shrink_args args)
{
    if (THREAD_X < args.shape.width && THREAD_Y < args.shape.height)
        flow_shrink_columns(&args, THREAD_X, THREAD_Y);
}

static __global__ void grow_field(const __grid_constant__ struct grow_args args)
{
    if (THREAD_X < args.shape.width && THREAD_Y < args.shape.height)
        flow_grow(&args, THREAD_X, THREAD_Y,
                  flow_source_row(THREAD_Y, args.shape.height, args.from_shape.height));
}

template <int radius>
static __global__ void __launch_bounds__(EXPAND_COLUMNS)
    expand_tile(const __grid_constant__ struct expand_args args)
{
    __shared__ float moments[EXPAND_ROWS][FIT_MOMENTS][EXPAND_COLUMNS];
    int column = threadIdx.x, x = (int)blockIdx.x * (EXPAND_COLUMNS - 2 * radius) + column - radius;
    int top = blockIdx.y * EXPAND_ROWS;
    float samples[EXPAND_ROWS + 2 * radius];
#pragma unroll
    for (int row = 0; row < EXPAND_ROWS + 2 * radius; row++)
        samples[row] = fit_sample(&args, clamp_index(x, args.shape.width), top + row - radius);
#pragma unroll
    for (int row = 0; row < EXPAND_ROWS; row++)
        fit_column(&args.fit, radius, samples + row + radius, &moments[row][0][column],
                   EXPAND_COLUMNS);
    __syncthreads();
    if (column < radius || column >= EXPAND_COLUMNS - radius || x >= args.shape.width)
        return;
#pragma unroll 2
    for (int row = 0; row < min(EXPAND_ROWS, args.shape.height - top); row++) {
        float fit[FLOW_COEFFICIENTS];
        fit_row(&args.fit, radius, &moments[row][0][column], EXPAND_COLUMNS, fit);
        int index = (top + row) * args.shape.stride + x;
        ((half4 *)args.coefficients)[index] = {__floats2half2_rn(fit[0], fit[1]),
                                               __floats2half2_rn(fit[2], fit[3])};
        if (radius != FIT_LK_RADIUS)
            fifth_plane(args.coefficients, args.shape)[index] = fit[4];
    }
}

LANE_FN half4 load_four(const half4 *from)
{
    uint2 bits = __ldg((const uint2 *)from);
    return {*(half2 *)&bits.x, *(half2 *)&bits.y};
}

LANE_FN half2 blend(half2 first, half2 second, half2 share)
{
    return __hfma2(__hsub2(second, first), share, first);
}

LANE_FN void widen(half2 low, half2 high, float *out)
{
    out[0] = __low2float(low);
    out[1] = __high2float(low);
    out[2] = __low2float(high);
    out[3] = __high2float(high);
}

template <enum vision_flow_method method>
LANE_FN void pixel_terms(const struct iterate_args &args, int x, int y, float column_weight,
                         float flow_x, float flow_y, float *terms)
{
    struct flow_target target = flow_target(args.shape, x, y, flow_x, flow_y);
    unsigned stride = args.shape.stride, here = y * stride + x;
    unsigned there = target.inside ? target.y * stride + target.x : 0;
    const half4 *upper = (const half4 *)args.later + there, *lower = upper + stride;
    half4 own = load_four((const half4 *)args.earlier + here);
    half4 a = load_four(upper), b = load_four(upper + 1), c = load_four(lower),
          d = load_four(lower + 1);
    half2 right = __float2half2_rn(target.right), down = __float2half2_rn(target.down);
    float earlier[FLOW_COEFFICIENTS] = {}, later[FLOW_COEFFICIENTS] = {};
    widen(own.low, own.high, earlier);
    widen(blend(blend(a.low, b.low, right), blend(c.low, d.low, right), down),
          blend(blend(a.high, b.high, right), blend(c.high, d.high, right), down), later);
    if (method != VISION_FLOW_LK) {
        const half *fifth = fifth_plane(args.later, args.shape) + there;
        half2 rows = blend({__ldg(fifth), __ldg(fifth + stride)},
                           {__ldg(fifth + 1), __ldg(fifth + stride + 1)}, right);
        later[4] = flow_blend(__low2float(rows), __high2float(rows), target.down);
        earlier[4] = __ldg(fifth_plane(args.earlier, args.shape) + here);
    }
    flow_terms(method, earlier, later, target.inside, flow_x, flow_y,
               column_weight * flow_edge_weight(y, args.shape.height), args.damping, terms);
}

/* Replaces each of the first `count` values of a column by the sum of the window that starts there.
 * With `usual`, the window is a box of USUAL_RADIUS, and solve_run() applies its weight. */
template <bool usual>
LANE_FN void sum_down(const struct iterate_args &args, float *column, int count)
{
    const float *weights = args.weights + WINDOW_FIRST_WEIGHT;
    int last = 2 * (usual ? USUAL_RADIUS : args.radius);
    if (!usual && args.gaussian) {
        for (int row = 0; row < count; row++, column += TILE_COLUMNS) {
            float sum = 0;
#pragma unroll 4
            for (int i = 0; i <= last; i++)
                sum = fmaf(column[i * TILE_COLUMNS], weights[i], sum);
            *column = sum;
        }
        return;
    }
    float sum = 0, weight = usual ? 1 : weights[0];
#pragma unroll(usual ? TILE_COLUMNS : 2)
    for (int i = 0; i < last; i++)
        sum += column[i * TILE_COLUMNS];
#pragma unroll(usual ? TILE_COLUMNS : 2)
    for (int row = 0; row < count; row++) {
        float leaving = column[row * TILE_COLUMNS];
        sum += column[(row + last) * TILE_COLUMNS];
        column[row * TILE_COLUMNS] = sum * weight;
        sum -= leaving;
    }
}

/* Sums one term across the windows of RUN neighbours, the first of which starts at `row`. */
LANE_FN float4 sum_across_usual(const float4 *row, float weight)
{
    static_assert(USUAL_RADIUS == 6 && RUN == 4);
    float4 a = row[0], b = row[1], c = row[2], d = row[3];
    float shared = (a.w + d.x) + ((b.x + b.y) + (b.z + b.w)) + ((c.x + c.y) + (c.z + c.w));
    float left = a.y + a.z, right = d.y + d.z;
    return {(shared + (a.x + left)) * weight, (shared + (left + d.y)) * weight,
            (shared + (a.z + right)) * weight, (shared + (right + d.w)) * weight};
}

LANE_FN float4 sum_across(const struct iterate_args &args, const float4 *row)
{
    float sums[RUN] = {};
    for (int start = 0; start < 2 * args.radius + RUN; start += RUN) {
        const float *weights = args.weights + WINDOW_FIRST_WEIGHT + start;
        float4 four = *row++;
        float values[RUN] = {four.x, four.y, four.z, four.w};
#pragma unroll
        for (int i = 0; i < RUN * RUN; i++)
            sums[i % RUN] = fmaf(values[i / RUN], weights[i / RUN - i % RUN], sums[i % RUN]);
    }
    return {sums[0], sums[1], sums[2], sums[3]};
}

template <bool usual>
LANE_FN void solve_run(const struct iterate_args &args, const float *row, int plane_floats,
                       int index)
{
    constexpr float box_weight = 1.0F / ((2 * USUAL_RADIUS + 1) * (2 * USUAL_RADIUS + 1));
    float terms[RUN][FLOW_TERMS], x[RUN], y[RUN];
#pragma unroll
    for (int term = 0; term < FLOW_TERMS; term++) {
        const float4 *start = (const float4 *)(row + term * plane_floats);
        float4 sums = usual ? sum_across_usual(start, box_weight) : sum_across(args, start);
        terms[0][term] = sums.x;
        terms[1][term] = sums.y;
        terms[2][term] = sums.z;
        terms[3][term] = sums.w;
    }
#pragma unroll
    for (int i = 0; i < RUN; i++)
        flow_solve(terms[i], args.damping, x + i, y + i);
    *(float4 *)(args.to.x + index) = {x[0], x[1], x[2], x[3]};
    *(float4 *)(args.to.y + index) = {y[0], y[1], y[2], y[3]};
}

/* The columns that a tile solves; the rest are its margins. */
static __host__ __device__ int solved_columns(int radius)
{
    return (TILE_COLUMNS - 2 * radius) / RUN * RUN;
}

/* Turing's multiprocessors hold too few threads, and too little shared memory, for several tiles.
 */
#if __CUDA_ARCH__ >= 800
#define RESIDENT_TILES(wanted) (wanted)
#else
#define RESIDENT_TILES(wanted) 1
#endif

/* Each of TILE_COLUMNS x `bands` threads makes the terms of `band_rows` pixels of a column. */
template <enum vision_flow_method method, bool usual, int bands, int band_rows, int blocks>
static __global__ void __launch_bounds__(TILE_COLUMNS *bands, RESIDENT_TILES(blocks))
    iterate_tile(const __grid_constant__ struct iterate_args args)
{
    constexpr int tile_rows = bands * band_rows, plane_floats = tile_rows * TILE_COLUMNS;
    extern __shared__ __align__(16) float tile[];
    int radius = usual ? USUAL_RADIUS : args.radius;
    int columns = solved_columns(radius), rows = tile_rows - 2 * radius;
    int left = blockIdx.x * columns, top = blockIdx.y * rows;
    int x = clamp_index(left + (int)threadIdx.x - radius, args.shape.width);
    int first_row = threadIdx.y * band_rows, first_y = top + first_row - radius;
    float column_weight = flow_edge_weight(x, args.shape.width), flow_x[band_rows],
          flow_y[band_rows];
#pragma unroll
    for (int i = 0; i < band_rows; i++) {
        unsigned index = clamp_index(first_y + i, args.shape.height) * args.shape.stride + x;
        flow_x[i] = __ldg(args.from.x + index);
        flow_y[i] = __ldg(args.from.y + index);
    }
#pragma unroll
    for (int i = 0; i < band_rows; i++) {
        float terms[FLOW_TERMS];
        pixel_terms<method>(args, x, clamp_index(first_y + i, args.shape.height), column_weight,
                            flow_x[i], flow_y[i], terms);
#pragma unroll
        for (int term = 0; term < FLOW_TERMS; term++)
            tile[term * plane_floats + (first_row + i) * TILE_COLUMNS + threadIdx.x] = terms[term];
    }
    __syncthreads();
    if (threadIdx.y < FLOW_TERMS)
        sum_down<usual>(args, tile + threadIdx.y * plane_floats + threadIdx.x, rows);
    __syncthreads();
    constexpr int runs = TILE_COLUMNS / RUN;
    int thread = threadIdx.y * TILE_COLUMNS + threadIdx.x, column = thread % runs * RUN;
    if (column >= columns || left + column >= args.shape.width)
        return;
#pragma unroll 1
    for (int row = thread / runs; row < min(rows, args.shape.height - top); row += bands * RUN)
        solve_run<usual>(args, tile + row * TILE_COLUMNS + column, plane_floats,
                         (top + row) * args.shape.stride + left + column);
}

template <bool usual, int bands, int band_rows, int blocks>
static void launch_tiles(struct vision_stream *stream, const struct iterate_args *args)
{
    static_assert(bands >= FLOW_TERMS);
    constexpr int bytes = sizeof(float) * FLOW_TERMS * bands * band_rows * TILE_COLUMNS;
    auto kernel = args->method == VISION_FLOW_LK
                      ? iterate_tile<VISION_FLOW_LK, usual, bands, band_rows, blocks>
                      : iterate_tile<VISION_FLOW_FARNEBACK, usual, bands, band_rows, blocks>;
    if (bytes > 48 * 1024 && queue_check(stream, select_gpu(stream->device->gpu), "select the GPU"))
        queue_check(
            stream,
            cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
            "reserve shared memory");
    dim3 solved(solved_columns(args->radius), bands * band_rows - 2 * args->radius);
    launch(stream, kernel, grid_covering(args->shape.width, args->shape.height, solved),
           dim3(TILE_COLUMNS, bands), *args, bytes);
}

/* Tall tiles waste least on margins; a small level is done sooner by many low ones. */
static void iterate(struct vision_stream *stream, const struct iterate_args *args)
{
    if (args->gaussian || args->radius != USUAL_RADIUS)
        launch_tiles<false, 6, 8, 3>(stream, args);
    else if (args->shape.width * args->shape.height <= 320 * 240)
        launch_tiles<true, 12, 2, 1>(stream, args);
    else
        launch_tiles<true, 6, 8, 3>(stream, args);
}

static const dim3 pixel_block(64, 4);

static void shrink(struct vision_stream *stream, const struct shrink_args *args)
{
    launch(stream, shrink_rows, grid_covering(args->from.width, args->shape.height, pixel_block),
           pixel_block, *args);
    launch(stream, shrink_columns,
           grid_covering(args->shape.width, args->shape.height, pixel_block), pixel_block, *args);
}

static void grow(struct vision_stream *stream, const struct grow_args *args)
{
    launch(stream, grow_field, grid_covering(args->shape.width, args->shape.height, pixel_block),
           pixel_block, *args);
}

static void expand(struct vision_stream *stream, const struct expand_args *args)
{
    int radius = args->fit.radius;
    auto kernel = radius == FIT_LK_RADIUS    ? expand_tile<FIT_LK_RADIUS>
                  : radius == FIT_MAX_RADIUS ? expand_tile<FIT_MAX_RADIUS>
                                             : expand_tile<5>;
    dim3 tile(EXPAND_COLUMNS - 2 * radius, EXPAND_ROWS);
    launch(stream, kernel, grid_covering(args->shape.width, args->shape.height, tile),
           EXPAND_COLUMNS, *args);
}

DEFINE_KERNELS(flow) = {.coefficient_bytes = FLOW_COEFFICIENTS * sizeof(half),
                        .scratch_rows = 0,
                        .shrink = shrink,
                        .expand = expand,
                        .grow = grow,
                        .iterate = iterate};
