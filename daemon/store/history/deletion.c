/* Deletes an incident with its snapshots, paths and video, but for what other incidents show. */
#include "daemon/store/db/event_table.h"
#include "daemon/store/db/incident_table.h"
#include "daemon/store/db/reader.h"
#include "daemon/store/history/changes.h"
#include "daemon/store/history/search.h"
#include "daemon/store/history/trail.h"
#include "daemon/store/video/erasure.h"

#include <libavutil/avstring.h>

#include <inttypes.h>
#include <stdlib.h>

/* Objects are followed for a while after the last event that they raised. */
static const double AFTERMATH_S = 10;

/* Two at once could each spare the video that the other is about to give up. */
static pthread_mutex_t deleting = PTHREAD_MUTEX_INITIALIZER;

/* As a job, it is followed by the steps of its erasure. */
struct deletion {
    int64_t id;
    char camera[NAME_SIZE];
    struct trail_period paths;
    struct video_span video;
};

/* The other incidents' clips. A long event may outlast the incidents that follow its own, so they
 * can lie anywhere in it. Whatever is beyond one that reaches past either end stays too. */
static bool list_kept_video(struct sql *sql, int64_t id, struct erasure *erasure,
                            struct error *error)
{
    sqlite3_stmt *row = sql_query(
        sql,
        "SELECT iif(video_start <= ?3, -9e999, video_start),"
        " iif(open OR video_end >= ?4, 9e999, video_end) FROM incidents"
        " WHERE camera = ?1 AND id != ?2 AND video_end > video_start ORDER BY video_start",
        "sldd", erasure->camera, id, erasure->span.start_s, erasure->span.end_s);
    for (struct video_span *last = NULL; sql_row(sql, row);) {
        struct video_span span = {sqlite3_column_double(row, 0), sqlite3_column_double(row, 1)};
        if (last && span.start_s <= last->end_s)
            last->end_s = FFMAX(last->end_s, span.end_s);
        else if (!(last = av_dynarray2_add((void **)&erasure->kept, &erasure->kept_count,
                                           sizeof span, (const uint8_t *)&span)))
            return error_no_memory(error);
    }
    return true;
}

static bool plan(struct sql *sql, struct deletion *deletion, struct error *error)
{
    sqlite3_stmt *row = sql_query(sql,
                                  "SELECT camera, start_time, end_time, video_start, video_end,"
                                  " locked, open FROM incidents WHERE id = ?",
                                  "l", deletion->id);
    if (!sql_row(sql, row))
        return incident_is_unknown(deletion->id, error);
    if (sqlite3_column_int(row, 5) || sqlite3_column_int(row, 6))
        return error_set(error, ERROR_CONFLICT, "incident %" PRId64 " is %s", deletion->id,
                         sqlite3_column_int(row, 5) ? "locked; unlock it first" : "not over yet");
    av_strlcpy(deletion->camera, sql_text(row, 0), NAME_SIZE);
    deletion->paths =
        trail_period(sqlite3_column_double(row, 1), sqlite3_column_double(row, 2) + AFTERMATH_S);
    deletion->video =
        (struct video_span){sqlite3_column_double(row, 3), sqlite3_column_double(row, 4)};
    return true;
}

/* Lists, in a temporary table, the objects that the remaining events need, and when. */
static void spare_paths(struct sql *sql, const struct deletion *deletion)
{
    /* An event's paths begin before it. */
    double lead_s = -trail_period(0, 0).since;
    sqlite3_stmt *row =
        search_camera(sql, deletion->camera, deletion->paths.since, deletion->paths.until + lead_s);
    for (struct event event; sql_row(sql, row);) {
        event_from_row(row, &event);
        struct trail_period period = trail_period(event.start_time, event.end_time);
        for (int i = 0; i < event.object_count; i++)
            sql_run(sql, "INSERT INTO spared VALUES(?, ?, iif(?, 9e999, ?))", "ldid",
                    (int64_t)event.objects[i], period.since, event.open, period.until);
    }
}

