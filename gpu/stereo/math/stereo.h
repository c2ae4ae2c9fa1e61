/* Matching costs, paths and what follows them. Everything up to the winners fits in bytes. */
#pragma once

#include <assert.h>

#include "gpu/runtime/math/bytes.h"
#include "gpu/stereo/stereo.h"

enum {
    /* A cost is the distance between two 5x5 censuses, plus two capped differences. */
    CENSUS_BYTES = 3,
    GREY_CAP = 6,
    SLOPE_CAP = 6,
    MOST_COST = 8 * CENSUS_BYTES + GREY_CAP + SLOPE_CAP,
    /* Beyond the right view's left edge: worse than a match and better than a mismatch. */
    UNSEEN_COST = 13,
    STEP_PENALTY = 26,   /* for a change of one disparity along a path */
    JUMP_PENALTY = 70,   /* for more, where the picture is flat */
    JUMP_HALVED_AT = 24, /* grey levels between neighbours */
    BARRIER = 128,       /* the cost of padding, which no path crosses */
    FIT_REACH = 2,       /* pixels either side whose costs give the fraction of a disparity */
};

static_assert(MOST_COST + 3 * JUMP_PENALTY < 255 && MOST_COST + JUMP_PENALTY < BARRIER &&
                  BARRIER + JUMP_PENALTY + STEP_PENALTY < 256 &&
                  (2 * FIT_REACH + 1) * MOST_COST < 256,
              "sums fit in a byte");

LANE_FN int clamp_index(int index, int count)
{
    return index < 0 ? 0 : index < count ? index : count - 1;
}

struct stereo_row {
    const uint8_t *grey;
    uint8_t *features[2], *winners[2], *costs, *sums;
};

/* Row `y` of the picture, whose working memory is row `kept`. */
LANE_FN struct stereo_row stereo_row_at(const struct stereo_args *args, int y, int kept)
{
    size_t stride = args->stride, at = kept * stride;
    uint8_t *features = args->features + 2 * FEATURES * at;
    struct stereo_row row = {args->views[0].data + y * stride,
                             {features, features + FEATURES * stride},
                             {args->winners[0] + at, args->winners[1] + at},
                             args->costs + at * args->depth,
                             args->sums + at * args->depth};
    return row;
}

LANE_FN void extend_row(const struct plane *view, int y)
{
    uint8_t *row = view->data + y * view->stride;
    row[-2] = row[-1] = row[0];
    row[view->width + 1] = row[view->width] = row[view->width - 1];
}

/* Writes the features of BYTES pixels: the census, the grey level and the horizontal slope. */
LANE_FN void describe_pixels(const struct plane *view, int x, int y, uint8_t *features)
{
    const uint8_t *rows[5];
    UNROLLED
    for (int i = 0; i < 5; i++)
        rows[i] = view->data + clamp_index(y + i - 2, view->height) * view->stride + x;
    lane_b centre = load_b(rows[2]), sides[2];
    UNROLLED
    for (int byte = 0; byte < CENSUS_BYTES; byte++) {
        lane_b census = splat_b(0);
        UNROLLED
        for (int bit = 0; bit < 8; bit++) {
            int place = 8 * byte + bit + (8 * byte + bit >= 12);
            census |= less_b(load_b(rows[place / 5] + place % 5 - 2), centre) & splat_b(1 << bit);
        }
        store_b(features + byte * view->stride + x, census);
    }
    store_b(features + CENSUS_BYTES * view->stride + x, shift_b(centre, 1));
    UNROLLED
    for (int side = 0; side < 2; side++) {
        int dx = 2 * side - 1;
        sides[side] =
            mean_b(mean_b(load_b(rows[1] + dx), load_b(rows[3] + dx)), load_b(rows[2] + dx));
    }
    /* About Sobel's response, kept within 124 either side of 128. */
    lane_b size = min_b(difference_b(sides[0], sides[1]), splat_b(31));
    size += size, size += size;
    store_b(features + (CENSUS_BYTES + 1) * view->stride + x,
            select_b(less_b(sides[0], sides[1]), splat_b(128) + size, splat_b(128) - size));
}

/* What BYTES slots stand for. */
struct slots {
    lane_b disparities, padding;
};

LANE_FN struct slots slots_from(int first, int disparities)
{
    lane_b numbers = (lane_b)(0x04040404U * (lane_u)lane_index() + 0x03020100U) + splat_b(first);
    lane_b last = splat_b(disparities - 1);
    struct slots slots = {difference_b(last, numbers), less_b(last, numbers)};
    return slots;
}

