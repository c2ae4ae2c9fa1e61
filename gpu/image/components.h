/* The 8-connected components of a bit mask, and the statistics of the largest ones.
 * gpu/image/math/components.h lets later kernels look up the blob of a pixel or of a run. */
#pragma once

#include "gpu/image/image.h"

#include "gpu/vision/motion.h"

struct blob_list {
    int count;
    int foreground_pixels; /* in the whole mask */
    /* By falling area; of equal ones, that whose first pixel comes first in reading order. */
    struct vision_blob blobs[VISION_MAX_BLOBS];
};

struct blob_sums {
    int left, top, right, bottom; /* inclusive */
    unsigned long long x, y;
};

struct component_counts {
    int words, roots, pixels;
    unsigned finished_blocks;
};

/* A run is a stretch of set bits within one word of the mask. Numbers rise in reading order, and
 * stay under 16 for each word. Everything here is in kernel memory. */
struct blob_map {
    struct bit_mask mask;
    struct blob_list *list;
    int *parents; /* by run: the first run of its component, called the root */
    int *areas;   /* by root: its pixels; or, for a listed blob, -1 - its index */
    int *words;   /* the indices of the mask's non-zero words, in any order */
    int *word_count;
    int min_area;

    int *first_runs; /* for the CPU, by non-zero word: the number of its first run */
    int *roots;
    struct blob_sums *sums;
    struct component_counts *counts; /* zero between calls */
};

/* `mask` is the one that every later call labels, and `list` is where its blobs go. */
struct blob_map blob_map_allocate(struct arena *arena, const struct bit_mask *mask,
                                  struct blob_list *list);

/* An image of the mask's size in the memory of the labels. Writing either destroys the other. */
struct planar_image blob_map_spare_image(const struct blob_map *map, int channels);

/* Queues the labelling. Components under `min_area` pixels are not listed. */
void blob_map_update(struct vision_stream *stream, struct blob_map *map, int min_area);

struct components_kernels {
    void (*label)(struct vision_stream *stream, const struct blob_map *map);
};
DECLARE_KERNELS(components);
