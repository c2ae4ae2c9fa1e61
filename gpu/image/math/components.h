/* Runs of a bit mask, their blobs, and the steps of labelling that both back ends share.
 * All of it is scalar. To visit every run of a labelled mask:
 *
 *     for (int i = 0; i < *map->word_count; i++)
 *         for (uint32_t bits = map->mask.words[map->words[i]]; bits;) {
 *             struct run run = take_run(map, map->words[i], &bits);
 *             int blob = run_blob(map, run.number);
 */
#pragma once

#include "gpu/image/components.h"
#include "gpu/runtime/math/lanes.h"

#ifdef __CUDACC__
#define LOWEST_BIT(bits) (__ffs(bits) - 1)
#define HIGHEST_BIT(bits) (31 - __clz(bits))
#define COUNT_BITS __popc
#else
#define LOWEST_BIT __builtin_ctz
#define HIGHEST_BIT(bits) (31 - __builtin_clz(bits))
#define COUNT_BITS __builtin_popcount
#endif

LANE_FN uint32_t run_starts(uint32_t word)
{
    return word & ~(word << 1);
}

struct run {
    int number;
    uint32_t bits;
    int x, y, length;
};

/* The number of the run that starts at a bit of word `index`. The CPU numbers runs without gaps,
 * and so touches only as much memory as there are runs. */
LANE_FN int run_number(const struct blob_map *map, int index, uint32_t word, int start)
{
#ifdef __CUDACC__
    return index * 16 + start / 2;
#else
    return map->first_runs[index] + COUNT_BITS(run_starts(word) & ((1U << start) - 1));
#endif
}

/* Removes the first run from `bits`, which are those left of word `index`. */
LANE_FN struct run take_run(const struct blob_map *map, int index, uint32_t *bits)
{
    const struct bit_mask *mask = &map->mask;
    int start = LOWEST_BIT(*bits), y = index / mask->stride_words;
    uint32_t taken = *bits & ~(*bits + (1U << start));
    *bits ^= taken;
    struct run run = {run_number(map, index, mask->words[index], start), taken,
                      (index - y * mask->stride_words) * 32 + start, y, COUNT_BITS(taken)};
    return run;
}

/* The run that holds a set bit of word `index`. */
LANE_FN int run_holding(const struct blob_map *map, int index, uint32_t word, int bit)
{
    return run_number(map, index, word, HIGHEST_BIT(run_starts(word) & (UINT32_MAX >> (31 - bit))));
}

/* An index into the blob list, or -1 if the component is too small to be there. */
LANE_FN int run_blob(const struct blob_map *map, int number)
{
    int area = map->areas[map->parents[number]];
    return area < 0 ? -1 - area : -1;
}

/* The same for a pixel of the picture; -1 also where the mask is clear. */
LANE_FN int blob_at(const struct blob_map *map, int x, int y)
{
    int index = y * map->mask.stride_words + x / 32;
    uint32_t word = map->mask.words[index];
    return word >> x % 32 & 1 ? run_blob(map, run_holding(map, index, word, x % 32)) : -1;
}

/* The first bits of the runs in `above` that touch a run. */
LANE_FN uint32_t touching(struct run run, uint32_t above)
{
    return run_starts(above & (run.bits | run.bits << 1 | run.bits >> 1));
}

/* Makes the first run that touches from the word above a run's parent. Most have no other. */
LANE_FN void start_runs(const struct blob_map *map, int index, uint32_t bits)
{
    int up = index - map->mask.stride_words;
    uint32_t above = up >= 0 ? map->mask.words[up] : 0;
    while (bits) {
        struct run run = take_run(map, index, &bits);
        uint32_t touched = touching(run, above);
        map->parents[run.number] =
            touched ? run_holding(map, up, above, LOWEST_BIT(touched)) : run.number;
        map->areas[run.number] = 0;
    }
}

