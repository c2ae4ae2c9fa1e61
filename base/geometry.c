#include "base/geometry.h"

#include <math.h>
#include <string.h>

/* Far below a pixel, and above the rounding of a float near 1. */
static const float on_edge = 1e-6F;

/* Twice the signed area of the triangle; positive when it turns clockwise on the screen. */
static double turn(struct point a, struct point b, struct point c)
{
    return ((double)b.x - a.x) * ((double)c.y - a.y) - ((double)b.y - a.y) * ((double)c.x - a.x);
}

float line_offset(struct point from, struct point to, struct point point)
{
    return turn(from, to, point) / point_distance(from, to);
}

float line_segment_distance(struct point from, struct point to, struct point point)
{
    float dx = to.x - from.x, dy = to.y - from.y;
    float squared = dx * dx + dy * dy;
    float along = (point.x - from.x) * dx + (point.y - from.y) * dy;
    if (along <= 0)
        return point_distance(from, point);
    if (along >= squared)
        return point_distance(to, point);
    return fabsf(line_offset(from, to, point));
}

bool line_segments_cross(struct point a, struct point b, struct point c, struct point d)
{
    if (line_segment_distance(a, b, c) <= on_edge || line_segment_distance(a, b, d) <= on_edge ||
        line_segment_distance(c, d, a) <= on_edge || line_segment_distance(c, d, b) <= on_edge)
        return true;
    return turn(a, b, c) * turn(a, b, d) < 0 && turn(c, d, a) * turn(c, d, b) < 0;
}

float box_area(struct box box)
{
    return box.width * box.height;
}

bool box_contains(struct box box, struct point point)
{
    return point.x >= box.x && point.x <= box.x + box.width && point.y >= box.y &&
           point.y <= box.y + box.height;
}

float box_overlap(struct box a, struct box b)
{
    float width = fminf(a.x + a.width, b.x + b.width) - fmaxf(a.x, b.x);
    float height = fminf(a.y + a.height, b.y + b.height) - fmaxf(a.y, b.y);
    return width > 0 && height > 0 ? width * height : 0;
}

float box_iou(struct box a, struct box b)
{
    float overlap = box_overlap(a, b);
    return overlap > 0 ? overlap / (box_area(a) + box_area(b) - overlap) : 0;
}

struct box box_in_view(struct box box, struct box view)
{
    return (struct box){view.x + box.x * view.width, view.y + box.y * view.height,
                        box.width * view.width, box.height * view.height};
}

struct box box_between(struct box from, struct box to, float share)
{
    return (struct box){from.x + share * (to.x - from.x), from.y + share * (to.y - from.y),
                        from.width + share * (to.width - from.width),
                        from.height + share * (to.height - from.height)};
}

struct box box_union(struct box a, struct box b)
{
    float x = fminf(a.x, b.x), y = fminf(a.y, b.y);
    return (struct box){x, y, fmaxf(a.x + a.width, b.x + b.width) - x,
                        fmaxf(a.y + a.height, b.y + b.height) - y};
}

static struct point corner(const struct polygon *polygon, int index)
{
    return polygon->points[index < polygon->count ? index : index - polygon->count];
}

bool polygon_check(const struct polygon *polygon, struct error *error)
{
    int count = polygon->count;
    if (count < 3)
        return error_set(error, ERROR_INVALID, "an area needs at least 3 points, not %d", count);
    for (int i = 0; i < count; i++) {
        struct point a = corner(polygon, i), b = corner(polygon, i + 1), c = corner(polygon, i + 2);
        if (line_segment_distance(a, b, c) <= on_edge || line_segment_distance(b, c, a) <= on_edge)
            return error_set(error, ERROR_INVALID,
                             "the outline repeats a point or doubles back at point %d",
                             (i + 1) % count + 1);
    }
    for (int i = 0; i < count; i++)
        for (int j = i + 2; j < (i == 0 ? count - 1 : count); j++)
            if (line_segments_cross(corner(polygon, i), corner(polygon, i + 1), corner(polygon, j),
                                    corner(polygon, j + 1)))
                return error_set(error, ERROR_INVALID,
                                 "the edges from point %d and from point %d cross; list the "
                                 "points in order around the area",
                                 i + 1, j + 1);
    return true;
}

