/* The model's update on the CPU: part of gpu/motion/cpu/detector.c. Each tile is learned as soon as
 * it is prepared, so no picture lies between the two. */
#pragma once

#include "gpu/motion/cpu/mixture.h"
#include "gpu/motion/math/detector/update.h"

enum {
    TILE_VECTORS = TILE_ROWS * 32 / LANES,
};

/* A vector in which pixels missed their leading mode. */
struct miss {
    lane_i levels[3];
    uint32_t bits;
    int x, y;
};

/* Misses wait here for their other modes to reach the cache. */
struct miss_queue {
    struct miss items[2 * TILE_VECTORS];
    int count;
};

LANE_FN void learn_queue(const struct mixture_update_args *args, const struct miss_queue *misses,
                         int channels, int capacity)
{
    for (int i = 0; i < misses->count; i++) {
        struct sample sample = make_sample(args, misses->items[i].levels);
        update_all(args, &sample, lane_from_bits(misses->items[i].bits), channels, capacity,
                   misses->items[i].x, misses->items[i].y);
    }
}

static void learn_misses(struct mixture_update_args args, struct miss_queue *misses)
{
#define LEARN(channels, capacity) learn_queue(&args, misses, channels, capacity)
    WITH_MODEL_SHAPE(&args.model, LEARN);
    misses->count = 0;
}

/* The pixels of a row that its set words cover; `right` is outside. */
struct extent {
    int left, right;
};

/* Widens `extent` by row y of the mask, moved by `shift_x`. */
LANE_FN void add_row(struct extent *extent, const struct bit_mask *mask, int y, int shift_x)
{
    if (y < 0 || y >= mask->height)
        return;
    const int32_t *row = (const int32_t *)mask->words + y * mask->stride_words;
    for (int first = 0; first < mask->stride_words; first += LANES) {
        uint32_t set =
            lane_bits((load_i32(row + first) != 0) & (first + lane_index() < mask->stride_words));
        if (!set)
            continue;
        extent->left = LESSER(extent->left, (first + LOWEST_BIT(set)) * 32 + shift_x);
        extent->right = GREATER(extent->right, (first + HIGHEST_BIT(set) + 1) * 32 + shift_x);
    }
}

/* Whether any pixel of a tile may be spared or healed. `marked` covers the held and healed ones. */
LANE_FN bool needs_plan(const struct update_args *args, const struct aligned_frame *view,
                        struct extent marked, int left, int top)
{
    return args->adopt || (left <= marked.right && left + 32 >= marked.left) || left < view->left ||
           left + 32 > view->right || top < view->top || top + TILE_ROWS > view->bottom;
}

/* The levels that a tile's pixels learn, a column of vectors at a time. */
struct tile_levels {
    lane_i columns[32 / LANES][TILE_ROWS][3];
};

/* `heals` has a word for each row. It is NULL for a whole tile with nothing to heal. */
LANE_FN void prepare_tile(const struct update_args *args, const struct aligned_frame *view,
                          const uint32_t *heals, int left, int top, int rows,
                          struct tile_levels *out)
{
    for (int bit = 0; bit < 32; bit += LANES) {
        struct tile_ambience ambience = tile_ambience(&args->memory.grid, left + bit, 1, top);
        lane_i(*levels)[3] = out->columns[bit / LANES];
        int channels = view->image.channels, x = left + bit;
        if (heals) {
            for (int row = 0; row < rows; row++)
                prepare_pixels(args, view, &ambience, channels, lane_from_bits(heals[row] >> bit),
                               x, top + row, levels[row]);
        } else {
            UNROLLED
            for (int row = 0; row < TILE_ROWS; row++)
                prepare_pixels(args, view, &ambience, channels, splat_i(0), x, top + row,
                               levels[row]);
        }
    }
}

