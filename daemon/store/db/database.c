#include "daemon/store/db/database.h"

#include "base/clock.h"
#include "daemon/log.h"
#include "daemon/store/db/event_table.h"
#include "daemon/store/db/incident_table.h"
#include "daemon/store/db/mode.h"
#include "daemon/store/db/numbering.h"
#include "daemon/store/db/recording_table.h"
#include "daemon/store/db/schema.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* Reading a larger file whole would delay the start; its damage shows when it is touched. */
    CHECK_AT_START_PAGES = 16384,
    FIRST_FORMAT_WITH_MODE = 2,
    FIRST_FORMAT_WITH_INCIDENTS = 2,
};

double store_clock_s(const struct store *store)
{
    return clock_monotonic_s() + store->clock_offset_s;
}

static void publish_log_end(struct store *store, int64_t end)
{
    pthread_mutex_lock(&store->mutex);
    if (end > store->log_end) {
        store->log_end = end;
        pthread_cond_broadcast(&store->changed);
    }
    pthread_mutex_unlock(&store->mutex);
}

int64_t database_used_bytes(struct sql *sql)
{
    int64_t pages =
        sql_run(sql, "PRAGMA page_count", "") - sql_run(sql, "PRAGMA freelist_count", "");
    return pages * DATABASE_PAGE_BYTES + sql_run(sql, "SELECT clip_bytes FROM state", "");
}

bool database_commit(struct store *store)
{
    struct sql *sql = &store->sql;
    sql_run(sql, "UPDATE state SET clock = ?, wall = ?, floor_bytes = ?, mode = ?", "ddls",
            store_clock_s(store), clock_wall_s(), store->floor_bytes,
            arming_mode_names[store_mode(store)]);
    int64_t end = numbering_last(sql);
    sql_run(sql, "COMMIT", "");
    if (sql->failure)
        return false;
    numbering_note(store, end);
    publish_log_end(store, end);
    return true;
}

/* Only the wall clock knows how long the daemon was stopped, and it may be wrong by years. So a
 * stop ages the history by at most a tenth of the shortest `keep` that has events. */
static void resume_state(struct store *store)
{
    pthread_mutex_lock(&store->mutex);
    double keep_s = store->keep_s;
    pthread_mutex_unlock(&store->mutex);
    sqlite3_stmt *row =
        sql_query(&store->sql,
                  "SELECT clock, wall, floor_bytes, (SELECT min(ifnull(keep, ?)) FROM cameras"
                  " WHERE EXISTS (SELECT 1 FROM events WHERE camera = name)) FROM state",
                  "d", keep_s);
    while (sql_row(&store->sql, row)) {
        double stopped_s = clock_wall_s() - sqlite3_column_double(row, 1);
        double longest_stop_s = sqlite3_column_double(row, 3) / 10;
        store->clock_offset_s = sqlite3_column_double(row, 0) - clock_monotonic_s() +
                                fmin(fmax(stopped_s, 0), longest_stop_s);
        store->floor_bytes = sqlite3_column_int64(row, 2);
    }
}

static void check_pages(struct sql *sql)
{
    if (sql_run(sql, "PRAGMA page_count", "") > CHECK_AT_START_PAGES)
        return;
    /* Not as the function pragma_quick_check(), whose argument SQLite 3.46 takes for a table. */
    sqlite3_stmt *row = sql_query(sql, "PRAGMA quick_check(1)", "");
    while (sql_row(sql, row)) {
        if (strcmp(sql_text(row, 0), "ok") != 0) {
            sql->failure = SQLITE_CORRUPT;
            snprintf(sql->message, sizeof sql->message, "%s", sqlite3_errstr(SQLITE_CORRUPT));
        }
    }
}

static bool try_open(struct store *store, struct error *error)
{
    struct sql *sql = &store->sql;
    /* SQLite would make it readable by everybody. */
    mknod(store->database_path, S_IFREG | 0640, 0);
    sql_open(sql, store->database_path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
    int64_t version = sql_run(sql, "PRAGMA user_version", "");
    if (version > SCHEMA_VERSION)
        return error_set(error, ERROR_CONFLICT,
                         "%s has format %d and this vigil reads format %d; run the newer vigil, "
                         "or use another storage directory",
                         store->database_path, (int)version, SCHEMA_VERSION);
    if (version)
        publish_log_end(store, numbering_last(sql));
    else
        sql_script(sql, "PRAGMA page_size = 4096; PRAGMA auto_vacuum = INCREMENTAL");
    /* Before any write, so that a disk that is read-only does not arm a disarmed house. */
    if (version >= FIRST_FORMAT_WITH_MODE)
        mode_resume(store);
    if (!store->pages_checked)
        check_pages(sql);
    store->pages_checked |= !sql->failure;
    sql_script(sql, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                    "PRAGMA secure_delete = FAST; PRAGMA temp_store = MEMORY;"
                    "PRAGMA cache_size = -16384; BEGIN");
    schema_migrate(sql, (int)version);
    if (!version)
        sql_run(sql,
                "INSERT INTO state(clock, wall, clip_bytes, clip_seconds) VALUES(?1, ?1, 0, 0)",
                "d", clock_wall_s());
    resume_state(store);
    numbering_resume(store, (int)version);
    int left_open = event_table_recover(store);
    if (version < FIRST_FORMAT_WITH_INCIDENTS)
        incident_table_fill(sql);
    recording_table_recover(store);
    if (!database_commit(store))
        return error_set(error, ERROR_UNAVAILABLE, "%s", sql->message);
    if (left_open)
        log_info("storage: ended %d event(s) that the last run left open", left_open);
    return true;
}

bool database_open(struct store *store, struct error *error)
{
    bool opened = try_open(store, error);
    if (!opened && sql_damaged(&store->sql))
        opened = database_set_aside(store, error) && try_open(store, error);
    if (!opened)
        sql_close(&store->sql);
    return opened;
}

bool database_set_aside(struct store *store, struct error *error)
{
    /* Closing must not write into the evidence. */
    sqlite3_db_config(store->sql.database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sql_close(&store->sql);

    char stamp[RECORDING_NAME_SIZE], folder[64];
    recording_stamp(clock_wall_s(), stamp);
    snprintf(folder, sizeof folder, "damaged/%s", stamp);
    mkdirat(store->folder, "damaged", 0750);
    bool moved = mkdirat(store->folder, folder, 0750) == 0;
    static const char *const files[] = {"vigil.db-shm", "vigil.db-wal", "vigil.db"};
    for (size_t i = 0; moved && i < sizeof files / sizeof *files; i++) {
        char target[128];
        snprintf(target, sizeof target, "%s/%s", folder, files[i]);
        moved = renameat(store->folder, files[i], store->folder, target) == 0 || errno == ENOENT;
    }
    if (!moved)
        return error_set(error, ERROR_UNAVAILABLE, "it is damaged and cannot be moved aside: %s",
                         strerror(errno));
    store->generation++;
    store_problem(store, PROBLEM_SET_ASIDE,
                  "the database was damaged; it is now in %s, and the history starts anew", folder);
    return true;
}
