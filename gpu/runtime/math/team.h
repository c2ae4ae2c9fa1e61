/* A team works on one point: a warp on the GPU, one thread on the CPU. Its members run the same
 * code on the same values, and share out only the loops written with TEAM_FOR. */
#pragma once

#include "gpu/runtime/math/lanes.h"

#ifdef __CUDACC__
#include "gpu/runtime/cuda/launch.h"

#define TEAM_SIZE 32
#define team_member() ((int)threadIdx.x % TEAM_SIZE)
/* Lets members read what the others have written. */
#define team_sync() __syncwarp()

#if __CUDA_ARCH__ >= 800
#define team_sum(value) __reduce_add_sync(WHOLE_WARP, (int)(value))
#define team_max(value) __reduce_max_sync(WHOLE_WARP, (int)(value))
#else
LANE_FN int team_sum(int value)
{
    for (int distance = TEAM_SIZE / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(WHOLE_WARP, value, distance);
    return value;
}

LANE_FN int team_max(int value)
{
    for (int distance = TEAM_SIZE / 2; distance > 0; distance /= 2)
        value = max(value, __shfl_xor_sync(WHOLE_WARP, value, distance));
    return value;
}
#endif

/* Blocks are small so that a point that needs many steps holds up few others. */
enum {
    BLOCK_TEAMS = 2,
    TEAM_BLOCK = BLOCK_TEAMS * TEAM_SIZE,
};

/* The shuffle shows the compiler that members agree, so it drops its checks for divergence. */
LANE_FN int team_index(void)
{
    return blockIdx.x * BLOCK_TEAMS + __shfl_sync(WHOLE_WARP, threadIdx.x / TEAM_SIZE, 0);
}
#else
#define TEAM_SIZE 1
#define team_member() 0
#define team_sync() ((void)0)
#define team_sum(value) (value)
#define team_max(value) (value)
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): `index` is being declared
#define TEAM_FOR(index, count) \
    for (int index = team_member(); (index) < (count); (index) += TEAM_SIZE)
// NOLINTEND(bugprone-macro-parentheses)
