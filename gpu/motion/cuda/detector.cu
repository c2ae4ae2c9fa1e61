/* Pixel stages give a thread to each column of a tile, and mask stages one to each word. */
#include "gpu/motion/math/detector/light.h"
#include "gpu/motion/math/detector/shape.h"
#include "gpu/motion/math/detector/update.h"
#include "gpu/motion/math/detector/verdict.h"
#include "gpu/runtime/cuda/launch.h"

enum {
    WARPS = 4,
    THREADS = 32 * WARPS,
    NODE_THREADS = 16,
    PROBE_THREADS = 8,    /* to a tile */
    LOOPING_BLOCKS = 128, /* for work whose amount only the device knows, and is often none */
};

static __global__ void steady_rows(const __grid_constant__ struct steady_args args)
{
    if (blockIdx.x == 0 && threadIdx.x == 0)
        describe_view(&args);
    if (!is_shaken(&args))
        return;
    for (int c = 0; c < args.frame.channels; c++) {
        struct plane from = args.frame.planes[c], to = args.steady.planes[c];
        struct plane_shift shift = plane_shift(&args, c);
        for (int y = blockIdx.x; y < from.height; y += gridDim.x)
            for (int x = threadIdx.x; x < from.width; x += blockDim.x)
                steady_pixels(&from, &to, shift, x, y);
    }
}

static void steady(struct vision_stream *stream, const struct steady_args *args)
{
    launch(stream, steady_rows, 2 * LOOPING_BLOCKS, 2 * THREADS, *args);
}

static __global__ void survey_nodes(const __grid_constant__ struct detector_memory memory)
{
    const struct node_grid *grid = &memory.grid;
    int index = (blockIdx.x * THREADS + threadIdx.x) / NODE_THREADS,
        last = grid->columns * grid->rows - 1;
    int member = threadIdx.x % NODE_THREADS, node = min(index, last), sums[SURVEY_SUMS];
    struct aligned_frame view = *memory.view;
    survey_pixels(&memory, &view, node % grid->columns, node / grid->columns, member, NODE_THREADS,
                  sums);
    UNROLLED
    for (int i = 0; i < SURVEY_SUMS; i++) {
        UNROLLED
        for (int distance = NODE_THREADS / 2; distance; distance /= 2)
            sums[i] += __shfl_xor_sync(WHOLE_WARP, sums[i], distance);
    }
    if (member == 0 && index <= last)
        fit_nodes(grid, node % grid->columns, node / grid->columns, sums);
}

static void survey(struct vision_stream *stream, const struct detector_memory *memory)
{
    int threads = memory->grid.columns * memory->grid.rows * NODE_THREADS;
    launch(stream, survey_nodes, DIVIDE_UP(threads, THREADS), THREADS, *memory);
}

/* Only the data-centre cards hold 2,048 threads on a multiprocessor. */
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
#define LIGHT_BLOCKS 2
#else
#define LIGHT_BLOCKS 1
#endif

/* Bounded to half of a multiprocessor's registers, so that it need not wait for an empty one. */
static __global__ void __launch_bounds__(1024, LIGHT_BLOCKS)
    light_nodes(const __grid_constant__ struct light_args args)
{
    __shared__ struct light_pyramid pyramid;
    spread_light(&args, &pyramid);
}

static void light(struct vision_stream *stream, const struct light_args *args)
{
    launch(stream, light_nodes, 1, 1024, *args);
}

/* With the number of channels as a constant. */
template <int Channels> LANE_FN struct aligned_frame load_view(const struct detector_memory *memory)
{
    struct aligned_frame view = *memory->view;
    view.image.channels = Channels;
    __builtin_assume(memory->model.channels == Channels);
    return view;
}

/* Queues the busy tiles, and those that were busy and must be cleared. */
template <int Channels>
static __global__ void probe_tiles(const __grid_constant__ struct score_args args)
{
    const struct detector_memory *memory = &args.memory;
    int column = (blockIdx.x * THREADS + threadIdx.x) / PROBE_THREADS, top = blockIdx.y * TILE_ROWS;
    int member = threadIdx.x % PROBE_THREADS, probes = 0;
    bool inside = column * 32 < memory->score.width;
    struct aligned_frame view = load_view<Channels>(memory);
    if (inside) {
        int first = column * 32 + member * (32 / PROBE_THREADS);
        UNROLLED
        for (int i = 0; i < 32 / PROBE_THREADS; i += 2) {
            struct tile_ambience ambience = tile_ambience(&memory->grid, first + i, 2, top);
            EACH_PROBED_ROW (row)
                probes += probe_pixels(&args, &view, &ambience, first + i, top, row);
        }
    }
    UNROLLED
    for (int distance = PROBE_THREADS / 2; distance; distance /= 2)
        probes += __shfl_xor_sync(WHOLE_WARP, probes, distance);
    if (!inside || member != 0)
        return;
    uint8_t *flag = tile_flag(memory, column, top);
    if (probes >= BUSY_PROBES || *flag) {
        *flag = probes >= BUSY_PROBES;
        memory->tile_queue[1 + atomicAdd(memory->tile_queue, 1)] = top << 16 | column;
    }
}

