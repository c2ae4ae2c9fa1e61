/* What an object looks like: its mean colour in a few bands from top to bottom. */
#pragma once

#include "daemon/scene/tracking/frame.h"

enum {
    APPEARANCE_BANDS = 8
};

struct colour {
    float channel[3];
};

/* All zero means unknown. */
struct appearance {
    struct colour colour[APPEARANCE_BANDS];
    float weight[APPEARANCE_BANDS]; /* 0..1: how well the band has been seen */
};

static inline struct colour cell_colour(const struct vision_cells *cells, int index)
{
    if (!cells->colour[0])
        return (struct colour){{cells->brightness[index]}};
    return (struct colour){
        {cells->brightness[index], cells->colour[0][index], cells->colour[1][index]}};
}

/* 0 for the same colour, rising to 1 for unrelated ones. */
static inline float colour_difference(struct colour a, struct colour b)
{
    float brightness = (a.channel[0] - b.channel[0]) * (1 / tuning.brightness_scale);
    float blue = (a.channel[1] - b.channel[1]) * (1 / tuning.hue_scale);
    float red = (a.channel[2] - b.channel[2]) * (1 / tuning.hue_scale);
    float squared = brightness * brightness + blue * blue + red * red;
    return squared / (1 + squared);
}

/* Of the foreground in `box`. */
struct appearance appearance_measure(const struct vision_cells *cells, struct box box);

void appearance_learn(struct appearance *appearance, const struct appearance *seen, float rate);

/* On the scale of colour_difference(); middling when either is unknown. */
float appearance_difference(const struct appearance *a, const struct appearance *b);
