#include "daemon/scene/tracking/ground.h"

enum {
    MIN_CELLS = 24,
    SAMPLES = 600,
};

void ground_forget(struct ground *ground)
{
    ground->learned_s = 0;
}

void ground_learn(struct ground *ground, const struct tracking_frame *frame)
{
    const struct vision_cells *cells = &frame->motion->cells;
    bool first = ground->learned_s == 0;
    ground->unlearned_s += frame->elapsed_s;
    if (frame->damaged || (!first && ground->unlearned_s < tuning.ground_interval_s))
        return;
    float update_s = frame->slept ? lesser(ground->unlearned_s, tuning.ground_memory_s)
                                  : tuning.ground_interval_s;
    ground->learned_s = lesser(ground->learned_s + update_s, tuning.ground_memory_s);
    ground->unlearned_s = 0;
    float rate = update_s / ground->learned_s;
    for (int i = 0, count = cells->width * cells->height; i < count; i++) {
        float share = first || !cells->foreground[i] ? rate : 0;
        ground->brightness[i] += share * ((float)cells->brightness[i] - ground->brightness[i]);
    }
}

/* The correlation of the two Laplacians, which ignore a beam's gradual fall, over the cells that
 * lie inside the outline with their four neighbours. */
float ground_showing(const struct ground *ground, const struct vision_cells *cells, struct box box)
{
    struct cell_range range = cells_under(box, cells);
    int stride = cell_stride(range, SAMPLES), width = cells->width, count = 0;
    float product = 0, seen_energy = 0, known_energy = 0, seen_sum = 0, known_sum = 0;
    for (int y = range.top + 1; y < range.bottom - 1; y += stride) {
        for (int x = range.left + 1; x < range.right - 1; x += stride) {
            int index = y * width + x;
            const uint8_t *inside = &cells->foreground[index], *now = &cells->brightness[index];
            if ((*inside & inside[-1] & inside[1] & inside[-width] & inside[width]) != UINT8_MAX)
                continue;
            const float *then = &ground->brightness[index];
            float seen = (float)(4 * *now - now[-1] - now[1] - now[-width] - now[width]);
            float known = 4 * *then - then[-1] - then[1] - then[-width] - then[width];
            product += seen * known;
            seen_energy += seen * seen + tuning.ground_noise;
            known_energy += known * known + tuning.ground_noise;
            seen_sum += (float)*now;
            known_sum += *then;
            count++;
        }
    }
    /* Somebody who was there from the start, and has hardly moved, also looks like the ground. */
    if (ground->learned_s == 0 || count < MIN_CELLS ||
        fabsf(seen_sum - known_sum) < tuning.ground_light * known_sum)
        return 0;
    return product / sqrtf(seen_energy * known_energy);
}

float ground_balance(const struct ground *ground, const struct vision_cells *cells, struct box box)
{
    struct cell_range range = cells_under(box, cells);
    int stride = cell_stride(range, SAMPLES);
    float net = 0, gross = 0;
    for (int y = range.top; y < range.bottom; y += stride) {
        for (int x = range.left; x < range.right; x += stride) {
            int index = y * cells->width + x;
            float difference = (float)cells->foreground[index] *
                               ((float)cells->brightness[index] - ground->brightness[index]);
            net += difference;
            gross += fabsf(difference);
        }
    }
    return ground->learned_s > 0 && gross > 0 ? 1 - fabsf(net) / gross : 0;
}
