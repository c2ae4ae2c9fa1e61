/* Groups events into incidents. A new event joins its camera's latest incident or begins the next,
 * so an incident is the camera's events from its own id up to `last_event`. */
#pragma once

#include "daemon/store/state.h"

/* For a query in which the table `incidents` is called `i`, and `events` is called `e`. */
#define EVENT_IS_IN_INCIDENT "e.camera = i.camera AND e.id BETWEEN i.id AND i.last_event"

/* An event whose row has just been written. */
struct incident_member {
    const struct event *event;
    int64_t id;
    uint64_t cells;
    double video_start_s, video_end_s; /* on the store's clock */
    bool is_new, has_new_objects, begins_incident;
};

void incident_table_note(struct sql *sql, const struct incident_member *member);

/* For an event that a crash left open. */
void incident_table_close(struct sql *sql, const char *camera, int64_t event, double end_time);

/* Groups the events of a database whose format had no incidents. */
void incident_table_fill(struct sql *sql);

/* 0 for none. */
int64_t incident_of_event(struct sql *sql, const char *camera, int64_t event);

/* Lists EVENT_COLUMNS of an incident's events, oldest first: one rule's, or with NULL all. */
sqlite3_stmt *incident_table_events(struct sql *sql, int64_t incident, const char *rule);

/* ERROR_NOT_FOUND. */
bool incident_is_unknown(int64_t id, struct error *error);
