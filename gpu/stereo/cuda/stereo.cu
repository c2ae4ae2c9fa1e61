/* A thread holds eight slots of one pixel, and a group of threads in one warp holds them all. */
#include "gpu/runtime/cuda/launch.h"
#include "gpu/stereo/math/stereo.h"

enum {
    THREAD_SLOTS = 2 * BYTES,
    THREADS = 128,
    PATH_THREADS = 32,
    READ_AHEAD = 8, /* pixels of a path whose loads are in flight together */
};

LANE_FN int thread_index(void)
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

static __global__ void extend_rows(const __grid_constant__ struct stereo_args args)
{
    if (thread_index() < args.views[0].height)
        extend_row(&args.views[blockIdx.y], thread_index());
}

static __global__ void describe(const __grid_constant__ struct stereo_args args)
{
    int x = thread_index() * BYTES, y = blockIdx.y;
    struct stereo_row row = stereo_row_at(&args, y, y);
    if (x < args.views[0].width)
        describe_pixels(&args.views[blockIdx.z], x, y,
                        row.features[0] + blockIdx.z * FEATURES * args.stride);
}

static __global__ void find_costs(const __grid_constant__ struct stereo_args args)
{
    int at = thread_index() * BYTES, x = at / args.depth, first = at % args.depth;
    struct stereo_row row = stereo_row_at(&args, blockIdx.y, blockIdx.y);
    if (x >= args.views[0].width)
        return;
    lane_b costs = match_costs(&args, &row, x, first, slots_from(first, args.disparities));
    store_b(row.costs + at, costs);
    store_b(row.sums + at, costs);
}

/* Takes a path through one pixel, and returns its penalties. */
LANE_FN uint2 advance(uint2 *path, uint2 costs, lane_b jump, int member, int members)
{
    lane_b before = __shfl_up_sync(WHOLE_WARP, path->y, 1);
    lane_b after = __shfl_down_sync(WHOLE_WARP, path->x, 1);
    uint2 penalties = {
        path_penalties(member > 0 ? before : splat_b(BARRIER), path->x, path->y, jump),
        path_penalties(path->x, path->y, member < members - 1 ? after : splat_b(BARRIER), jump)};
    lane_b low = costs.x + penalties.x, high = costs.y + penalties.y;
    lane_b least = least_b(min_b(low, high));
    for (int distance = 1; distance < members; distance *= 2)
        least = min(least, __shfl_xor_sync(WHOLE_WARP, least, distance));
    *path = {low - least, high - least};
    return penalties;
}

/* A group for each path: rightward, leftward and downward by blockIdx.y. Only padding overflows in
 * the sums, and it carries only into more padding. */
static __global__ void follow_paths(const __grid_constant__ struct stereo_args args)
{
    int members = args.depth / THREAD_SLOTS, member = threadIdx.x % members;
    int width = args.views[0].width, height = args.views[0].height, line = thread_index() / members;
    bool down = blockIdx.y == 2, back = blockIdx.y == 1;
    int lines = down ? width : height, length = down ? height : width;
    if ((int)blockIdx.x * PATH_THREADS / members >= lines)
        return;
    int step = down ? args.stride : back ? -1 : 1, own = min(line, lines - 1);
    int start = down ? own : own * args.stride + (back ? width - 1 : 0), previous_grey = 0;
    uint2 path = {0, 0};
    for (int done = 0; done < length; done += READ_AHEAD) {
        uint2 costs[READ_AHEAD];
        int greys[READ_AHEAD];
        UNROLLED
        for (int i = 0; i < READ_AHEAD; i++) {
            size_t at = start + min(done + i, length - 1) * step;
            costs[i] = ((const uint2 *)args.costs)[at * members + member];
            greys[i] = args.views[0].data[at];
        }
        UNROLLED
        for (int i = 0; i < READ_AHEAD; i++) {
            lane_b jump = splat_b(jump_penalty(greys[i], previous_grey));
            uint2 penalties = advance(&path, costs[i], jump, member, members);
            previous_grey = greys[i];
            size_t at = start + (done + i) * step;
            if (line < lines && done + i < length)
                atomicAdd((unsigned long long *)args.sums + at * members + member,
                          (unsigned long long)penalties.y << 32 | penalties.x);
        }
    }
}

