/* Events, their snapshots and the log of their starts and ends, as rows. */
#pragma once

#include "daemon/store/state.h"

/* Names an event until the writer has given it an id. */
struct event_token {
    unsigned camera_serial;
    uint64_t key;
};

struct event_record {
    struct event_token token;
    uint64_t cells;                    /* see trail_cells() */
    double video_start_s, video_end_s; /* monotonic */
    struct event event;                /* last, as its unused objects are not queued */
};

/* Queues the event's whole state. The first record of a token logs a start, and the first that is
 * not open logs an end. False when the queue had no room for it. */
bool event_table_submit(struct store *store, const struct event_record *record,
                        enum job_class class);

/* `box` is what the picture shows, and becomes the event's; NULL leaves the event's as it is. */
void event_table_submit_snapshot(struct store *store, struct event_token token,
                                 const struct box *box, const uint8_t *jpeg, size_t size);

/* Prepares a newly opened database, and ends the events that are open in it. Returns how many. */
int event_table_recover(struct store *store);

/* What event_from_row() reads, for a query in which the table `events` is called `e`. */
#define EVENT_COLUMNS                                                                        \
    "e.id, e.camera, e.type, e.rule, e.start_time, e.end_time, e.open, e.objects, e.x, e.y," \
    " e.width, e.height, e.direction, e.kind, e.shift_x, e.shift_y, e.cause, e.ended_by"

enum {
    EVENT_COLUMN_COUNT = 18
};

/* All but `has_snapshot` and `has_clip`, which event_find_evidence() looks up. */
void event_from_row(sqlite3_stmt *row, struct event *out);
void event_find_evidence(struct sql *sql, struct event *event);

/* False, with ERROR_NOT_FOUND, when there is no such event. */
bool event_read(struct sql *sql, int64_t id, struct event *out, struct error *error);

/* The index of a column's text in a table of names; 0 when it is not there. */
int name_index(sqlite3_stmt *row, int column, const char *const *names, int count);
