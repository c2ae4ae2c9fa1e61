/* Where, and in what sizes, blobs come and go without ever being objects: rain, water, leaves. */
#pragma once

#include "daemon/scene/tracking/track.h"

enum {
    CLUTTER_COLUMNS = 8,
    CLUTTER_ROWS = 6,
    CLUTTER_SIZES = 10, /* each class is twice the size of the one before */
};

/* Fading counts by size, of all blobs and of the bold ones: compression noise is faint, and says
 * nothing against a bold blob. */
struct clutter_counts {
    float all[CLUTTER_SIZES], bold[CLUTTER_SIZES];
};

/* All zero is a valid start. */
struct clutter {
    float watched_s;
    struct clutter_counts failures[CLUTTER_ROWS][CLUTTER_COLUMNS];
};

void clutter_advance(struct clutter *clutter, float elapsed_s);

void clutter_note_failure(struct clutter *clutter, struct box box, const struct traits *traits,
                          const struct tracking_frame *frame);

/* Failures a second, in its tile, of candidates that could be taken for this one. */
float clutter_around(const struct clutter *clutter, struct box box, const struct traits *traits,
                     const struct tracking_frame *frame);