/* A block for each row. A key orders by sum, then by disparity. */
static __global__ void find_winners(const __grid_constant__ struct stereo_args args)
{
    extern __shared__ int right_keys[];
    struct stereo_row row = stereo_row_at(&args, blockIdx.x, blockIdx.x);
    int width = args.views[0].width;
    for (int x = threadIdx.x; x < width; x += blockDim.x)
        right_keys[x] = INT32_MAX;
    __syncthreads();
    for (int x = threadIdx.x; x < width; x += blockDim.x) {
        int least = INT32_MAX;
        for (int first = 0; first < args.disparities; first += THREAD_SLOTS) {
            uint64_t sums = *(const uint64_t *)(row.sums + x * args.depth + first);
            UNROLLED
            for (int i = 0; i < THREAD_SLOTS; i++) {
                int disparity = args.disparities - 1 - first - i;
                int key = (int)(sums >> 8 * i & 255) << 8 | disparity;
                if (disparity >= 0)
                    least = min(least, key);
                if (disparity >= 0 && disparity <= x)
                    atomicMin(&right_keys[x - disparity], key);
            }
        }
        row.winners[0][x] = least & 255;
    }
    __syncthreads();
    for (int x = threadIdx.x; x < width; x += blockDim.x)
        row.winners[1][x] = right_keys[x] & 255;
    __syncthreads();
    for (int x = threadIdx.x; x < width; x += blockDim.x)
        args.checked[blockIdx.x * args.stride + x] = checked_disparity(&args, &row, x);
}

static void match(struct vision_stream *stream, const struct stereo_args *args)
{
    int width = args->views[0].width, height = args->views[0].height;
    int path_threads = (width > height ? width : height) * (args->depth / THREAD_SLOTS);
    launch(stream, extend_rows, dim3(DIVIDE_UP(height, THREADS), 2), THREADS, *args);
    launch(stream, describe, dim3(DIVIDE_UP(width, BYTES * THREADS), height, 2), THREADS, *args);
    launch(stream, find_costs, dim3(DIVIDE_UP(width * args->depth, BYTES * THREADS), height),
           THREADS, *args);
    launch(stream, follow_paths, dim3(DIVIDE_UP(path_threads, PATH_THREADS), 3), PATH_THREADS,
           *args);
    launch(stream, find_winners, height, 2 * THREADS, *args, width * sizeof(int));
}

/* A thread for each pixel, and for one more either side of the row. */
static __global__ void fill_holes(const __grid_constant__ struct stereo_args args)
{
    int width = args.views[0].width, x = thread_index() - 1, sides[2] = {0, 0};
    if (x > width)
        return;
    const uint16_t *checked = args.checked + blockIdx.y * args.stride;
    for (int at = clamp_index(x, width); at >= 0 && !sides[0]; at--)
        sides[0] = checked[at];
    for (int at = clamp_index(x, width); at < width && !sides[1]; at++)
        sides[1] = checked[at];
    args.filled[(int)blockIdx.y * args.stride + x] = farther_side(sides[0], sides[1]);
}

static __global__ void smooth(const __grid_constant__ struct stereo_args args)
{
    if (thread_index() < args.views[0].width)
        smooth_pixels(&args, thread_index(), blockIdx.y);
}

static void fill(struct vision_stream *stream, const struct stereo_args *args)
{
    dim3 grid(DIVIDE_UP(args->views[0].width + 2, THREADS), args->views[0].height);
    launch(stream, fill_holes, grid, THREADS, *args);
    launch(stream, smooth, grid, THREADS, *args);
}

static int depth_for(int disparities)
{
    int depth = THREAD_SLOTS;
    while (depth < disparities)
        depth *= 2;
    return depth;
}

DEFINE_KERNELS(stereo) = {
    .row_by_row = false, .depth_for = depth_for, .match = match, .fill = fill};
