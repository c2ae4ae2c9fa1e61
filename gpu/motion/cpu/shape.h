/* From scores to the mask on the CPU: part of gpu/motion/cpu/detector.c. */
#pragma once

#include "gpu/motion/math/detector/shape.h"
#include "gpu/runtime/cpu/words.h"

_Static_assert(LANES <= VISION_MIN_SIDE, "a column of a mask fills a vector");

/* smooth_word() for a tile, from sums that slide down it. */
LANE_FN void smooth_tile(const struct detector_memory *memory, int column, int top, int rows)
{
    const struct plane *score = &memory->score;
    if (column == 0 || column * 32 + 34 > score->width) {
        for (int row = 0; row < rows; row++)
            smooth_word(memory, column, top + row);
        return;
    }
    uint32_t certain[TILE_ROWS] = {0}, likely[TILE_ROWS] = {0};
    for (int bit = 0; bit < 32; bit += WORDS) {
        words across[TILE_ROWS + 4], total = {0};
        UNROLLED
        for (int i = 0; i < TILE_ROWS + 4; i++) {
            int y = WITHIN(top + i - 2, 0, score->height - 1);
            const uint8_t *from = score->data + y * score->stride + column * 32 + bit;
            across[i] = widen_bytes(from - 2) + widen_bytes(from - 1) + widen_bytes(from) +
                        widen_bytes(from + 1) + widen_bytes(from + 2);
            total += across[i];
            if (i < 4)
                continue;
            certain[i - 4] |= word_bits(total > (int16_t)(25 * SCORE_UNITS * CERTAIN_SCORE)) << bit;
            likely[i - 4] |= word_bits(total > (int16_t)(25 * SCORE_UNITS * LIKELY_SCORE)) << bit;
            total -= across[i - 4];
        }
    }
    for (int row = 0; row < rows; row++) {
        *shape_word(&memory->certain, column, top + row) =
            certain[row] & bits_in_view(memory->view, column, top + row);
        *shape_word(&memory->likely, column, top + row) = likely[row];
    }
}

LANE_FN void smooth_busy_tiles(const struct detector_memory *memory)
{
    const struct bit_mask *out = &memory->certain;
    memset(out->words, 0, sizeof *out->words * out->stride_words * out->height);
    for (int top = 0; top < out->height; top += TILE_ROWS)
        for (int column = 0; column < out->stride_words; column++)
            if (*tile_flag(memory, column, top))
                smooth_tile(memory, column, top, LESSER(out->height - top, TILE_ROWS));
}

/* Held and healed pixels lie in the mask. */
LANE_FN void clear_mask(const struct detector_memory *memory)
{
    int count = memory->mask.stride_words * memory->mask.height;
    for (int next = 0; next < count; next += LANES) {
        int first = LESSER(next, count - LANES);
        if (!lane_any(load_i32((const int32_t *)memory->mask.words + first) != 0))
            continue;
        store_i32((int32_t *)memory->mask.words + first, splat_i(0));
        store_i32((int32_t *)memory->held.words + first, splat_i(0));
        store_i32((int32_t *)memory->healed.words + first, splat_i(0));
    }
}

static void shape(struct vision_stream *stream, const struct detector_memory *shared)
{
    (void)stream;
    struct detector_memory memory = *shared;
    struct aligned_frame view = *shared->view;
    memory.view = &view;
    int columns = memory.mask.stride_words, height = memory.mask.height;
    smooth_busy_tiles(&memory);
    /* The last vector of a column overlaps the one before. */
    for (int column = 0; column < columns; column++)
        for (int y = 0; y < height; y += LANES)
            enclose_word(&memory, column, LESSER(y, height - LANES));
    clear_mask(&memory);
    for (int column = 0; column < columns; column++)
        for (int next = 0; next < height; next += LANES) {
            int y = LESSER(next, height - LANES);
            lane_u placed = placed_word(&memory, column, y);
            for (uint32_t set = lane_bits(placed != 0); set; set &= set - 1)
                store_mask_word(&memory, (y + LOWEST_BIT(set)) * columns + column,
                                placed[LOWEST_BIT(set)]);
        }
}
