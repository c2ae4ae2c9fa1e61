#include "gpu/stereo/math/labels.h"

#include <sys/param.h>

enum {
    TILE_WIDTH = 128,
    TILE_HEIGHT = 32,
    MARGIN = VISION_LABELS_MAX_RADIUS,
    STRIDE = TILE_WIDTH + 2 * MARGIN + 16,
    TILE_AREA = STRIDE * (TILE_HEIGHT + 2 * MARGIN),
    ORIGIN = MARGIN * STRIDE + MARGIN,
};

LANE_FN lane_f load_labels(const struct labels_args *args, int at)
{
    return to_float(args->label_bytes == 1 ? load_u8(args->from + at)
                                           : load_u16((const uint16_t *)args->from + at));
}

LANE_FN lane_i load_colours(const struct planar_image *guide, int at)
{
    lane_i colours = load_u8(guide->planes[0].data + at);
    if (guide->channels == 3)
        colours |= load_u8(guide->planes[1].data + at) << 8 | load_u8(guide->planes[2].data + at)
                                                                  << 16;
    return colours;
}

static void load_tile(const struct labels_args *args, const struct label_tile *tile, int left,
                      int top)
{
    const struct plane *shape = &args->guide.planes[0];
    int radius = args->radius, reach = ROUND_UP(radius, LANES);
    for (int y = -radius; y < TILE_HEIGHT + radius; y++)
        for (int x = -reach; x < TILE_WIDTH + reach; x += LANES) {
            lane_f labels = splat_f(NO_LABEL);
            lane_i colours = {0};
            if (top + y >= 0 && top + y < shape->height && left + x >= 0 &&
                left + x < shape->width) {
                int at = (top + y) * shape->stride + left + x;
                labels =
                    select_f(left + x + lane_index() < shape->width, load_labels(args, at), labels);
                colours = load_colours(&args->guide, at);
            }
            store_f32(tile->labels + ORIGIN + y * STRIDE + x, labels);
            store_i32(tile->colours + ORIGIN + y * STRIDE + x, colours);
        }
}

/* Few pixels lie on an edge, so they are listed first and then share vectors. */
static void refine_tile(const struct labels_args *args, const struct label_tile *tile, int left,
                        int top)
{
    const struct plane *shape = &args->guide.planes[0];
    int width = MIN(TILE_WIDTH, shape->width - left), count = 0;
    int height = MIN(TILE_HEIGHT, shape->height - top);
    int32_t places[TILE_WIDTH * TILE_HEIGHT / 2 + LANES];
    float chosen[TILE_WIDTH * TILE_HEIGHT / 2];
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x += LANES) {
            int at = ORIGIN + y * STRIDE + x;
            uint32_t squares = 0x55555555U << (y + args->parity) % 2;
            for (uint32_t due = lane_bits(on_label_edge(args, tile, at)) & squares; due;
                 due &= due - 1)
                places[count++] = at + __builtin_ctz(due);
        }
    store_i32(places + count, splat_i(ORIGIN));
    for (int i = 0; i < count; i += LANES)
        store_f32(chosen + i, best_label(args, tile, load_i32(places + i)));
    for (int i = 0; i < count; i++)
        tile->labels[places[i]] = chosen[i];
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x += LANES)
            store_labels(args, (top + y) * shape->stride + left + x,
                         max_f(load_f32(tile->labels + ORIGIN + y * STRIDE + x), splat_f(0)));
}

static void refine(struct vision_stream *stream, const struct labels_args *args)
{
    (void)stream;
    _Alignas(64) float labels[TILE_AREA];
    _Alignas(64) int32_t colours[TILE_AREA];
    struct label_tile tile = {labels, colours, args->weights, STRIDE};
    for (int top = 0; top < args->guide.planes[0].height; top += TILE_HEIGHT)
        for (int left = 0; left < args->guide.planes[0].width; left += TILE_WIDTH) {
            load_tile(args, &tile, left, top);
            refine_tile(args, &tile, left, top);
        }
}

DEFINE_KERNELS(labels) = {.refine = refine};
