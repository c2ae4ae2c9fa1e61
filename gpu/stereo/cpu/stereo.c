/* A vector holds consecutive slots of one pixel, and `count` vectors hold them all. */
#include "gpu/stereo/math/stereo.h"

enum {
    MOST_VECTORS = VISION_STEREO_MAX_DISPARITIES / BYTES,
};

#define EACH_VECTOR(i) _Pragma("GCC unroll 4") for (int(i) = 0; (i) < count; (i)++)

/* Takes `path` through one pixel, and adds its penalties to `sums`. */
LANE_FN void advance(int count, lane_b *path, const uint8_t *costs, uint8_t jump, uint8_t *sums)
{
    lane_b before = splat_b(BARRIER), least = splat_b(255);
    EACH_VECTOR(i)
    {
        lane_b after = i + 1 < count ? path[i + 1] : splat_b(BARRIER);
        lane_b penalties = path_penalties(before, path[i], after, splat_b(jump));
        before = path[i];
        path[i] = load_b(costs + i * BYTES) + penalties;
        least = min_b(least, path[i]);
        store_b(sums + i * BYTES, load_b(sums + i * BYTES) + penalties);
    }
    least = least_b(least);
    EACH_VECTOR(i) path[i] -= least;
}

static void find_jumps(const uint8_t *grey, const uint8_t *previous, int count, uint8_t *jumps)
{
    for (int x = 0; x < count; x += LANES)
        store_u8(jumps + x, jump_penalty(load_u8(grey + x), load_u8(previous + x)));
}

/* The right view's candidates slide through the vectors: pixel x offers its first slot to right
 * pixel x - (disparities - 1), which has then seen them all. Ties go to the smaller disparity. */
LANE_FN void find_winners(int count, const struct stereo_args *args, const struct stereo_row *row,
                          const struct slots *slots)
{
    lane_b right_sums[MOST_VECTORS] = {0}, right[MOST_VECTORS] = {0}, worst = splat_b(255);
    uint8_t *finished = row->winners[1] - (args->disparities - 1); /* starts in the margin */
    int width = args->views[0].width;
    EACH_VECTOR(i) right_sums[i] = worst;
    for (int x = 0; x < width; x++) {
        const uint8_t *pixel = row->sums + x * count * BYTES;
        lane_b least = worst, winner = worst;
        EACH_VECTOR(i)
        {
            lane_b sums = load_b(pixel + i * BYTES) | slots[i].padding;
            least = min_b(least, sums);
            lane_b held = next_b(right_sums[i], i + 1 < count ? right_sums[i + 1] : worst);
            right[i] = select_b(less_b(sums, held), slots[i].disparities,
                                next_b(right[i], i + 1 < count ? right[i + 1] : worst));
            right_sums[i] = min_b(held, sums);
        }
        least = least_b(least);
        EACH_VECTOR(i)
        {
            lane_b beaten = less_b(least, load_b(pixel + i * BYTES)) | slots[i].padding;
            winner = min_b(winner, slots[i].disparities | beaten);
        }
        row->winners[0][x] = least_b(winner)[0];
        finished[x] = right[0][0];
    }
    EACH_VECTOR(i) store_b(finished + width - 1 + i * BYTES, right[i]);
}

/* The arguments are copies, so that the compiler knows no store changes them. */
LANE_FN void match_row(int count, struct stereo_args args, struct stereo_row row, int y)
{
    int width = args.views[0].width, depth = count * BYTES;
    uint8_t *jumps = args.jumps;
    struct slots slots[MOST_VECTORS] = {0};
    lane_b rightward[MOST_VECTORS] = {0}, leftward[MOST_VECTORS] = {0};
    EACH_VECTOR(i) slots[i] = slots_from(i * BYTES, args.disparities);
    find_jumps(row.grey, y ? row.grey - args.stride : row.grey, width, jumps);
    for (int x = 0; x < width; x++) {
        int at = x * depth;
        EACH_VECTOR(i)
        {
            lane_b costs = match_costs(&args, &row, x, i * BYTES, slots[i]);
            store_b(row.costs + at + i * BYTES, costs);
            store_b(row.sums + at + i * BYTES, costs);
        }
        advance(count, (lane_b *)(args.above + at), row.costs + at, jumps[x], row.sums + at);
    }
    /* Each step waits for the one before, so the two directions go side by side. */
    find_jumps(row.grey, row.grey - 1, width + 1, jumps);
    for (int x = 0, back = width - 1; x < width; x++, back--) {
        advance(count, rightward, row.costs + x * depth, jumps[x], row.sums + x * depth);
        advance(count, leftward, row.costs + back * depth, jumps[back + 1],
                row.sums + back * depth);
    }
    find_winners(count, &args, &row, slots);
    for (int x = 0; x < width; x++)
        args.checked[y * args.stride + x] = checked_disparity(&args, &row, x);
}

static void match(struct vision_stream *stream, const struct stereo_args *args)
{
    (void)stream;
    int width = args->views[0].width, height = args->views[0].height, count = args->depth / BYTES;
    memset(args->above, 0, (size_t)width * args->depth);
    for (int y = 0; y < 2 * height; y++)
        extend_row(&args->views[y % 2], y / 2);
    for (int y = 0; y < height; y++) {
        struct stereo_row row = stereo_row_at(args, y, 0);
        for (int view = 0; view < 2; view++)
            for (int x = 0; x < width; x += BYTES)
                describe_pixels(&args->views[view], x, y, row.features[view]);
        /* A constant count keeps the paths in registers. */
        if (count == 1)
            match_row(1, *args, row, y);
        else if (count == 2)
            match_row(2, *args, row, y);
        else if (count == 4)
            match_row(4, *args, row, y);
        else
            match_row(count, *args, row, y);
    }
}

static void fill_row(const uint16_t *checked, uint16_t *filled, int width)
{
    for (int x = 0, known = 0; x < width; x++)
        filled[x] = known = checked[x] ? checked[x] : known;
    for (int x = width - 1, known = 0; x >= 0; x--) {
        known = checked[x] ? checked[x] : known;
        filled[x] = farther_side(filled[x], known);
    }
    filled[-1] = filled[0];
    filled[width] = filled[width - 1];
}

static void fill(struct vision_stream *stream, const struct stereo_args *args)
{
    (void)stream;
    int width = args->views[0].width, height = args->views[0].height;
    for (int y = 0; y < height; y++)
        fill_row(args->checked + y * args->stride, args->filled + y * args->stride, width);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x += LANES)
            smooth_pixels(args, x, y);
}

static int depth_for(int disparities)
{
    return ROUND_UP(disparities, BYTES);
}

DEFINE_KERNELS(stereo) = {.row_by_row = true, .depth_for = depth_for, .match = match, .fill = fill};
