#include "daemon/scene/tracking/outline.h"

void outline_measure(struct outline *outline, const struct vision_cells *cells, struct box box)
{
    struct cell_range range = outline->range = cells_under(box, cells);
    int width = range.right - range.left, columns[VISION_MAX_CELLS] = {0};
    for (int y = range.top; y < range.bottom; y++) {
        const uint8_t *row = cells->foreground + (size_t)y * cells->width + range.left;
        int sum = 0;
        for (int x = 0; x < width; x++) {
            columns[x] += row[x];
            sum += row[x];
        }
        outline->rows[y - range.top] = (float)sum / 255;
    }
    for (int x = 0; x < width; x++)
        outline->columns[x] = (float)columns[x] / 255;
}

float outline_area(const struct vision_cells *cells, struct box box)
{
    struct outline outline;
    outline_measure(&outline, cells, box);
    float sum = 0;
    for (int y = 0; y < outline.range.bottom - outline.range.top; y++)
        sum += outline.rows[y];
    return sum * (float)(cells->side * cells->side);
}

/* Narrows `start` and `length`, in pixels, to the part of the profile that is not thin. */
static void trim_axis(const float *profile, int first_cell, int count, float thin, float side,
                      float *start, float *length)
{
    float sum = 0, squares = 0;
    for (int i = 0; i < count; i++) {
        sum += profile[i];
        squares += profile[i] * profile[i];
    }
    if (count < 4 || sum == 0)
        return;
    float least = thin * squares / sum;
    int first = 0, last = count - 1;
    while (profile[first] < least)
        first++;
    while (profile[last] < least)
        last--;
    float end = lesser(*start + *length, ((float)(first_cell + last) + 1.5f) * side);
    *start = greater(*start, ((float)(first_cell + first) - 0.5f) * side);
    *length = end - *start;
}

struct box outline_trim(const struct vision_cells *cells, struct box box)
{
    struct outline outline;
    const struct cell_range *range = &outline.range;
    outline_measure(&outline, cells, box);
    trim_axis(outline.columns, range->left, range->right - range->left, tuning.thin_column,
              (float)cells->side, &box.x, &box.width);
    outline_measure(&outline, cells, box);
    trim_axis(outline.rows, range->top, range->bottom - range->top, tuning.thin_row,
              (float)cells->side, &box.y, &box.height);
    return box;
}
