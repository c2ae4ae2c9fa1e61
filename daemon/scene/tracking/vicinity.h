/* Whether a thing stands out from what lies around it. Wind, water, fog and light also change the
 * picture beside their blobs, too faintly for the mask; a body moves alone. */
#pragma once

#include "daemon/scene/tracking/frame.h"

/* The brightness of the cells a moment ago. From one frame to the next, a slow body would change
 * them less than noise does. All zero means unknown. */
struct last_picture {
    bool known;
    double taken_s;
    uint8_t brightness[VISION_MAX_CELLS * VISION_MAX_CELLS];
};

/* What has changed since the last picture. */
struct vicinity {
    float inner_change; /* the mean square, in grey levels, over the foreground in a box, */
    float outer_change; /* and over the background around it */
    /* The share of all change, in and around the box, that goes one way. What moves gives back
     * behind it what it takes ahead; a light that comes on does not. */
    float flare;
};

/* Whether this frame replaces it. */
bool last_picture_is_due(const struct last_picture *last, const struct tracking_frame *frame);

/* Call once per frame, after the last vicinity_of(). */
void last_picture_keep(struct last_picture *last, const struct tracking_frame *frame);

/* Of a box that moves at `velocity`, in pixels a second, together with the way that it came. */
struct vicinity vicinity_of(const struct last_picture *last, struct box box, struct point velocity,
                            const struct tracking_frame *frame);
