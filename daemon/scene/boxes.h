/* The tracker's small arithmetic on numbers, points and boxes, in any one unit. */
#pragma once

#include "base/geometry.h"

#include <math.h>

static inline float lesser(float a, float b)
{
    return a < b ? a : b;
}

static inline float greater(float a, float b)
{
    return a > b ? a : b;
}

static inline float clamped(float value, float low, float high)
{
    return lesser(greater(value, low), high);
}

/* Moves `value` toward `target` by the share `rate`. */
static inline void blend(float *value, float target, float rate)
{
    *value += rate * (target - *value);
}

/* Multiplies by `keep`, but stops short of the subnormal numbers, which are slow. */
static inline void fade(float *value, float keep)
{
    *value = fabsf(*value) > 1e-6f ? *value * keep : 0;
}

/* The rate for blend() that forgets with the time constant `memory_s`. */
static inline float blend_rate(float elapsed_s, float memory_s)
{
    return elapsed_s / (elapsed_s + memory_s);
}

static inline struct point point_minus(struct point a, struct point b)
{
    return (struct point){a.x - b.x, a.y - b.y};
}

/* `from` + `step` x `times`. */
static inline struct point point_along(struct point from, struct point step, float times)
{
    return (struct point){from.x + step.x * times, from.y + step.y * times};
}

static inline void blend_point(struct point *point, struct point target, float rate)
{
    blend(&point->x, target.x, rate);
    blend(&point->y, target.y, rate);
}

static inline float point_length(struct point a)
{
    return sqrtf(a.x * a.x + a.y * a.y);
}

static inline float box_right(struct box box)
{
    return box.x + box.width;
}

static inline float box_bottom(struct box box)
{
    return box.y + box.height;
}

static inline struct box box_around(struct point centre, float width, float height)
{
    return (struct box){centre.x - width / 2, centre.y - height / 2, width, height};
}

static inline struct box box_grown(struct box box, float margin)
{
    return box_around(box_centre(box), box.width + 2 * margin, box.height + 2 * margin);
}

/* The share of `part` that lies in `whole`. */
static inline float box_share_inside(struct box part, struct box whole)
{
    float shared = box_overlap(part, whole);
    return shared > 0 ? shared / box_area(part) : 0;
}
