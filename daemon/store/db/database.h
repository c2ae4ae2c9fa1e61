/* The database file as the writer sees it: its opening, recovery and transactions. */
#pragma once

#include "daemon/store/state.h"

enum {
    DATABASE_PAGE_BYTES = 4096
};

/* Opens or creates store->sql, and repairs what a crash left. A damaged file is replaced.
 * ERROR_CONFLICT when a newer vigil wrote it; other failures may pass. */
bool database_open(struct store *store, struct error *error);

/* Closes a damaged database and moves it into a folder of its own. */
bool database_set_aside(struct store *store, struct error *error);

/* The pages in use, and the video. */
int64_t database_used_bytes(struct sql *sql);

/* Ends a transaction that began with "BEGIN", and tells readers of new log entries once they are
 * on disk. After a failure, store->sql holds the cause. */
bool database_commit(struct store *store);
