/* Block matching on the CPU: part of gpu/points/math/point_search.h. A vector holds one row of the
 * patch at several positions side by side. */
#pragma once

#include "gpu/runtime/math/bytes.h"

/* The absolute differences at each position: of the patch's foreground, and of the two masks. */
struct search_sums {
    uint64_t pixels[SEARCH_POSITIONS], outline[SEARCH_POSITIONS];
};

/* Eight bytes from each of the first BYTES / 8 places. */
LANE_FN lane_eights sliding_eights(const uint8_t *from)
{
    lane_eights eights = {0};
    UNROLLED
    for (int i = 0; i < BYTES / 8; i++)
        eights[i] = load_eight(from + i);
    return eights;
}

LANE_FN void search_all_positions(const struct search_scratch *scratch, struct search_sums *sums)
{
    for (int x = 0; x < SEARCH_SHIFTS; x += BYTES / 8) {
        lane_eights pixels[SEARCH_REGION - 1], covered[SEARCH_REGION - 1];
        for (int y = 0; y < SEARCH_REGION - 1; y++) {
            pixels[y] = sliding_eights(scratch->region.pixels[y] + x);
            covered[y] = sliding_eights(scratch->region.covered[y] + x);
        }
        for (int y = 0; y < SEARCH_SHIFTS; y++) {
            lane_eights pixel_sums = {0}, outline_sums = {0};
            UNROLLED
            for (int row = 0; row < SEARCH_PATCH; row++) {
                lane_eights kept = load_eight(scratch->patch.covered[row]) + (lane_eights){0};
                pixel_sums += eight_differences(load_eight(scratch->patch.pixels[row]) & kept,
                                                pixels[y + row] & kept);
                outline_sums += eight_differences(covered[y + row], kept);
            }
            store_b((uint8_t *)&sums->pixels[y * SEARCH_SHIFTS + x], (lane_b)pixel_sums);
            store_b((uint8_t *)&sums->outline[y * SEARCH_SHIFTS + x], (lane_b)outline_sums);
        }
    }
}
