#include "daemon/store/retention/retention.h"

#include "daemon/log.h"
#include "daemon/store/db/database.h"
#include "daemon/store/db/recording_table.h"
#include "daemon/store/history/heat.h"

#include <libavutil/avstring.h>
#include <libavutil/common.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/statvfs.h>

/* Kept free on the disk, so that events can be written after video has filled the rest. */
static const int64_t RESERVE_BYTES = 256 << 20;
/* An idle store still saves its clock this often, which dates a crash. */
static const double HEARTBEAT_S = 60;

struct disk {
    int64_t free_bytes, reserve_bytes;
};

static int64_t spare_bytes(struct disk disk)
{
    return disk.free_bytes - disk.reserve_bytes;
}

static struct disk measure_disk(const char *path)
{
    struct statvfs disk;
    if (statvfs(path, &disk) != 0 || !disk.f_blocks)
        return (struct disk){INT64_MAX / 2, RESERVE_BYTES};
    return (struct disk){(int64_t)(disk.f_bavail * disk.f_frsize),
                         FFMIN(RESERVE_BYTES, (int64_t)(disk.f_blocks * disk.f_frsize) / 10)};
}

/* The video may have a disk of its own. Returns the fuller one. */
static struct disk check_disks(struct store *store)
{
    char clips[PATH_MAX];
    recording_path(store, "", "", clips);
    struct disk disk = measure_disk(store->directory), video = measure_disk(clips);
    if (spare_bytes(video) < spare_bytes(disk))
        disk = video;
    /* Eviction holds the free space near the reserve. Below half of it, eviction has failed. */
    store->space_is_low = disk.free_bytes < disk.reserve_bytes / 2;
    if (store->space_is_low)
        store_problem(store, PROBLEM_SPACE,
                      "the disk is full (%" PRId64
                      " MB free), so clips and snapshots are not saved",
                      disk.free_bytes / 1000000);
    else
        store_problem_clear(store, PROBLEM_SPACE);
    return disk;
}

/* The write-ahead log takes its share of the limits, so small limits get a small log. */
static int64_t limit_journal(struct sql *sql, int64_t max_bytes, struct disk disk)
{
    int64_t bytes = av_clip64(FFMIN(max_bytes / 32, disk.reserve_bytes / 8), 64 << 10, 16 << 20);
    char script[128];
    snprintf(script, sizeof script,
             "PRAGMA journal_size_limit = %" PRId64 "; PRAGMA wal_autocheckpoint = %" PRId64, bytes,
             bytes / DATABASE_PAGE_BYTES);
    sql_script(sql, script);
    return bytes;
}

static int64_t free_page_bytes(struct sql *sql)
{
    return sql_run(sql, "PRAGMA freelist_count", "") * DATABASE_PAGE_BYTES;
}

/* Hands free pages back to the disk, and says whether it did. Moving pages takes writes, so a few
 * are left for new rows, and no more are moved than the log has room for. */
static bool shrink_database(struct sql *sql, int64_t journal_bytes)
{
    if (free_page_bytes(sql) <= journal_bytes / 4)
        return false;
    char script[64];
    snprintf(script, sizeof script, "PRAGMA incremental_vacuum(%" PRId64 ")",
             FFMIN(journal_bytes / DATABASE_PAGE_BYTES, 1024));
    sql_script(sql, script);
    return true;
}

static void publish_sizes(struct store *store, const struct budget *budget)
{
    struct sql *sql = &store->sql;
    int64_t used = database_used_bytes(sql);
    int64_t clips = sql_run(sql, "SELECT clip_bytes FROM state", "");
    double seconds = (double)sql_run(sql, "SELECT clip_seconds * 1000 FROM state", "") / 1000;
    if (sql->failure)
        return;
    int64_t disk_bytes = FFMAX(budget->room_bytes, budget->floor_bytes);
    int64_t for_clips = FFMAX(FFMIN(budget->max_bytes, disk_bytes) - (used - clips), 0);
    pthread_mutex_lock(&store->mutex);
    store->used_bytes = used;
    store->disk_bytes = disk_bytes;
    /* The last rate stands while every clip is evicted. */
    if (clips > 0 && seconds > 0)
        store->clip_hours = (double)for_clips / (double)clips * seconds / 3600;
    pthread_mutex_unlock(&store->mutex);
}

