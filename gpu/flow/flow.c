/* Dense flow: set-up, the pyramid of each frame, and the descent through it. */
#include <math.h>
#include <stdlib.h>

#include "gpu/flow/flow.h"

enum {
    MIN_LEVEL_SIDE = 32,
    MAX_ITERATIONS = 100,
};

struct vision_flow_params vision_flow_defaults(enum vision_flow_method method)
{
    return (struct vision_flow_params){.method = method,
                                       .levels = 6,
                                       .pyramid_scale = 0.5F,
                                       .fast_pyramid = true,
                                       .window = 13,
                                       .iterations = 5,
                                       .damping = method == VISION_FLOW_LK ? 1 : 0.02F,
                                       .radius = 5,
                                       .sigma = 1.1F};
}

static bool within(const char *what, double value, double low, double high)
{
    bool good = value >= low && value <= high;
    if (!good)
        vision_fail(VISION_INVALID, "%s must be from %g to %g, not %g", what, low, high, value);
    return good;
}

static enum vision_status check_params(const struct vision_flow_params *params)
{
    bool farneback = params->method == VISION_FLOW_FARNEBACK;
    if (!farneback && params->method != VISION_FLOW_LK)
        return vision_fail(VISION_INVALID, "there is no flow method %d", params->method);
    if (!within("the number of levels", params->levels, 1, VISION_FLOW_MAX_LEVELS) ||
        !within("the pyramid's scale", params->pyramid_scale, 0.1F, 0.95F) ||
        !within("the window", params->window, 3, VISION_FLOW_MAX_WINDOW) ||
        !within("the number of iterations", params->iterations, 1, MAX_ITERATIONS) ||
        !within("the damping", params->damping, 0, 100) ||
        (farneback && !within("sigma", params->sigma, 0.5, 5)))
        return VISION_INVALID;
    if (params->window % 2 == 0)
        return vision_fail(VISION_INVALID, "the window must be odd, not %d", params->window);
    if (farneback && params->radius != 5 && params->radius != 7)
        return vision_fail(VISION_INVALID, "the radius must be 5 or 7, not %d", params->radius);
    if (params->fast_pyramid && params->pyramid_scale != 0.5F)
        return vision_fail(VISION_INVALID, "a fast pyramid needs a scale of 0.5, not %g",
                           params->pyramid_scale);
    return VISION_OK;
}

static float *allocate_floats(struct arena *arena, int stride, int rows)
{
    return arena_device(arena, sizeof(float) * stride * rows);
}

static void allocate_level(struct vision_flow *flow, int index, int full_width, int full_height)
{
    struct arena *arena = &flow->arena;
    struct flow_level *level = &flow->levels[index];
    bool fast = flow->params.fast_pyramid;
    int width = fast ? DIVIDE_UP(full_width, 1 << index) : (int)lrintf(level->scale * full_width);
    int height =
        fast ? DIVIDE_UP(full_height, 1 << index) : (int)lrintf(level->scale * full_height);
    level->shape =
        (struct flow_shape){width, height, ROUND_UP(width, FLOW_ROW_STEP) + FLOW_ROW_MARGIN};
    for (int i = 0; i < 2; i++)
        level->coefficients[i] =
            arena_device(arena, (size_t)KERNELS(arena->stream, flow)->coefficient_bytes *
                                    level->shape.stride * height);
    if (fast) {
        if (index > 0)
            level->halved = plane_allocate(arena, width, height);
        return;
    }
    level->tap_radius = flow_smoothing_radius(level->scale);
    size_t bytes = sizeof(float) * (2 * level->tap_radius + 3);
    float *taps = arena_pinned(arena, bytes);
    level->taps = arena_device(arena, bytes);
    if (arena->status == VISION_OK) {
        flow_smoothing_taps(level->scale, taps);
        stream_copy(arena->stream, level->taps, taps, bytes);
    }
}

