#include "daemon/scene/tracking/vicinity.h"

#include <string.h>

enum {
    SAMPLES = 1000,
    LEAST_MARGIN_CELLS = 2,
};

void last_picture_keep(struct last_picture *last, const struct tracking_frame *frame)
{
    const struct vision_cells *cells = &frame->motion->cells;
    if (last->known && frame->now_s - last->taken_s < tuning.picture_interval_s)
        return;
    memcpy(last->brightness, cells->brightness, (size_t)cells->width * cells->height);
    last->known = true;
    last->taken_s = frame->now_s;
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
    float inner = 0, inner_cells = 0, outer = 0, outer_cells = 0, net = 0, gross = 0;
    for (int y = range.top; y < range.bottom; y += stride) {
        for (int x = range.left; x < range.right; x += stride) {
            int index = y * cells->width + x;
            if (frame->ignored_cells[index])
                continue;
            float step = (float)(cells->brightness[index] - last->brightness[index]);
            float foreground = (float)cells->foreground[index] / UINT8_MAX;
            if (y >= under.top && y < under.bottom && x >= under.left && x < under.right) {
                inner += foreground * step * step;
                inner_cells += foreground;
            } else if (foreground == 0) {
                outer += step * step;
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
