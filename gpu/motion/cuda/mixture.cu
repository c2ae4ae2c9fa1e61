/* Each thread tries the leading mode of a few neighbouring pixels, with wide loads. The block then
 * gathers its misses into a list, so that the long full update runs on few warps, well filled. */
#include "gpu/motion/math/mixture.h"
#include "gpu/runtime/cuda/launch.h"

enum {
    THREADS = 128,
    SPAN = 8, /* pixels a thread: 16 bytes of each field */
    BLOCK_PIXELS = THREADS * SPAN,
};

/* Neighbouring elements that move in one access. */
template <typename Element, int Count> struct alignas(sizeof(Element) * Count) pack {
    Element at[Count];
};

/* A field of SPAN pixels, two to a word. */
typedef pack<uint32_t, SPAN / 2> field_span;

LANE_FN int field_get(const field_span &span, int i)
{
    return i % 2 ? span.at[i / 2] >> 16 : span.at[i / 2] & 0xffff;
}

LANE_FN void field_set(field_span *span, int i, int value)
{
    span->at[i / 2] = __byte_perm(span->at[i / 2], value, i % 2 ? 0x5410 : 0x3254);
}

typedef pack<uint32_t, SPAN / 4> level_span;

LANE_FN level_span load_levels(const struct plane *plane, int shift, int x, int y)
{
    const uint8_t *from = plane->data + (y >> shift) * plane->stride + (x >> shift);
    if (!shift)
        return *(const level_span *)from;
    uint32_t half = *(const uint32_t *)from;
    return {{__byte_perm(half, 0, 0x1100), __byte_perm(half, 0, 0x3322)}};
}

/* Returns the pixels that missed, as bits. */
template <int Channels>
LANE_FN uint32_t update_span(const struct mixture_update_args *args, int x, int y)
{
    field_span fields[Channels + 2];
    level_span planes[Channels];
    UNROLLED
    for (int f = 0; f < Channels + 2; f++)
        fields[f] = *(const field_span *)leading_field(&args->model, Channels, f, x, y);
    UNROLLED
    for (int c = 0; c < Channels; c++)
        planes[c] = load_levels(&args->frame.planes[c], c ? args->frame.chroma_shift : 0, x, y);

    uint32_t missed = 0, held = held_bits(args, x, y);
    UNROLLED
    for (int i = 0; i < SPAN; i++) {
        struct mode mode = {{}, field_get(fields[Channels], i), field_get(fields[Channels + 1], i)};
        int levels[3] = {};
        UNROLLED
        for (int c = 0; c < Channels; c++) {
            mode.mean[c] = field_get(fields[c], i);
            levels[c] = __byte_perm(planes[c].at[i / 4], 0, 0x4440 + i % 4);
        }
        struct sample sample = make_sample(args, levels);
        sample.rate = held >> i & 1 ? 0 : sample.rate;
        missed |= (uint32_t)!update_leading(&mode, &sample, args, Channels) << i;
        UNROLLED
        for (int c = 0; c < Channels; c++)
            field_set(&fields[c], i, mode.mean[c]);
        field_set(&fields[Channels], i, mode.variance);
        field_set(&fields[Channels + 1], i, mode.share);
    }
    if (args->params.rate > 0) {
        UNROLLED
        for (int f = 0; f < Channels + 2; f++)
            *(field_span *)leading_field(&args->model, Channels, f, x, y) = fields[f];
    }
    return missed & ~held & ((1U << min(args->model.width - x, SPAN)) - 1);
}

/* Pixels are numbered along rows of the full stride, which is also the order of the mask's bits. */
template <int Channels, int Capacity>
static __global__ void __launch_bounds__(THREADS, Capacity > 5 ? 4 : 8)
    update_pixels(const __grid_constant__ struct mixture_update_args args)
{
    __shared__ uint16_t misses[BLOCK_PIXELS];
    __shared__ uint32_t foreground[BLOCK_PIXELS / 32];
    __shared__ int miss_count;
    if (threadIdx.x < BLOCK_PIXELS / 32)
        foreground[threadIdx.x] = 0;
    if (threadIdx.x == 0)
        miss_count = 0;
    __syncthreads();

    unsigned first = blockIdx.x * BLOCK_PIXELS, stride = args.model.stride;
    int y = (first + threadIdx.x * SPAN) / stride, x = first + threadIdx.x * SPAN - y * stride;
    uint32_t missed = 0;
    if (x < args.model.width && y < args.model.height)
        missed = update_span<Channels>(&args, x, y);
    for (int i = missed ? atomicAdd(&miss_count, __popc(missed)) : 0; missed; missed &= missed - 1)
        misses[i++] = threadIdx.x * SPAN + __ffs(missed) - 1;
    __syncthreads();

    for (int i = threadIdx.x; i < miss_count; i += THREADS) {
        unsigned pixel = misses[i];
        y = (first + pixel) / stride, x = first + pixel - y * stride;
        struct sample sample = load_sample(&args, Channels, x, y);
        if (update_all(&args, &sample, true, Channels, Capacity, x, y))
            atomicOr(&foreground[pixel / 32], 1U << pixel % 32);
    }
    __syncthreads();

    int word = first / 32 + threadIdx.x;
    if (threadIdx.x < BLOCK_PIXELS / 32 && word < args.foreground.stride_words * args.model.height)
        args.foreground.words[word] = foreground[threadIdx.x];
}

static void update(struct vision_stream *stream, const struct mixture_update_args *args)
{
#define UPDATE(channels, capacity) update_pixels<channels, capacity>
    launch(stream, WITH_MODEL_SHAPE(&args->model, UPDATE),
           DIVIDE_UP(args->model.stride * args->model.height, BLOCK_PIXELS), THREADS, *args);
}

template <int Channels>
static __global__ void draw_pixels(const __grid_constant__ struct mixture_background_args args)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    if (x < args.model.width)
        draw_background(&args, Channels, x, blockIdx.y);
}

static void background(struct vision_stream *stream, const struct mixture_background_args *args)
{
    launch(stream, args->model.channels == 1 ? draw_pixels<1> : draw_pixels<3>,
           grid_covering(args->model.width, args->model.height, THREADS), THREADS, *args);
}

DEFINE_KERNELS(mixture) = {.update = update, .background = background};