/* The costs of pixel x, for the slots from `first` on. */
LANE_FN lane_b match_costs(const struct stereo_args *args, const struct stereo_row *row, int x,
                           int first, struct slots slots)
{
    const uint8_t *theirs = row->features[1] + x - (args->disparities - 1) + first;
    lane_b left[FEATURES], right[FEATURES];
    UNROLLED
    for (int i = 0; i < FEATURES; i++) {
        left[i] = splat_b(row->features[0][i * args->stride + x]);
        right[i] = load_b(theirs + i * args->stride);
    }
    /* A carry-save adder leaves two bytes to count instead of three. */
    lane_b a = left[0] ^ right[0], b = left[1] ^ right[1], c = left[2] ^ right[2];
    lane_b twos = count_bits_b(select_b(a ^ b, c, a));
    lane_b costs = count_bits_b(a ^ b ^ c) + twos + twos +
                   min_b(difference_b(left[3], right[3]), splat_b(GREY_CAP)) +
                   min_b(difference_b(left[4], right[4]), splat_b(SLOPE_CAP));
    if (x < args->disparities)
        costs = select_b(less_b(splat_b(x), slots.disparities), splat_b(UNSEEN_COST), costs);
    return select_b(slots.padding, splat_b(BARRIER), costs);
}

/* Depth changes where the picture does. */
LANE_FN lane_i jump_penalty(lane_i grey, lane_i previous_grey)
{
    lane_f contrast = to_float(abs_i(grey - previous_grey) + JUMP_HALVED_AT);
    return max_i(to_int((float)(JUMP_PENALTY * JUMP_HALVED_AT) / contrast), splat_i(STEP_PENALTY));
}

/* A path holds, for each slot, its cost above the least; it starts at 0. This is
 * what it adds to the next pixel's costs. `before` and `after` are the adjoining slots. */
LANE_FN lane_b path_penalties(lane_b before, lane_b path, lane_b after, lane_b jump)
{
    lane_b step = min_b(previous_b(before, path), next_b(path, after)) + splat_b(STEP_PENALTY);
    return min_b(min_b(path, jump), step);
}

/* The scaled disparity of pixel x, or 0 if the right view's winner does not point back at it. The
 * fraction comes from a V through the raw costs: the sums would pull it toward whole pixels. */
LANE_FN int checked_disparity(const struct stereo_args *args, const struct stereo_row *row, int x)
{
    int disparity = row->winners[0][x], slot = args->disparities - 1 - disparity;
    if (disparity > x || row->winners[1][x - disparity] != disparity)
        return 0;
    if (disparity == 0 || slot == 0)
        return disparity ? disparity * VISION_STEREO_SCALE : 1;
    uint32_t costs = 0;
    UNROLLED
    for (int dx = -FIT_REACH; dx <= FIT_REACH; dx++)
        costs += load_four_bytes(row->costs + slot - 1 +
                                 clamp_index(x + dx, args->views[0].width) * args->depth);
    int more = costs & 255, same = costs >> 8 & 255, less = costs >> 16 & 255;
    int high = more > less ? more : less, low = more + less - high;
    int rise = high - (same < low ? same : low);
    return disparity * VISION_STEREO_SCALE +
           (less - more) * (VISION_STEREO_SCALE / 2) / (rise ? rise : 1);
}

/* A hole is mostly background that the right view cannot see. 0 stands for no such side. */
LANE_FN int farther_side(int left, int right)
{
    return left && (left < right || !right) ? left : right;
}

LANE_FN lane_i median_of_three(lane_i a, lane_i b, lane_i c)
{
    return max_i(min_i(a, b), min_i(max_i(a, b), c));
}

LANE_FN void smooth_pixels(const struct stereo_args *args, int x, int y)
{
    lane_i lows = splat_i(0), highs = splat_i(UINT16_MAX), middles[3];
    UNROLLED
    for (int i = 0; i < 3; i++) {
        const uint16_t *at =
            args->filled + clamp_index(y + i - 1, args->views[0].height) * args->stride + x;
        lane_i a = load_u16(at - 1), b = load_u16(at), c = load_u16(at + 1);
        lows = max_i(lows, min_i(min_i(a, b), c));
        highs = min_i(highs, max_i(max_i(a, b), c));
        middles[i] = median_of_three(a, b, c);
    }
    store_u16(args->smooth + y * args->stride + x,
              median_of_three(lows, median_of_three(middles[0], middles[1], middles[2]), highs));
}
