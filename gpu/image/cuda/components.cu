/* Labelling in four launches. The first lists the mask's non-zero words, and the others visit only
 * those. Sums are integers and blobs are ranked, so the order of threads leaves no trace. */
#include "gpu/image/math/components.h"
#include "gpu/runtime/cuda/launch.h"

enum {
    THREADS = 256,
    BLOCK_WORDS = 1024, /* few enough for a block's sums to fit 32 bits */
    MAX_CANDIDATES = 1024,
};
static_assert((int)THREADS == VISION_MAX_BLOBS, "a thread stands for a blob");

#define EACH_ITEM(i, count) \
    for (int i = blockIdx.x * THREADS + threadIdx.x; i < (count); i += gridDim.x * THREADS)

/* True in the block that finishes last, which then sees what all others wrote. */
LANE_FN bool finished_last(struct component_counts *counts)
{
    __threadfence();
    __syncthreads();
    bool last =
        threadIdx.x == 0 && atomicInc(&counts->finished_blocks, gridDim.x - 1) == gridDim.x - 1;
    last = __syncthreads_or(last);
    __threadfence();
    return last;
}

static __global__ void list_words(const __grid_constant__ struct blob_map map)
{
    __shared__ int found[BLOCK_WORDS], count, pixels, first;
    if (threadIdx.x == 0)
        count = pixels = 0;
    __syncthreads();
    int start = blockIdx.x * BLOCK_WORDS + threadIdx.x * 4;
    int total = map.mask.stride_words * map.mask.height;
    uint4 four = start < total ? *(const uint4 *)(map.mask.words + start) : uint4{};
    uint32_t words[4] = {four.x, four.y, four.z, four.w};
    UNROLLED
    for (int i = 0; i < 4; i++)
        if (words[i] && start + i < total) {
            found[atomicAdd(&count, 1)] = start + i;
            atomicAdd(&pixels, __popc(words[i]));
        }
    __syncthreads();
    if (threadIdx.x == 0 && count) {
        first = atomicAdd(&map.counts->words, count);
        atomicAdd(&map.counts->pixels, pixels);
    }
    __syncthreads();
    for (int i = threadIdx.x; i < count; i += THREADS) {
        map.words[first + i] = found[i];
        start_runs(&map, found[i], map.mask.words[found[i]]);
    }
}

static __global__ void join_words(const __grid_constant__ struct blob_map map)
{
    EACH_ITEM (i, map.counts->words)
        join_word(&map, map.words[i]);
}

/* Collects the keys from `least` up, as many as fit, and returns how many there are. */
LANE_FN int collect_keys(const struct blob_map *map, uint64_t least, uint64_t *keys)
{
    __shared__ int count;
    __syncthreads();
    if (threadIdx.x == 0)
        count = 0;
    __syncthreads();
    for (int i = threadIdx.x; i < map->counts->roots; i += THREADS) {
        uint64_t key = root_key(map, map->roots[i]);
        int place = key >= least ? atomicAdd(&count, 1) : MAX_CANDIDATES;
        if (place < MAX_CANDIDATES)
            keys[place] = key;
    }
    __syncthreads();
    return count;
}

LANE_FN int rank_of(uint64_t key, const uint64_t *keys, int count)
{
    int rank = 0;
    for (int i = 0; i < count; i++)
        rank += keys[i] > key;
    return rank;
}

/* With too many components, those that do not beat the last listed one of a sample are dropped,
 * until the rest fit. */
LANE_FN void list_largest(const struct blob_map *map)
{
    __shared__ uint64_t keys[MAX_CANDIDATES], raised;
    uint64_t least = (uint64_t)max(map->min_area, 0) << 32;
    int count;
    while ((count = collect_keys(map, least, keys)) > MAX_CANDIDATES) {
        for (int i = threadIdx.x; i < MAX_CANDIDATES; i += THREADS)
            if (rank_of(keys[i], keys, MAX_CANDIDATES) == VISION_MAX_BLOBS - 1)
                raised = keys[i];
        __syncthreads();
        least = raised;
    }
    for (int i = threadIdx.x; i < count; i += THREADS) {
        int rank = rank_of(keys[i], keys, count);
        if (rank < VISION_MAX_BLOBS)
            list_blob(map, keys[i], rank);
    }
    if (threadIdx.x == 0)
        map->list->count = min(count, (int)VISION_MAX_BLOBS);
}

static __global__ void rank_components(const __grid_constant__ struct blob_map map)
{
    EACH_ITEM (i, map.counts->words)
        for (uint32_t bits = map.mask.words[map.words[i]]; bits;) {
            struct run run = take_run(&map, map.words[i], &bits);
            int root = find_root(map.parents, run.number);
            atomicAdd(&map.areas[root], run.length);
            if (root == run.number)
                map.roots[atomicAdd(&map.counts->roots, 1)] = root;
        }
    if (finished_last(map.counts))
        list_largest(&map);
}

struct block_sums {
    int left, top, right, bottom;
    unsigned x, y;
};

template <typename Sums> LANE_FN void merge_sums(Sums *sums, struct block_sums part)
{
    atomicMin(&sums->left, part.left);
    atomicMin(&sums->top, part.top);
    atomicMax(&sums->right, part.right);
    atomicMax(&sums->bottom, part.bottom);
    atomicAdd(&sums->x, part.x);
    atomicAdd(&sums->y, part.y);
}

static __global__ void measure_blobs(const __grid_constant__ struct blob_map map)
{
    __shared__ struct block_sums sums[VISION_MAX_BLOBS];
    sums[threadIdx.x] = {INT32_MAX, INT32_MAX, -1, -1, 0, 0};
    __syncthreads();
    EACH_ITEM (i, map.counts->words)
        for (uint32_t bits = map.mask.words[map.words[i]]; bits;) {
            struct run run = take_run(&map, map.words[i], &bits);
            int blob = run_blob(&map, run.number);
            if (blob >= 0)
                merge_sums(&sums[blob], {run.x, run.y, run.x + run.length - 1, run.y,
                                         (unsigned)run_sum_x(run), (unsigned)(run.y * run.length)});
        }
    __syncthreads();
    if (sums[threadIdx.x].right >= 0)
        merge_sums(&map.sums[threadIdx.x], sums[threadIdx.x]);
    if (!finished_last(map.counts))
        return;
    if (threadIdx.x < map.list->count)
        finish_blob(&map.list->blobs[threadIdx.x], map.sums[threadIdx.x]);
    if (threadIdx.x == 0) {
        map.list->foreground_pixels = map.counts->pixels;
        *map.word_count = map.counts->words;
        *map.counts = {};
    }
}

static void label(struct vision_stream *stream, const struct blob_map *map)
{
    int blocks = DIVIDE_UP(map->mask.stride_words * map->mask.height, BLOCK_WORDS);
    launch(stream, list_words, blocks, THREADS, *map);
    launch(stream, join_words, blocks, THREADS, *map);
    launch(stream, rank_components, blocks, THREADS, *map);
    launch(stream, measure_blobs, blocks, THREADS, *map);
}

DEFINE_KERNELS(components) = {.label = label};
