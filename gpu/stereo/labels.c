#include "gpu/stereo/labels.h"

#include <math.h>

struct vision_label_params vision_label_defaults(int range)
{
    return (struct vision_label_params){.range = range,
                                        .radius = 3,
                                        .iterations = 1,
                                        .edge_share = 0.1,
                                        .cap_share = 0.2,
                                        .colour_sigma = 10,
                                        .falloff_radii = 1};
}

static enum vision_status params_check(const struct vision_label_params *params)
{
    const struct {
        const char *name;
        double value, low, high;
    } limits[] = {
        {"range", params->range, 1, 65536},
        {"radius", params->radius, 1, VISION_LABELS_MAX_RADIUS},
        {"number of iterations", params->iterations, 1, VISION_LABELS_MAX_ITERATIONS},
        {"edge share", params->edge_share, 0, 1},
        {"cap share", params->cap_share, 0, 1},
        {"colour sigma", params->colour_sigma, 0.1, 1000},
        {"falloff", params->falloff_radii, 0.1, 1000},
    };
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++)
        if (!(limits[i].value >= limits[i].low && limits[i].value <= limits[i].high))
            return vision_fail(VISION_INVALID, "the filter's %s is %g; it must be from %g to %g",
                               limits[i].name, limits[i].value, limits[i].low, limits[i].high);
    return VISION_OK;
}

static const float *upload_weights(struct arena *arena, const struct vision_label_params *params)
{
    /* Products of smaller weights would be subnormal, which is slow. */
    static const double LEAST_WEIGHT = 1e-24;
    int radius = params->radius;
    size_t bytes = sizeof(float) * (COLOUR_STEPS + (2 * radius + 1) * (2 * radius + 1));
    float *device = arena_device(arena, bytes), *host = arena_pinned(arena, bytes), *next = host;
    if (!host)
        return NULL;
    for (int step = 0; step < COLOUR_STEPS; step++) {
        double weight = exp(-0.5 * pow(step / params->colour_sigma, 2));
        *next++ = weight < LEAST_WEIGHT ? 0 : (float)weight;
    }
    for (int y = -radius; y <= radius; y++)
        for (int x = -radius; x <= radius; x++)
            *next++ = (float)exp(-hypot(x, y) / (params->falloff_radii * (radius + 1)));
    stream_copy(arena->stream, device, host, bytes);
    return device;
}

struct label_filter label_filter_allocate(struct arena *arena,
                                          const struct vision_label_params *params, int width,
                                          int height, int label_bytes)
{
    if (arena->status == VISION_OK)
        arena->status = params_check(params);
    if (arena->status != VISION_OK)
        return (struct label_filter){0};
    struct labels_args pass = {.guide = image_allocate(arena, width, height, 3, 0),
                               .label_bytes = label_bytes,
                               .radius = params->radius,
                               .edge = (float)(params->edge_share * params->range),
                               .cap = (float)(params->cap_share * params->range)};
    size_t bytes = (size_t)pass.guide.planes[0].stride * height * label_bytes;
    pass.from = arena_device(arena, bytes);
    pass.to = arena_device(arena, bytes);
    pass.weights = upload_weights(arena, params);
    return (struct label_filter){pass, params->iterations};
}

enum vision_status label_filter_guide(struct vision_stream *stream, struct label_filter *filter,
                                      const struct vision_frame *guide, int width, int height)
{
    struct planar_image *image = &filter->pass.guide;
    image->channels = guide->channels;
    for (int i = 0; i < 3; i++) {
        image->planes[i].width = width;
        image->planes[i].height = height;
    }
    return image_import(stream, guide, image, false);
}

void label_filter_queue(struct vision_stream *stream, const struct label_filter *filter)
{
    struct labels_args pass = filter->pass;
    for (int i = 0; i < 2 * filter->iterations; i++) {
        pass.parity = i % 2;
        pass.from = pass.parity ? filter->pass.to : filter->pass.from;
        pass.to = pass.parity ? filter->pass.from : filter->pass.to;
        KERNELS(stream, labels)->refine(stream, &pass);
    }
}
