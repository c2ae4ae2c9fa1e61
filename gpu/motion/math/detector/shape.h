/* From scores to the mask, a word at a time: smooth, add what the result encloses, undo the shake.
 * A lane is a word, and the next lane the word below it. */
#pragma once

#include <string.h>

#include "gpu/motion/math/detector/score.h"

#define CERTAIN_SCORE 1.45F  /* as the mean of 5x5 pixels */
#define LIKELY_SCORE 1.05F   /* enough for a pixel that is joined to a certain one */
#define ENCLOSING_REACH 0.1F /* of the height */
#define HOLE_REACH 0.1F
#define EACH_BYTE 0x0101010101010101ULL

/* The masks that are searched here lie column by column on the CPU, and row by row on the GPU. */
LANE_FN uint32_t *shape_word(const struct bit_mask *mask, int column, int y)
{
    return mask->words + (LANES > 1 ? column * mask->height + y : y * mask->stride_words + column);
}

/* From row y down; 0 outside the mask. */
LANE_FN lane_u load_column(const struct bit_mask *mask, int column, int y)
{
    bool across = (unsigned)column < (unsigned)mask->stride_words;
    if (across && (unsigned)y <= (unsigned)(mask->height - LANES))
        return (lane_u)load_i32((const int32_t *)shape_word(mask, column, y));
    if (!across || y <= -LANES || y >= mask->height)
        return (lane_u)splat_i(0);
    int first = y < 0 ? 0 : mask->height - LANES;
    lane_i index = y - first + lane_index();
    lane_i inside =
        pick_i32((const int32_t *)shape_word(mask, column, first), clamp_i(index, 0, LANES - 1));
    return (lane_u)select_i((index >= 0) & (index < LANES), inside, splat_i(0));
}

LANE_FN bool any_bit(lane_u bits)
{
    return lane_any(bits != 0);
}

/* The sums over five rows of eight columns, a byte each; 25 scores still fit in one. */
LANE_FN uint64_t column_sums(const struct plane *score, int x, int y)
{
    int start = WITHIN(x, 0, (score->width - 1) & ~7);
    uint64_t sums = 0;
    UNROLLED
    for (int i = -2; i <= 2; i++) {
        const uint8_t *from =
            score->data + WITHIN(y + i, 0, score->height - 1) * score->stride + start;
        uint64_t eight;
        memcpy(&eight, __builtin_assume_aligned(from, 8), sizeof eight);
        sums += eight;
    }
    /* The first and the last column repeat outside the picture. */
    if (x < 0)
        return (sums & 255) * EACH_BYTE;
    if (x + 8 <= score->width)
        return sums;
    uint64_t last = (sums >> (score->width - 1) % 8 * 8 & 255) * EACH_BYTE;
    int kept_bits = 8 * GREATER(score->width - x, 0);
    return (sums & ((1ULL << kept_bits) - 1)) | last << kept_bits;
}

/* A bit for each byte of `totals` that is over `mean` times 25 pixels. */
LANE_FN uint32_t bytes_over(uint64_t totals, float mean)
{
    int least = (int)(25 * SCORE_UNITS * mean) + 1;
    uint64_t carries = (totals & 127 * EACH_BYTE) + (uint64_t)(128 - least % 128) * EACH_BYTE;
    uint64_t over = (least < 128 ? totals | carries : totals & carries) >> 7 & EACH_BYTE;
    return (uint32_t)(over * 0x0102040810204080ULL >> 56);
}

LANE_FN void smooth_word(const struct detector_memory *memory, int column, int y)
{
    uint32_t certain = 0, likely = 0;
    if (*tile_flag(memory, column, y)) {
        uint64_t sums[6];
        UNROLLED
        for (int i = 0; i < 6; i++)
            sums[i] = column_sums(&memory->score, column * 32 + 8 * (i - 1), y);
        UNROLLED
        for (int i = 0; i < 4; i++) {
            uint64_t left = sums[i], middle = sums[i + 1], right = sums[i + 2];
            uint64_t totals = middle + (middle << 8 | left >> 56) + (middle << 16 | left >> 48) +
                              (middle >> 8 | right << 56) + (middle >> 16 | right << 48);
            certain |= bytes_over(totals, CERTAIN_SCORE) << 8 * i;
            likely |= bytes_over(totals, LIKELY_SCORE) << 8 * i;
        }
        certain &= bits_in_view(memory->view, column, y);
        /* Read only where pixels have changed, so never in a quiet tile. */
        *shape_word(&memory->likely, column, y) = likely;
    }
    *shape_word(&memory->certain, column, y) = certain;
}

/* How far, and through what, a pixel looks for the mask. */
struct mask_search {
    const struct bit_mask *targets, *through; /* NULL: through anything */
    int pixels;
};

