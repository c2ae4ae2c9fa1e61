/* Reading incidents. See history_service for the contracts. */
#pragma once

#include "daemon/store/history/region.h"

/* The incidents that a search finds, one after another. */
struct incident_cursor {
    struct sql *sql;
    const struct incident_query *query;
    sqlite3_stmt *row;
    struct region region;
};

struct incident_cursor incident_search(struct sql *sql, const struct incident_query *query);

/* Fills only what needs no look at every event: all but `event_count`, the rules, the classes, the
 * picture and `has_clip`. The moment is zeroed unless the search has found one. */
bool incident_next(struct incident_cursor *cursor, struct incident *out);

/* Fills the rest. */
void incident_describe(struct sql *sql, struct incident *incident);

/* The whole of it. False, with ERROR_NOT_FOUND, when there is no such incident. */
bool incident_read(struct sql *sql, int64_t id, struct incident *out, struct error *error);

/* Returns how many it found. */
int incident_read_events(struct sql *sql, int64_t id, struct event *out, int capacity);

/* As trail_event_paths(), for the objects of all its events. */
bool incident_paths(struct sql *sql, const struct incident *incident, struct object_path **out,
                    int *count, struct error *error);