/* Where the edges cut the horizontal line at `y`, in ascending order. The count is even. */
static int cuts_at(const struct polygon *polygon, float y, float cuts[POLYGON_MAX_POINTS])
{
    int count = 0;
    for (int i = 0; i < polygon->count; i++) {
        struct point a = corner(polygon, i), b = corner(polygon, i + 1);
        if ((a.y > y) == (b.y > y))
            continue;
        float x = a.x + (y - a.y) / (b.y - a.y) * (b.x - a.x);
        int at = count++;
        for (; at > 0 && cuts[at - 1] > x; at--)
            cuts[at] = cuts[at - 1];
        cuts[at] = x;
    }
    return count;
}

/* Or nearly so. It spares most edges the measuring. */
static bool is_between(float value, float a, float b)
{
    float margin = 2 * on_edge;
    return (value >= a - margin || value >= b - margin) &&
           (value <= a + margin || value <= b + margin);
}

bool polygon_contains(const struct polygon *polygon, struct point point)
{
    float cuts[POLYGON_MAX_POINTS];
    int count = cuts_at(polygon, point.y, cuts);
    for (int i = 0; i + 1 < count; i += 2)
        if (point.x >= cuts[i] && point.x <= cuts[i + 1])
            return true;
    for (int i = 0; i < polygon->count; i++) {
        struct point a = corner(polygon, i), b = corner(polygon, i + 1);
        if (is_between(point.x, a.x, b.x) && is_between(point.y, a.y, b.y) &&
            line_segment_distance(a, b, point) <= on_edge)
            return true;
    }
    return false;
}

float polygon_edge_distance(const struct polygon *polygon, struct point point)
{
    float nearest = INFINITY;
    for (int i = 0; i < polygon->count; i++) {
        float distance = line_segment_distance(corner(polygon, i), corner(polygon, i + 1), point);
        nearest = distance < nearest ? distance : nearest;
    }
    return nearest;
}

void polygon_fill(const struct polygon *polygon, uint8_t *mask, int width, int height)
{
    for (int row = 0; row < height; row++) {
        float cuts[POLYGON_MAX_POINTS];
        int count = cuts_at(polygon, (row + 0.5F) / height, cuts);
        for (int i = 0; i + 1 < count; i += 2) {
            int first = fmaxf(ceilf(cuts[i] * width - 0.5F), 0);
            int end = fminf(floorf(cuts[i + 1] * width + 0.5F), width);
            if (end > first)
                memset(mask + (size_t)row * width + first, 255, end - first);
        }
    }
}

static int pixel_at(float position, int side)
{
    return (int)fminf(fmaxf(position, 0), side - 1);
}

/* Steps of half a pixel along each edge, which each set the pixels within half a pixel. */
void polygon_cover(const struct polygon *polygon, uint8_t *mask, int width, int height)
{
    polygon_fill(polygon, mask, width, height);
    for (int i = 0; i < polygon->count; i++) {
        struct point from = corner(polygon, i), to = corner(polygon, i + 1);
        float dx = (to.x - from.x) * width, dy = (to.y - from.y) * height;
        int steps = 1 + (int)(2 * hypotf(dx, dy));
        for (int step = 0; step <= steps; step++) {
            float x = from.x * width + dx * step / steps, y = from.y * height + dy * step / steps;
            int left = pixel_at(x - 0.5F, width), right = pixel_at(x + 0.5F, width);
            for (int row = pixel_at(y - 0.5F, height); row <= pixel_at(y + 0.5F, height); row++)
                memset(mask + (size_t)row * width + left, 255, right - left + 1);
        }
    }
}
