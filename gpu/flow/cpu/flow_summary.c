#include "gpu/flow/math/flow_summary.h"

static void quality(struct vision_stream *stream, const struct quality_args *args)
{
    (void)stream;
    struct lk_window window;
    lk_window_shape(&window, args->window, 1);
    for (int y = 0; y < args->pair.shape.height; y++)
        for (int x = 0; x < args->pair.shape.width; x++)
            flow_rate_pixel(&window, args, x, y);
}

static void zone(struct vision_stream *stream, const struct zone_args *args)
{
    (void)stream;
    for (int y = 0; y < args->pair.shape.height; y++) {
        struct zone_sums row = zone_row(args, y);
        args->sums->x += row.x;
        args->sums->y += row.y;
        args->sums->on_heading += row.on_heading;
        args->sums->moving += row.moving;
        args->sums->explained += row.explained;
        args->sums->pixels += row.pixels;
    }
}

DEFINE_KERNELS(flow_summary) = {.quality = quality, .zone = zone};
