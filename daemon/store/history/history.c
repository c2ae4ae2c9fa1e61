/* The store as a history_service. Each call borrows a reader; one that fails hands back nothing. */
#include "base/clock.h"
#include "daemon/store/db/audit_table.h"
#include "daemon/store/db/event_table.h"
#include "daemon/store/db/reader.h"
#include "daemon/store/history/changes.h"
#include "daemon/store/history/counts.h"
#include "daemon/store/history/heat.h"
#include "daemon/store/history/incidents.h"
#include "daemon/store/history/rejections.h"
#include "daemon/store/history/search.h"
#include "daemon/store/history/suggestions.h"
#include "daemon/store/history/summary.h"
#include "daemon/store/history/trail.h"
#include "daemon/store/video/clip.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static bool list_events(void *store, const struct event_query *query, struct event *out, int *count,
                        struct error *error)
{
    struct read_connection reader;
    struct sql *sql = reader_begin(store, &reader);
    *count = search_events(sql, query, out);
    return reader_end(store, &reader, error);
}

static bool one_event(void *store, int64_t id, struct event *out, struct error *error)
{
    struct read_connection reader;
    struct sql *sql = reader_begin(store, &reader);
    bool found = event_read(sql, id, out, error);
    if (found)
        event_find_evidence(sql, out);
    return reader_end(store, &reader, error) && found;
}

static bool paths(void *store, int64_t id, struct object_path **out, int *count,
                  struct error *error)
{
    *out = NULL;
    *count = 0;
    struct read_connection reader;
    struct sql *sql = reader_begin(store, &reader);
    struct event event;
    bool found =
        event_read(sql, id, &event, error) && trail_event_paths(sql, &event, out, count, error);
    if (reader_end(store, &reader, error) && found)
        return true;
    object_paths_free(*out, *count);
    *count = 0;
    *out = NULL;
    return false;
}

static bool read_snapshot(struct sql *sql, int64_t id, uint8_t **bytes, size_t *size,
                          struct error *error)
{
    sqlite3_stmt *row = sql_query(sql, "SELECT jpeg FROM snapshots WHERE event = ?", "l", id);
    if (!sql_row(sql, row))
        return error_set(
            error, ERROR_NOT_FOUND,
            "event %" PRId64 " has no snapshot: none was taken, or it was evicted for room", id);
    size_t capacity = (size_t)sqlite3_column_bytes(row, 0);
    if (!(*bytes = malloc(capacity + 1)))
        return error_no_memory(error);
    *size = sql_bytes(row, 0, *bytes, capacity);
    return true;
}

/* A start is announced while its picture is still being encoded, and whoever hears it asks at once.
 * So the snapshot of an event that holds just now is waited for. */
static bool snapshot(void *store, int64_t id, uint8_t **bytes, size_t *size, struct error *error)
{
    for (double deadline_s = clock_monotonic_s() + SNAPSHOT_WAIT_S;; usleep(10000)) {
        struct read_connection reader;
        struct sql *sql = reader_begin(store, &reader);
        struct event event;
        bool known = event_read(sql, id, &event, error);
        bool found = known && read_snapshot(sql, id, bytes, size, error);
        if (!reader_end(store, &reader, error) || !known)
            return false;
        bool expected =
            event.type != EVENT_OFFLINE && clock_wall_s() - event.end_time < SNAPSHOT_WAIT_S;
        if (found || !expected || clock_monotonic_s() > deadline_s)
            return found;
    }
}

static bool list_incidents(void *store, const struct incident_query *query, struct incident *out,
                           int *count, struct error *error)
{
    struct read_connection reader;
    struct sql *sql = reader_begin(store, &reader);
    struct incident_cursor cursor = incident_search(sql, query);
    for (*count = 0; *count < query->events.limit && incident_next(&cursor, &out[*count]); ++*count)
        incident_describe(sql, &out[*count]);
    return reader_end(store, &reader, error);
}

static bool one_incident(void *store, int64_t id, struct incident *out, struct error *error)
{
    struct read_connection reader;
    bool found = incident_read(reader_begin(store, &reader), id, out, error);
    return reader_end(store, &reader, error) && found;
}

static bool incident_parts(void *store, int64_t id, struct incident_parts *parts,
                           struct error *error)
{
    struct read_connection reader;
    struct sql *sql = reader_begin(store, &reader);
    bool found = incident_read(sql, id, &parts->incident, error) &&
                 incident_paths(sql, &parts->incident, &parts->paths, &parts->path_count, error);
    parts->event_count = incident_read_events(sql, id, parts->events, parts->event_capacity);
    return reader_end(store, &reader, error) && found;
}

static bool end_summary(void *store, struct read_connection *reader, bool done, struct summary *out,
                        struct error *error)
{
    if (reader_end(store, reader, error) && done)
        return true;
    free(out->cameras.names);
    out->cameras = (struct camera_set){0};
    return false;
}

static bool summarize_events(void *store, const struct event_query *query, struct summary *out,
                             struct error *error)
{
    struct read_connection reader;
    bool done = summary_of_events(reader_begin(store, &reader), query, out, error);
    return end_summary(store, &reader, done, out, error);
}

