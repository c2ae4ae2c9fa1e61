#include "daemon/scene/tracking/vicinity.h"

#include <string.h>

enum {
    SAMPLES = 1000,
    LEAST_MARGIN_CELLS = 2,
};

bool last_picture_is_due(const struct last_picture *last, const struct tracking_frame *frame)
{
    return !last->known || frame->now_s - last->taken_s >= tuning.picture_interval_s;
}

void last_picture_keep(struct last_picture *last, const struct tracking_frame *frame)
{
    const struct vision_cells *cells = &frame->motion->cells;
    if (!last_picture_is_due(last, frame))
        return;
    memcpy(last->brightness, cells->brightness, (size_t)cells->width * cells->height);
    last->known = true;
    last->taken_s = frame->now_s;
}

static bool holds(struct cell_range range, int x, int y)
{
    return y >= range.top && y < range.bottom && x >= range.left && x < range.right;
}

/* By how much the background in `range`, outside `under`, has brightened as a whole: a lamp that
 * comes on, or a step of the exposure, is no unrest. */
static float common_gain(const struct last_picture *last, struct cell_range range,
                         struct cell_range under, const struct tracking_frame *frame)
{
    const struct vision_cells *cells = &frame->motion->cells;
    int stride = cell_stride(range, SAMPLES);
    float now = 1, before = 1;
    for (int y = range.top; y < range.bottom; y += stride) {
        for (int x = range.left; x < range.right; x += stride) {
            int index = y * cells->width + x;
            if (frame->ignored_cells[index] || cells->foreground[index] || holds(under, x, y))
                continue;
            now += (float)cells->brightness[index];
            before += (float)last->brightness[index];
        }
    }
    return now / before;
}

struct vicinity vicinity_of(const struct last_picture *last, struct box box, struct point velocity,
                            const struct tracking_frame *frame)
{
    if (!last->known)
        return (struct vicinity){0};
    const struct vision_cells *cells = &frame->motion->cells;
    struct point origin =
        point_along(box_centre(box), velocity, (float)(last->taken_s - frame->now_s));
    struct box way = box_union(box, box_around(origin, box.width, box.height));
    float margin =
        greater(tuning.vicinity_size * box_size(box), (float)(LEAST_MARGIN_CELLS * cells->side));
    struct cell_range under = cells_under(way, cells);
    struct cell_range range = cells_under(box_grown(way, margin), cells);
    int stride = cell_stride(range, SAMPLES);
    float gain = common_gain(last, range, under, frame);
    float inner = 0, inner_cells = 0, outer = 0, outer_cells = 0, net = 0, gross = 0;
    for (int y = range.top; y < range.bottom; y += stride) {
        for (int x = range.left; x < range.right; x += stride) {
            int index = y * cells->width + x;
            if (frame->ignored_cells[index])
                continue;
            float step = (float)(cells->brightness[index] - last->brightness[index]);
            float own = (float)cells->brightness[index] - gain * (float)last->brightness[index];
            float foreground = (float)cells->foreground[index] / UINT8_MAX;
            if (holds(under, x, y)) {
                inner += foreground * own * own;
                inner_cells += foreground;
            } else if (foreground == 0) {
                outer += own * own;
                outer_cells++;
            }
            net += step;
            gross += fabsf(step);
        }
    }
    return (struct vicinity){.inner_change = inner / greater(inner_cells, 1),
                             .outer_change = outer / greater(outer_cells, 1),
                             .flare = fabsf(net) / greater(gross, 1)};
}
