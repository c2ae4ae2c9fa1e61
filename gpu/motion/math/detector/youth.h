/* A young model is little more than its first frame, with whoever was in that. Their ghosts still
 * touch them, so no verdict on a whole blob can part the two, and each pixel decides for itself.
 *
 * Of the frame's level and the model's, the one that is commoner on the ground around is likelier
 * to be ground. A pixel of the model earns credit for the time that the frame agrees with it. It
 * loses credit while the frame rests at another level, quickly if that is the likelier one, and is
 * healed when none is left. */
#pragma once

#include "gpu/motion/math/detector/ambience.h"

#define YOUNG_FLOOR 6.0F   /* the least difference that is weighed, in grey levels */
#define GROUND_REACH 0.05F /* of the height, to the first ring of samples; each doubles it */

/* Seconds of credit lost in a second: at any odds, and for each step of them beyond GHOST_ODDS. */
#define RESTING_PACE 0.15F
#define GHOST_PACE 2.0F
#define GHOST_ODDS 2.0F

enum {
    GROUND_RINGS = 3,
};

/* A row of the frame and of its changed pixels. */
struct ground_row {
    const uint8_t *levels;
    const uint32_t *changed;
};

/* The levels from `column` on; far from any level where the pixel has changed or is out of view. */
LANE_FN lane_f ground_levels(const struct detector_memory *memory, const struct aligned_frame *view,
                             struct ground_row from, int column, int row)
{
    const lane_f none = splat_f(-1024);
    if (column >= view->left && column + LANES <= view->right) {
        /* A second word past the row's end is the next row's or the arena's slack, and unused. */
        const uint32_t *words = from.changed + (column >> 5);
        uint32_t changed = (uint32_t)(((uint64_t)words[1] << 32 | words[0]) >> (column & 31));
        return select_f(lane_from_bits(changed), none, to_float(load_u8(from.levels + column)));
    }
    lane_mask ground = in_view(view, column + lane_index(), row) &
                       lane_from_bits(~bits_at(&memory->changed, column, row));
    return lane_any(ground)
               ? select_f(ground, to_float(load_clamped(&view->image.planes[0], column, row)), none)
               : none;
}

/* The odds that `seen` is the ground and not `known`, by how many unchanged pixels match each. */
LANE_FN lane_f ground_odds(const struct detector_memory *memory, const struct aligned_frame *view,
                           lane_f seen, lane_f known, int x, int y)
{
    const struct plane *luma = &view->image.planes[0];
    lane_i like_seen = splat_i(1), like_known = splat_i(1);
    lane_f tolerance = 0.5F * abs_f(seen - known);
    for (int ring = 0; ring < GROUND_RINGS; ring++) {
        int reach = (1 + (int)(GROUND_REACH * (float)memory->model.height)) << ring;
        UNROLLED
        for (int down = -1; down <= 1; down++) {
            int row = y + down * reach;
            if (row < view->top || row >= view->bottom)
                continue;
            struct ground_row from = {luma->data + row * luma->stride,
                                      memory->changed.words + row * memory->changed.stride_words};
            UNROLLED
            for (int across = -1; across <= 1; across += down ? 1 : 2) {
                lane_f level = ground_levels(memory, view, from, x + across * reach, row);
                like_seen = select_i(abs_f(level - seen) < tolerance, like_seen + 1, like_seen);
                like_known = select_i(abs_f(level - known) < tolerance, like_known + 1, like_known);
            }
        }
    }
    return to_float(like_seen) / to_float(like_known);
}

struct young_verdict {
    lane_mask heals, holds;
};

/* `healed` are the pixels that their blob's verdict heals anyway. */
LANE_FN struct young_verdict judge_young_pixels(const struct update_args *args,
                                                const struct aligned_frame *view,
                                                const struct tile_ambience *ambience,
                                                lane_mask healed, int x, int y)
{
    const struct detector_memory *memory = &args->memory;
    int offset = y * memory->credit.stride + x;
    lane_f seen = frame_luma(view, x, y), zero = splat_f(0);
    lane_f known = expected_luma(seen, model_level(&memory->model, 0, x, y),
                                 ramp_at(ambience->gain, y % TILE_ROWS));
    lane_f limit = max_f(ramp_at(ambience->luma_limit, y % TILE_ROWS), splat_f(YOUNG_FLOOR));
    lane_f resting = to_float(load_u8(memory->resting.data + offset));
    lane_mask rests = abs_f(seen - resting) <= limit;
    lane_mask differs = (abs_f(seen - known) > limit) & in_view(view, x + lane_index(), y);
    lane_mask changed = lane_from_bits(bits_at(&memory->changed, x, y));
    bool matters = lane_any(differs & (rests | changed) & lane_not(healed));
    lane_f odds = matters ? ground_odds(memory, view, seen, known, x, y) : zero;

    lane_f loss = select_f(rests, RESTING_PACE + GHOST_PACE * max_f(odds - GHOST_ODDS, zero), zero);
    lane_f credit = to_float(load_u8(memory->credit.data + offset)) +
                    args->young_s * CREDIT_UNITS * select_f(differs, -loss, splat_f(1));
    store_u8(memory->credit.data + offset,
             round_to_int(select_f(healed, zero, clamp_f(credit, 0, UINT8_MAX))));
    store_u8(memory->resting.data + offset, to_int(select_f(rests, resting, seen)));
    /* A slow body begins as a strip too thin for any blob, and would be learned as it grows. */
    struct young_verdict verdict;
    verdict.heals = healed | (credit < 0);
    verdict.holds = differs & changed & (odds < 1) & lane_not(verdict.heals);
    return verdict;
}
