/* Cuts a small copy of the picture, then decides only the outline again at each doubled size. */
#include "gpu/segment/grid.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    COARSE_PIXELS = 100000,
    MAX_LEVELS = 8,
    /* With fewer background marks than a dozen clicks make, they say only what to leave out. */
    THOROUGH_BACKGROUND = 12 * VISION_CLICK_SIDE * VISION_CLICK_SIDE,
    /* A click's colours then spread to those of the region that it selects, this many times. */
    GROWING_ROUNDS = 3,
};

/* The object's density at which a colour is as likely as not to belong to it, without a
 * background to compare with. */
static const float ANYTHING = 2e-4F;

struct level {
    struct planar_image picture; /* kernel memory */
    int16_t *terms;
    struct grid grid; /* host memory */
};

struct work {
    struct vision_stream *stream;
    struct arena arena;
    int coarsest;
    struct level levels[MAX_LEVELS];
    struct plane samples;
    uint8_t *host_samples;
    float *density[2], *odds, *host_odds;
    struct terms_args terms;
    float sigma;
};

static void allocate_level(struct work *work, struct level *level, int width, int height)
{
    level->picture = image_allocate(&work->arena, width, height, 3, 0);
    int stride = level->picture.planes[0].stride;
    size_t size = (size_t)stride * height;
    level->terms = arena_device(&work->arena, size * sizeof *level->terms);
    uint8_t *host = arena_pinned(&work->arena, 7 * size);
    if (host)
        level->grid = (struct grid){
            .width = width,
            .height = height,
            .stride = stride,
            .colours = {host, host + size, host + 2 * size},
            .marks = host + 3 * size,
            .mask = host + 4 * size,
            .terms = (int16_t *)(host + 5 * size),
        };
}

static enum vision_status prepare(struct work *work, const struct vision_frame *picture)
{
    struct vision_frame colour = *picture;
    if (colour.channels == 1)
        colour.planes[1] = colour.planes[2] = colour.planes[0];
    colour.channels = 3;

    int width = picture->planes[0].width, height = picture->planes[0].height;
    for (;; work->coarsest++, width = DIVIDE_UP(width, 2), height = DIVIDE_UP(height, 2)) {
        allocate_level(work, &work->levels[work->coarsest], width, height);
        if (width * height <= COARSE_PIXELS)
            break;
    }
    work->samples = plane_allocate(&work->arena, width, height);
    work->host_samples = arena_pinned(&work->arena, (size_t)work->samples.stride * height);
    work->odds = arena_device(&work->arena, sizeof(float) * width * height);
    work->host_odds = arena_pinned(&work->arena, sizeof(float) * width * height);
    for (int i = 0; i < 2; i++)
        work->density[i] = arena_device(&work->arena, sizeof(float) * DENSITY_CELLS);

    enum vision_status status = work->arena.status;
    for (int i = 0; status == VISION_OK && i <= work->coarsest; i++) {
        const struct level *level = &work->levels[i];
        status = image_import(work->stream, &colour, &level->picture, false);
        for (int channel = 0; status == VISION_OK && channel < 3; channel++)
            stream_copy(work->stream, level->grid.colours[channel],
                        level->picture.planes[channel].data,
                        (size_t)level->grid.stride * level->grid.height);
        if (status == VISION_OK)
            status = stream_wait(work->stream);
    }
    return status;
}

/* `chosen` is the mark to select. It wins where both fall on one pixel of a smaller size.
 * Returns the number of other marks. */
static int spread_marks(struct work *work, const uint8_t *marks, enum vision_mark chosen)
{
    for (int i = 0; i <= work->coarsest; i++) {
        struct grid *grid = &work->levels[i].grid;
        memset(grid->marks, VISION_UNMARKED, (size_t)grid->stride * grid->height);
    }
    int others = 0;
    for (int y = 0; y < work->levels[0].grid.height; y++)
        for (int x = 0; x < work->levels[0].grid.width; x++, marks++) {
            if (*marks == VISION_UNMARKED)
                continue;
            others += *marks != chosen;
            for (int i = 0; i <= work->coarsest; i++) {
                const struct grid *grid = &work->levels[i].grid;
                grid->marks[(y >> i) * grid->stride + (x >> i)] |=
                    *marks == chosen ? VISION_MARK_OBJECT : VISION_MARK_BACKGROUND;
            }
        }
    return others;
}

static struct blur_args gaussian(float sigma)
{
    float width = sigma * DENSITY_SIDE / 256, sum = 0;
    struct blur_args blur = {.radius = (int)fminf(ceilf(4 * width), DENSITY_SIDE - 1)};
    for (int step = -blur.radius; step <= blur.radius; step++)
        sum += blur.weights[abs(step)] = expf((float)(-step * step) / (2 * width * width));
    for (int step = 0; step <= blur.radius; step++)
        blur.weights[step] /= sum;
    return blur;
}

