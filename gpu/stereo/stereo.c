#include "gpu/stereo/stereo.h"

#include <stdlib.h>

struct vision_stereo {
    struct arena arena;
    struct vision_stereo_params params;
    struct stereo_args args;
    struct label_filter filter;
};

struct vision_stereo_params vision_stereo_defaults(int width, int height, int disparities)
{
    struct vision_label_params filter = vision_label_defaults(disparities * VISION_STEREO_SCALE);
    return (struct vision_stereo_params){width, height, disparities, filter};
}

static void *with_margin(struct arena *arena, size_t bytes)
{
    uint8_t *memory = arena_device(arena, STEREO_MARGIN + bytes);
    return memory ? memory + STEREO_MARGIN : NULL;
}

static void allocate(struct vision_stereo *stereo)
{
    struct arena *arena = &stereo->arena;
    const struct stereo_kernels *kernels = KERNELS(arena->stream, stereo);
    const struct vision_stereo_params *params = &stereo->params;
    struct stereo_args *args = &stereo->args;
    /* The spare columns hold what lies either side of a row. */
    int stride = ROUND_UP(params->width + 4, IMAGE_ALIGNMENT);
    *args = (struct stereo_args){.disparities = params->disparities,
                                 .depth = kernels->depth_for(params->disparities),
                                 .stride = stride};
    size_t area = (size_t)stride * params->height;
    size_t working = kernels->row_by_row ? (size_t)stride : area;
    for (int i = 0; i < 2; i++)
        args->views[i] = (struct plane){.data = with_margin(arena, area), .stride = stride};
    args->features = with_margin(arena, 2 * FEATURES * working);
    args->costs = arena_device(arena, working * args->depth);
    args->sums = arena_device(arena, working * args->depth);
    for (int i = 0; i < 2; i++)
        args->winners[i] = with_margin(arena, working);
    if (kernels->row_by_row) {
        args->above = arena_device(arena, working * args->depth);
        args->jumps = arena_device(arena, working);
    }
    args->checked = arena_device(arena, area * sizeof *args->checked);
    stereo->filter = label_filter_allocate(arena, &params->filter, stride, params->height, 2);
    args->filled = with_margin(arena, area * sizeof *args->filled);
    args->smooth = (uint16_t *)stereo->filter.pass.from;
}

enum vision_status vision_stereo_create(struct vision_stream *stream,
                                        const struct vision_stereo_params *params,
                                        struct vision_stereo **out)
{
    *out = NULL;
    if (size_check("a view", params->width, params->height) != VISION_OK)
        return VISION_INVALID;
    if (params->disparities < 2 || params->disparities > VISION_STEREO_MAX_DISPARITIES)
        return vision_fail(VISION_INVALID, "there must be from 2 to %d disparities, not %d",
                           VISION_STEREO_MAX_DISPARITIES, params->disparities);
    struct vision_stereo *stereo = malloc(sizeof *stereo);
    if (!stereo)
        return vision_fail(VISION_NO_MEMORY, "out of memory for stereo matching");
    *stereo = (struct vision_stereo){.arena.stream = stream, .params = *params};
    allocate(stereo);
    enum vision_status status = stereo->arena.status;
    if (status == VISION_OK)
        *out = stereo;
    else
        vision_stereo_destroy(stereo);
    return status;
}

void vision_stereo_destroy(struct vision_stereo *stereo)
{
    if (!stereo)
        return;
    arena_release(&stereo->arena);
    free(stereo);
}

static enum vision_status import_pair(struct vision_stereo *stereo,
                                      const struct vision_stereo_pair *pair)
{
    const struct vision_plane *left = pair->left->planes, *right = pair->right->planes;
    if (left->width != right->width || left->height != right->height)
        return vision_fail(VISION_INVALID, "the left view is %dx%d and the right view is %dx%d",
                           left->width, left->height, right->width, right->height);
    if (pair->width < 1 || pair->width > stereo->params.width || pair->height < 1 ||
        pair->height > stereo->params.height)
        return vision_fail(VISION_INVALID, "a map of %dx%d does not fit in %dx%d", pair->width,
                           pair->height, stereo->params.width, stereo->params.height);
    struct vision_stream *stream = stereo->arena.stream;
    enum vision_status status = VISION_OK;
    for (int i = 0; status == VISION_OK && i < 2; i++) {
        struct plane *view = &stereo->args.views[i];
        view->width = pair->width;
        view->height = pair->height;
        struct planar_image grey = {{*view}, .channels = 1};
        status = image_import(stream, i ? pair->right : pair->left, &grey, false);
    }
    if (status != VISION_OK || pair->finish != VISION_STEREO_FILTERED)
        return status;
    return label_filter_guide(stream, &stereo->filter, pair->guide ? pair->guide : pair->left,
                              pair->width, pair->height);
}

enum vision_status vision_stereo_match(struct vision_stereo *stereo,
                                       const struct vision_stereo_pair *pair, uint16_t *out)
{
    struct vision_stream *stream = stereo->arena.stream;
    const struct stereo_args *args = &stereo->args;
    enum vision_status status = import_pair(stereo, pair);
    if (status != VISION_OK) {
        stream_wait(stream); /* for a view that was queued already */
        return status;
    }
    bool filled = pair->finish != VISION_STEREO_CHECKED;
    KERNELS(stream, stereo)->match(stream, args);
    if (filled)
        KERNELS(stream, stereo)->fill(stream, args);
    if (pair->finish == VISION_STEREO_FILTERED)
        label_filter_queue(stream, &stereo->filter);
    size_t row_bytes = pair->width * sizeof *out;
    stream_copy_rows(stream, out, row_bytes, filled ? args->smooth : args->checked,
                     args->stride * sizeof *out, row_bytes, pair->height);
    return stream_wait(stream);
}
