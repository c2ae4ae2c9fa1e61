/* A window on the GPU: part of gpu/points/math/lk_window.h. Each thread of the warp keeps a tile of
 * the template in registers. A tile is three pixels wide, so one quad of samples interpolates a
 * row. */
#pragma once

#include "gpu/image/cuda/quads.h"

enum {
    LK_TILE_COLUMNS = 3,
    LK_TILE_MAX_ROWS = 6,
};

struct lk_window {
    struct {
        int offset; /* added to an interpolation, it rounds it and subtracts the template */
        int gradient_x, gradient_y;
    } tile[3][LK_TILE_MAX_ROWS][LK_TILE_COLUMNS];
    /* The second picture's samples. Most steps stay between the same four pixels and reuse them. */
    unsigned quads[3][LK_TILE_MAX_ROWS + 1];
    int quads_x, quads_y;
    int side, channels, pixels, brightening;
    bool ignores_brightness;
    int rows, column, row; /* the tile's height, and its place in the window */
    unsigned inside, kept; /* a bit for each pixel of the tile */
};

/* Loops have constant bounds so that they unroll and the tile stays in registers. */
#define LK_EACH(index, limit, count) \
    _Pragma("unroll") for (int index = 0; index < (limit); index++) if (index < (count))
#define LK_EACH_CHANNEL(window) LK_EACH(channel, 3, (window)->channels)
#define LK_EACH_ROW(window, extra) \
    LK_EACH(row, LK_TILE_MAX_ROWS + (extra), (window)->rows + (extra))
#define LK_EACH_COLUMN(extra) \
    _Pragma("unroll") for (int column = 0; column < LK_TILE_COLUMNS + (extra); column++)
#define LK_TILE_BIT (1U << (row * LK_TILE_COLUMNS + column))

/* `channels` and `max_side` must be constants. */
LANE_FN void lk_window_shape(struct lk_window *window, int side, int channels, int max_side)
{
    int across = DIVIDE_UP(side, LK_TILE_COLUMNS);
    window->side = side;
    window->channels = channels;
    window->brightening = 0;
    window->ignores_brightness = false;
    window->rows = DIVIDE_UP(max_side, TEAM_SIZE / DIVIDE_UP(max_side, LK_TILE_COLUMNS));
    window->column = team_member() % across * LK_TILE_COLUMNS;
    window->row = team_member() / across * window->rows;
    window->inside = 0;
    LK_EACH_ROW (window, 0)
        LK_EACH_COLUMN (0)
            if (window->row + row < side && window->column + column < side)
                window->inside |= LK_TILE_BIT;
    if (!window->inside)
        window->row = 0;
}

/* A float holds either half's sum exactly, so the total is rounded once. */
LANE_FN lk_sum lk_wide_sum(int value)
{
    return fmaf((float)team_sum(value >> 16), 65536, (float)team_sum(value & 0xffff));
}

/* True for the whole warp if no tile, with its margin, needs mirroring. */
LANE_FN bool lk_clear_of_edges(const struct lk_window *window, const struct plane *plane,
                               struct lk_place place)
{
    return (place.x >= 1) & (place.y >= 1) & (place.x <= plane->width - window->side - 4) &
           (place.y <= plane->height - window->side - window->rows - 1);
}

/* Where a tile's samples are, in every plane of a level. */
struct lk_source {
    struct quad_columns left, right;
    int row_offsets[LK_TILE_MAX_ROWS + 3];
};

/* `margin` is 0 for the samples that interpolation needs, or 1 for those that gradients do. */
LANE_FN struct lk_source lk_locate(const struct lk_window *window, const struct plane *plane,
                                   struct lk_place place, int margin)
{
    struct lk_source source;
    int x = place.x + window->column - margin, y = place.y + window->row - margin;
    if (lk_clear_of_edges(window, plane, place)) {
        source.left = quad_columns_inside(x);
        source.right = quad_columns_inside(x + 2);
        LK_EACH_ROW (window, 3)
            source.row_offsets[row] = (y + row) * plane->stride;
    } else {
        source.left = quad_columns_mirrored(x, plane->width);
        source.right = quad_columns_mirrored(x + 2, plane->width);
        LK_EACH_ROW (window, 3)
            source.row_offsets[row] = mirror_index(y + row, plane->height) * plane->stride;
    }
    return source;
}

