/* How every kernel is started. A kernel takes one plain struct by value:
 *
 *     static __global__ void blur_rows(const __grid_constant__ struct blur_args args);
 *     launch(stream, blur_rows, grid, block, *args);
 *
 * Never use <<< >>>: inside stream_batch() launches are gathered and replayed as a graph. */
#pragma once

#include <cuda_runtime.h>

#include "gpu/runtime/backend.h"

struct kernel_call {
    const void *kernel;
    dim3 grid, block;
    unsigned shared_bytes, args_bytes;
};

void launch_call(struct vision_stream *stream, const struct kernel_call *call, const void *args);

template <typename Args>
static inline void launch(struct vision_stream *stream, void (*kernel)(Args), dim3 grid, dim3 block,
                          const Args &args, unsigned shared_bytes = 0)
{
    struct kernel_call call = {(const void *)kernel, grid, block, shared_bytes, sizeof args};
    launch_call(stream, &call, &args);
}

/* Enough blocks to give each of width x height items a thread. */
static inline dim3 grid_covering(int width, int height, dim3 block)
{
    return dim3(DIVIDE_UP(width, block.x), DIVIDE_UP(height, block.y));
}

enum : unsigned {
    WHOLE_WARP = 0xffffffffU,
};
