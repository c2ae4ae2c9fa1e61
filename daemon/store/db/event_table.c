#include "daemon/store/db/event_table.h"

#include "base/clock.h"
#include "daemon/store/db/incident_table.h"
#include "daemon/store/db/recording_table.h"

#include <inttypes.h>
#include <libavutil/avstring.h>
#include <string.h>

/* How long after an event's end its token still finds it. */
static const double TOKEN_LIFE_S = 60;

static int64_t find_id(struct sql *sql, int64_t token)
{
    return sql_run(sql, "SELECT id FROM tokens WHERE token = ?", "l", token);
}

static void note_span(struct sql *sql, int64_t id, double time)
{
    sql_run(sql,
            "INSERT INTO spans VALUES(CAST(?2 / 3600 AS INTEGER), ?1, ?1) ON CONFLICT DO UPDATE"
            " SET first_id = min(first_id, ?1), last_id = max(last_id, ?1)",
            "ld", id, time);
}

bool event_has_snapshot(struct sql *sql, int64_t id)
{
    return sql_run(sql, "SELECT 1 FROM snapshots WHERE event = ?", "l", id);
}

static void write_box(struct sql *sql, int64_t id, struct box box)
{
    sql_run(sql, "UPDATE events SET (x, y, width, height) = (?, ?, ?, ?) WHERE id = ?", "ddddl",
            box.x, box.y, box.width, box.height, id);
}

/* What held when a record was handed in; the disk may take it much later. */
struct record_head {
    double time;
    enum arming_mode mode;
};

static void log_end(struct sql *sql, int64_t id, double time)
{
    sql_run(sql,
            "INSERT INTO log(event, ended, time, mode, run)"
            " SELECT ?1, 1, ?2, max(mode), max(run) FROM log WHERE event = ?1",
            "ld", id, time);
}

static void write_event(struct store *store, const void *payload, size_t size)
{
    (void)size;
    struct sql *sql = &store->sql;
    const struct record_head *head = payload;
    const struct event_record *record = (const void *)(head + 1);
    const struct event *event = &record->event;
    double now_s = store_clock_s(store);
    int64_t id = find_id(sql, record->token);
    size_t objects_size = (size_t)event->object_count * sizeof *event->objects;
    struct incident_member member = {
        .event = event,
        .cells = record->cells,
        .video_start_s = record->video_start_s + store->clock_offset_s,
        .video_end_s = record->video_end_s + store->clock_offset_s,
        .is_new = !id,
        .begins_incident = record->begins_incident,
        .has_new_objects = id && sql_run(sql, "SELECT length(objects) < ? FROM events WHERE id = ?",
                                         "ll", (int64_t)objects_size, id)};
    sql_run(sql,
            "INSERT INTO events(id, camera, type, rule, start_time, end_time, open, objects,"
            " direction, kind, shift_x, shift_y, cells, video_start, video_end, written, cause,"
            " ended_by, classes, direction_name)"
            " VALUES(nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?,"
            " nullif(?, '')) ON CONFLICT DO UPDATE SET (start_time, end_time, open, objects, "
            "direction, kind,"
            " shift_x, shift_y, cells, video_end, written, ended_by, classes) ="
            " (?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?15, ?16, ?18, ?19)",
            "lsssddibssddldddssis", id, event->camera, event_type_names[event->type],
            event->rule[0] ? event->rule : NULL, event->start_time, event->end_time, event->open,
            event->objects, objects_size, crossing_names[event->detail.direction],
            tamper_kind_names[event->detail.kind], event->detail.shift.x, event->detail.shift.y,
            (int64_t)record->cells, member.video_start_s, member.video_end_s, now_s,
            event->cause[0] ? event->cause : NULL, outage_ending_names[event->detail.ended_by],
            (int)event->classes, event->detail.direction_name);
    if (!id) {
        id = sqlite3_last_insert_rowid(sql->database);
        sql_run(sql, "INSERT INTO tokens VALUES(?, ?, NULL)", "ll", record->token, id);
        sql_run(sql, "INSERT INTO log(event, ended, time, mode, run) VALUES(?, 0, ?, ?, ?)", "ldsl",
                id, head->time, arming_mode_names[head->mode], record->run);
    }
    if (!event_has_snapshot(sql, id))
        write_box(sql, id, event->box);
    member.id = id;
    incident_table_note(sql, &member);
    note_span(sql, id, event->start_time);
    note_span(sql, id, event->end_time);
    if (!event->open) {
        log_end(sql, id, head->time);
        sql_run(sql, "UPDATE tokens SET ended = ? WHERE token = ?", "dl", now_s, record->token);
        sql_run(sql, "DELETE FROM tokens WHERE ended < ?", "d", now_s - TOKEN_LIFE_S);
    }
}

int64_t store_begin_event(struct store *store, enum event_type type)
{
    store->events_started[type]++;
    return ++store->last_token;
}

