#include "gpu/image/pyramid.h"

int pyramid_usable_levels(int width, int height, int levels, int window)
{
    int side = width < height ? width : height;
    int count = 1;
    while (count < levels && DIVIDE_UP(side, 1 << count) > window)
        count++;
    return count;
}

struct pyramid pyramid_allocate(struct arena *arena, int width, int height, int channels,
                                int levels, int window)
{
    struct pyramid pyramid = {.level_count = pyramid_usable_levels(width, height, levels, window),
                              .channels = channels};
    for (int level = 1; level < pyramid.level_count; level++)
        for (int channel = 0; channel < channels; channel++)
            pyramid.levels[level][channel] =
                plane_allocate(arena, DIVIDE_UP(width, 1 << level), DIVIDE_UP(height, 1 << level));
    return pyramid;
}

void planes_halve(struct vision_stream *stream, const struct plane *planes, int count)
{
    const struct pyramid_kernels *kernels = KERNELS(stream, pyramid);
    int made = 1;
    if (count > 3 && kernels->halve_thrice) {
        struct halve_thrice_args args = {planes[0], {planes[1], planes[2], planes[3]}};
        kernels->halve_thrice(stream, &args);
        made += 3;
    }
    for (; made < count; made++)
        kernels->halve(stream, &(struct halve_args){planes[made - 1], planes[made]});
}

void pyramid_build(struct vision_stream *stream, const struct pyramid *pyramid, int levels)
{
    for (int channel = 0; channel < pyramid->channels; channel++) {
        struct plane planes[PYRAMID_MAX_LEVELS];
        for (int level = 0; level < levels; level++)
            planes[level] = pyramid->levels[level][channel];
        planes_halve(stream, planes, levels);
    }
}