static void delete_paths(struct sql *sql, const struct deletion *deletion)
{
    sql_script(sql, "CREATE TEMP TABLE IF NOT EXISTS spared(object INTEGER, since, until)");
    spare_paths(sql, deletion);
    sql_run(
        sql,
        "DELETE FROM trails WHERE camera = ? AND time >= ? AND time < ? AND NOT EXISTS (SELECT 1"
        " FROM spared WHERE object = trails.object AND time >= since AND time < until)",
        "sdd", deletion->camera, deletion->paths.since, deletion->paths.until);
    sql_run(
        sql,
        "UPDATE hours SET heat = NULL, unsummed = 64 WHERE camera = ? AND hour > ? AND hour <= ?"
        " AND heat IS NOT NULL",
        "sdd", deletion->camera, deletion->paths.since / 3600 - 1, deletion->paths.until / 3600);
    sql_script(sql, "DELETE FROM spared");
}

/* Since it was planned, it may have been locked, or have grown. */
static bool is_as_planned(struct sql *sql, const struct deletion *deletion)
{
    return sql_run(sql,
                   "SELECT NOT locked AND NOT open AND video_end = ? FROM incidents WHERE id = ?",
                   "dl", deletion->video.end_s, deletion->id);
}

static void write_deletion(struct store *store, const void *payload, size_t size)
{
    struct sql *sql = &store->sql;
    const struct deletion *deletion = payload;
    const struct erasure_step *steps = (const void *)(deletion + 1);
    int step_count = (int)((size - sizeof *deletion) / sizeof *steps);
    if (!is_as_planned(sql, deletion)) {
        erasure_abandon(store, steps, step_count);
        return;
    }
    /* While some of its video stays, so does the incident, to be deleted again. */
    if (!erasure_apply(store, steps, step_count))
        return;
    /* Otherwise the pages of a snapshot are only marked as free. */
    sql_script(sql, "PRAGMA secure_delete = ON");
    sql_run(sql,
            "DELETE FROM events WHERE id IN (SELECT e.id FROM incidents i CROSS JOIN events e"
            " WHERE i.id = ? AND " EVENT_IS_IN_INCIDENT ")",
            "l", deletion->id);
    sql_script(sql, "PRAGMA secure_delete = FAST");
    delete_paths(sql, deletion);
}

static bool check_gone(struct store *store, const struct deletion *deletion, struct error *error)
{
    struct read_connection reader;
    struct sql *sql = reader_begin(store, &reader);
    bool remains = sql_run(sql, "SELECT 1 FROM incidents WHERE id = ?", "l", deletion->id);
    const char *cause = is_as_planned(sql, deletion)
                            ? "has a video file that cannot be deleted; /status says why"
                            : "has just grown or been locked";
    return reader_end(store, &reader, error) &&
           (!remains ||
            error_set(error, ERROR_CONFLICT, "incident %" PRId64 " %s", deletion->id, cause));
}

static bool prepare(struct store *store, struct deletion *deletion, struct erasure *erasure,
                    struct error *error)
{
    struct read_connection reader;
    struct sql *sql = reader_begin(store, &reader);
    bool ok = plan(sql, deletion, error);
    *erasure = (struct erasure){.camera = deletion->camera, .span = deletion->video};
    ok = ok && list_kept_video(sql, deletion->id, erasure, error) &&
         erasure_prepare(store, sql, erasure, error);
    av_freep(&erasure->kept);
    return reader_end(store, &reader, error) && ok;
}

bool history_delete_incident(void *store, int64_t id, struct error *error)
{
    pthread_mutex_lock(&deleting);
    struct deletion deletion = {.id = id};
    struct erasure erasure = {0};
    /* An earlier deletion that still waits may be about to replace the same files. */
    bool queued = (change_await(store, NULL) || change_refuse(error)) &&
                  prepare(store, &deletion, &erasure, error) &&
                  change_submit(store, write_deletion, &deletion, sizeof deletion, erasure.steps,
                                erasure.step_count * sizeof *erasure.steps, error);
    if (!queued)
        erasure_abandon(store, erasure.steps, erasure.step_count);
    bool done = queued && change_await(store, error) && check_gone(store, &deletion, error);
    free(erasure.steps);
    pthread_mutex_unlock(&deleting);
    return done;
}