template <int Channels>
static __global__ void score_tiles(const __grid_constant__ struct score_args args)
{
    const struct detector_memory *memory = &args.memory;
    struct aligned_frame view = load_view<Channels>(memory);
    for (int i = blockIdx.x; i < memory->tile_queue[0]; i += gridDim.x) {
        int tile = memory->tile_queue[1 + i], top = tile >> 16, column = tile & 0xffff;
        int x = column * 32 + threadIdx.x, rows = min(memory->score.height - top, TILE_ROWS);
        bool busy = *tile_flag(memory, column, top);
        struct tile_ambience ambience = tile_ambience(&memory->grid, x, 1, top);
        for (int row = threadIdx.y; row < rows; row += WARPS) {
            bool changed = busy && score_pixels(&args, &view, &ambience, Channels, x, top, row);
            uint32_t bits = __ballot_sync(WHOLE_WARP, changed);
            if (!busy)
                memory->score.data[(top + row) * memory->score.stride + x] = 0;
            if (threadIdx.x == 0)
                memory->changed.words[(top + row) * memory->changed.stride_words + column] = bits;
        }
    }
}

static void score(struct vision_stream *stream, const struct score_args *args)
{
    const struct mixture *model = &args->memory.model;
    int columns = DIVIDE_UP(model->width, 32), rows = DIVIDE_UP(model->height, TILE_ROWS);
    bool grey = model->channels == 1;
    launch(stream, grey ? probe_tiles<1> : probe_tiles<3>,
           dim3(DIVIDE_UP(columns * PROBE_THREADS, THREADS), rows), THREADS, *args);
    launch(stream, grey ? score_tiles<1> : score_tiles<3>, DIVIDE_UP(columns * rows, 8),
           dim3(32, WARPS), *args);
}

static __device__ void place_word(const struct detector_memory *memory, int column, int y)
{
    store_mask_word(memory, y * memory->mask.stride_words + column, placed_word(memory, column, y));
}

/* A warp takes four neighbouring tiles, so that it is mostly all busy or all quiet. */
template <void (*Step)(const struct detector_memory *, int, int)>
static __global__ void shape_words(const __grid_constant__ struct detector_memory memory)
{
    int column = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (column < memory.mask.stride_words && y < memory.mask.height)
        Step(&memory, column, y);
    if (column == 0 && y == 0)
        memory.tile_queue[0] = 0;
}

static void shape(struct vision_stream *stream, const struct detector_memory *memory)
{
    dim3 block(4, 64), grid = grid_covering(memory->mask.stride_words, memory->mask.height, block);
    launch(stream, shape_words<smooth_word>, grid, block, *memory);
    launch(stream, shape_words<enclose_word>, grid, block, *memory);
    launch(stream, shape_words<place_word>, grid, block, *memory);
}

#define EACH_MASK_WORD(blobs, i)                                                 \
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < *(blobs).word_count; \
         i += gridDim.x * blockDim.x)

static __global__ void examine_words(const __grid_constant__ struct verdict_args args)
{
    EACH_MASK_WORD (args.memory.blobs, i) {
        struct aligned_frame view = *args.memory.view;
        examine_word(&args, &view, args.memory.blobs.words[i], blockIdx.y, blockIdx.y + 1);
    }
}

static void examine(struct vision_stream *stream, const struct verdict_args *args)
{
    launch(stream, examine_words, dim3(LOOPING_BLOCKS / 2, SIDES), THREADS, *args);
}

static __global__ void judge_blobs(const __grid_constant__ struct judge_args args)
{
    if ((int)threadIdx.x < args.list->count)
        judge_blob(&args, threadIdx.x);
}

static void judge(struct vision_stream *stream, const struct judge_args *args)
{
    launch(stream, judge_blobs, 1, VISION_MAX_BLOBS, *args);
}

static __global__ void paint_words(const __grid_constant__ struct verdict_args args)
{
    EACH_MASK_WORD (args.memory.blobs, i) {
        struct aligned_frame view = *args.memory.view;
        paint_word(&args, &view, args.memory.blobs.words[i]);
    }
}

static void paint(struct vision_stream *stream, const struct verdict_args *args)
{
    launch(stream, paint_words, LOOPING_BLOCKS, THREADS, *args);
}

template <int Channels>
static __global__ void prepare_tiles(const __grid_constant__ struct update_args args)
{
    const struct mixture *model = &args.memory.model;
    int x = blockIdx.x * THREADS + threadIdx.x, lane = x % 32, top = blockIdx.y * TILE_ROWS;
    if (x - lane >= model->width)
        return;
    struct aligned_frame view = load_view<Channels>(&args.memory);
    int rows = min(model->height - top, TILE_ROWS);
    uint32_t plan = lane < rows ? plan_word(&args, &view, x / 32, top + lane) : 0;
    struct tile_ambience ambience = tile_ambience(&args.memory.grid, x, 1, top);
    for (int row = 0; row < rows; row++) {
        bool heals = __shfl_sync(WHOLE_WARP, plan, row) >> lane & 1;
        int levels[3];
        prepare_pixels(&args, &view, &ambience, Channels, heals, x, top + row, levels);
        UNROLLED
        for (int c = 0; c < Channels; c++) {
            const struct plane *plane = &args.memory.update_image.planes[c];
            store_u8(plane->data + (top + row) * plane->stride + x, levels[c]);
        }
    }
}

static void learn(struct vision_stream *stream, const struct update_args *args,
                  const struct mixture_update_args *mixture)
{
    const struct mixture *model = &args->memory.model;
    launch(stream, model->channels == 1 ? prepare_tiles<1> : prepare_tiles<3>,
           grid_covering(model->width, model->height, dim3(THREADS, TILE_ROWS)), THREADS, *args);
    KERNELS(stream, mixture)->update(stream, mixture);
}

DEFINE_KERNELS(detector) = {steady, survey, light, score, shape, examine, judge, paint, learn};
