#include "gpu/runtime/cuda/launch.h"
#include "gpu/stereo/math/labels.h"

enum {
    TILE_WIDTH = 32,
    TILE_HEIGHT = 32,
    THREADS = 256,
    SQUARES = TILE_WIDTH * TILE_HEIGHT / 2, /* of one colour */
};

struct tile_shape {
    int margin; /* the radius in whole quads of pixels */
    int stride, area, weight_count;
};

static __host__ __device__ __forceinline__ struct tile_shape tile_shape_for(int radius)
{
    /* The spare quad spreads a column over the banks of shared memory. */
    int margin = ROUND_UP(radius, 4), stride = TILE_WIDTH + 2 * margin + 4;
    return {margin, stride, stride * (TILE_HEIGHT + 2 * radius),
            COLOUR_STEPS + (2 * radius + 1) * (2 * radius + 1)};
}

/* Four labels; with `copy` they also go to the output. */
LANE_FN float4 take_labels(const struct labels_args *args, int at, bool copy)
{
    if (args->label_bytes == 1) {
        uchar4 labels = ((const uchar4 *)args->from)[at / 4];
        if (copy)
            ((uchar4 *)args->to)[at / 4] = labels;
        return make_float4(labels.x, labels.y, labels.z, labels.w);
    }
    ushort4 labels = ((const ushort4 *)args->from)[at / 4];
    if (copy)
        ((ushort4 *)args->to)[at / 4] = labels;
    return make_float4(labels.x, labels.y, labels.z, labels.w);
}

LANE_FN int4 load_colours(const struct planar_image *guide, int at)
{
    unsigned planes[3] = {};
    UNROLLED
    for (int i = 0; i < 3; i++)
        if (i < guide->channels)
            planes[i] = *(const unsigned *)(guide->planes[i].data + at);
    unsigned low = __byte_perm(planes[0], planes[1], 0x5140);
    unsigned high = __byte_perm(planes[0], planes[1], 0x7362);
    unsigned third_low = planes[2] & 0xffff, third_high = planes[2] >> 16;
    return make_int4(__byte_perm(low, third_low, 0x7410), __byte_perm(low, third_low, 0x7532),
                     __byte_perm(high, third_high, 0x7410), __byte_perm(high, third_high, 0x7532));
}

/* Also copies the tile's own labels to the output, so that only changes remain to be written. */
LANE_FN void load_tile(const struct labels_args *args, const struct label_tile *tile, int margin)
{
    const struct plane *shape = &args->guide.planes[0];
    int quads = (TILE_WIDTH + 2 * margin) / 4;
    for (int i = threadIdx.x; i < quads * (TILE_HEIGHT + 2 * args->radius); i += THREADS) {
        int column = i % quads * 4 - margin, row = i / quads - args->radius;
        int x = blockIdx.x * TILE_WIDTH + column, y = blockIdx.y * TILE_HEIGHT + row;
        int inside = x >= 0 && y >= 0 && y < shape->height ? shape->width - x : 0;
        float4 labels = {};
        int4 colours = {};
        if (inside > 0) {
            colours = load_colours(&args->guide, y * shape->stride + x);
            labels = take_labels(args, y * shape->stride + x,
                                 (unsigned)column < TILE_WIDTH && (unsigned)row < TILE_HEIGHT);
        }
        int at = i / quads * tile->stride + i % quads * 4;
        *(int4 *)(tile->colours + at) = colours;
        *(float4 *)(tile->labels + at) =
            make_float4(inside > 0 ? labels.x : NO_LABEL, inside > 1 ? labels.y : NO_LABEL,
                        inside > 2 ? labels.z : NO_LABEL, inside > 3 ? labels.w : NO_LABEL);
    }
}

/* Few pixels lie on an edge, so a block lists those of its tile, and its threads share them out.
 * RADIUS 0 stands for any. */
template <int RADIUS>
static __global__ void __launch_bounds__(THREADS) refine_tile(struct labels_args args)
{
    extern __shared__ __align__(16) float memory[];
    __shared__ uint16_t due[SQUARES];
    __shared__ int count;
    if (RADIUS)
        args.radius = RADIUS;
    const struct tile_shape shape = tile_shape_for(args.radius);
    const struct label_tile tile = {memory, (int32_t *)memory + shape.area, memory + 2 * shape.area,
                                    shape.stride};
    const int origin = args.radius * shape.stride + shape.margin;

    if (threadIdx.x == 0)
        count = 0;
    for (int i = threadIdx.x; i < shape.weight_count; i += THREADS)
        memory[2 * shape.area + i] = args.weights[i];
    load_tile(&args, &tile, shape.margin);
    __syncthreads();

    for (unsigned i = threadIdx.x; i < SQUARES; i += THREADS) {
        unsigned y = 2 * i / TILE_WIDTH, x = 2 * i % TILE_WIDTH + (y + args.parity) % 2;
        if (on_label_edge(&args, &tile, origin + y * shape.stride + x))
            due[atomicAdd(&count, 1)] = y * TILE_WIDTH + x;
    }
    __syncthreads();

    for (int i = threadIdx.x; i < count; i += THREADS) {
        int x = due[i] % TILE_WIDTH, y = due[i] / TILE_WIDTH;
        store_labels(&args,
                     (blockIdx.y * TILE_HEIGHT + y) * args.guide.planes[0].stride +
                         blockIdx.x * TILE_WIDTH + x,
                     best_label(&args, &tile, origin + y * shape.stride + x));
    }
}

static void refine(struct vision_stream *stream, const struct labels_args *args)
{
    const struct plane *picture = &args->guide.planes[0];
    struct tile_shape shape = tile_shape_for(args->radius);
    launch(stream, args->radius == 3 ? refine_tile<3> : refine_tile<0>,
           grid_covering(picture->width, picture->height, dim3(TILE_WIDTH, TILE_HEIGHT)), THREADS,
           *args, sizeof(float) * (2 * shape.area + shape.weight_count));
}

DEFINE_KERNELS(labels) = {.refine = refine};