/* Learns the colours of the marks, and of what the coarsest mask has selected so far. */
static void learn_colours(struct work *work)
{
    const struct level *level = &work->levels[work->coarsest];
    int size = level->grid.stride * level->grid.height, objects = 0, backgrounds = 0;
    for (int at = 0; at < size; at++) {
        uint8_t sample = work->host_samples[at] = level->grid.marks[at] | level->grid.mask[at];
        objects += sample == VISION_MARK_OBJECT;
        backgrounds += sample == VISION_MARK_BACKGROUND;
    }
    work->terms.object_scale = 1 / fmaxf(1, (float)objects);
    work->terms.background_scale = 1 / fmaxf(1, (float)backgrounds);

    struct vision_stream *stream = work->stream;
    stream_copy(stream, work->samples.data, work->host_samples, size);
    stream_fill(stream, work->density[0], 0, sizeof(float) * DENSITY_CELLS);
    KERNELS(stream, density)
        ->histogram(stream,
                    &(struct histogram_args){level->picture, work->samples, work->density[0]});
    struct blur_args blur = gaussian(work->sigma);
    for (blur.axis = 0; blur.axis < 3; blur.axis++) {
        blur.from = work->density[blur.axis % 2];
        work->terms.density = blur.to = work->density[1 - blur.axis % 2];
        KERNELS(stream, density)->blur(stream, &blur);
    }
}

static enum vision_status no_memory(void)
{
    return vision_fail(VISION_NO_MEMORY, "out of memory");
}

static enum vision_status cut_level(struct work *work, int index)
{
    struct level *level = &work->levels[index];
    struct grid *grid = &level->grid;
    work->terms.picture = level->picture;
    work->terms.terms = level->terms;
    work->terms.odds_shift = work->coarsest - index;
    KERNELS(work->stream, density)->terms(work->stream, &work->terms);
    stream_copy(work->stream, grid->terms, level->terms,
                sizeof *grid->terms * grid->stride * grid->height);
    enum vision_status status = stream_wait(work->stream);
    if (status != VISION_OK)
        return status;

    if (index < work->coarsest) {
        grid_inherit(grid, &level[1].grid);
        return grid_cut(grid) ? VISION_OK : no_memory();
    }
    for (int y = 0; y < grid->height; y++)
        memset(grid->mask + y * grid->stride, GRID_UNDECIDED, grid->width);
    return grid_cut(grid) && grid_keep_marked(grid) ? VISION_OK : no_memory();
}

/* Sets the pixels of `mask` that the `chosen` marks select to `value`. */
static enum vision_status paint_selection(struct work *work, const uint8_t *marks,
                                          enum vision_mark chosen, uint8_t value, uint8_t *mask)
{
    struct grid *coarse = &work->levels[work->coarsest].grid, *fine = &work->levels[0].grid;
    if (!memchr(marks, chosen, (size_t)fine->width * fine->height))
        return VISION_OK;
    bool growing = spread_marks(work, marks, chosen) < THOROUGH_BACKGROUND;
    if (!grid_distance_odds(coarse, work->host_odds))
        return no_memory();
    stream_copy(work->stream, work->odds, work->host_odds,
                sizeof(float) * coarse->width * coarse->height);
    work->terms = (struct terms_args){
        .anything = growing ? ANYTHING : 0, .odds = work->odds, .odds_width = coarse->width};

    enum vision_status status = VISION_OK;
    memset(coarse->mask, 0, (size_t)coarse->stride * coarse->height);
    for (int round = 0; status == VISION_OK && round < (growing ? GROWING_ROUNDS : 1); round++) {
        learn_colours(work);
        status = cut_level(work, work->coarsest);
    }
    for (int index = work->coarsest - 1; status == VISION_OK && index >= 0; index--)
        status = cut_level(work, index);

    for (int y = 0; y < fine->height; y++)
        for (int x = 0; x < fine->width; x++, mask++)
            *mask = fine->mask[y * fine->stride + x] ? value : *mask;
    return status;
}

static enum vision_status check(const struct vision_segment_params *params, int width, int height)
{
    if (!(params->sigma >= VISION_MIN_SIGMA && params->sigma <= VISION_MAX_SIGMA))
        return vision_fail(VISION_INVALID, "sigma must be from %g to %g", VISION_MIN_SIGMA,
                           VISION_MAX_SIGMA);
    for (int at = 0; at < width * height; at++) {
        int mark = params->marks[at];
        if (mark != VISION_UNMARKED && mark != VISION_MARK_OBJECT && mark != VISION_MARK_BACKGROUND)
            return vision_fail(
                VISION_INVALID,
                "the mark at pixel %d,%d is %d; it must be 255 (object), 128 (background) or 0",
                at % width, at / width, mark);
    }
    if (!params->start && !memchr(params->marks, VISION_MARK_OBJECT, (size_t)width * height))
        return vision_fail(VISION_INVALID, "nothing is marked as the object");
    return VISION_OK;
}

enum vision_status vision_segment(struct vision_stream *stream, const struct vision_frame *picture,
                                  const struct vision_segment_params *params, uint8_t *mask)
{
    int width = picture->planes[0].width, height = picture->planes[0].height;
    enum vision_status status = frame_check(picture);
    if (status != VISION_OK || (status = check(params, width, height)) != VISION_OK)
        return status;

    for (int at = 0; at < width * height; at++)
        mask[at] = params->start && params->start[at] ? 255 : 0;
    struct work work = {.stream = stream, .arena = {.stream = stream}, .sigma = params->sigma};
    status = prepare(&work, picture);
    if (status == VISION_OK && params->start)
        status = paint_selection(&work, params->marks, VISION_MARK_BACKGROUND, 0, mask);
    if (status == VISION_OK)
        status = paint_selection(&work, params->marks, VISION_MARK_OBJECT, 255, mask);
    arena_release(&work.arena);
    return status;
}