static bool summarize_incidents(void *store, const struct incident_query *query,
                                struct summary *out, struct error *error)
{
    struct read_connection reader;
    bool done = summary_of_incidents(reader_begin(store, &reader), query, out, error);
    return end_summary(store, &reader, done, out, error);
}

static bool rejections(void *store, const struct camera_period *period,
                       struct rejection_record *out, int capacity, int *count, double *kept_since,
                       struct error *error)
{
    struct read_connection reader;
    *count = rejections_read(reader_begin(store, &reader), period, out, capacity, kept_since);
    return reader_end(store, &reader, error);
}

static bool suggestions(void *store, const struct camera_period *period, struct suggestion *out,
                        int capacity, int *count, struct error *error)
{
    struct read_connection reader;
    bool done = suggestions_find(reader_begin(store, &reader), period, out, capacity, count, error);
    return reader_end(store, &reader, error) && done;
}

static bool counts(void *store, const struct count_query *query, count_visitor *visit, void *state,
                   struct error *error)
{
    struct read_connection reader;
    bool done = counts_read(reader_begin(store, &reader), query, visit, state, error);
    return reader_end(store, &reader, error) && done;
}

static bool heat(void *store, const char *camera, double since, double until, struct heat_grid *out,
                 struct error *error)
{
    struct read_connection reader;
    struct sql *sql = reader_begin(store, &reader);
    bool done = heat_read(sql, camera, since, until, out, error);
    if (reader_end(store, &reader, error) && done)
        return true;
    free(out->cells);
    out->cells = NULL;
    return false;
}

/* Returns the log's end once it is past `after`, or at the deadline. */
static int64_t await_log(struct store *store, int64_t after, double deadline_s)
{
    pthread_mutex_lock(&store->mutex);
    while (store->log_end <= after &&
           clock_wait_until(&store->changed, &store->mutex, deadline_s)) {
    }
    int64_t end = store->log_end;
    pthread_mutex_unlock(&store->mutex);
    return end;
}

static int64_t log_end(void *store)
{
    return await_log(store, -1, 0);
}

static int select_log(struct sql *sql, int64_t after, struct log_entry *out, int capacity)
{
    sqlite3_stmt *row =
        sql_query(sql,
                  "SELECT " EVENT_COLUMNS ", sequence, ended, run,"
                  " ifnull(time, iif(ended, end_time, start_time)), ifnull(mode, 'away')"
                  " FROM log CROSS JOIN events e ON e.id = log.event"
                  " WHERE sequence > ? ORDER BY sequence",
                  "l", after);
    int count = 0;
    for (; count < capacity && sql_row(sql, row); count++) {
        struct log_entry *entry = &out[count];
        entry->sequence = sqlite3_column_int64(row, EVENT_COLUMN_COUNT);
        entry->ended = sqlite3_column_int(row, EVENT_COLUMN_COUNT + 1);
        entry->run = sqlite3_column_int64(row, EVENT_COLUMN_COUNT + 2);
        entry->time = sqlite3_column_double(row, EVENT_COLUMN_COUNT + 3);
        entry->mode = name_index(row, EVENT_COLUMN_COUNT + 4, arming_mode_names, MODE_COUNT);
        event_from_row(row, &entry->event);
        event_find_evidence(sql, &entry->event);
        /* A start reads as one however late it is fetched. */
        entry->event.open = !entry->ended;
    }
    return count;
}

static bool read_log(void *store, int64_t after, double wait_s, struct log_entry *out, int capacity,
                     int *count, struct error *error)
{
    double deadline_s = clock_monotonic_s() + wait_s;
    *count = 0;
    /* It goes round again only when the entries up to the end have aged out. */
    for (int64_t end; !*count && (end = await_log(store, after, deadline_s)) > after; after = end) {
        struct read_connection reader;
        struct sql *sql = reader_begin(store, &reader);
        *count = select_log(sql, after, out, capacity);
        if (!reader_end(store, &reader, error))
            return false;
    }
    return true;
}

struct history_service store_history(struct store *store)
{
    return (struct history_service){.context = store,
                                    .status = store_status,
                                    .list_events = list_events,
                                    .event = one_event,
                                    .paths = paths,
                                    .snapshot = snapshot,
                                    .open_clip = clip_open,
                                    .open_incident_clip = clip_open_incident,
                                    .open_export = clip_open_export,
                                    .close_clip = clip_close,
                                    .list_incidents = list_incidents,
                                    .incident = one_incident,
                                    .incident_parts = incident_parts,
                                    .summarize_events = summarize_events,
                                    .summarize_incidents = summarize_incidents,
                                    .rejections = rejections,
                                    .suggestions = suggestions,
                                    .change_incidents = history_change_incidents,
                                    .delete_incident = history_delete_incident,
                                    .rename_rule = history_rename_rule,
                                    .counts = counts,
                                    .heat = heat,
                                    .write_audit = audit_write,
                                    .await_audit = audit_await,
                                    .read_audit = audit_read,
                                    .log_end = log_end,
                                    .read_log = read_log};
}
