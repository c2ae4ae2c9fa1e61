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

/* Objects are followed for a while after the last event that they raised. */
static const double AFTERMATH_S = 10;

/* Two at once could each spare the video that the other is about to give up. */
static pthread_mutex_t deleting = PTHREAD_MUTEX_INITIALIZER;

struct deletion {
    int64_t id;
    char camera[NAME_SIZE];
    struct trail_period paths;
    struct erasure video;
};

/* From the end of the earlier incidents' clips to the start of the later ones'. */
static void find_own_video(struct sql *sql, struct deletion *deletion)
{
    sqlite3_stmt *row = sql_query(
        sql,
        "SELECT ifnull(max(video_end) FILTER (WHERE id < ?2), -9e999),"
        " ifnull(min(video_start) FILTER (WHERE id > ?2), 9e999) FROM incidents WHERE camera = ?1",
        "sl", deletion->camera, deletion->id);
    while (sql_row(sql, row)) {
        deletion->video.keep_until_s = sqlite3_column_double(row, 0);
        deletion->video.keep_from_s = sqlite3_column_double(row, 1);
    }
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
    deletion->video.start_s = sqlite3_column_double(row, 3);
    deletion->video.end_s = sqlite3_column_double(row, 4);
    find_own_video(sql, deletion);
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

/* Meanwhile it may have been locked, or have grown. */
static void write_deletion(struct store *store, const void *payload, size_t size)
{
    (void)size;
    struct sql *sql = &store->sql;
    const struct deletion *deletion = payload;
    bool allowed = sql_run(sql,
                           "SELECT NOT locked AND NOT open AND video_end = ? FROM incidents"
                           " WHERE id = ?",
                           "dl", deletion->video.end_s, deletion->id);
    if (!allowed) {
        erasure_abandon(store, &deletion->video);
        return;
    }
    erasure_apply(store, deletion->camera, &deletion->video);
    /* Otherwise the pages of a snapshot are only marked as free. */
    sql_script(sql, "PRAGMA secure_delete = ON");
    sql_run(sql,
            "DELETE FROM events WHERE id IN (SELECT e.id FROM incidents i CROSS JOIN events e"
            " WHERE i.id = ? AND " EVENT_IS_IN_INCIDENT ")",
            "l", deletion->id);
    sql_script(sql, "PRAGMA secure_delete = FAST");
    delete_paths(sql, deletion);
}

static bool check_gone(struct store *store, int64_t id, struct error *error)
{
    struct read_connection reader;
    struct sql *sql = reader_begin(store, &reader);
    bool remains = sql_run(sql, "SELECT 1 FROM incidents WHERE id = ?", "l", id);
    return reader_end(store, &reader, error) &&
           (!remains || error_set(error, ERROR_CONFLICT,
                                  "incident %" PRId64 " has just grown or been locked", id));
}

bool history_delete_incident(void *store, int64_t id, struct error *error)
{
    pthread_mutex_lock(&deleting);
    struct deletion deletion = {.id = id};
    struct read_connection reader;
    struct sql *sql = reader_begin(store, &reader);
    bool planned = plan(sql, &deletion, error) &&
                   erasure_prepare(store, sql, deletion.camera, &deletion.video, error);
    planned = reader_end(store, &reader, error) && planned;
    if (!planned)
        erasure_abandon(store, &deletion.video);
    bool done = planned &&
                change_commit(store, write_deletion, &deletion, sizeof deletion, NULL, 0, error) &&
                check_gone(store, id, error);
    pthread_mutex_unlock(&deleting);
    return done;
}