/* A parent always has a lower number, so threads may shorten paths and join trees at once. */
#ifdef __CUDACC__
#define READ_PARENT(parent) (*(volatile int *)(parent))
#define LOWER_PARENT atomicMin
#else
#define READ_PARENT(parent) (*(parent))
LANE_FN int LOWER_PARENT(int *parent, int value)
{
    int old = *parent;
    *parent = value < old ? value : old;
    return old;
}
#endif

/* When every run looks for its root at once, each step doubles the length of the next. */
LANE_FN int find_root(int *parents, int number)
{
    int behind = number, parent = READ_PARENT(parents + number);
    for (int next; (next = READ_PARENT(parents + parent)) != parent; parent = next) {
        LOWER_PARENT(parents + number, next);
        if (behind != number)
            LOWER_PARENT(parents + behind, next);
        behind = parent;
    }
    return parent;
}

#ifdef __CUDACC__
#define ADOPT_ROOT(parents, root, parent) atomicCAS((parents) + (root), root, parent)
#else
#define ADOPT_ROOT(parents, root, parent) LOWER_PARENT((parents) + (root), parent)
#endif

LANE_FN void join_runs(int *parents, int a, int b)
{
    for (;;) {
        a = find_root(parents, a);
        b = find_root(parents, b);
        int low = a < b ? a : b, high = a < b ? b : a;
        if (low == high || ADOPT_ROOT(parents, high, low) == high)
            return;
    }
}

/* Joins each run of a word to the other runs it touches to its left and in the row above. */
LANE_FN void join_word(const struct blob_map *map, int index)
{
    const uint32_t *words = map->mask.words;
    int stride = map->mask.stride_words, up = index - stride, column = index % stride;
    uint32_t left = column > 0 ? words[index - 1] : 0, above = up >= 0 ? words[up] : 0;
    uint32_t above_left = up >= 0 && column > 0 ? words[up - 1] : 0;
    uint32_t above_right = up >= 0 && column + 1 < stride ? words[up + 1] : 0;
    for (uint32_t bits = words[index]; bits;) {
        struct run run = take_run(map, index, &bits);
        int root = find_root(map->parents, run.number);
        for (uint32_t starts = touching(run, above); (starts &= starts - 1);)
            join_runs(map->parents, root, run_holding(map, up, above, LOWEST_BIT(starts)));
        /* A neighbour that touches both joins them already. */
        if (run.bits & left >> 31 & ~(above & above_left >> 31))
            join_runs(map->parents, root, run_holding(map, index - 1, left, 31));
        if (run.bits & above_left >> 31 & ~above & ~(left >> 31))
            join_runs(map->parents, root, run_holding(map, up - 1, above_left, 31));
        if ((run.bits & ~above) >> 31 & above_right)
            join_runs(map->parents, root, run_number(map, up + 1, above_right, 0));
    }
}

/* Blobs are listed by falling key. */
LANE_FN uint64_t root_key(const struct blob_map *map, int root)
{
    return (uint64_t)map->areas[root] << 32 | (uint32_t)~root;
}

LANE_FN void list_blob(const struct blob_map *map, uint64_t key, int blob)
{
    struct blob_sums nothing = {INT32_MAX, INT32_MAX, -1, -1, 0, 0};
    map->sums[blob] = nothing;
    map->list->blobs[blob].area = (int)(key >> 32);
    map->areas[~(uint32_t)key] = -1 - blob;
}

LANE_FN int run_sum_x(struct run run)
{
    return run.length * (2 * run.x + run.length - 1) / 2;
}

LANE_FN void finish_blob(struct vision_blob *blob, struct blob_sums sums)
{
    struct vision_box box = {sums.left, sums.top, sums.right - sums.left + 1,
                             sums.bottom - sums.top + 1};
    blob->box = box;
    blob->centre_x = (float)sums.x / (float)blob->area;
    blob->centre_y = (float)sums.y / (float)blob->area;
}
