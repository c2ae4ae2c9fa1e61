/* Dense flow a row at a time. A row of coefficients is five runs of `stride` floats. */
#include "gpu/flow/math/flow.h"

enum {
    /* A running sum is started afresh this often, before its rounding errors matter. */
    RESUM_ROWS = 16,
};

static void shrink(struct vision_stream *stream, const struct shrink_args *shared)
{
    (void)stream;
    const struct shrink_args args = *shared;
    for (int y = 0; y < args.shape.height; y++) {
        struct flow_row row = flow_source_row(y, args.shape.height, args.from.height);
        for (int x = 0; x < args.from.width; x += LANES)
            flow_shrink_rows(&args, x, y, row);
        for (int x = 0; x < args.shape.width; x += LANES)
            flow_shrink_columns(&args, x, y);
    }
}

static void grow(struct vision_stream *stream, const struct grow_args *shared)
{
    (void)stream;
    const struct grow_args args = *shared;
    for (int y = 0; y < args.shape.height; y++) {
        struct flow_row row = flow_source_row(y, args.shape.height, args.from_shape.height);
        for (int x = 0; x < args.shape.width; x += LANES)
            flow_grow(&args, x, y, row);
    }
}

static void repeat_edges(float *row, int width, int radius)
{
    for (int i = 1; i <= radius; i++) {
        row[-i] = row[0];
        row[width - 1 + i] = row[width - 1];
    }
}

LANE_FN void expand_rows(const struct expand_args args, int radius)
{
    int width = args.shape.width, stride = args.shape.stride;
    int count = radius == FIT_LK_RADIUS ? FIT_LK_COEFFICIENTS : FLOW_COEFFICIENTS;
    float *moments = args.scratch + FLOW_ROW_STEP, *out = args.coefficients;
    for (int y = 0; y < args.shape.height; y++, out += FLOW_COEFFICIENTS * stride) {
        for (int x = 0; x < width; x += LANES) {
            lane_f samples[2 * FIT_MAX_RADIUS + 1];
            UNROLLED
            for (int i = 0; i <= 2 * radius; i++)
                samples[i] = fit_sample(&args, x, y + i - radius);
            fit_column(&args.fit, radius, samples + radius, moments + x, stride);
        }
        for (int i = 0; i < FIT_MOMENTS; i++)
            repeat_edges(moments + i * stride, width, radius);
        for (int x = 0; x < width; x += LANES) {
            lane_f coefficients[FLOW_COEFFICIENTS];
            fit_row(&args.fit, radius, moments + x, stride, coefficients);
            UNROLLED
            for (int i = 0; i < count; i++)
                store_f32(out + i * stride + x, coefficients[i]);
        }
    }
}

static void expand(struct vision_stream *stream, const struct expand_args *args)
{
    (void)stream;
    if (args->fit.radius == FIT_LK_RADIUS)
        expand_rows(*args, FIT_LK_RADIUS);
    else if (args->fit.radius == FIT_MAX_RADIUS)
        expand_rows(*args, FIT_MAX_RADIUS);
    else
        expand_rows(*args, 5);
}

/* The least of the lanes, if the others are at most one more. */
LANE_FN int least_of_two(lane_i steps)
{
    return steps[LANES / 2] - lane_any(steps < steps[LANES / 2]);
}

/* The weight of the `tap`-th pixel from the least target's, for lanes that are `past` that one. */
LANE_FN lane_f tent(lane_f past, int tap)
{
    return max_f(1.0F - abs_f(past - (float)tap), splat_f(0));
}

/* Interpolates coefficients at the targets. Neighbours mostly move alike, and whole vectors from a
 * few places then serve all lanes, which costs far less than gathering. */
LANE_FN void sample(const float *coefficients, int count, int stride, struct flow_target target,
                    lane_f *out)
{
    int row_floats = FLOW_COEFFICIENTS * stride;
    lane_i start = target.x - lane_index();
    int x = least_of_two(start), y = least_of_two(target.y);
    UNROLLED
    for (int i = 0; i < count; i++)
        out[i] = splat_f(0);
    if (x >= 0 && lane_all(target.inside & ((lane_u)((start - x) | (target.y - y)) < 2))) {
        lane_f right = to_float(start - x) + target.right,
               down = to_float(target.y - y) + target.down;
        int columns = 2 + lane_any(start > x), rows = 2 + lane_any(target.y > y);
        for (int row = 0; row < rows; row++)
            for (int column = 0; column < columns; column++) {
                const float *from = coefficients + (y + row) * row_floats + x + column;
                lane_f weight = tent(down, row) * tent(right, column);
                UNROLLED
                for (int i = 0; i < count; i++)
                    out[i] += load_f32(from + i * stride) * weight;
            }
        return;
    }
    lane_i index = (target.y & target.inside) * row_floats + (target.x & target.inside);
    UNROLLED
    for (int i = 0; i < count; i++) {
        const float *upper = coefficients + i * stride, *lower = upper + row_floats;
        out[i] = flow_blend(
            flow_blend(gather_f32(upper, index), gather_f32(upper + 1, index), target.right),
            flow_blend(gather_f32(lower, index), gather_f32(lower + 1, index), target.right),
            target.down);
    }
}