/* Youth, healing and relighting are kept out of the usual loop, which then fits the registers. */
static __attribute__((noinline)) void prepare_unusual_tile(const struct update_args *args,
                                                           const uint32_t *heals, int left, int top,
                                                           int rows, struct tile_levels *out)
{
    struct aligned_frame view = *args->memory.view;
    if (view.image.channels == 1) {
        prepare_tile(args, &view, heals, left, top, rows, out);
    } else {
        view.image.channels = 3;
        prepare_tile(args, &view, heals, left, top, rows, out);
    }
}

/* `held` has a word for each row, or is NULL. */
LANE_FN void learn_tile(const struct mixture_update_args *mixture, int channels,
                        const struct tile_levels *tile, const uint32_t *held, int left, int top,
                        int rows, struct miss_queue *misses)
{
    for (int row = 0; row < rows; row++) {
        int y = top + row;
        UNROLLED
        for (int field = 0; field < channels + 2; field++)
            __builtin_prefetch(leading_field(&mixture->model, channels, field, left + 64, y), 1);
        UNROLLED
        for (int bit = 0; bit < 32; bit += LANES) {
            const lane_i *levels = tile->columns[bit / LANES][row];
            uint32_t missed = update_vector(mixture, channels, make_sample(mixture, levels),
                                            held ? held[row] >> bit : 0, left + bit, y);
            if (missed)
                misses->items[misses->count++] =
                    (struct miss){{levels[0], levels[1], levels[2]}, missed, left + bit, y};
        }
    }
}

/* The arguments are copies, so that the compiler knows no store changes them. */
LANE_FN void learn_tiles(const struct update_args *shared, struct mixture_update_args mixture,
                         struct aligned_frame view, int channels)
{
    struct update_args args = *shared;
    args.memory.model.channels = view.image.channels = channels;
    mixture.model = args.memory.model;
    int width = args.memory.model.width, height = args.memory.model.height;
    bool is_usual = args.relight_share == 0 && args.young_s == 0;
    args.relight_share = args.young_s = 0; /* as constants, for the usual loop */
    struct tile_levels tile = {0};
    struct miss_queue misses;
    misses.count = 0;
    for (int top = 0; top < height; top += TILE_ROWS) {
        int rows = LESSER(height - top, TILE_ROWS);
        struct extent marked = {2 * width, -width};
        for (int y = top - 1; y <= top + TILE_ROWS; y++) {
            add_row(&marked, &args.memory.held, y + view.shift_y, -view.shift_x);
            add_row(&marked, &args.memory.healed, y + view.shift_y, -view.shift_x);
        }
        for (int left = 0; left < width; left += 32) {
            uint32_t heals[TILE_ROWS] = {0}, held[TILE_ROWS] = {0}, any_healed = 0, any_held = 0;
            bool planned = needs_plan(&args, &view, marked, left, top);
            for (int row = 0; planned && row < rows; row++) {
                any_healed |= heals[row] = plan_word(&args, &view, left / 32, top + row);
                any_held |= held[row] = held_bits(&mixture, left, top + row);
            }
            if (any_healed || !is_usual || rows < TILE_ROWS)
                prepare_unusual_tile(shared, heals, left, top, rows, &tile);
            else
                prepare_tile(&args, &view, NULL, left, top, rows, &tile);
            if (any_held)
                learn_tile(&mixture, channels, &tile, held, left, top, rows, &misses);
            else
                learn_tile(&mixture, channels, &tile, NULL, left, top, rows, &misses);
            if (misses.count > TILE_VECTORS)
                learn_misses(mixture, &misses);
        }
    }
    learn_misses(mixture, &misses);
}

static void learn(struct vision_stream *stream, const struct update_args *args,
                  const struct mixture_update_args *mixture)
{
    (void)stream;
    if (args->memory.model.channels == 1)
        learn_tiles(args, *mixture, *args->memory.view, 1);
    else
        learn_tiles(args, *mixture, *args->memory.view, 3);
}