/* sum + the two samples from `column` of a quad, weighted. */
LANE_FN int lk_two_taps(unsigned quad, int column, unsigned weights, int sum)
{
    if (column == 2)
        asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(quad));
    else
        asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(quad >> 8 * column));
    return sum;
}

/* sum + the interpolation at `column` between two quads. */
LANE_FN int lk_interpolate(unsigned upper, unsigned lower, int column, struct lk_place place,
                           int sum)
{
    sum = lk_two_taps(upper, column, lk_weight_pair(place.upper_left, place.upper_right), sum);
    return lk_two_taps(lower, column, lk_weight_pair(place.lower_left, place.lower_right), sum);
}

/* sum + the three samples from `column` of six, weighted. The quads overlap by two. */
LANE_FN int lk_three_taps(unsigned left, unsigned right, int column, int a, int b, int c, int sum)
{
    unsigned quad = column < 2 ? left : right;
    return column % 2 ? quad_dot(quad, 0, a, b, c, sum) : quad_dot(quad, a, b, c, 0, sum);
}

typedef int lk_raw_tile[LK_TILE_MAX_ROWS + 1][LK_TILE_COLUMNS + 1];

LANE_FN int lk_interpolate_gradient(const lk_raw_tile raw, int row, int column,
                                    struct lk_place place)
{
    return (raw[row][column] * place.upper_left + raw[row][column + 1] * place.upper_right +
            raw[row + 1][column] * place.lower_left + raw[row + 1][column + 1] * place.lower_right +
            (1 << (LK_WEIGHT_BITS - 1))) >>
           LK_WEIGHT_BITS;
}

LANE_FN void lk_load_channel(struct lk_window *window, int channel, const struct plane *plane,
                             struct lk_place place, const struct lk_source *source)
{
    unsigned left[LK_TILE_MAX_ROWS + 3], right[LK_TILE_MAX_ROWS + 3];
    LK_EACH_ROW (window, 3) {
        left[row] = load_quad(plane->data, source->row_offsets[row], source->left);
        right[row] = load_quad(plane->data, source->row_offsets[row], source->right);
    }
    lk_raw_tile raw_x, raw_y;
    LK_EACH_ROW (window, 1)
        LK_EACH_COLUMN (1) {
#define TAPS(down, a, b, c, sum) \
    lk_three_taps(left[row + (down)], right[row + (down)], column, a, b, c, sum)
            int x = TAPS(0, -SCHARR_SIDE, 0, SCHARR_SIDE, 0);
            x = TAPS(1, -SCHARR_CENTRE, 0, SCHARR_CENTRE, x);
            raw_x[row][column] = TAPS(2, -SCHARR_SIDE, 0, SCHARR_SIDE, x);
            int y = TAPS(0, -SCHARR_SIDE, -SCHARR_CENTRE, -SCHARR_SIDE, 0);
            raw_y[row][column] = TAPS(2, SCHARR_SIDE, SCHARR_CENTRE, SCHARR_SIDE, y);
#undef TAPS
        }
    if (!lk_clear_of_edges(window, plane, place)) {
        LK_EACH_ROW (window, 1)
            LK_EACH_COLUMN (1)
                if ((unsigned)(place.x + window->column + column) >= (unsigned)plane->width ||
                    (unsigned)(place.y + window->row + row) >= (unsigned)plane->height)
                    raw_x[row][column] = raw_y[row][column] = 0;
    }
    LK_EACH_ROW (window, 0) {
        unsigned upper = __byte_perm(left[row + 1], right[row + 1], 0x6321);
        unsigned lower = __byte_perm(left[row + 2], right[row + 2], 0x6321);
        LK_EACH_COLUMN (0) {
            auto &pixel = window->tile[channel][row][column];
            int half = 1 << (LK_SAMPLE_SHIFT - 1);
            pixel.offset = half - (lk_interpolate(upper, lower, column, place, half) & -2 * half);
            bool kept = window->kept & LK_TILE_BIT;
            pixel.gradient_x = kept ? lk_interpolate_gradient(raw_x, row, column, place) : 0;
            pixel.gradient_y = kept ? lk_interpolate_gradient(raw_y, row, column, place) : 0;
        }
    }
}

