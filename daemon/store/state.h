/* What the files of the store share. Nothing outside this folder reads it.
 *
 * Rows carry two kinds of time. Unix time labels them for people. The store's own clock ages them
 * and ties events to video: it is the monotonic clock plus an offset that is chosen at each start,
 * so it never steps. */
#pragma once

#include "daemon/store/db/queue.h"
#include "daemon/store/db/sql.h"
#include "daemon/store/store.h"
#include "daemon/store/video/recording_scan.h"

#include <limits.h>
#include <stdatomic.h>

enum store_problem {
    PROBLEM_DATABASE,
    PROBLEM_SPACE,
    PROBLEM_VIDEO,
    PROBLEM_DELETION,
    PROBLEM_NO_VIDEO,
    PROBLEM_SIZE,
    PROBLEM_SMALL_DISK,
    PROBLEM_LOCKS,
    PROBLEM_SET_ASIDE,
    PROBLEM_COUNT,
};

enum {
    IDLE_READERS = 4,
    KNOWN_LEAPS = 32,
};

struct leap {
    int64_t first_skipped, last_skipped;
};

struct read_connection {
    struct sql sql;
    int generation;
    double deadline_s;
};

struct store {
    char directory[CONFIG_PATH_SIZE];
    char database_path[PATH_MAX];
    int folder; /* open, and holding the lock */
    struct job_queue queue;
    struct scan_cache scans;
    pthread_t writer;

    /* The writer thread's alone. */
    struct sql sql;
    double clock_offset_s;
    bool pages_checked;
    int64_t floor_bytes;      /* see policy_floor() */
    int64_t noted_sequence;   /* see numbering_note() */
    int64_t probed_recording; /* the missing one that was last looked for */

    atomic_int users;         /* the owner and each thread; the last to leave frees the store */
    atomic_bool space_is_low; /* video and snapshots are not written */
    _Atomic double video_failed_s; /* monotonic */
    atomic_int generation;         /* from 1; rises when readers must connect anew */
    atomic_int damaged_generation; /* in which damage was seen, for the writer to act on */
    atomic_int mode;               /* an enum arming_mode, or MODE_UNREAD */
    _Atomic int64_t last_token;
    atomic_uint_fast64_t events_started[EVENT_TYPE_COUNT];

    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t changed;
    double keep_s;
    bool keeps_are_known; /* store_configure() was called */
    int keep_count;
    struct camera_keep *keeps;
    int64_t max_bytes, used_bytes;
    int64_t disk_bytes; /* the size that the disk lets the store have; 0 until measured */
    char shortfall[SHORTFALL_SIZE];
    double clip_hours;
    int64_t log_end;
    double retired_video_s;         /* monotonic: the latest picture of any recorder that is gone */
    struct leap leaps[KNOWN_LEAPS]; /* the latest; unused ones are zero */
    int writer_count, recorder_count;
    int idle_count;
    struct read_connection idle_readers[IDLE_READERS];
    char problems[PROBLEM_COUNT][256];
};

/* Adds 1 to a count of threads for a new one, or -1 as its last act: that may free the store. */
void store_count_thread(struct store *store, int *count, int change);

/* Shows a problem in the status until it is cleared, and logs both once. Any thread. */
void store_problem(struct store *store, enum store_problem problem, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void store_problem_clear(struct store *store, enum store_problem problem);

/* As history_service.status. */
void store_status(void *context, struct storage_status *out);

/* The store's clock. Writer thread only. */
double store_clock_s(const struct store *store);

/* The writer thread's body; it returns once the queue is closed and written. */
void *writer_run(void *context);
