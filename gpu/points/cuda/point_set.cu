#include "gpu/points/math/point_life.h"
#include "gpu/points/math/shake.h"

enum {
    GATHER_WARPS = VISION_MAX_POINTS / TEAM_SIZE,
    THREAD_CELLS = POINT_CELLS / VISION_MAX_POINTS,
};

/* The team that finishes last draws the conclusion, which saves a launch. */
static __global__ void __launch_bounds__(TEAM_BLOCK)
    find_shake(const __grid_constant__ struct shake_args args)
{
    struct lk_window window;
    lk_window_shape(&window, POINT_WINDOW, 1, POINT_WINDOW);
    window.ignores_brightness = true;
    if (!args.restart)
        shake_find_anchor(&window, &args, team_index());
    __threadfence();
    team_sync();
    bool last = team_member() == 0 &&
                atomicInc(&args.state->finished_teams, SHAKE_ANCHORS - 1) == SHAKE_ANCHORS - 1;
    if (!__any_sync(WHOLE_WARP, last))
        return;
    /* The conclusion is a long chain of small reads, so it works on a copy in shared memory. */
    __shared__ struct shake_state state;
    __threadfence();
#pragma unroll
    TEAM_FOR (i, (int)(sizeof state / sizeof(int)))
        ((int *)&state)[i] = __ldcg((int *)args.state + i);
    team_sync();
    shake_conclude(&args, &state);
    team_sync();
    TEAM_FOR (i, (int)(sizeof state / sizeof(int)))
        ((int *)args.state)[i] = ((int *)&state)[i];
}

static __global__ void __launch_bounds__(TEAM_BLOCK)
    follow_points(const __grid_constant__ struct point_args args)
{
    __shared__ struct search_scratch scratch[BLOCK_TEAMS];
    int slot = team_index();
    if (slot >= args.state->count)
        return;
    struct lk_window window;
    lk_window_shape(&window, POINT_WINDOW, 1, POINT_WINDOW);
    struct followed_point followed =
        point_follow(&window, scratch + slot % BLOCK_TEAMS, &args, slot);
    team_sync();
    if (team_member() != 0)
        return;
    args.state->points[slot] = followed;
    if (followed.cell >= 0) {
        atomicMax(&args.state->occupants[followed.cell].oldest, VISION_MAX_POINTS - slot);
        atomicMax(&args.state->occupants[followed.cell].youngest, slot + 1);
    }
}

static __global__ void __launch_bounds__(TEAM_BLOCK)
    seed_points(const __grid_constant__ struct point_args args)
{
    int blob_count = args.blobs.list->count, cell = team_index();
    if (blob_count == 0 && args.state->count == 0)
        return;
    const uint2 *mask = (const uint2 *)args.mask.words;
    for (int i = blockIdx.x * blockDim.x + threadIdx.x;
         i < args.mask.stride_words / 2 * args.mask.height; i += gridDim.x * blockDim.x)
        ((uint2 *)args.earlier_mask.words)[i] = mask[i];
    if (blob_count == 0)
        return;
    struct blob_grid grid = blob_grid(&args, cell % blob_count);
    if (cell / blob_count < grid.columns * grid.rows)
        point_seed(&args, cell % blob_count, grid, cell / blob_count);
}

/* The number of the block's chosen threads before this one, counted on from `*total`. */
static __device__ int rank_among_chosen(bool chosen, int *total)
{
    __shared__ int counts[GATHER_WARPS];
    unsigned ballot = __ballot_sync(WHOLE_WARP, chosen);
    int warp = threadIdx.x / TEAM_SIZE, member = team_member();
    __syncthreads();
    if (member == 0)
        counts[warp] = __popc(ballot);
    __syncthreads();
    int rank = *total + team_sum(member < warp ? counts[member] : 0) +
               __popc(ballot & ((1U << member) - 1));
    *total += team_sum(counts[member]);
    return rank;
}

static __global__ void __launch_bounds__(VISION_MAX_POINTS, 1)
    gather_points(const __grid_constant__ struct point_args args)
{
    __shared__ __align__(16) struct vision_point reported[VISION_MAX_POINTS];
    struct point_state *state = args.state;
    int thread = threadIdx.x, count = 0, old_count = state->count;
    uint32_t last_id = state->last_id;
    bool seeded[THREAD_CELLS];
#pragma unroll
    for (int i = 0; i < THREAD_CELLS; i++)
        seeded[i] = state->seeds[i * VISION_MAX_POINTS + thread].slope > 0;
    if (args.blobs.list->count == 0 && old_count == 0)
        return;

    struct followed_point followed;
    bool survives = thread < old_count && point_survives(state, thread);
    if (survives)
        followed = state->points[thread];
    int slot = rank_among_chosen(survives, &count), survivors = count;
    if (survives)
        reported[slot] = (state->points[slot] = followed).point;
#pragma unroll
    for (int i = 0; i < THREAD_CELLS; i++) {
        int cell = i * VISION_MAX_POINTS + thread;
        slot = rank_among_chosen(seeded[i], &count);
        if (seeded[i] && slot < VISION_MAX_POINTS) {
            followed = point_from_seed(&args, cell, last_id + 1 + slot - survivors);
            reported[slot] = (state->points[slot] = followed).point;
        }
        if (seeded[i])
            state->seeds[cell].slope = 0;
        state->occupants[cell] = {};
    }
    count = min(count, VISION_MAX_POINTS);
    if (thread == 0) {
        state->count = args.report->count = count;
        state->last_id = last_id + count - survivors;
    }
    /* The report is in host memory, where scattered words would each cross the bus alone. */
    __syncthreads();
    for (int i = thread; i * sizeof(uint4) < count * sizeof *reported; i += VISION_MAX_POINTS)
        ((uint4 *)args.report->points)[i] = ((uint4 *)reported)[i];
}

static void measure_shake(struct vision_stream *stream, const struct shake_args *args)
{
    launch(stream, find_shake, SHAKE_ANCHORS / BLOCK_TEAMS, TEAM_BLOCK, *args);
}

static void update(struct vision_stream *stream, const struct point_args *args)
{
    launch(stream, follow_points, VISION_MAX_POINTS / BLOCK_TEAMS, TEAM_BLOCK, *args);
    launch(stream, seed_points, POINT_CELLS / BLOCK_TEAMS, TEAM_BLOCK, *args);
    launch(stream, gather_points, 1, VISION_MAX_POINTS, *args);
}

DEFINE_KERNELS(point) = {.measure_shake = measure_shake, .update = update};
