#include "daemon/store/db/recording_table.h"

#include "base/clock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PROBES_PER_ROUND = 256
};

/* Files of any other name are somebody else's, and are left alone. */
static const char NAME_PATTERN[] = "[0-9]???????T??????.???Z.mp4";

/* How far an unfinished file may reach beyond its row. */
static const double UNREPORTED_S = 2;
/* A file of a camera's other stream may begin before a late one, and end this much after it. */
static const double OVERLAP_S = 180;
/* After this long, a file that could not be deleted is tried again. */
static const double RETRY_S = 60;

void recording_stamp(double time, char out[RECORDING_NAME_SIZE])
{
    struct tm parts;
    gmtime_r(&(time_t){(time_t)time}, &parts);
    size_t length = strftime(out, RECORDING_NAME_SIZE, "%Y%m%dT%H%M%S", &parts);
    snprintf(out + length, RECORDING_NAME_SIZE - length, ".%03dZ", (int)(fmod(time, 1) * 1000));
}

double recording_time(const char *name)
{
    struct tm parts = {0};
    const char *fraction = strptime(name, "%Y%m%dT%H%M%S.", &parts);
    return fraction ? (double)timegm(&parts) + (double)strtol(fraction, NULL, 10) / 1000 : 0;
}

void recording_path(const struct store *store, const char *camera, const char *name,
                    char out[PATH_MAX])
{
    snprintf(out, PATH_MAX, "%s/clips/%s/%s", store->directory, camera, name);
}

int recording_create_file(const struct store *store, struct recording_row *record, double time,
                          char path[PATH_MAX])
{
    mkdirat(store->folder, "clips", 0750);
    recording_path(store, record->camera, "", path);
    if (mkdir(path, 0750) != 0 && errno != EEXIST)
        return -1;
    int file;
    do { /* a clock that stepped back may repeat a name */
        char stamp[RECORDING_NAME_SIZE];
        recording_stamp(time, stamp);
        snprintf(record->name, sizeof record->name, "%s.mp4", stamp);
        recording_path(store, record->camera, record->name, path);
        file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0640);
        time += 0.001;
    } while (file < 0 && errno == EEXIST);
    return file;
}

void recording_table_write(struct sql *sql, const struct recording_row *record, double offset_s)
{
    /* Recovery may have taken the file in as unknown while this job waited. */
    sql_run(sql, "DELETE FROM segments WHERE camera = ? AND name = ?", "ss", record->camera,
            record->name);
    sql_run(sql, "INSERT INTO segments VALUES(?, ?, ?, ?, ?, ?)", "ssddli", record->camera,
            record->name, record->start_s + offset_s, record->end_s + offset_s, record->bytes,
            record->open);
}

static void write_recording(struct store *store, const void *payload, size_t size)
{
    (void)size;
    recording_table_write(&store->sql, payload, store->clock_offset_s);
}

void recording_table_submit(struct store *store, const struct recording_row *record,
                            enum job_class class)
{
    queue_submit(&store->queue, class, write_recording, record, sizeof *record, NULL, 0);
}

/* 0 when it is not there. */
static int64_t file_bytes(const struct store *store, const char *camera, const char *name,
                          double *age_s)
{
    char path[PATH_MAX];
    struct stat file;
    recording_path(store, camera, name, path);
    if (stat(path, &file) != 0)
        return 0;
    *age_s = fmax(clock_wall_s() - (double)file.st_mtime, 0);
    return file.st_size;
}

static void take_in_file(struct store *store, const char *camera, const char *name)
{
    struct sql *sql = &store->sql;
    sql_run(sql, "INSERT INTO found VALUES(?, ?)", "ss", camera, name);
    if (sql_run(sql, "SELECT bytes > 0 FROM segments WHERE camera = ? AND name = ?", "ss", camera,
                name))
        return;
    double age_s = 0;
    int64_t bytes = file_bytes(store, camera, name, &age_s);
    /* An unknown file gets no length, which keeps it out of every clip. */
    sql_run(
        sql,
        "INSERT INTO segments VALUES(?1, ?2, ?3, ?3, ?4, 0) ON CONFLICT DO UPDATE SET bytes = ?4",
        "ssdl", camera, name, store_clock_s(store) - age_s, bytes);
}

