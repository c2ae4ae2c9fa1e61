#include "gpu/motion/math/cells.h"

/* The last vector spills into cells that come later, or into the arena's slack. */
static void store_means(struct cell_source source, const int32_t *sums, int columns, int row)
{
    /* A whole cell's area is a power of two, so its inverse is exact. */
    float share = 1 / (float)(source.side * source.side);
    int whole =
            (row + 1) * source.side <= source.plane.height ? source.plane.width / source.side : 0,
        x = 0;
    for (; x + LANES <= whole; x += LANES)
        store_u8(source.out + row * columns + x,
                 round_to_int(to_float(load_i32(sums + x)) * share));
    for (; x < columns; x += LANES)
        store_u8(source.out + row * columns + x,
                 cell_mean(&source, load_i32(sums + x), x + lane_index(), row));
}

/* Sums a strip of `unit` columns in each lane. The samples are added two to a word, in halves. */
LANE_FN lane_i sum_strips(const struct plane *plane, int unit, int x, int top, int bottom)
{
    lane_i inside = splat_i(-1), halves = {0};
    if (x + unit * LANES > plane->width) {
        lane_i count = clamp_i(plane->width - x - unit * lane_index(), 0, 4);
        inside = select_i(count == 4, inside, (1 << 8 * (count & 3)) - 1);
    }
    for (int y = top; y < bottom; y++) {
        const void *from = plane->data + y * plane->stride + x;
        __builtin_prefetch(plane->data + (y + 2 * (bottom - top)) * plane->stride + x);
        lane_i bytes = inside & (unit == 4   ? load_i32(from)
                                 : unit == 2 ? load_u16(from)
                                             : load_u8(from));
        halves += (bytes & 0xff00ff) + (bytes >> 8 & 0xff00ff);
    }
    return (halves & 0xffff) + (halves >> 16);
}

/* Adds neighbouring strips until one value is left per cell. */
LANE_FN void sum_samples(struct cell_source source, int unit, int count, int top, int bottom,
                         int32_t *sums)
{
    int32_t columns[VISION_MAX_SIDE / 4 + 2 * LANES], *strips = source.side > unit ? columns : sums;
    int width = ROUND_UP(count, LANES) * source.side / unit, x = 0;
    for (; x * unit < source.plane.width; x += LANES)
        store_i32(strips + x, sum_strips(&source.plane, unit, x * unit, top, bottom));
    for (; x < width; x += LANES)
        store_i32(strips + x, splat_i(0));
    for (int side = source.side; side > unit; side /= 2) {
        int32_t *to = side > 2 * unit ? columns : sums;
        width /= 2;
        for (x = 0; x < width; x += LANES)
            store_i32(to + x,
                      add_pairs(load_i32(columns + 2 * x), load_i32(columns + 2 * x + LANES)));
    }
}

static void sum_foreground(const struct cells_args *args, int top, int bottom, int32_t *sums)
{
    int side = args->side, shift = __builtin_ctz(side), stride = args->mask.stride_words;
    memset(sums, 0, sizeof *sums * VISION_MAX_CELLS);
    for (int first = 0; first < stride; first += LANES)
        for (int y = top; y < bottom; y++) {
            const uint32_t *words = args->mask.words + y * stride + first;
            lane_mask set = load_i32((const int32_t *)words) != 0;
            for (uint32_t busy = lane_bits(set & (first + lane_index() < stride)); busy;
                 busy &= busy - 1) {
                int lane = __builtin_ctz(busy);
                for (int x = 0; x < 32 && words[lane] >> x; x += side)
                    sums[((first + lane) * 32 + x) >> shift] +=
                        255 * __builtin_popcount(cell_bits(words[lane], x, side));
            }
        }
}

static void measure(struct vision_stream *stream, const struct cells_args *args)
{
    (void)stream;
    int32_t sums[VISION_MAX_CELLS];
    for (int index = 0; index <= args->frame.channels; index++) {
        struct cell_source source = find_source(args, index);
        for (int row = 0; row < args->rows; row++) {
            int top = row * source.side, bottom = top + source.side;
            bottom = bottom < source.plane.height ? bottom : source.plane.height;
            if (index == 0)
                sum_foreground(args, top, bottom, sums);
            else if (source.side >= 4)
                sum_samples(source, 4, args->columns, top, bottom, sums);
            else if (source.side == 2)
                sum_samples(source, 2, args->columns, top, bottom, sums);
            else
                sum_samples(source, 1, args->columns, top, bottom, sums);
            store_means(source, sums, args->columns, row);
        }
    }
}

DEFINE_KERNELS(cells) = {.measure = measure};
