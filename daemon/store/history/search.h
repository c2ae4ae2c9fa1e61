/* Lists of events. See history_service for the contracts. */
#pragma once

#include "daemon/store/history/region.h"

struct id_range {
    int64_t first, last;
};

/* Every event that overlaps the period has its id in this range, however the clock has stepped. */
struct id_range search_ids_of_period(struct sql *sql, double since, double until);
/* Cuts a range to `after_id` and `before_id`. */
struct id_range search_ids_of_page(struct id_range ids, const struct event_query *query);

/* To append to a query that binds the set as ?5. */
const char *search_camera_condition(const struct camera_set *cameras);

/* All events that a search finds, one after another, with what the index knows of them. */
struct event_cursor {
    struct sql *sql;
    const struct event_query *query;
    sqlite3_stmt *row;
    struct region region;
};

struct event_match {
    int64_t id;
    const char *camera; /* valid until the next one */
    enum event_type type;
    double start_time, end_time;
    bool open;
    struct moment hit;
};

struct event_cursor search_begin(struct sql *sql, const struct event_query *query);
bool search_next(struct event_cursor *cursor, struct event_match *out);

/* Lists EVENT_COLUMNS of a camera's events that overlap a period, oldest first. */
sqlite3_stmt *search_camera(struct sql *sql, const char *camera, double since, double until);

/* The same in no order, of those that hold at one time, among the camera's last four incidents
 * then. */
sqlite3_stmt *search_instant(struct sql *sql, const char *camera, double time);

/* Returns how many it found. */
int search_events(struct sql *sql, const struct event_query *query, struct event *out);
