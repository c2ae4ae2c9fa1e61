#include "gpu/image/math/canvas.h"
#include "gpu/runtime/cuda/launch.h"

enum {
    BLOCK_SIDE = 16, /* square, as a quarter turn reads down the columns */
};

static __global__ void turn_plane(const __grid_constant__ struct turn_args args)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < args.to.width && y < args.to.height)
        turn_samples(&args, x, y);
}

static __global__ void hide_plane(const __grid_constant__ struct hide_args args)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < args.plane.width && y < args.plane.height)
        hide_samples(&args, x, y);
}

static void turn(struct vision_stream *stream, const struct turn_args *args)
{
    dim3 block(BLOCK_SIDE, BLOCK_SIDE);
    launch(stream, turn_plane, grid_covering(args->to.width, args->to.height, block), block, *args);
}

static void hide(struct vision_stream *stream, const struct hide_args *args)
{
    dim3 block(64, 4);
    launch(stream, hide_plane, grid_covering(args->plane.width, args->plane.height, block), block,
           *args);
}

DEFINE_KERNELS(canvas) = {.turn = turn, .hide = hide};
