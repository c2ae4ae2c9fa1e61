#include "gpu/runtime/cuda/launch.h"
#include "gpu/segment/math/density.h"

enum {
    THREADS = 128
};

static __global__ void count_colours(const __grid_constant__ struct histogram_args args)
{
    int x = blockIdx.x * THREADS + threadIdx.x;
    int cell = x < args.marks.width ? sample_cell(&args, x, blockIdx.y) : -1;
    if (cell >= 0)
        atomicAdd(args.counts + cell, 1.0F);
}

static __global__ void blur_density(const __grid_constant__ struct blur_args args)
{
    blur_cells(&args, blockIdx.x * THREADS + threadIdx.x);
}

static __global__ void find_terms(const __grid_constant__ struct terms_args args)
{
    int x = blockIdx.x * THREADS + threadIdx.x;
    if (x < args.picture.planes[0].width)
        write_terms(&args, x, blockIdx.y);
}

static void histogram(struct vision_stream *stream, const struct histogram_args *args)
{
    launch(stream, count_colours, grid_covering(args->marks.width, args->marks.height, THREADS),
           THREADS, *args);
}

static void blur(struct vision_stream *stream, const struct blur_args *args)
{
    launch(stream, blur_density, DENSITY_CELLS / THREADS, THREADS, *args);
}

static void terms(struct vision_stream *stream, const struct terms_args *args)
{
    const struct plane *size = &args->picture.planes[0];
    launch(stream, find_terms, grid_covering(size->width, size->height, THREADS), THREADS, *args);
}

DEFINE_KERNELS(density) = {.histogram = histogram, .blur = blur, .terms = terms};
