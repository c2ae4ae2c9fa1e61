/* Privacy areas in pictures that are not made of frames alone. Flow and disparity spread into an
 * area from around it, and a heat map has the paths from before it. Any thread. */
#pragma once

#include "api/image/image.h"
#include "config/settings.h"

/* Makes the privacy areas among `rules` black, or 0; in an IMAGE_FLOW, both parts of each vector
 * become `hidden_flow`. */
bool blackout_draw(struct image *image, const struct rule *rules, int rule_count, float hidden_flow,
                   struct error *error);
