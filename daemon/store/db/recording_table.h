/* The index of the video files, in the table `segments`. A recording is one file,
 * clips/CAMERA/NAME, that starts at a keyframe. It belongs to no event: a clip is cut from the
 * recordings that overlap its event. */
#pragma once

#include "daemon/store/db/locks.h"

enum {
    RECORDING_NAME_SIZE = 32
};

struct recording_row {
    char camera[NAME_SIZE];
    char name[RECORDING_NAME_SIZE];
    double start_s, end_s; /* monotonic: the first picture, and the last that is in the file */
    int64_t bytes;
    bool open;
};

/* A Unix time as it appears in names: 20270102T082113.042Z. */
void recording_stamp(double time, char out[RECORDING_NAME_SIZE]);

/* The Unix time in such a name. */
double recording_time(const char *name);

void recording_path(const struct store *store, const char *camera, const char *name,
                    char out[PATH_MAX]);

/* Names the record by the Unix time of its start, and opens that new file for writing. -1, with
 * errno, after a failure. */
int recording_create_file(const struct store *store, struct recording_row *record, double time,
                          char path[PATH_MAX]);

/* `offset_s` takes the record's times to the store's clock. */
void recording_table_write(struct sql *sql, const struct recording_row *record, double offset_s);

void recording_table_submit(struct store *store, const struct recording_row *record,
                            enum job_class class);

/* Prepares a newly opened database, and makes the rows agree with the files. Unknown files are
 * taken in, so that they count towards the size and age out. A missing file keeps its row. */
void recording_table_recover(struct store *store);

/* Once a round: notices missing files that are back, and lets failed deletions be tried again. */
void recording_table_review(struct store *store);

bool recording_table_misses_files(struct sql *sql);

/* For a query in which the table `segments` is called `s`. */
#define RECORDING_IS_DELETABLE \
    "NOT s.open AND s.rowid NOT IN (SELECT segment FROM undeletable) AND NOT " RECORDING_IS_LOCKED

/* Deletes a file and its row. One that resists is reported, and is not deletable for a while. */
bool recording_table_delete(struct store *store, int64_t rowid);

/* The size of those that are not deletable just now: one camera's, or with NULL all. */
int64_t recording_table_undeletable_bytes(struct sql *sql, const char *camera);

/* A recording that overlaps a clip. Times are on the store's clock, or for a period Unix times. */
struct clip_recording {
    const char *camera, *name; /* valid until the next one */
    double start_s;
    double clip_start_s, clip_end_s;
    int64_t bytes;
};

/* Each query, with recording_table_next(), lists recordings from the oldest. */
sqlite3_stmt *recording_table_query(struct sql *sql, int64_t event);
sqlite3_stmt *recording_table_query_incident(struct sql *sql, int64_t incident);
sqlite3_stmt *recording_table_query_period(struct sql *sql, const struct camera_period *period);
bool recording_table_next(struct sql *sql, sqlite3_stmt *query, struct clip_recording *out);
bool recording_table_any(struct sql *sql, sqlite3_stmt *query);
