#include "daemon/store/db/recording_table.h"
#include "daemon/store/history/trail.h"
#include "daemon/store/retention/retention.h"

#include <libavutil/mem.h>

/* The most that one round deletes, so that new events never wait long. */
enum {
    EVENTS_PER_ROUND = 500,
    FILES_PER_ROUND = 64,
    HOURS_PER_ROUND = 16,
};

/* For a query that calls the table `cameras` c, with the clock as ?1 and [storage] keep as ?2. */
#define CUTOFF "?1 - ifnull(c.keep, ?2)"

/* Saves the cameras' own `keep`, which so outlasts a camera that is removed or whose file is
 * broken. Returns the `keep` of the others, or 0 while nothing may expire. */
static double save_keeps(struct store *store)
{
    pthread_mutex_lock(&store->mutex);
    double keep_s = store->keeps_are_known ? store->keep_s : 0;
    int count = store->keep_count;
    struct camera_keep *keeps = av_memdup(store->keeps, count * sizeof *keeps);
    pthread_mutex_unlock(&store->mutex);
    if (count && !keeps)
        return 0;
    for (int i = 0; i < count; i++)
        sql_run(&store->sql,
                "INSERT INTO cameras(name, keep) VALUES(?1, iif(?2 > 0, ?2, NULL)) ON CONFLICT DO "
                "UPDATE"
                " SET keep = excluded.keep WHERE keep IS NOT excluded.keep",
                "sd", keeps[i].camera, keeps[i].keep_s);
    av_free(keeps);
    return keep_s;
}

static bool expire_events(struct sql *sql, double now_s, double keep_s)
{
    if (!sql_run(sql,
                 "DELETE FROM events WHERE id IN (SELECT id FROM cameras c CROSS JOIN events"
                 " INDEXED BY events_by_age WHERE camera = c.name AND NOT open"
                 " AND written < " CUTOFF
                 " AND NOT " EVENT_IS_LOCKED("c.name", "events.id") " LIMIT ?3) RETURNING 1",
                 "ddi", now_s, keep_s, EVENTS_PER_ROUND))
        return false;
    sql_run(sql, "DELETE FROM spans WHERE last_id < ifnull((SELECT min(id) FROM events), ?)", "l",
            INT64_MAX);
    return true;
}

static bool expire_trails(struct sql *sql, double now_s, double keep_s)
{
    sqlite3_stmt *row =
        sql_query(sql,
                  "DELETE FROM hours WHERE rowid IN (SELECT h.rowid FROM cameras c CROSS JOIN"
                  " hours h WHERE camera = c.name AND written < " CUTOFF " LIMIT ?3)"
                  " RETURNING camera, hour * 3600",
                  "ddi", now_s, keep_s, HOURS_PER_ROUND);
    struct trail_period around = trail_period(0, 0);
    int count = 0;
    for (; sql_row(sql, row); count++)
        sql_run(sql,
                "DELETE FROM trails WHERE camera = ?1 AND time >= ?2 AND time < ?2 + 3600"
                " AND NOT EXISTS (" LOCKS_OF(
                    "?1") " AND time >= i.start_time + ?3 AND time < i.end_time + ?4)",
                "sddd", sql_text(row, 0), sqlite3_column_double(row, 1), around.since,
                around.until);
    return count == HOURS_PER_ROUND;
}

static bool expire_rejections(struct sql *sql, double now_s, double keep_s)
{
    return sql_run(sql,
                   "DELETE FROM rejections WHERE (camera, minute, slot) IN (SELECT camera, minute,"
                   " slot FROM cameras c CROSS JOIN rejections INDEXED BY rejections_by_age"
                   " WHERE camera = c.name AND written < " CUTOFF " LIMIT ?3) RETURNING 1",
                   "ddi", now_s, keep_s, EVENTS_PER_ROUND);
}

static bool expire_video(struct store *store, double now_s, double keep_s)
{
    sqlite3_stmt *row = sql_query(&store->sql,
                                  "SELECT s.rowid FROM cameras c CROSS JOIN segments s"
                                  " WHERE camera = c.name AND end < " CUTOFF
                                  " AND " RECORDING_IS_DELETABLE " LIMIT ?3",
                                  "ddi", now_s, keep_s, FILES_PER_ROUND);
    int64_t expired[FILES_PER_ROUND];
    int count = 0;
    while (sql_row(&store->sql, row))
        expired[count++] = sqlite3_column_int64(row, 0);
    for (int i = 0; i < count; i++)
        recording_table_delete(store, expired[i]);
    return count == FILES_PER_ROUND;
}

bool expiry_run(struct store *store)
{
    double keep_s = save_keeps(store), now_s = store_clock_s(store);
    if (keep_s == 0)
        return false;
    /* Video first: deleting it makes room on a full disk for the other changes. */
    bool unfinished = expire_video(store, now_s, keep_s);
    unfinished |= expire_events(&store->sql, now_s, keep_s);
    unfinished |= expire_trails(&store->sql, now_s, keep_s);
    unfinished |= expire_rejections(&store->sql, now_s, keep_s);
    return unfinished;
}