static void allocate(struct vision_flow *flow, int width, int height)
{
    struct arena *arena = &flow->arena;
    double scale = 1;
    do {
        flow->levels[flow->level_count].scale = (float)scale;
        allocate_level(flow, flow->level_count++, width, height);
        scale *= flow->params.pyramid_scale;
    } while (flow->level_count < flow->params.levels &&
             scale * (width < height ? width : height) >= MIN_LEVEL_SIDE);

    int stride = flow->levels[0].shape.stride;
    for (int i = 0; i < 2; i++) {
        flow->frames[i] = image_allocate(arena, width, height, 1, 0);
        flow->fields[i].x = allocate_floats(arena, stride, height);
        flow->fields[i].y = allocate_floats(arena, stride, height);
    }
    if (!flow->params.fast_pyramid) {
        flow->shrunk_rows = allocate_floats(arena, stride, height);
        flow->shrunk = allocate_floats(arena, stride, height);
    }
    flow->zone_sums = arena_device(arena, VISION_FLOW_MAX_ZONES * sizeof *flow->zone_sums);
    flow->iterate.scratch = allocate_floats(arena, stride + 2 * FLOW_MAX_RADIUS,
                                            KERNELS(arena->stream, flow)->scratch_rows);
}

enum vision_status vision_flow_create(struct vision_stream *stream, int width, int height,
                                      const struct vision_flow_params *params,
                                      struct vision_flow **out)
{
    *out = NULL;
    if (size_check("the flow field", width, height) || check_params(params))
        return VISION_INVALID;
    struct vision_flow *flow = malloc(sizeof *flow);
    if (!flow)
        return vision_fail(VISION_NO_MEMORY, "out of memory for dense flow");
    *flow = (struct vision_flow){.arena.stream = stream,
                                 .params = *params,
                                 .fit = flow_fit(params),
                                 .iterate = {.method = params->method, .damping = params->damping}};
    flow_window(params, &flow->iterate);
    allocate(flow, width, height);
    if (flow->arena.status == VISION_OK) {
        *out = flow;
        return VISION_OK;
    }
    enum vision_status failure = flow->arena.status;
    vision_flow_destroy(flow);
    return failure;
}

void vision_flow_destroy(struct vision_flow *flow)
{
    if (flow)
        arena_release(&flow->arena);
    free(flow);
}

enum vision_status flow_queue_frame(struct vision_flow *flow, const struct vision_frame *frame)
{
    struct vision_stream *stream = flow->arena.stream;
    const struct planar_image *image = &flow->frames[!flow->latest];
    enum vision_status status = image_import(stream, frame, image, true);
    if (status != VISION_OK)
        return status;
    flow->latest = !flow->latest;
    flow->frame_count += flow->frame_count < 2;
    flow->computed = false;
    struct expand_args expand = {.bytes = image->planes[0],
                                 .floats = flow->shrunk,
                                 .fit = flow->fit,
                                 .scratch = flow->iterate.scratch};
    if (flow->params.fast_pyramid) {
        struct plane planes[VISION_FLOW_MAX_LEVELS] = {image->planes[0]};
        for (int i = 1; i < flow->level_count; i++)
            planes[i] = flow->levels[i].halved;
        planes_halve(stream, planes, flow->level_count);
    }
    for (int i = 0; i < flow->level_count; i++) {
        const struct flow_level *level = &flow->levels[i];
        if (!flow->params.fast_pyramid) {
            struct shrink_args shrink = {
                image->planes[0], level->shape, flow->shrunk_rows, flow->levels[0].shape.stride,
                flow->shrunk,     level->taps,  level->tap_radius};
            KERNELS(stream, flow)->shrink(stream, &shrink);
        } else if (i > 0) {
            expand.bytes = level->halved;
        }
        expand.shape = level->shape;
        expand.coefficients = level->coefficients[flow->latest];
        KERNELS(stream, flow)->expand(stream, &expand);
    }
    return VISION_OK;
}

