/* Events, their snapshots and the log of their starts and ends, as rows. */
#pragma once

#include "daemon/store/state.h"

/* Prepares a newly opened database, and ends the events that are open in it. Returns how many. */
int event_table_recover(struct store *store);

/* What event_from_row() reads, for a query in which the table `events` is called `e`. */
#define EVENT_COLUMNS                                                                        \
    "e.id, e.camera, e.type, e.rule, e.start_time, e.end_time, e.open, e.objects, e.x, e.y," \
    " e.width, e.height, e.direction, e.kind, e.shift_x, e.shift_y, e.cause, e.ended_by,"    \
    " e.classes, e.direction_name"

enum {
    EVENT_COLUMN_COUNT = 20
};

/* All but `incident`, `has_snapshot` and `has_clip`, which event_find_evidence() looks up. */
void event_from_row(sqlite3_stmt *row, struct event *out);
void event_find_evidence(struct sql *sql, struct event *event);
bool event_has_snapshot(struct sql *sql, int64_t id);

/* False, with ERROR_NOT_FOUND, when there is no such event. */
bool event_read(struct sql *sql, int64_t id, struct event *out, struct error *error);

/* The index of a column's text in a table of names; 0 when it is not there. */
int name_index(sqlite3_stmt *row, int column, const char *const *names, int count);

/* From four columns: x, y, width and height. */
struct box box_from_row(sqlite3_stmt *row, int column);
