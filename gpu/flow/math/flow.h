/* The maths of dense flow, on lanes: Farnebäck's polynomial expansion (2003), and Lucas-Kanade. */
#pragma once

#include "gpu/flow/flow.h"
#include "gpu/image/math/filters.h"

/* Flow is compared between back ends within a tolerance, so the GPU may fuse and estimate. */
#ifdef __CUDACC__
#define MULTIPLY_ADD fmaf
#define RECIPROCAL(value) __fdividef(1, value)
#else
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#define RECIPROCAL(value) (1.0F / (value))
#endif

/* Around a pixel the picture is close to X x + Y y + XX x² + YY y² + XY x y, plus a constant.
 * Lucas-Kanade has the slopes and the pixel's VALUE only. */
enum {
    FIT_X,
    FIT_Y,
    FIT_XX,
    FIT_YY,
    FIT_XY,
    FIT_VALUE = FIT_XX,
    FIT_LK_COEFFICIENTS = 3,
    FIT_MOMENTS = 3,
};

/* The normal equations: [XX XY; XY YY] flow = [X; Y]. */
enum {
    TERM_XX,
    TERM_XY,
    TERM_YY,
    TERM_X,
    TERM_Y,
};

/* Where the centre of a pixel of one level lies in another; `ratio` is that one's size over its. */
LANE_FN lane_f flow_source(lane_i position, float ratio, int source_size)
{
    return clamp_f((to_float(position) + 0.5F) * ratio - 0.5F, 0, (float)(source_size - 1));
}

LANE_FN lane_f flow_blend(lane_f first, lane_f second, lane_f share)
{
    return MULTIPLY_ADD(second - first, share, first);
}

/* The same for a row, which all lanes share. */
struct flow_row {
    int index;
    float share; /* of the next */
};

LANE_FN struct flow_row flow_source_row(int y, int height, int source_height)
{
    float source = ((float)y + 0.5F) * ((float)source_height / (float)height) - 0.5F;
    source = source > 0 ? source : 0;
    struct flow_row row = {(int)source, source - (float)(int)source};
    return row;
}

LANE_FN void flow_shrink_rows(const struct shrink_args *args, int x, int y, struct flow_row row)
{
    lane_f sum = splat_f(0);
    for (int tap = 0; tap <= 2 * args->radius + 1; tap++) {
        int source = mirror_index(row.index + tap - args->radius, args->from.height);
        float weight = args->taps[tap + 1] + (args->taps[tap] - args->taps[tap + 1]) * row.share;
        sum += to_float(load_u8(args->from.data + source * args->from.stride + x)) * weight;
    }
    store_f32(args->rows + y * args->rows_stride + x, sum);
}

LANE_FN void flow_shrink_columns(const struct shrink_args *args, int x, int y)
{
    int last = args->from.width - 1, radius = args->radius;
    lane_f source =
        flow_source(lane_index() + x, (float)(last + 1) / (float)args->shape.width, last + 1);
    lane_i first = to_int(source) - radius;
    lane_f share = source - to_float(first + radius), sum = splat_f(0);
    bool inside = lane_all((first >= 0) & (first + 2 * radius < last));
    const float *row = args->rows + y * args->rows_stride;
    for (int tap = 0; tap <= 2 * radius + 1; tap++) {
        lane_f sample = inside ? gather_near_f32(row + tap, first)
                               : gather_f32(row, abs_i(last - abs_i(last - abs_i(first + tap))));
        sum += sample * flow_blend(splat_f(args->taps[tap + 1]), splat_f(args->taps[tap]), share);
    }
    store_f32(args->to + y * args->shape.stride + x, sum);
}

LANE_FN lane_f flow_grown(const struct grow_args *args, const float *from, lane_f x,
                          struct flow_row row)
{
    struct flow_shape shape = args->from_shape;
    const float *upper = from + row.index * shape.stride;
    const float *lower = from + clamp_index(row.index + 1, shape.height) * shape.stride;
    lane_i left = to_int(x), right = min_i(left + 1, splat_i(shape.width - 1));
    lane_f share = x - to_float(left);
    return flow_blend(
               flow_blend(gather_near_f32(upper, left), gather_near_f32(upper, right), share),
               flow_blend(gather_near_f32(lower, left), gather_near_f32(lower, right), share),
               splat_f(row.share)) *
           args->factor;
}