/* Lists one camera's files, or with an empty name every camera's. False if some went unseen. */
static bool take_in_folder(struct store *store, const char *camera)
{
    char path[PATH_MAX];
    recording_path(store, camera, "", path);
    DIR *folder = opendir(path);
    if (!folder)
        return errno == ENOENT || errno == ENOTDIR;
    bool complete = true;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (!camera[0] && name_check(entry->d_name, NULL))
            complete &= take_in_folder(store, entry->d_name);
        else if (camera[0] && fnmatch(NAME_PATTERN, entry->d_name, 0) == 0)
            take_in_file(store, camera, entry->d_name);
    }
    closedir(folder);
    return complete;
}

static void match_files(struct store *store)
{
    struct sql *sql = &store->sql;
    if (take_in_folder(store, ""))
        sql_script(sql, "UPDATE segments SET bytes = 0 WHERE bytes > 0 AND NOT EXISTS (SELECT 1"
                        " FROM found WHERE found.camera = segments.camera"
                        " AND found.name = segments.name)");
    if (recording_table_misses_files(sql) && !sql_run(sql, "SELECT 1 FROM found LIMIT 1", ""))
        store_problem(store, PROBLEM_NO_VIDEO,
                      "all stored video is missing from %s/clips; is its disk mounted?",
                      store->directory);
    else
        store_problem_clear(store, PROBLEM_NO_VIDEO);
    sql_script(sql, "DELETE FROM found");
}

void recording_table_recover(struct store *store)
{
    struct sql *sql = &store->sql;
    sql_script(sql, "CREATE TEMP TABLE found(camera TEXT, name TEXT, PRIMARY KEY(camera, name))"
                    " WITHOUT ROWID;"
                    "CREATE TEMP TABLE undeletable(segment INTEGER PRIMARY KEY, retry REAL)");
    /* Without a size, a file that a crash left unfinished is measured again. */
    sql_run(sql, "UPDATE segments SET end = end + ?, bytes = 0, open = 0 WHERE open", "d",
            UNREPORTED_S);
    match_files(store);
}

bool recording_table_misses_files(struct sql *sql)
{
    return sql_run(sql, "SELECT 1 FROM segments WHERE bytes = 0 LIMIT 1", "");
}

/* Looks for the next few of the missing files. */
static bool missing_file_is_back(struct store *store)
{
    sqlite3_stmt *row = sql_query(&store->sql,
                                  "SELECT rowid, camera, name FROM segments WHERE bytes = 0"
                                  " AND rowid > ? ORDER BY rowid LIMIT ?",
                                  "li", store->probed_recording, PROBES_PER_ROUND);
    bool is_back = false;
    int count = 0;
    for (double age_s; sql_row(&store->sql, row); count++) {
        store->probed_recording = sqlite3_column_int64(row, 0);
        is_back |= file_bytes(store, sql_text(row, 1), sql_text(row, 2), &age_s) > 0;
    }
    if (count < PROBES_PER_ROUND)
        store->probed_recording = 0;
    return is_back;
}

void recording_table_review(struct store *store)
{
    struct sql *sql = &store->sql;
    if (!recording_table_misses_files(sql))
        store_problem_clear(store, PROBLEM_NO_VIDEO);
    else if (missing_file_is_back(store))
        match_files(store);
    /* Before any is released, so that a retry that fails again is not logged again. */
    if (!sql_run(sql, "SELECT 1 FROM undeletable LIMIT 1", ""))
        store_problem_clear(store, PROBLEM_DELETION);
    sql_run(sql, "DELETE FROM undeletable WHERE retry < ?", "d", store_clock_s(store));
}

