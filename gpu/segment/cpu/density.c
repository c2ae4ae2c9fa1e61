#include "gpu/segment/math/density.h"

static void histogram(struct vision_stream *stream, const struct histogram_args *args)
{
    (void)stream;
    for (int y = 0; y < args->marks.height; y++)
        for (int x = 0; x < args->marks.width; x += LANES) {
            lane_i cells = sample_cell(args, x, y);
            for (uint32_t marked = lane_bits(cells >= 0); marked; marked &= marked - 1)
                args->counts[cells[__builtin_ctz(marked)]]++;
        }
}

static void blur(struct vision_stream *stream, const struct blur_args *args)
{
    (void)stream;
    for (int cell = 0; cell < DENSITY_CELLS; cell += LANES)
        blur_cells(args, cell);
}

static void terms(struct vision_stream *stream, const struct terms_args *args)
{
    (void)stream;
    for (int y = 0; y < args->picture.planes[0].height; y++)
        for (int x = 0; x < args->picture.planes[0].width; x += LANES)
            write_terms(args, x, y);
}

DEFINE_KERNELS(density) = {.histogram = histogram, .blur = blur, .terms = terms};