LANE_FN void flow_grow(const struct grow_args *args, int x, int y, struct flow_row row)
{
    int width = args->from_shape.width, index = y * args->shape.stride + x;
    lane_f source = flow_source(lane_index() + x, (float)width / (float)args->shape.width, width);
    store_f32(args->to.x + index,
              args->from.x ? flow_grown(args, args->from.x, source, row) : splat_f(0));
    store_f32(args->to.y + index,
              args->from.x ? flow_grown(args, args->from.y, source, row) : splat_f(0));
}

/* Rows beyond the picture repeat its edge. Mid grey is 0, which keeps sums small and precise. */
LANE_FN lane_f fit_sample(const struct expand_args *args, int x, int y)
{
    y = clamp_index(y, args->shape.height);
    return (args->floats ? load_f32(args->floats + y * args->shape.stride + x)
                         : to_float(load_u8(args->bytes.data + y * args->bytes.stride + x))) -
           128.0F;
}

/* The moments of a column, from its samples at -radius..radius, into rows `stride` apart. */
LANE_FN void fit_column(const struct polynomial_fit *fit, int radius, const lane_f *samples,
                        float *moments, int stride)
{
    lane_f plain = samples[0] * fit->plain[0], first = splat_f(0), second = splat_f(0);
    UNROLLED
    for (int i = 1; i <= radius; i++) {
        plain = MULTIPLY_ADD(samples[i] + samples[-i], fit->plain[i], plain);
        first = MULTIPLY_ADD(samples[i] - samples[-i], fit->first[i], first);
        second = MULTIPLY_ADD(samples[i] + samples[-i], fit->second[i], second);
    }
    store_f32(moments, plain);
    store_f32(moments + stride, first);
    store_f32(moments + 2 * stride, radius == FIT_LK_RADIUS ? samples[0] : second);
}

/* The coefficients of a pixel, from the moments of the columns around it. */
LANE_FN void fit_row(const struct polynomial_fit *fit, int radius, const float *moments, int stride,
                     lane_f *out)
{
    const float *plain = moments, *first = plain + stride, *second = first + stride;
    lane_f mean = load_f32(plain) * fit->plain[0], y = load_f32(first) * fit->plain[0];
    lane_f yy = load_f32(second) * fit->plain[0], x = splat_f(0), xx = x, xy = x;
    UNROLLED
    for (int i = 1; i <= radius; i++) {
        lane_f after = load_f32(plain + i), before = load_f32(plain - i);
        mean = MULTIPLY_ADD(after + before, fit->plain[i], mean);
        x = MULTIPLY_ADD(after - before, fit->first[i], x);
        xx = MULTIPLY_ADD(after + before, fit->second[i], xx);
        y = MULTIPLY_ADD(load_f32(first + i) + load_f32(first - i), fit->plain[i], y);
        xy = MULTIPLY_ADD(load_f32(first + i) - load_f32(first - i), fit->first[i], xy);
        yy = MULTIPLY_ADD(load_f32(second + i) + load_f32(second - i), fit->plain[i], yy);
    }
    out[FIT_X] = x * fit->slope_scale;
    out[FIT_Y] = y * fit->slope_scale;
    out[FIT_XX] = MULTIPLY_ADD(xx, fit->curve_scale, mean * fit->curve_offset);
    out[FIT_YY] = MULTIPLY_ADD(yy, fit->curve_scale, mean * fit->curve_offset);
    out[FIT_XY] = xy * fit->cross_scale;
    if (radius == FIT_LK_RADIUS) {
        out[FIT_VALUE] = load_f32(second);
        out[FIT_YY] = out[FIT_XY] = splat_f(0);
    }
}

/* A fit near the picture's edge saw repeated pixels, so it counts less. */
LANE_FN lane_f flow_edge_weight(lane_i position, int size)
{
    lane_i distance = min_i(position, size - 1 - position);
    return select_f(distance < 2, splat_f(0.14F),
                    select_f(distance < 5, splat_f(0.4472F), splat_f(1)));
}

/* Where the flow leads a pixel: the pixel before that place, and the way on from it. */
struct flow_target {
    lane_i x, y;
    lane_f right, down;
    lane_mask inside;
};

