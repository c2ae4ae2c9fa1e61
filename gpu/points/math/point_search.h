/* A first guess for a point that has no velocity yet, or a long way to go. A small, fast object
 * vanishes in the coarse levels that Lucas-Kanade would need, so its foreground pixels are
 * block-matched instead: around where it should be, and around where the blobs that most resemble
 * its own now are. */
#pragma once

#include "gpu/points/math/lk.h"
#include "gpu/points/point_kernels.h"

enum {
    SEARCH_PATCH = 8,
    SEARCH_SHIFTS = 8, /* to a side */
    SEARCH_REGION = SEARCH_PATCH + SEARCH_SHIFTS,
    SEARCH_POSITIONS = SEARCH_SHIFTS * SEARCH_SHIFTS,
    SEARCH_BLOBS = 2,
    /* In grey levels: a pixel on which the masks differ, and each kept pixel of a leap. */
    SEARCH_OUTLINE_COST = 6,
    SEARCH_LEAP_COST = 2,
};

#define SEARCH_MAX_LEAP 0.3F /* of the picture's width */

/* Pixels of one level, and 255 where they are foreground. */
struct search_block {
    uint8_t pixels[SEARCH_REGION][SEARCH_REGION], covered[SEARCH_REGION][SEARCH_REGION];
};

/* Memory that the team shares. */
struct search_scratch {
    struct search_block patch, region;
};

LANE_FN uint64_t load_eight(const uint8_t *from)
{
    uint64_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

#ifdef __CUDACC__
/* The sum of the absolute differences of eight bytes. */
LANE_FN int eight_differences(uint64_t a, uint64_t b)
{
    return __vsadu4(a, b) + __vsadu4(a >> 32, b >> 32);
}
#else
#include "gpu/points/cpu/point_search.h"
#endif

/* Fills a square around (x, y) and counts its foreground. */
LANE_FN int search_gather(struct search_block *block, int side, const struct plane *plane,
                          const struct bit_mask *mask, int level, int x, int y)
{
    int vectors = DIVIDE_UP(side, LANES);
    lane_i count = splat_i(0);
    team_sync();
    TEAM_FOR (i, side * vectors) {
        int across = i % vectors * LANES, down = i / vectors;
        int column = x - side / 2 + across, row = y - side / 2 + down;
        lane_mask covered =
            mask_covers_lanes(mask, level, column, row) & (across + lane_index() < side);
        store_u8(block->covered[down] + across, select_i(covered, splat_i(255), splat_i(0)));
        store_u8(block->pixels[down] + across, load_clamped(plane, column, row));
        count += select_i(covered, splat_i(1), splat_i(0));
    }
    team_sync();
    return team_sum(sum_i(count));
}

/* The least cost * SEARCH_POSITIONS + its position. Of equal matches the central one wins. */
LANE_FN int search_region(const struct search_scratch *scratch)
{
    int best = INT32_MAX;
#ifndef __CUDACC__
    struct search_sums sums;
    search_all_positions(scratch, &sums);
#endif
    TEAM_FOR (position, SEARCH_POSITIONS) {
        int x = position % SEARCH_SHIFTS, y = position / SEARCH_SHIFTS, pixels = 0, outline = 0;
#ifdef __CUDACC__
        UNROLLED
        for (int row = 0; row < SEARCH_PATCH; row++) {
            uint64_t covered = load_eight(scratch->patch.covered[row]);
            pixels += eight_differences(load_eight(scratch->patch.pixels[row]) & covered,
                                        load_eight(scratch->region.pixels[y + row] + x) & covered);
            outline += eight_differences(load_eight(scratch->region.covered[y + row] + x), covered);
        }
#else
        pixels = (int)sums.pixels[position];
        outline = (int)sums.outline[position];
#endif
        int off_centre = abs(x - SEARCH_SHIFTS / 2) + abs(y - SEARCH_SHIFTS / 2);
        int cost = pixels + outline / 255 * SEARCH_OUTLINE_COST + 2 * off_centre;
        int key = cost * SEARCH_POSITIONS + position;
        best = key < best ? key : best;
    }
    return -team_max(-best);
}

/* Ranks the blobs by nearness to `own` in place and area. Gives the highest key under `below`,
 * whose remainder by VISION_MAX_BLOBS is the blob; or 0. */
LANE_FN int search_next_blob(const struct point_args *args, const struct blob_sketch *own,
                             int below)
{
    const struct blob_list *list = args->blobs.list;
    float reach = SEARCH_MAX_LEAP * (float)args->mask.width;
    int best = 0;
    TEAM_FOR (i, list->count) {
        const struct vision_blob *blob = list->blobs + i;
        float x = blob->centre_x - own->centre_x, y = blob->centre_y - own->centre_y;
        float ratio = blob->area > own->area ? (float)blob->area / (float)own->area
                                             : (float)own->area / (float)blob->area;
        float distance = sqrtf(x * x + y * y) * ratio;
        int key = (int)(4 * (reach - fminf(distance, reach))) * VISION_MAX_BLOBS + i;
        if (ratio < 2 && distance < reach && key < below && key > best)
            best = key;
    }
    return team_max(best);
}

/* The point's likeliest displacement, in pixels of level 0. The search begins `around` one. */
LANE_FN struct lk_position search_displacement(struct search_scratch *scratch,
                                               const struct point_args *args,
                                               const struct followed_point *followed,
                                               struct lk_position around)
{
    int level = followed->level, step = 1 << level;
    int x = (int)lrintf(followed->point.x / (float)step);
    int y = (int)lrintf(followed->point.y / (float)step);
    int kept = search_gather(&scratch->patch, SEARCH_PATCH, &args->earlier.levels[level][0],
                             &args->earlier_mask, level, x, y);
    struct lk_position found = around;
    int best = INT32_MAX, blob_key = INT32_MAX, first_x = 0, first_y = 0;
    for (int attempt = 0; attempt <= SEARCH_BLOBS; attempt++) {
        if (attempt > 0) {
            blob_key = search_next_blob(args, &followed->last_blob, blob_key);
            if (blob_key == 0)
                break;
            const struct vision_blob *blob = args->blobs.list->blobs + blob_key % VISION_MAX_BLOBS;
            around.x = blob->centre_x - followed->last_blob.centre_x;
            around.y = blob->centre_y - followed->last_blob.centre_y;
        }
        int shift_x = (int)lrintf(around.x / (float)step);
        int shift_y = (int)lrintf(around.y / (float)step);
        if (attempt == 0) {
            first_x = shift_x;
            first_y = shift_y;
        } else if (abs(shift_x - first_x) + abs(shift_y - first_y) < SEARCH_SHIFTS / 2) {
            break; /* its own blob is still here, and that place has been searched */
        }
        search_gather(&scratch->region, SEARCH_REGION, &args->later.levels[level][0], &args->mask,
                      level, x + shift_x, y + shift_y);
        int key = search_region(scratch) + attempt * kept * SEARCH_LEAP_COST * SEARCH_POSITIONS;
        if (key < best) {
            best = key;
            shift_x += key % SEARCH_SHIFTS - SEARCH_SHIFTS / 2;
            shift_y += key % SEARCH_POSITIONS / SEARCH_SHIFTS - SEARCH_SHIFTS / 2;
            found.x = (float)(shift_x * step);
            found.y = (float)(shift_y * step);
        }
    }
    return found;
}
