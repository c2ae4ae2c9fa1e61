#include "daemon/store/history/region.h"

#include <libavutil/common.h>

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Reading this much more than an event needs usually covers the other events of its walk. */
static const double READ_AHEAD_S = 15;

/* Another event's box is that of its best picture, which spans the room between its objects. */
static bool box_is_one_thing(enum event_type type)
{
    return type == EVENT_OBJECT_LEFT || type == EVENT_OBJECT_REMOVED;
}

/* When it first does, or NAN. */
static double piece_touches(const struct trail_piece *piece, int first, struct box box)
{
    struct trail_sample bounds = {.left = UINT16_MAX, .top = UINT16_MAX};
    for (int i = first; i < piece->count; i++) {
        bounds.left = FFMIN(bounds.left, piece->samples[i].left);
        bounds.top = FFMIN(bounds.top, piece->samples[i].top);
        bounds.right = FFMAX(bounds.right, piece->samples[i].right);
        bounds.bottom = FFMAX(bounds.bottom, piece->samples[i].bottom);
    }
    struct trail_sample edges = trail_sample(box, 0);
    if (bounds.left > edges.right || bounds.top > edges.bottom || bounds.right < edges.left ||
        bounds.bottom < edges.top)
        return NAN;
    for (int i = first; i < piece->count; i++) {
        struct trail_sample from = piece->samples[FFMAX(i - 1, first)], to = piece->samples[i];
        double share = trail_first_touch(trail_box(from), trail_box(to), box);
        if (share >= 0)
            return piece->time + (from.offset_ms + share * (to.offset_ms - from.offset_ms)) / 1000;
    }
    return NAN;
}

static bool any_piece_touches(const struct region *region, struct sql *sql, double since,
                              double until)
{
    struct trail_piece piece;
    sqlite3_stmt *query = trail_query(sql, region->camera, since, until);
    while (trail_next(sql, query, &piece)) {
        if (!isnan(piece_touches(&piece, 0, region->box)))
            return true;
    }
    return false;
}

bool region_may_match(struct region *region, struct sql *sql, const char *camera,
                      enum event_type type, struct trail_period period)
{
    if (box_is_one_thing(type))
        return true;
    struct trail_period *clear = &region->clear;
    double since = period.since - READ_AHEAD_S, until = period.until + READ_AHEAD_S;
    if (strcmp(region->camera, camera) != 0 || until < clear->since || since > clear->until) {
        snprintf(region->camera, sizeof region->camera, "%s", camera);
        *clear = (struct trail_period){since, since};
    }
    if (period.since < clear->since) {
        if (any_piece_touches(region, sql, since, clear->since))
            return true;
        clear->since = since;
    }
    if (period.until > clear->until) {
        if (any_piece_touches(region, sql, clear->until, until))
            return true;
        clear->until = until;
    }
    return false;
}

bool region_matches(const struct region *region, struct sql *sql, struct event *event)
{
    if (box_is_one_thing(event->type) &&
        trail_first_touch(event->box, event->box, region->box) >= 0)
        return true;
    struct trail_piece piece;
    struct trail_period period = trail_period(event->start_time, event->end_time);
    struct trail_span span = trail_event_span(sql, event);
    sqlite3_stmt *query = trail_query(sql, event->camera, period.since, period.until);
    struct moment *hit = &event->hit;
    /* A piece that begins later may still touch it sooner. */
    while (event->object_count && trail_next(sql, query, &piece) &&
           !(hit->object && piece.time > hit->time)) {
        if (event_object_index(event, piece.object) < 0)
            continue;
        double time = piece_touches(&piece, trail_cut(&piece, span), region->box);
        if (time < (hit->object ? hit->time : INFINITY))
            *hit = (struct moment){piece.object, time};
    }
    return hit->object;
}
