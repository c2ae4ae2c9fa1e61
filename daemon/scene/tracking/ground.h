/* The empty scene's brightness in cells, to tell whether it shows through a blob. Light, however
 * hard its edge, leaves the ground's texture in place; an object hides it. */
#pragma once

#include "daemon/scene/tracking/frame.h"

/* All zero means unknown. */
struct ground {
    float learned_s, unlearned_s;
    float brightness[VISION_MAX_CELLS * VISION_MAX_CELLS];
};

void ground_forget(struct ground *ground);

/* Call once per frame. */
void ground_learn(struct ground *ground, const struct tracking_frame *frame);

/* Of the foreground in `box`: 1 for the ground under another light, about 0 for anything else and
 * for what is too small to tell. */
float ground_showing(const struct ground *ground, const struct vision_cells *cells, struct box box);

/* The share of that foreground's difference from the ground that cancels out: 1 where it darkens
 * one place by as much as it brightens another, as leaves do that have only changed places. */
float ground_balance(const struct ground *ground, const struct vision_cells *cells, struct box box);