bool recording_table_delete(struct store *store, int64_t rowid)
{
    struct sql *sql = &store->sql;
    char path[PATH_MAX] = "";
    sqlite3_stmt *row =
        sql_query(sql, "SELECT camera, name FROM segments WHERE rowid = ?", "l", rowid);
    while (sql_row(sql, row))
        recording_path(store, sql_text(row, 0), sql_text(row, 1), path);
    /* The file goes before its row, which makes room on a full disk. */
    if (unlink(path) == 0 || errno == ENOENT) {
        sql_run(sql, "DELETE FROM segments WHERE rowid = ?", "l", rowid);
        return true;
    }
    store_problem(store, PROBLEM_DELETION, "cannot delete old video %s: %s", path, strerror(errno));
    sql_run(sql, "REPLACE INTO undeletable VALUES(?, ?)", "ld", rowid,
            store_clock_s(store) + RETRY_S);
    return false;
}

int64_t recording_table_undeletable_bytes(struct sql *sql, const char *camera)
{
    return sql_run(sql,
                   "SELECT sum(bytes) FROM undeletable CROSS JOIN segments s"
                   " WHERE s.rowid = segment AND ifnull(camera = ?, 1)",
                   "s", camera);
}

/* Leaving out the test of `start` lets recording_table_next() stop at those that are late. */
#define RECORDINGS_OF(table)                                                                 \
    "SELECT s.camera, s.name, s.start, e.video_start, e.video_end, s.end - s.start, s.bytes" \
    " FROM " table " e CROSS JOIN segments s WHERE e.id = ? AND s.camera = e.camera"         \
    " AND s.end >= e.video_start AND s.end > s.start AND s.bytes > 0"                        \
    " AND e.video_end > e.video_start ORDER BY s.end"

sqlite3_stmt *recording_table_query(struct sql *sql, int64_t event)
{
    return sql_query(sql, RECORDINGS_OF("events"), "l", event);
}

sqlite3_stmt *recording_table_query_incident(struct sql *sql, int64_t incident)
{
    return sql_query(sql, RECORDINGS_OF("incidents"), "l", incident);
}

/* A file's name is its start in Unix time, so here the start's column is NULL. */
sqlite3_stmt *recording_table_query_period(struct sql *sql, const struct camera_period *period)
{
    return sql_query(sql,
                     "SELECT camera, name, NULL, ?2, ?3, end - start, bytes FROM segments"
                     " WHERE camera = ?1 AND end > start AND bytes > 0 AND name >="
                     " strftime('%Y%m%dT%H%M%S', max(?2 - ?4, 0), 'unixepoch') ORDER BY name",
                     "sddd", period->camera, period->since, period->until, OVERLAP_S);
}

bool recording_table_next(struct sql *sql, sqlite3_stmt *query, struct clip_recording *out)
{
    while (sql_row(sql, query)) {
        *out = (struct clip_recording){.camera = sql_text(query, 0),
                                       .name = sql_text(query, 1),
                                       .start_s = sqlite3_column_double(query, 2),
                                       .clip_start_s = sqlite3_column_double(query, 3),
                                       .clip_end_s = sqlite3_column_double(query, 4),
                                       .bytes = sqlite3_column_int64(query, 6)};
        if (sqlite3_column_type(query, 2) == SQLITE_NULL)
            out->start_s = recording_time(out->name);
        double end_s = out->start_s + sqlite3_column_double(query, 5);
        if (out->start_s < out->clip_end_s && end_s >= out->clip_start_s)
            return true;
        if (end_s > out->clip_end_s + OVERLAP_S)
            break;
    }
    return false;
}

bool recording_table_any(struct sql *sql, sqlite3_stmt *query)
{
    struct clip_recording recording;
    return recording_table_next(sql, query, &recording);
}
