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

/* The odds that `seen` is the ground and not `known`, by how many unchanged pixels match each. */
LANE_FN lane_f ground_odds(const struct detector_memory *memory, const struct aligned_frame *view,
                           lane_f seen, lane_f known, int x, int y)
{
    lane_f like_seen = splat_f(1), like_known = splat_f(1), zero = splat_f(0);
    lane_f tolerance = 0.5F * abs_f(seen - known);
    for (int ring = 0; ring < GROUND_RINGS; ring++) {
        int reach = (1 + (int)(GROUND_REACH * (float)memory->model.height)) << ring;
        for (int i = 0; i < 9; i += i == 3 ? 2 : 1) {
            int column = x + (i % 3 - 1) * reach, row = y + (i / 3 - 1) * reach;
            lane_mask ground = in_view(view, column + lane_index(), row) &
                               lane_from_bits(~bits_at(&memory->changed, column, row));
            if (!lane_any(ground))
                continue;
            lane_f level = to_float(load_clamped(&view->image.planes[0], column, row));
            like_seen += select_f(ground & (abs_f(level - seen) < tolerance), splat_f(1), zero);
            like_known += select_f(ground & (abs_f(level - known) < tolerance), splat_f(1), zero);
        }
    }
    return like_seen / like_known;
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
    lane_f odds = lane_any(differs) ? ground_odds(memory, view, seen, known, x, y) : zero;

    lane_f loss = select_f(rests, RESTING_PACE + GHOST_PACE * max_f(odds - GHOST_ODDS, zero), zero);
    lane_f credit = to_float(load_u8(memory->credit.data + offset)) +
                    args->young_s * CREDIT_UNITS * select_f(differs, -loss, splat_f(1));
    store_u8(memory->credit.data + offset,
             round_to_int(select_f(healed, zero, clamp_f(credit, 0, UINT8_MAX))));
    store_u8(memory->resting.data + offset, to_int(select_f(rests, resting, seen)));
    /* A slow body begins as a strip too thin for any blob, and would be learned as it grows. */
    lane_mask changed = lane_from_bits(bits_at(&memory->changed, x, y));
    struct young_verdict verdict;
    verdict.heals = healed | (credit < 0);
    verdict.holds = differs & changed & (odds < 1) & lane_not(verdict.heals);
    return verdict;
}