LANE_FN struct lk_matrix lk_window_load(struct lk_window *window, const struct plane *planes,
                                        struct lk_place place, struct lk_stencil stencil)
{
    window->quads_x = window->quads_y = INT32_MIN;
    window->kept = window->inside;
    window->pixels = window->side * window->side;
    if (stencil.mask) {
        LK_EACH_ROW (window, 0)
            LK_EACH_COLUMN (0)
                if (!lk_stencil_keeps(stencil, place, window->column + column, window->row + row))
                    window->kept &= ~LK_TILE_BIT;
        window->pixels = team_sum(__popc(window->kept));
    }
    struct lk_source source = lk_locate(window, planes, place, 1);
    int xx = 0, xy = 0, yy = 0, x = 0, y = 0;
    LK_EACH_CHANNEL (window) {
        lk_load_channel(window, channel, planes + channel, place, &source);
        LK_EACH_ROW (window, 0)
            LK_EACH_COLUMN (0) {
                const auto &pixel = window->tile[channel][row][column];
                xx += pixel.gradient_x * pixel.gradient_x;
                xy += pixel.gradient_x * pixel.gradient_y;
                yy += pixel.gradient_y * pixel.gradient_y;
                x += pixel.gradient_x;
                y += pixel.gradient_y;
            }
    }
    bool wanted = window->ignores_brightness;
    return {lk_wide_sum(xx), lk_wide_sum(xy), lk_wide_sum(yy), wanted ? team_sum(x) : 0,
            wanted ? team_sum(y) : 0};
}

/* Calls visit(pixel, its bit, sample - template) for each pixel of the tile. */
template <typename Visit>
LANE_FN void lk_each_residual(struct lk_window *window, const struct plane *planes,
                              struct lk_place place, Visit visit)
{
    if (place.x != window->quads_x || place.y != window->quads_y) {
        struct lk_source source = lk_locate(window, planes, place, 0);
        LK_EACH_CHANNEL (window)
            LK_EACH_ROW (window, 1)
                window->quads[channel][row] =
                    load_quad(planes[channel].data, source.row_offsets[row], source.left);
        window->quads_x = place.x;
        window->quads_y = place.y;
    }
    LK_EACH_CHANNEL (window) {
        const unsigned *quads = window->quads[channel];
        LK_EACH_ROW (window, 0)
            LK_EACH_COLUMN (0) {
                const auto &pixel = window->tile[channel][row][column];
                int sum = lk_interpolate(quads[row], quads[row + 1], column, place, pixel.offset);
                visit(pixel, LK_TILE_BIT, sum >> LK_SAMPLE_SHIFT);
            }
    }
}

LANE_FN struct lk_vector lk_window_mismatch(struct lk_window *window, const struct plane *planes,
                                            struct lk_place place)
{
    int x = 0, y = 0, plain = 0;
    lk_each_residual(window, planes, place, [&](const auto &pixel, unsigned bit, int residual) {
        x += residual * pixel.gradient_x;
        y += residual * pixel.gradient_y;
        plain += window->kept & bit ? residual : 0;
    });
    return {lk_wide_sum(x), lk_wide_sum(y), window->ignores_brightness ? team_sum(plain) : 0};
}

LANE_FN int lk_window_difference(struct lk_window *window, const struct plane *planes,
                                 struct lk_place place)
{
    int sum = 0;
    lk_each_residual(window, planes, place, [&](const auto &, unsigned bit, int residual) {
        sum += window->kept & bit ? abs(residual - window->brightening) : 0;
    });
    return team_sum(sum);
}
