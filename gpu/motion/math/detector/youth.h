/* A young model is little more than its first frame, with whoever was in that. Their ghosts still
 * touch them, so no verdict on a whole blob can part the two, and each pixel decides for itself.
 *
 * Of the frame's level and the model's, the one that is commoner on the ground around is likelier
 * to be ground. A pixel of the model earns credit for the time that the frame agrees with it. It
 * loses credit while the frame rests at a likelier level, and is healed when none is left. */
#pragma once

#include "gpu/motion/math/detector/ambience.h"

#define YOUNG_FLOOR 6.0F   /* the least difference that is weighed, in grey levels */
#define GROUND_REACH 0.05F /* of the height, to the first ring of samples; each doubles it */
#define GHOST_ODDS 2.0F    /* from these odds on credit is lost */
#define GHOST_PACE 2.0F    /* seconds of credit a second, for each step of odds beyond */

enum {
    GROUND_RINGS = 3,
};

/* The odds that `seen` is the ground and not `known`, by the unchanged pixels that are like each.
 */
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

    lane_f loss = select_f(rests, GHOST_PACE * max_f(odds - GHOST_ODDS, zero), zero);
    lane_f credit = to_float(load_u8(memory->credit.data + offset)) +
                    args->young_s * CREDIT_UNITS * select_f(differs, -loss, splat_f(1));
    store_u8(memory->credit.data + offset,
             round_to_int(select_f(healed, zero, clamp_f(credit, 0, UINT8_MAX))));
    store_u8(memory->resting.data + offset, to_int(select_f(rests, resting, seen)));
    lane_mask certain = lane_from_bits(bits_at(&memory->certain, x, y));
    struct young_verdict verdict;
    verdict.heals = healed | (credit < 0);
    verdict.holds = differs & certain & (odds < 1) & lane_not(healed);
    return verdict;
}