LANE_FN void terms_row(const struct iterate_args *args, enum vision_flow_method method, int y,
                       float *out)
{
    struct flow_shape shape = args->shape;
    int count = method == VISION_FLOW_LK ? FIT_LK_COEFFICIENTS : FLOW_COEFFICIENTS;
    const float *row = (const float *)args->earlier + y * FLOW_COEFFICIENTS * shape.stride;
    lane_f row_weight = flow_edge_weight(splat_i(y), shape.height);
    for (int x = 0; x < shape.width; x += LANES) {
        lane_f flow_x = load_f32(args->from.x + y * shape.stride + x);
        lane_f flow_y = load_f32(args->from.y + y * shape.stride + x);
        /* Too many streams for the hardware prefetcher. Most targets are near their pixel. */
        UNROLLED
        for (int i = 0; i < count; i++) {
            int next = ((y + 1) * FLOW_COEFFICIENTS + i) * shape.stride + x;
            __builtin_prefetch((const float *)args->earlier + next, 0, 2);
            __builtin_prefetch((const float *)args->later + next + FLOW_COEFFICIENTS * shape.stride,
                               0, 2);
        }
        struct flow_target target = flow_target(shape, lane_index() + x, y, flow_x, flow_y);
        lane_f earlier[FLOW_COEFFICIENTS], later[FLOW_COEFFICIENTS], terms[FLOW_TERMS];
        sample(args->later, count, shape.stride, target, later);
        UNROLLED
        for (int i = 0; i < count; i++)
            earlier[i] = load_f32(row + i * shape.stride + x);
        flow_terms(method, earlier, later, target.inside, flow_x, flow_y,
                   row_weight * flow_edge_weight(lane_index() + x, shape.width), args->damping,
                   terms);
        UNROLLED
        for (int i = 0; i < FLOW_TERMS; i++)
            store_f32(out + i * shape.stride + x, terms[i]);
    }
}

/* The terms of recent rows, and their sums down the window, whose rows have margins. */
struct window_rows {
    float *ring, *sums;
    int ring_rows, sums_stride;
};

static float *ring_row(const struct iterate_args *args, const struct window_rows *rows, int y)
{
    return rows->ring +
           clamp_index(y, args->shape.height) % rows->ring_rows * FLOW_TERMS * args->shape.stride;
}

static void sum_down(const struct iterate_args *args, const struct window_rows *rows, int y)
{
    const float *weights = args->weights + WINDOW_FIRST_WEIGHT,
                *from[VISION_FLOW_MAX_WINDOW + 1] = {0};
    int side = 2 * args->radius + 1, width = args->shape.width;
    if (side < 3) /* the front end refuses such a window */
        __builtin_unreachable();
    for (int i = 0; i <= side; i++)
        from[i] = ring_row(args, rows, y - args->radius - 1 + i);
    bool running = !args->gaussian && y % RESUM_ROWS != 0;
    for (int term = 0; term < FLOW_TERMS; term++) {
        float *sums = rows->sums + term * rows->sums_stride, weight = weights[0];
        int start = term * args->shape.stride;
        const float *leaving = from[0] + start, *entering = from[side] + start;
        for (int x = 0; running && x < width; x += LANES)
            store_f32(sums + x, load_f32(sums + x) +
                                    (load_f32(entering + x) - load_f32(leaving + x)) * weight);
        for (int x = 0; !running && x < width; x += LANES) {
            lane_f sum = load_f32(from[1 + side / 2] + start + x) * weights[side / 2];
            for (int i = 0; i < side / 2; i++)
                sum += (load_f32(from[1 + i] + start + x) + load_f32(from[side - i] + start + x)) *
                       weights[i];
            store_f32(sums + x, sum);
        }
        repeat_edges(sums, width, args->radius);
    }
}

static void solve_row(const struct iterate_args *args, const struct window_rows *rows, int y)
{
    const float *weights = args->weights + WINDOW_FIRST_WEIGHT + args->radius;
    int stride = rows->sums_stride, radius = args->radius;
    for (int x = 0; x < args->shape.width; x += LANES) {
        const float *sums = rows->sums + x;
        lane_f terms[FLOW_TERMS], flow_x, flow_y;
        UNROLLED
        for (int term = 0; term < FLOW_TERMS; term++)
            terms[term] = load_f32(sums + term * stride) * weights[0];
        for (int i = 1; i <= radius; i++) {
            UNROLLED
            for (int term = 0; term < FLOW_TERMS; term++)
                terms[term] +=
                    (load_f32(sums + term * stride + i) + load_f32(sums + term * stride - i)) *
                    weights[i];
        }
        flow_solve(terms, args->damping, &flow_x, &flow_y);
        store_f32(args->to.x + y * args->shape.stride + x, flow_x);
        store_f32(args->to.y + y * args->shape.stride + x, flow_y);
    }
}

static void iterate(struct vision_stream *stream, const struct iterate_args *shared)
{
    (void)stream;
    const struct iterate_args args = *shared;
    struct window_rows rows = {.ring = args.scratch,
                               .ring_rows = 2 * args.radius + 2,
                               .sums_stride = args.shape.stride + FLOW_ROW_STEP};
    rows.sums = rows.ring + rows.ring_rows * FLOW_TERMS * args.shape.stride + FLOW_ROW_MARGIN;
    for (int y = -args.radius; y < args.shape.height; y++) {
        int entering = y + args.radius;
        if (entering < args.shape.height && args.method == VISION_FLOW_LK)
            terms_row(&args, VISION_FLOW_LK, entering, ring_row(&args, &rows, entering));
        else if (entering < args.shape.height)
            terms_row(&args, VISION_FLOW_FARNEBACK, entering, ring_row(&args, &rows, entering));
        if (y >= 0) {
            sum_down(&args, &rows, y);
            solve_row(&args, &rows, y);
        }
    }
}

DEFINE_KERNELS(flow) = {.coefficient_bytes = FLOW_COEFFICIENTS * sizeof(float),
                        .scratch_rows = (VISION_FLOW_MAX_WINDOW + 2) * FLOW_TERMS,
                        .shrink = shrink,
                        .expand = expand,
                        .grow = grow,
                        .iterate = iterate};
