#include "gpu/image/math/resample.h"
#include "gpu/runtime/cuda/launch.h"

enum {
    BLOCK_ROWS = 4,
};

/* The grid's rows run through the planes in turn. */
LANE_FN const struct plane_resample *find_plane(const struct resample_args *args, int *y)
{
    const struct plane_resample *job = args->planes;
    *y = blockIdx.y * BLOCK_ROWS + threadIdx.y;
    for (; job < args->planes + args->count; *y -= job->to.height, job++)
        if (*y < job->to.height)
            return job;
    return NULL;
}

LANE_FN const uint8_t *sample_at(const struct vision_plane *plane, int x, int y)
{
    return plane->data + (size_t)y * plane->stride_bytes + x * plane->step_bytes;
}

/* Four neighbouring averages. They share source columns, so each of those is summed once. */
LANE_FN void average_areas(const struct plane_resample *job, int x, int y, float *averages)
{
    int width = job->from.width, height = job->from.height;
    int to_width = job->to.width, to_height = job->to.height, top = y * height / to_height;
    int end = min(x + 4, to_width) * width;
    for (int column = x * width / to_width; column * to_width < end; column++) {
        const uint8_t *sample = sample_at(&job->from, column, top);
        int sum = 0;
#pragma unroll 1
        for (int start = top * to_height - y * height; start < height; start += to_height) {
            sum += __ldg(sample) * resample_overlap(start, height, to_height);
            sample += job->from.stride_bytes;
        }
        UNROLLED
        for (int i = 0; i < 4; i++)
            averages[i] +=
                to_float(resample_overlap(column * to_width - (x + i) * width, width, to_width)) *
                to_float(sum);
    }
    UNROLLED
    for (int i = 0; i < 4; i++)
        averages[i] *= resample_scale(job);
}

/* Any layout and size, four samples a thread. */
static __global__ void scale_planes(const __grid_constant__ struct resample_args args)
{
    int x = (blockIdx.x * blockDim.x + threadIdx.x) * 4, y;
    const struct plane_resample *job = find_plane(&args, &y);
    if (!job || x >= job->to.width)
        return;
    float averages[4] = {};
    if (job->from.data && !resample_keeps_size(job))
        average_areas(job, x, y, averages);
    uint32_t packed = 0;
    UNROLLED
    for (int i = 0; i < 4; i++) {
        if (resample_keeps_size(job) && x + i < job->to.width)
            averages[i] = *sample_at(&job->from, x + i, y);
        packed |= (uint32_t)resample_level(job, averages[i]) << 8 * i;
    }
    *(uint32_t *)(job->to.data + y * job->to.stride + x) = packed;
}

LANE_FN uint32_t level_four(const struct plane_resample *job, uint32_t samples)
{
    uint32_t packed = 0;
    for (int i = 0; i < 4; i++)
        packed |= (uint32_t)resample_level(job, to_float(samples >> 8 * i & 255)) << 8 * i;
    return packed;
}

/* Aligned planar or interleaved rows that keep their size, sixteen samples a thread. */
static __global__ void copy_planes(const __grid_constant__ struct resample_args args)
{
    int x = (blockIdx.x * blockDim.x + threadIdx.x) * 16, y;
    const struct plane_resample *job = find_plane(&args, &y);
    if (!job || x >= job->to.width)
        return;
    const uint8_t *from = sample_at(&job->from, x, y);
    uint8_t *to = job->to.data + y * job->to.stride + x;
    if (x + 16 > job->to.width) {
        for (int i = 0; x + i < job->to.width; i++)
            to[i] = resample_level(job, from[i * job->from.step_bytes]);
        return;
    }
    int odd = (uintptr_t)from & 1;
    uint4 v = __ldg((const uint4 *)(from - odd));
    if (job->from.step_bytes == 2) {
        uint4 next = __ldg((const uint4 *)(from - odd) + 1);
        int pick = odd ? 0x7531 : 0x6420;
        v = make_uint4(__byte_perm(v.x, v.y, pick), __byte_perm(v.z, v.w, pick),
                       __byte_perm(next.x, next.y, pick), __byte_perm(next.z, next.w, pick));
    }
    if (job->gain != 1 || job->bias != 0)
        v = make_uint4(level_four(job, v.x), level_four(job, v.y), level_four(job, v.z),
                       level_four(job, v.w));
    *(uint4 *)to = v;
}

static bool can_copy(const struct plane_resample *job)
{
    const struct vision_plane *from = &job->from;
    return from->data && from->width == job->to.width && from->height == job->to.height &&
           from->step_bytes <= 2 && from->stride_bytes % 16 == 0 &&
           (int)((uintptr_t)from->data % 16) < from->step_bytes;
}

static void resample(struct vision_stream *stream, const struct resample_args *args)
{
    bool copy = true;
    int rows = 0;
    for (int i = 0; i < args->count; i++) {
        copy = copy && can_copy(&args->planes[i]);
        rows += args->planes[i].to.height;
    }
    dim3 block(64, BLOCK_ROWS);
    int columns = DIVIDE_UP(args->planes[0].to.width, copy ? 16 : 4);
    launch(stream, copy ? copy_planes : scale_planes, grid_covering(columns, rows, block), block,
           *args);
}

DEFINE_KERNELS(image) = {.resample = resample};