bool store_save_event(struct store *store, const struct event_record *record, enum job_class class)
{
    size_t size = offsetof(struct event_record, event) + event_size(&record->event);
    struct record_head head = {clock_wall_s(), store_mode(store)};
    return queue_submit(&store->queue, class, write_event, &head, sizeof head, record, size);
}

struct snapshot_head {
    int64_t token;
    struct box box;
};

static void write_snapshot(struct store *store, const void *payload, size_t size)
{
    const struct snapshot_head *head = payload;
    int64_t id = find_id(&store->sql, head->token);
    sql_run(&store->sql, "REPLACE INTO snapshots SELECT id, ? FROM events WHERE id = ?", "bl",
            head + 1, size - sizeof *head, id);
    write_box(&store->sql, id, head->box);
}

void store_save_snapshot(struct store *store, int64_t token, struct box box, const uint8_t *jpeg,
                         size_t size)
{
    struct snapshot_head head = {token, box};
    if (store->space_is_low)
        store_count_drop(store);
    else
        queue_submit(&store->queue, JOB_BULKY, write_snapshot, &head, sizeof head, jpeg, size);
}

int event_table_recover(struct store *store)
{
    struct sql *sql = &store->sql;
    sql_script(sql, "CREATE TEMP TABLE tokens(token INTEGER PRIMARY KEY, id, ended);"
                    "CREATE INDEX temp.tokens_by_age ON tokens(ended);"
                    /* No frame renews an offline event, but it held while the daemon lived. */
                    "UPDATE events INDEXED BY events_open"
                    " SET ended_by = 'crash',"
                    " end_time = end_time + max(0, (SELECT clock FROM state) - written)"
                    " WHERE open AND type = 'offline';");
    int count = 0;
    sqlite3_stmt *row = sql_query(sql, "SELECT id, end_time, camera FROM events WHERE open", "");
    for (; sql_row(sql, row); count++) {
        int64_t id = sqlite3_column_int64(row, 0);
        note_span(sql, id, sqlite3_column_double(row, 1));
        incident_table_close(sql, sql_text(row, 2), id, sqlite3_column_double(row, 1));
        log_end(sql, id, clock_wall_s());
    }
    sql_script(sql, "UPDATE events SET open = 0 WHERE open");
    return count;
}

int name_index(sqlite3_stmt *row, int column, const char *const *names, int count)
{
    const char *text = sql_text(row, column);
    for (int i = 0; i < count; i++) {
        if (names[i] && strcmp(names[i], text) == 0)
            return i;
    }
    return 0;
}

static float column_float(sqlite3_stmt *row, int column)
{
    return (float)sqlite3_column_double(row, column);
}

struct box box_from_row(sqlite3_stmt *row, int column)
{
    return (struct box){column_float(row, column), column_float(row, column + 1),
                        column_float(row, column + 2), column_float(row, column + 3)};
}

void event_from_row(sqlite3_stmt *row, struct event *out)
{
    *out = (struct event){
        .id = sqlite3_column_int64(row, 0),
        .type = name_index(row, 2, event_type_names, EVENT_TYPE_COUNT),
        .start_time = sqlite3_column_double(row, 4),
        .end_time = sqlite3_column_double(row, 5),
        .open = sqlite3_column_int(row, 6),
        .box = box_from_row(row, 8),
        .classes = sqlite3_column_int(row, 18),
        .detail = {.direction = name_index(row, 12, crossing_names, CROSSING_COUNT),
                   .kind = name_index(row, 13, tamper_kind_names, TAMPER_KIND_COUNT),
                   .shift = {column_float(row, 14), column_float(row, 15)},
                   .ended_by = name_index(row, 17, outage_ending_names, OUTAGE_ENDING_COUNT)},
    };
    av_strlcpy(out->camera, sql_text(row, 1), sizeof out->camera);
    av_strlcpy(out->rule, sql_text(row, 3), sizeof out->rule);
    av_strlcpy(out->cause, sql_text(row, 16), sizeof out->cause);
    av_strlcpy(out->detail.direction_name, sql_text(row, 19), DIRECTION_NAME_SIZE);
    out->object_count =
        (int)(sql_bytes(row, 7, out->objects, sizeof out->objects) / sizeof *out->objects);
}

void event_find_evidence(struct sql *sql, struct event *event)
{
    event->has_snapshot = event_has_snapshot(sql, event->id);
    event->has_clip = recording_table_any(sql, recording_table_query(sql, event->id));
    event->incident = incident_of_event(sql, event->camera, event->id);
}

bool event_read(struct sql *sql, int64_t id, struct event *out, struct error *error)
{
    sqlite3_stmt *row =
        sql_query(sql, "SELECT " EVENT_COLUMNS " FROM events e WHERE id = ?", "l", id);
    if (!sql_row(sql, row))
        return error_set(error, ERROR_NOT_FOUND, "there is no event %" PRId64, id);
    event_from_row(row, out);
    return true;
}
