/* Shapes in fractions of the picture: 0..1 from the top left. */
#pragma once

#include "base/error.h"

#include <math.h>
#include <stdint.h>

enum {
    POLYGON_MAX_POINTS = 128
};

struct point {
    float x, y;
};

struct box {
    float x, y, width, height;
};

/* Closed by itself: the first point is not repeated. Either winding. */
struct polygon {
    int count;
    struct point points[POLYGON_MAX_POINTS];
};

static inline float point_distance(struct point a, struct point b)
{
    float dx = a.x - b.x, dy = a.y - b.y;
    return sqrtf(dx * dx + dy * dy);
}

/* The distance of `point` from the endless line through two different points. Positive on the
 * right of somebody who looks at the picture and follows the line from `from` to `to`. */
float line_offset(struct point from, struct point to, struct point point);

float line_segment_distance(struct point from, struct point to, struct point point);

/* Whether the segments a-b and c-d share a point, ends included. */
bool line_segments_cross(struct point a, struct point b, struct point c, struct point d);

/* Where an object stands: the bottom centre of its box. */
static inline struct point box_foot(struct box box)
{
    return (struct point){box.x + box.width / 2, box.y + box.height};
}

static inline struct point box_centre(struct box box)
{
    return (struct point){box.x + box.width / 2, box.y + box.height / 2};
}

float box_area(struct box box);
/* Edges count as inside. */
bool box_contains(struct box box, struct point point);
/* The area that both cover. */
float box_overlap(struct box a, struct box b);
/* Intersection over union; 0 for two empty boxes. */
float box_iou(struct box a, struct box b);
/* The smallest box around both. */
struct box box_union(struct box a, struct box b);
/* From fractions of `view` to fractions of the picture that holds it. */
struct box box_in_view(struct box box, struct box view);
/* `from` at a share of 0, and `to` at 1. */
struct box box_between(struct box from, struct box to, float share);

/* Accepts a simple polygon: three or more points, some area, no edge that touches another. */
bool polygon_check(const struct polygon *polygon, struct error *error);

/* Edges count as inside, so a zone drawn to the picture's border holds objects that stand on it. */
bool polygon_contains(const struct polygon *polygon, struct point point);

/* The distance to the nearest edge, from inside or outside. */
float polygon_edge_distance(const struct polygon *polygon, struct point point);

/* Sets to 255 each pixel of `mask` (tight rows) whose centre is inside, and leaves the others. */
void polygon_fill(const struct polygon *polygon, uint8_t *mask, int width, int height);
/* The same for every pixel that it touches, however thin it is, and for some beside those. */
void polygon_cover(const struct polygon *polygon, uint8_t *mask, int width, int height);
