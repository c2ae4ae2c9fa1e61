#include "api/image/overlay.h"

#include "api/image/draw.h"

#include <libavutil/avstring.h>
#include <libavutil/common.h>
#include <math.h>
#include <stdio.h>

static struct color object_color(uint32_t id)
{
    static const uint32_t palette[] = {0x4ade80, 0xfacc15, 0xfb923c, 0xf472b6, 0xa3e635, 0x5eead4};
    return color_from_rgb(palette[id % (sizeof palette / sizeof *palette)]);
}

static void draw_rule(struct image *picture, const struct rule *rule)
{
    static const uint32_t colors[] = {[RULE_ZONE] = 0x38bdf8,
                                      [RULE_LINE] = 0xfbbf24,
                                      [RULE_IGNORE] = 0xa8a8b0,
                                      [RULE_PRIVACY] = 0xf87171};
    struct color color = color_from_rgb(colors[rule->kind]);
    const struct point *points = rule->shape.points;
    if (rule->shape.count < 2)
        return;
    draw_path(picture, points, rule->shape.count, color);
    draw_path(picture, (struct point[]){points[rule->shape.count - 1], points[0]}, 2, color);
    draw_label(picture, points[0], rule->name, color);
}

static void draw_object(struct image *picture, const struct tracked_object *object)
{
    char label[48];
    snprintf(label, sizeof label, "%u", object->id);
    if (object->label)
        av_strlcatf(label, sizeof label, " %s", object->label);
    if (object->distance_m > 0)
        av_strlcatf(label, sizeof label, " %.1fm", object->distance_m);
    struct color color = object_color(object->id);
    draw_box(picture, object->box, color);
    draw_label(picture, (struct point){object->box.x, object->box.y}, label, color);
}

static void draw_tracks(struct image *picture, const struct tracks *tracks, unsigned layers)
{
    struct color pale = color_from_rgb(0xc4b5fd);
    for (int i = 0; layers & OVERLAY_REJECTED && i < tracks->rejected_count; i++) {
        struct box box = tracks->rejected[i].box;
        draw_box(picture, box, pale);
        draw_label(picture, (struct point){box.x, box.y},
                   rejection_names[tracks->rejected[i].reason], pale);
    }
    for (int i = 0; layers & OVERLAY_TRAILS && i < tracks->object_count; i++) {
        const struct tracked_object *object = &tracks->objects[i];
        draw_path(picture, object->path, object->path_length, object_color(object->id));
    }
    for (int i = 0; layers & OVERLAY_POINTS && i < tracks->point_count; i++) {
        const struct tracked_point *point = &tracks->points[i];
        draw_dot(picture, (struct point){point->x, point->y},
                 point->object ? object_color(point->object) : color_from_rgb(0xffffff));
    }
    for (int i = 0; layers & OVERLAY_OBJECTS && i < tracks->object_count; i++)
        draw_object(picture, &tracks->objects[i]);
}

void overlay_draw(struct image *picture, const struct overlay *overlay)
{
    if (overlay->layers & OVERLAY_MASK && overlay->mask && overlay->mask->planes[0])
        draw_mask(picture, overlay->mask, color_from_rgb(0xff2d55));
    for (int i = 0; overlay->layers & OVERLAY_RULES && i < overlay->rule_count; i++)
        draw_rule(picture, &overlay->rules[i]);
    if (overlay->tracks)
        draw_tracks(picture, overlay->tracks, overlay->layers);
}

void overlay_selection(struct image *picture, const struct image *mask)
{
    draw_mask(picture, mask, color_from_rgb(0x22d3ee));
}

enum {
    HEAT_LEVELS = 256,
    HEAT_STRIP = 512, /* blocks drawn at a time */
};

static void make_heat_ramp(struct tint ramp[HEAT_LEVELS])
{
    static const uint32_t stops[] = {0x2563eb, 0x22d3ee, 0xfacc15, 0xf97316, 0xdc2626};
    for (int level = 0; level < HEAT_LEVELS; level++) {
        int stop = level / 64, share = level % 64;
        struct color from = color_from_rgb(stops[stop]), to = color_from_rgb(stops[stop + 1]);
        ramp[level].color = (struct color){from.y + (to.y - from.y) * share / 64,
                                           from.u + (to.u - from.u) * share / 64,
                                           from.v + (to.v - from.v) * share / 64};
        ramp[level].opacity = level < 80 ? level * 2 : 160;
    }
}

/* The two cells whose centres lie around a pixel, and the share of the second. */
struct between {
    int first, second;
    float share;
};

static struct between cells_around(int pixel, int pixels, int cells)
{
    float position = (pixel + 0.5f) * cells / pixels - 0.5f;
    int first = position;
    return (struct between){first, first + (first + 1 < cells),
                            position < 0 ? 0 : position - first};
}

static float interpolate(const float *row, struct between at)
{
    return row[at.first] + (row[at.second] - row[at.first]) * at.share;
}

void overlay_heat(struct image *picture, const float *cells, int columns, int rows)
{
    float most = 0;
    for (int i = 0; i < columns * rows; i++)
        most = fmaxf(most, cells[i]);
    if (!(most > 0))
        return;
    struct tint ramp[HEAT_LEVELS], tints[HEAT_STRIP];
    make_heat_ramp(ramp);
    float scale = (HEAT_LEVELS - 1) * (HEAT_LEVELS - 1) / most;
    int width = image_row_bytes(picture, 1), height = image_rows(picture, 1);
    for (int left = 0; left < width; left += HEAT_STRIP) {
        int count = FFMIN(HEAT_STRIP, width - left), upper_row = -1;
        float upper[HEAT_STRIP] = {0}, lower[HEAT_STRIP] = {0};
        for (int y = 0; y < height; y++) {
            struct between down = cells_around(y, height, rows);
            for (int x = 0; down.first != upper_row && x < count; x++) {
                struct between across = cells_around(left + x, width, columns);
                upper[x] = scale * interpolate(cells + (size_t)down.first * columns, across);
                lower[x] = scale * interpolate(cells + (size_t)down.second * columns, across);
            }
            upper_row = down.first;
            /* The square root keeps a path visible beside a spot where somebody stood for an hour.
             */
            for (int x = 0; x < count; x++) {
                float heat = upper[x] + (lower[x] - upper[x]) * down.share;
                tints[x] = ramp[heat > 0 ? (int)sqrtf(heat) : 0];
            }
            draw_tints(picture, left, y, tints, count);
        }
    }
}