LANE_FN struct flow_target flow_target(struct flow_shape shape, lane_i x, int y, lane_f flow_x,
                                       lane_f flow_y)
{
    lane_i step_x = floor_to_int(flow_x), step_y = floor_to_int(flow_y);
    struct flow_target target = {x + step_x, y + step_y, flow_x - to_float(step_x),
                                 flow_y - to_float(step_y), lane_from_bits(0)};
    target.inside = ((lane_u)target.x < (uint32_t)shape.width - 1) &
                    ((lane_u)target.y < (uint32_t)shape.height - 1);
    return target;
}

/* One pixel's terms. `later` was sampled along the flow, and `weight` is from flow_edge_weight().
 * A pixel that the flow takes out of the picture has no say, except in the classic method, which
 * compares it with its own curvature and no slope. */
LANE_FN void flow_terms(enum vision_flow_method method, const lane_f *earlier, lane_f *later,
                        lane_mask inside, lane_f flow_x, lane_f flow_y, lane_f weight,
                        float damping, lane_f *terms)
{
    lane_f half = weight * 0.5F, rest_x, rest_y;
    if (method == VISION_FLOW_LK || damping > 0) {
        half = select_f(inside, half, splat_f(0));
    } else {
        UNROLLED
        for (int i = 0; i < FLOW_COEFFICIENTS; i++)
            later[i] = select_f(inside, later[i], i >= FIT_XX ? earlier[i] : splat_f(0));
    }
    if (method == VISION_FLOW_LK) {
        lane_f x = (earlier[FIT_X] + later[FIT_X]) * half,
               y = (earlier[FIT_Y] + later[FIT_Y]) * half;
        lane_f change = (earlier[FIT_VALUE] - later[FIT_VALUE]) * (half + half);
        terms[TERM_XX] = MULTIPLY_ADD(x, x, damping);
        terms[TERM_XY] = x * y;
        terms[TERM_YY] = MULTIPLY_ADD(y, y, damping);
        rest_x = x * change;
        rest_y = y * change;
    } else {
        lane_f xx = (earlier[FIT_XX] + later[FIT_XX]) * half;
        lane_f yy = (earlier[FIT_YY] + later[FIT_YY]) * half;
        lane_f xy = (earlier[FIT_XY] + later[FIT_XY]) * (half * 0.5F);
        lane_f x = (earlier[FIT_X] - later[FIT_X]) * half,
               y = (earlier[FIT_Y] - later[FIT_Y]) * half;
        lane_f shared = MULTIPLY_ADD(xy, xy, damping);
        terms[TERM_XX] = MULTIPLY_ADD(xx, xx, shared);
        terms[TERM_XY] = (xx + yy) * xy;
        terms[TERM_YY] = MULTIPLY_ADD(yy, yy, shared);
        rest_x = MULTIPLY_ADD(xx, x, xy * y);
        rest_y = MULTIPLY_ADD(xy, x, yy * y);
    }
    terms[TERM_X] =
        MULTIPLY_ADD(terms[TERM_XX], flow_x, MULTIPLY_ADD(terms[TERM_XY], flow_y, rest_x));
    terms[TERM_Y] =
        MULTIPLY_ADD(terms[TERM_XY], flow_x, MULTIPLY_ADD(terms[TERM_YY], flow_y, rest_y));
}

/* Without damping, a small constant keeps plain windows from dividing by 0. */
LANE_FN void flow_solve(const lane_f *terms, float damping, lane_f *x, lane_f *y)
{
    lane_f determinant =
        MULTIPLY_ADD(terms[TERM_XX], terms[TERM_YY], -terms[TERM_XY] * terms[TERM_XY]);
    lane_f inverse = RECIPROCAL(max_f(determinant, splat_f(0)) + (damping > 0 ? 1e-9F : 1e-3F));
    lane_f along_x = MULTIPLY_ADD(terms[TERM_YY], terms[TERM_X], -terms[TERM_XY] * terms[TERM_Y]);
    lane_f along_y = MULTIPLY_ADD(terms[TERM_XX], terms[TERM_Y], -terms[TERM_XY] * terms[TERM_X]);
    *x = clamp_f(along_x * inverse, -VISION_MAX_SIDE, VISION_MAX_SIDE);
    *y = clamp_f(along_y * inverse, -VISION_MAX_SIDE, VISION_MAX_SIDE);
}
