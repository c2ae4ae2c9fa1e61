/* A thumbnail of what the camera sees, and how two of them compare. Its size is fixed, so views
 * of different resolutions can be compared. */
#pragma once

#include "base/geometry.h"
#include "gpu/vision.h"

enum {
    VIEW_WIDTH = 64,
    VIEW_HEIGHT = 48,
    VIEW_SIZE = VIEW_WIDTH * VIEW_HEIGHT,
};

struct view {
    int32_t cell_count; /* of the grid it was taken from; `detail` depends on it */
    float brightness[VIEW_SIZE];
    float detail[VIEW_SIZE]; /* strength of what is too fine for `brightness` to show */
};

/* Judged block by block over the textured parts of the reference, so that things passing by and
 * uneven light count for little. */
struct view_likeness {
    float matched;     /* share of blocks whose edges are where they were */
    float correlation; /* of the edges: near 0 for another place */
    float contrast;    /* relative to the reference */
    float sharpness;   /* relative to the reference, at equal contrast */
};

/* The blocks of a view that a privacy area touches, a bit each. They say nothing of the camera:
 * the area's edge stays sharp and in place whatever happens to the lens. */
typedef uint64_t hidden_blocks;
hidden_blocks view_blocks_under(const struct polygon *area);
bool view_hides(hidden_blocks hidden, int x, int y);

void view_take(struct view *view, const struct vision_cells *cells);

/* Moves `reference` toward `view` by the share `rate`. */
void view_learn(struct view *reference, const struct view *view, float rate);

/* False when the reference has too little texture to judge by. */
bool view_compare(const struct view *reference, const struct view *view, hidden_blocks hidden,
                  struct view_likeness *likeness);

/* Whether it shows nothing but noise, as a camera at full gain does in the dark. */
bool view_is_noise(const struct view *view, hidden_blocks hidden);

/* Whether `view` shows the reference displaced, and by what share of the picture. */
bool view_find_shift(const struct view *reference, const struct view *view, hidden_blocks hidden,
                     struct point *shift);

/* How much hue varies over the picture, in grey levels: near 0 under infrared, even if tinted. */
float view_colourfulness(const struct vision_cells *cells, hidden_blocks hidden);
