/* The index of the video files. A segment is one file, clips/CAMERA/NAME, that starts at a
 * keyframe. It belongs to no event: a clip is cut from the segments that overlap its event. */
#pragma once

#include "daemon/store/state.h"

enum {
    SEGMENT_NAME_SIZE = 32
};

struct segment_record {
    char camera[NAME_SIZE];
    char name[SEGMENT_NAME_SIZE];
    double start_s, end_s; /* monotonic: the first picture, and the last that is in the file */
    int64_t bytes;
    bool open;
};

/* A Unix time as it appears in names: 20270102T082113.042Z. */
void segment_stamp(double time, char out[SEGMENT_NAME_SIZE]);

void segment_path(const struct store *store, const char *camera, const char *name,
                  char out[PATH_MAX]);

void segment_table_submit(struct store *store, const struct segment_record *record,
                          enum job_class class);

/* Prepares a newly opened database, and makes the rows agree with the files. Unknown files are
 * taken in, so that they count towards the size and age out. A missing file keeps its row. */
void segment_table_recover(struct store *store);

/* Once a round: notices missing files that are back, and lets failed deletions be tried again. */
void segment_table_review(struct store *store);

bool segment_table_misses_files(struct sql *sql);

/* For a query in which the table `segments` is called `s`. */
#define SEGMENT_IS_DELETABLE "NOT s.open AND s.rowid NOT IN (SELECT segment FROM undeletable)"

/* Deletes a file and its row. One that resists is reported, and is not deletable for a while. */
bool segment_table_delete(struct store *store, int64_t rowid);

/* A segment that overlaps an event's video. Times are on the store's clock. */
struct clip_segment {
    const char *camera, *name; /* valid until the next one */
    double start_s;
    double clip_start_s, clip_end_s;
};

/* Together they list an event's segments, oldest first. */
sqlite3_stmt *segment_table_query(struct sql *sql, int64_t event);
bool segment_table_next(struct sql *sql, sqlite3_stmt *query, struct clip_segment *out);