enum vision_status vision_flow_push(struct vision_flow *flow, const struct vision_frame *frame)
{
    enum vision_status status = flow_queue_frame(flow, frame);
    if (status == VISION_OK && (status = stream_wait(flow->arena.stream)) != VISION_OK)
        flow->frame_count = 0;
    return status;
}

/* Averages the caller's field down to the coarsest level. */
static enum vision_status start_from(struct vision_flow *flow, const struct vision_vector *initial,
                                     struct flow_field field)
{
    const struct flow_level *level = &flow->levels[flow->level_count - 1];
    struct flow_shape full = flow->levels[0].shape, shape = level->shape;
    size_t count = (size_t)shape.stride * shape.height;
    for (size_t i = 0; i < (size_t)full.width * full.height; i++)
        if (!(fabsf(initial[i].x) <= VISION_MAX_SIDE && fabsf(initial[i].y) <= VISION_MAX_SIDE))
            return vision_fail(VISION_INVALID, "the initial flow at (%zu, %zu) is (%g, %g)",
                               i % full.width, i / full.width, initial[i].x, initial[i].y);
    float *means = calloc(2 * count, sizeof *means);
    if (!means)
        return vision_fail(VISION_NO_MEMORY, "out of memory for the initial flow");
    for (int y = 0; y < shape.height; y++)
        for (int x = 0; x < shape.width; x++) {
            int top = y * full.height / shape.height, bottom = (y + 1) * full.height / shape.height;
            int left = x * full.width / shape.width, right = (x + 1) * full.width / shape.width;
            float share = level->scale / (float)((bottom - top) * (right - left));
            for (int row = top; row < bottom; row++)
                for (int column = left; column < right; column++) {
                    means[y * shape.stride + x] += initial[row * full.width + column].x * share;
                    means[count + y * shape.stride + x] +=
                        initial[row * full.width + column].y * share;
                }
        }
    stream_copy(flow->arena.stream, field.x, means, count * sizeof *means);
    stream_copy(flow->arena.stream, field.y, means + count, count * sizeof *means);
    enum vision_status status = stream_wait(flow->arena.stream);
    free(means);
    return status;
}

enum vision_status vision_flow_compute(struct vision_flow *flow,
                                       const struct vision_vector *initial)
{
    if (flow->frame_count < 2)
        return vision_fail(VISION_INVALID, "flow needs two frames, and has %d", flow->frame_count);
    struct vision_stream *stream = flow->arena.stream;
    const struct flow_kernels *kernels = KERNELS(stream, flow);
    /* Each step writes the other field; start so that the last one writes the first. */
    int current = flow->level_count * (flow->params.iterations + 1) % 2;
    flow->computed = false;
    enum vision_status status =
        initial ? start_from(flow, initial, flow->fields[!current]) : VISION_OK;
    if (status != VISION_OK)
        return status;

    struct grow_args grow = {.factor = 1 / flow->params.pyramid_scale};
    struct iterate_args iterate = flow->iterate;
    stream_batch(stream);
    for (int i = flow->level_count - 1; i >= 0; i--) {
        const struct flow_level *level = &flow->levels[i];
        current = !current;
        grow.to = flow->fields[current];
        grow.shape = iterate.shape = level->shape;
        if (grow.from.x || !initial)
            kernels->grow(stream, &grow);
        iterate.earlier = level->coefficients[!flow->latest];
        iterate.later = level->coefficients[flow->latest];
        for (int step = 0; step < flow->params.iterations; step++) {
            iterate.from = flow->fields[current];
            current = !current;
            iterate.to = flow->fields[current];
            kernels->iterate(stream, &iterate);
        }
        grow.from = flow->fields[current];
        grow.from_shape = level->shape;
    }
    stream_send(stream);
    flow->computed = true;
    return VISION_OK;
}
