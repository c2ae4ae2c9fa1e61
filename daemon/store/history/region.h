/* Tests events, one after another, for whether their objects touched a region. */
#pragma once

#include "daemon/store/history/trail.h"

/* Starts zeroed but for `box`, and serves one read transaction. */
struct region {
    struct box box;
    /* No piece of this camera that begins in this period touches the box. */
    char camera[NAME_SIZE];
    struct trail_period clear;
};

/* A first test, which needs only what the index knows of an event. False rules the event out.
 * Events that are close in time share their trails, so asking in order reads each piece once. */
bool region_may_match(struct region *region, struct sql *sql, const char *camera,
                      enum event_type type, struct trail_period period);

/* Sets event->hit, where a path says when. */
bool region_matches(const struct region *region, struct sql *sql, struct event *event);
