#include "daemon/scene/tracking/appearance.h"

enum {
    SAMPLES = 400
};

struct appearance appearance_measure(const struct vision_cells *cells, struct box box)
{
    struct appearance seen = {0};
    struct cell_range range = cells_under(box, cells);
    int stride = cell_stride(range, SAMPLES);
    for (int y = range.top; y < range.bottom; y += stride) {
        float height = (((float)y + 0.5f) * (float)cells->side - box.y) / box.height;
        int band = (int)clamped(height * APPEARANCE_BANDS, 0, APPEARANCE_BANDS - 1);
        for (int x = range.left; x < range.right; x += stride) {
            int index = y * cells->width + x;
            /* A cell on the outline is partly background, and counts for much less. */
            float share = cells->foreground[index] * (1.0f / 255);
            float weight = share * share * share * share;
            struct colour colour = cell_colour(cells, index);
            for (int c = 0; c < 3; c++)
                seen.colour[band].channel[c] += weight * colour.channel[c];
            seen.weight[band] += weight;
        }
    }
    for (int band = 0; band < APPEARANCE_BANDS; band++) {
        for (int c = 0; c < 3 && seen.weight[band] > 0; c++)
            seen.colour[band].channel[c] /= seen.weight[band];
        seen.weight[band] /= seen.weight[band] + tuning.band_cells;
    }
    return seen;
}

void appearance_learn(struct appearance *appearance, const struct appearance *seen, float rate)
{
    for (int band = 0; band < APPEARANCE_BANDS; band++) {
        if (seen->weight[band] <= 0)
            continue;
        blend(&appearance->weight[band], seen->weight[band], rate);
        float share = lesser(rate * seen->weight[band] / (appearance->weight[band] + 1e-9f), 1);
        for (int c = 0; c < 3; c++)
            blend(&appearance->colour[band].channel[c], seen->colour[band].channel[c], share);
    }
}

float appearance_difference(const struct appearance *a, const struct appearance *b)
{
    float total = tuning.unknown_weight, sum = total * tuning.unknown_colour;
    for (int band = 0; band < APPEARANCE_BANDS; band++) {
        float weight = lesser(a->weight[band], b->weight[band]);
        sum += weight * colour_difference(a->colour[band], b->colour[band]);
        total += weight;
    }
    return sum / total;
}
