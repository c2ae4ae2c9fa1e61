#include "gpu/image/math/components.h"

static void join_all(const struct blob_map *map)
{
    const uint32_t *words = map->mask.words;
    int count = 0, pixels = 0, runs = 0, total = map->mask.stride_words * map->mask.height;
    for (int first = 0; first < total; first += LANES) {
        lane_i some = load_i32((const int32_t *)words + first);
        uint32_t busy = lane_bits((some != 0) & (first + lane_index() < total));
        for (; busy; busy &= busy - 1) {
            int index = map->words[count++] = first + LOWEST_BIT(busy);
            pixels += COUNT_BITS(words[index]);
            map->first_runs[index] = runs;
            runs += COUNT_BITS(run_starts(words[index]));
        }
    }
    for (int i = 0; i < count; i++) {
        start_runs(map, map->words[i], words[map->words[i]]);
        join_word(map, map->words[i]);
    }
    *map->word_count = count;
    map->list->foreground_pixels = pixels;
}

/* Points every run at its root and adds up the areas. Returns the number of roots. */
static int gather_roots(const struct blob_map *map)
{
    int count = 0;
    for (int i = 0; i < *map->word_count; i++)
        for (uint32_t bits = map->mask.words[map->words[i]]; bits;) {
            struct run run = take_run(map, map->words[i], &bits);
            int root = map->parents[run.number] = map->parents[map->parents[run.number]];
            map->areas[root] += run.length;
            if (root == run.number)
                map->roots[count++] = root;
        }
    return count;
}

static void list_largest(const struct blob_map *map, int root_count)
{
    uint64_t keys[VISION_MAX_BLOBS + 1];
    int count = 0;
    for (int i = 0; i < root_count; i++) {
        if (map->areas[map->roots[i]] < map->min_area)
            continue;
        uint64_t key = root_key(map, map->roots[i]);
        int place = count;
        for (; place > 0 && keys[place - 1] < key; place--)
            keys[place] = keys[place - 1];
        keys[place] = key;
        count += count < VISION_MAX_BLOBS;
    }
    for (int blob = 0; blob < count; blob++)
        list_blob(map, keys[blob], blob);
    map->list->count = count;
}

static void add_run(struct blob_sums *sums, struct run run)
{
    int right = run.x + run.length - 1;
    sums->left = run.x < sums->left ? run.x : sums->left;
    sums->right = right > sums->right ? right : sums->right;
    sums->top = run.y < sums->top ? run.y : sums->top;
    sums->bottom = run.y;
    sums->x += run_sum_x(run);
    sums->y += run.y * run.length;
}

static void label(struct vision_stream *stream, const struct blob_map *map)
{
    (void)stream;
    join_all(map);
    list_largest(map, gather_roots(map));
    for (int i = 0; i < *map->word_count; i++)
        for (uint32_t bits = map->mask.words[map->words[i]]; bits;) {
            struct run run = take_run(map, map->words[i], &bits);
            int blob = run_blob(map, run.number);
            if (blob >= 0)
                add_run(&map->sums[blob], run);
        }
    for (int blob = 0; blob < map->list->count; blob++)
        finish_blob(&map->list->blobs[blob], map->sums[blob]);
}

DEFINE_KERNELS(components) = {.label = label};