/* Adds a sentence on the cameras that one limit has cut short of their `keep`, if there are any. */
static void describe_eviction(struct store *store, double keep_s, enum limit limit,
                              char text[SHORTFALL_SIZE])
{
    sqlite3_stmt *row =
        sql_query(&store->sql,
                  "SELECT count(*), name, (?1 - max(evicted)) / 3600 FROM cameras"
                  " WHERE evicted > ?1 - ifnull(keep, ?2) AND evicted_for_disk = ?3",
                  "ddi", store_clock_s(store), keep_s, limit == LIMIT_DISK);
    while (sql_row(&store->sql, row)) {
        if (sqlite3_column_int(row, 0))
            av_strlcatf(
                text, SHORTFALL_SIZE,
                "%s%s made the history shorter than keep: %d camera(s) lost clips or "
                "snapshots, and %s has %.1f hours",
                text[0] ? "; " : "", limit == LIMIT_DISK ? "lack of disk space" : "max_size",
                sqlite3_column_int(row, 0), sql_text(row, 1), sqlite3_column_double(row, 2));
    }
}

/* Reaching max_size is what the user asked for. A disk that cannot hold it is a problem. */
static void publish_shortfall(struct store *store, const struct budget *budget, double keep_s)
{
    char text[SHORTFALL_SIZE] = "";
    describe_eviction(store, keep_s, LIMIT_DISK, text);
    if (text[0] && budget->room_bytes < budget->max_bytes)
        store_problem(store, PROBLEM_SMALL_DISK, "%s", text);
    else
        store_problem_clear(store, PROBLEM_SMALL_DISK);
    describe_eviction(store, keep_s, LIMIT_MAX_SIZE, text);
    if (recording_table_misses_files(&store->sql))
        av_strlcatf(text, sizeof text, "%ssome video files are missing from clips/",
                    text[0] ? "; " : "");

    pthread_mutex_lock(&store->mutex);
    bool is_new = text[0] && !store->shortfall[0];
    memcpy(store->shortfall, text, sizeof text);
    pthread_mutex_unlock(&store->mutex);
    if (is_new)
        log_warning("storage: %s", text);
}

/* Locking stops at the limit, but max_size may be lowered, or the disk be filled by others. */
static void publish_locks(struct store *store)
{
    int64_t bytes = locks_bytes(&store->sql, NULL), limit = locks_limit_bytes(store);
    if (bytes > limit)
        store_problem(store, PROBLEM_LOCKS,
                      "locked incidents hold %.1f MB, which is over half of the store and leaves "
                      "little for new evidence; export and unlock some",
                      (double)bytes / 1e6);
    else if (!store->sql.failure)
        store_problem_clear(store, PROBLEM_LOCKS);
}

bool retention_run(struct store *store)
{
    struct sql *sql = &store->sql;
    pthread_mutex_lock(&store->mutex);
    double keep_s = store->keep_s;
    int64_t max_bytes = store->max_bytes;
    pthread_mutex_unlock(&store->mutex);
    struct disk disk = check_disks(store);
    int64_t journal_bytes = limit_journal(sql, max_bytes, disk);

    int64_t changes_before = sqlite3_total_changes64(sql->database);
    sql_run(sql, "BEGIN", "");
    recording_table_review(store);
    struct budget budget = {.max_bytes = max_bytes - journal_bytes,
                            .room_bytes = database_used_bytes(sql) + free_page_bytes(sql) +
                                          spare_bytes(disk)};
    /* What has had its time goes first, so that nothing younger is evicted in its place. */
    bool unfinished = expiry_run(store);
    if (!sql->failure)
        store->floor_bytes = policy_floor(store->floor_bytes, database_used_bytes(sql));
    budget.floor_bytes = store->floor_bytes;
    unfinished = unfinished || eviction_run(store, budget);
    unfinished |= heat_sum_hours(store);

    bool shrunk = shrink_database(sql, journal_bytes);
    if (shrunk || sqlite3_total_changes64(sql->database) != changes_before ||
        sql_run(sql, "SELECT clock < ? FROM state", "d", store_clock_s(store) - HEARTBEAT_S))
        database_commit(store);
    else
        sql_run(sql, "ROLLBACK", "");
    if (shrunk) /* only this shortens the file */
        sql_script(sql, "PRAGMA wal_checkpoint(PASSIVE)");
    publish_sizes(store, &budget);
    publish_locks(store);
    if (!sql->failure)
        publish_shortfall(store, &budget, keep_s);
    return unfinished || shrunk;
}
