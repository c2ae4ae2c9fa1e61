#include "gpu/flow/math/flow_summary.h"

enum {
    TEAM_PIXELS = 16,
};

static __global__ void __launch_bounds__(TEAM_BLOCK)
    rate_pixels(const __grid_constant__ struct quality_args args)
{
    struct lk_window window;
    lk_window_shape(&window, args.window, 1, LK_MAX_WINDOW);
    int first = team_index() * TEAM_PIXELS;
    for (int x = first; x < min(first + TEAM_PIXELS, args.pair.shape.width); x++)
        flow_rate_pixel(&window, &args, x, blockIdx.y);
}

static __global__ void sum_zone(const __grid_constant__ struct zone_args args)
{
    int y = team_index();
    if (y >= args.pair.shape.height)
        return;
    struct zone_sums row = zone_row(&args, y), *sums = args.sums;
    if (team_member() != 0 || row.pixels == 0)
        return;
    atomicAdd((unsigned long long *)&sums->x, row.x);
    atomicAdd((unsigned long long *)&sums->y, row.y);
    atomicAdd((unsigned long long *)&sums->on_heading, row.on_heading);
    atomicAdd((unsigned long long *)&sums->moving, row.moving);
    atomicAdd((unsigned long long *)&sums->explained, row.explained);
    atomicAdd((unsigned long long *)&sums->pixels, row.pixels);
}

static void quality(struct vision_stream *stream, const struct quality_args *args)
{
    struct flow_shape shape = args->pair.shape;
    launch(stream, rate_pixels,
           dim3(DIVIDE_UP(shape.width, TEAM_PIXELS * BLOCK_TEAMS), shape.height), TEAM_BLOCK,
           *args);
}

static void zone(struct vision_stream *stream, const struct zone_args *args)
{
    launch(stream, sum_zone, DIVIDE_UP(args->pair.shape.height, BLOCK_TEAMS), TEAM_BLOCK, *args);
}

DEFINE_KERNELS(flow_summary) = {.quality = quality, .zone = zone};
