#include "gpu/image/components.h"

struct blob_map blob_map_allocate(struct arena *arena, const struct bit_mask *mask,
                                  struct blob_list *list)
{
    size_t words = (size_t)mask->stride_words * mask->height;
    /* No square of four pixels holds two components. */
    size_t most_roots = (size_t)DIVIDE_UP(mask->width, 2) * DIVIDE_UP(mask->height, 2);
    struct blob_map map = {.mask = *mask, .list = list};
    /* Each of these then holds two planes, for blob_map_spare_image(). */
    size_t runs = (size_t)ROUND_UP(mask->width, IMAGE_ALIGNMENT) / 2 * mask->height;
    map.parents = arena_device(arena, sizeof *map.parents * runs);
    map.areas = arena_device(arena, sizeof *map.areas * runs);
    map.words = arena_device(arena, sizeof *map.words * words);
    map.word_count = arena_device(arena, sizeof *map.word_count);
    if (arena->stream->target != TARGET_CUDA)
        map.first_runs = arena_device(arena, sizeof *map.first_runs * words);
    map.roots = arena_device(arena, sizeof *map.roots * most_roots);
    map.sums = arena_device(arena, sizeof *map.sums * VISION_MAX_BLOBS);
    map.counts = arena_device(arena, sizeof *map.counts);
    return map;
}

struct planar_image blob_map_spare_image(const struct blob_map *map, int channels)
{
    struct planar_image image = image_shape(map->mask.width, map->mask.height, channels, 0);
    image.planes[0].data = (uint8_t *)map->areas;
    for (int c = 1; c < channels; c++)
        image.planes[c].data = (uint8_t *)map->parents + (c - 1) * plane_bytes(&image.planes[c]);
    return image;
}

void blob_map_update(struct vision_stream *stream, struct blob_map *map, int min_area)
{
    map->min_area = min_area;
    KERNELS(stream, components)->label(stream, map);
}