LANE_FN lane_u open_bits(struct mask_search search, int column, int y)
{
    return search.through ? load_column(search.through, column, y) : (lane_u)splat_i(-1);
}

/* Spreads `lit` through `open`, to the left for a `side` of -1 and to the right for 1. */
LANE_FN lane_u flood(lane_u lit, lane_u open, int side)
{
    UNROLLED
    for (int step = 1; step < 32; step *= 2) {
        lit |= open & (side > 0 ? lit << step : lit >> step);
        open &= side > 0 ? open << step : open >> step;
    }
    return lit;
}

/* The bits of a word that see a target along their row. `side` is -1 for left and 1 for right;
 * the reach is rounded to words. */
LANE_FN lane_u look_sideways(struct mask_search search, int column, int y, int side)
{
    lane_u lit = (lane_u)splat_i(0);
    for (int i = column + side * GREATER(search.pixels / 32, 1); i != column - side; i -= side) {
        lane_u open = open_bits(search, i, y);
        lit = load_column(search.targets, i, y) | ((side < 0 ? lit >> 31 : lit << 31) & open);
        if (any_bit(lit))
            lit = flood(lit, open, -side);
    }
    return lit;
}

/* Those of `asking` that see a target along their column. `side` is -1 for up and 1 for down. */
LANE_FN lane_u look_upright(struct mask_search search, lane_u asking, int column, int y, int side)
{
    /* Smoothing leaves no target thinner than this stride, and the GPU loads four rows at once. */
    int stride = search.pixels > 64 ? 2 : 1;
    lane_u found = (lane_u)splat_i(0);
    for (int distance = stride; any_bit(asking) && distance <= search.pixels;
         distance += 4 * stride) {
        UNROLLED
        for (int i = 0; i < 4; i++) {
            int row = y + side * (distance + i * stride);
            found |= asking & load_column(search.targets, column, row);
            asking &= ~found & open_bits(search, column, row);
        }
    }
    return found;
}

/* The flat inside of an object can pass for shadow, but has the object's edges around it. A real
 * shadow has the object on one side, which is enough only for a likely pixel. */
LANE_FN void enclose_word(const struct detector_memory *memory, int column, int y)
{
    lane_u bits = load_column(&memory->certain, column, y);
    lane_u asking = load_column(&memory->changed_columns, column, y) & ~bits;
    if (any_bit(asking)) {
        struct mask_search search = {&memory->certain, &memory->changed_columns,
                                     (int)((float)memory->mask.height * ENCLOSING_REACH)};
        lane_u left = look_sideways(search, column, y, -1);
        lane_u right = look_sideways(search, column, y, 1);
        lane_u likely = asking & load_column(&memory->likely, column, y);
        asking = (asking & (left | right)) | likely;
        lane_u up = look_upright(search, asking, column, y, -1);
        lane_u down = look_upright(search, asking & (up | (left & right) | likely), column, y, 1);
        bits |= (left & right & (up | down)) | (up & down & (left | right));
        bits |= likely & (left | right | up | down);
    }
    store_i32((int32_t *)shape_word(&memory->enclosed, column, y), (lane_i)bits);
}

/* A word of the mask with its holes filled: pixels that have the mask on all four sides. */
LANE_FN lane_u filled_word(const struct detector_memory *memory, int column, int y)
{
    struct mask_search search = {&memory->enclosed, NULL,
                                 (int)((float)memory->mask.height * HOLE_REACH)};
    lane_u bits = load_column(search.targets, column, y);
    lane_u holes = ~bits & look_sideways(search, column, y, -1);
    if (any_bit(holes))
        holes &= look_sideways(search, column, y, 1);
    holes = look_upright(search, holes, column, y, -1);
    holes = look_upright(search, holes, column, y, 1);
    /* A gap between two people is closed in places, but open beside them. */
    lane_u outside = ~(bits | holes);
    return any_bit(holes) ? bits | (holes & ~flood(outside, holes, -1) & ~flood(outside, holes, 1))
                          : bits;
}

/* The same, lined up with the frame. */
LANE_FN lane_u placed_word(const struct detector_memory *memory, int column, int y)
{
    int x = column * 32 - memory->view->shift_x, row = y - memory->view->shift_y;
    lane_u bits = filled_word(memory, x >> 5, row) >> (x & 31);
    if (x & 31)
        bits |= filled_word(memory, (x >> 5) + 1, row) << (32 - (x & 31));
    return bits & bits_before(memory->mask.width, column);
}

/* For one word, by its index in the mask. */
LANE_FN void store_mask_word(const struct detector_memory *memory, int index, uint32_t bits)
{
    memory->mask.words[index] = bits ? bits & ~memory->ignored.words[index] : 0;
    memory->held.words[index] = memory->healed.words[index] = 0;
}
