#include "daemon/store/history/changes.h"

#include "base/clock.h"
#include "daemon/store/db/locks.h"
#include "daemon/store/db/reader.h"
#include "daemon/store/history/trail.h"

#include <libavutil/avstring.h>

#include <math.h>

static const double COMMIT_S = 5;

bool change_refuse(struct error *error)
{
    return error_set(error, ERROR_UNAVAILABLE, "the disk is behind, so nothing was changed");
}

bool change_submit(struct store *store, job_function *apply, const void *head, size_t head_size,
                   const void *tail, size_t tail_size, struct error *error)
{
    return queue_submit(&store->queue, JOB_ESSENTIAL, apply, head, head_size, tail, tail_size) ||
           change_refuse(error);
}

bool change_await(struct store *store, struct error *error)
{
    return store_flush(store, clock_monotonic_s() + COMMIT_S) ||
           error_set(error, ERROR_DELAYED,
                     "the disk has not taken the change yet; it waits in memory, where a restart "
                     "would lose it");
}

/* Paths expire through the rows of their hours, which may have gone while it was locked. */
static void release_paths(struct sql *sql, int64_t id)
{
    sqlite3_stmt *row = sql_query(
        sql, "SELECT camera, start_time, end_time FROM incidents WHERE id = ? AND locked", "l", id);
    while (sql_row(sql, row)) {
        struct trail_period period =
            trail_period(sqlite3_column_double(row, 1), sqlite3_column_double(row, 2));
        for (int64_t hour = llround(floor(period.since / 3600)); hour <= period.until / 3600;
             hour++)
            sql_run(sql, "INSERT INTO hours VALUES(?, ?, 0, 0, NULL) ON CONFLICT DO NOTHING", "sl",
                    sql_text(row, 0), hour);
    }
}

/* Keeps the versions that follow it aligned. */
struct change_head {
    alignas(struct incident_version) struct incident_change change;
};

static void write_changes(struct store *store, const void *payload, size_t size)
{
    struct sql *sql = &store->sql;
    const struct change_head *head = payload;
    const struct incident_change *change = &head->change;
    const struct incident_version *incidents = (const void *)(head + 1);
    for (size_t i = 0; i < (size - sizeof *head) / sizeof *incidents; i++) {
        int64_t id = incidents[i].id;
        if (change->sets_verdict)
            sql_run(sql,
                    "UPDATE incidents SET verdict = ?1, marked_end = end_time,"
                    " marked_revision = iif(?1 IS NULL, NULL, min(?2, revision)) WHERE id = ?3",
                    "sll", change->verdict ? verdict_names[change->verdict] : NULL,
                    incidents[i].revision, id);
        if (change->sets_note)
            sql_run(sql, "UPDATE incidents SET note = ? WHERE id = ?", "sl", change->note, id);
        if (change->sets_lock && !change->locked)
            release_paths(sql, id);
        if (change->sets_lock)
            sql_run(sql, "UPDATE incidents SET locked = ? WHERE id = ?", "il", change->locked, id);
    }
}

static bool check_room_for_locks(struct store *store, const struct incident_version *incidents,
                                 int count, struct error *error)
{
    struct read_connection reader;
    struct sql *sql = reader_begin(store, &reader);
    int64_t before = locks_bytes(sql, NULL), after = locks_bytes_with(sql, incidents, count);
    int64_t limit = locks_limit_bytes(store);
    return reader_end(store, &reader, error) &&
           (after <= limit || after == before ||
            error_set(error, ERROR_CONFLICT,
                      "locked incidents would hold %.1f MB, and may hold %.1f MB, which is half of "
                      "the store; export and unlock some, or make room with max_size or the disk",
                      (double)after / 1e6, (double)limit / 1e6));
}

bool history_change_incidents(void *store, const struct incident_change *change,
                              const struct incident_version *incidents, int count,
                              struct error *error)
{
    if (change->sets_lock && change->locked &&
        !check_room_for_locks(store, incidents, count, error))
        return false;
    struct change_head head = {*change};
    return change_submit(store, write_changes, &head, sizeof head, incidents,
                         count * sizeof *incidents, error) &&
           change_await(store, error);
}

struct renaming {
    char camera[NAME_SIZE], old_name[NAME_SIZE], new_name[NAME_SIZE];
};

static void write_renaming(struct store *store, const void *payload, size_t size)
{
    (void)size;
    const struct renaming *renaming = payload;
    sql_run(&store->sql, "UPDATE events SET rule = ?3 WHERE camera = ?1 AND rule = ?2", "sss",
            renaming->camera, renaming->old_name, renaming->new_name);
}

bool history_rename_rule(void *store, const char *camera, const char *old_name,
                         const char *new_name, struct error *error)
{
    struct renaming renaming = {0};
    av_strlcpy(renaming.camera, camera, NAME_SIZE);
    av_strlcpy(renaming.old_name, old_name, NAME_SIZE);
    av_strlcpy(renaming.new_name, new_name, NAME_SIZE);
    return change_submit(store, write_renaming, &renaming, sizeof renaming, NULL, 0, error) &&
           change_await(store, error);
}
