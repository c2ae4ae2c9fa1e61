/* Takes a stretch out of a camera's video. A file that also holds video to keep is replaced with
 * a copy of those GOPs. Times are on the store's clock. */
#pragma once

#include "daemon/store/db/recording_table.h"

struct erasure {
    /* The caller's. Of the files that overlap the first span or closely follow it, only what lies
     * before `keep_until_s` or after `keep_from_s` stays. */
    double start_s, end_s;
    double keep_until_s, keep_from_s;

    /* What stays of the first file and of the last, for each stream of the camera. Starts zeroed.
     */
    int copy_count;
    struct recording_row copies[8];
};

/* Writes the copies, which takes a while. ERROR_CONFLICT while one of the files is being recorded.
 * One of the two functions below must follow, also after a failure. */
bool erasure_prepare(struct store *store, struct sql *sql, const char *camera,
                     struct erasure *erasure, struct error *error);

/* Deletes the files and puts the copies in their place. Writer thread, inside a transaction. */
void erasure_apply(struct store *store, const char *camera, const struct erasure *erasure);

/* Deletes the copies. */
void erasure_abandon(const struct store *store, const struct erasure *erasure);
