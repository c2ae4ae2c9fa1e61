/* Takes a stretch out of a camera's video. A file that also holds video to keep is replaced with
 * a copy of those GOPs. Times are on the store's clock. */
#pragma once

#include "daemon/store/db/recording_table.h"

struct video_span {
    double start_s, end_s;
};

/* A file to delete, or a copy of what stays of the last such file before it. */
struct erasure_step {
    bool is_copy;
    struct recording_row file;
};

struct erasure {
    /* The caller's. Of the files that overlap `span` or closely follow it, only the GOPs that
     * touch a kept span stay. Those are in order, and apart. */
    const char *camera;
    struct video_span span, *kept;
    int kept_count;

    /* Start zeroed. The caller frees them with free(). */
    struct erasure_step *steps;
    int step_count;
};

/* Lists the steps and writes the copies, which takes a while. ERROR_CONFLICT while one of the files
 * is being recorded. One of the two functions below must follow, also after a failure. */
bool erasure_prepare(struct store *store, struct sql *sql, struct erasure *erasure,
                     struct error *error);

/* Deletes the files and puts the copies in their place. False when a file resists, which then stays
 * as it is. Writer thread, inside a transaction. */
bool erasure_apply(struct store *store, const struct erasure_step *steps, int count);

/* Deletes the copies. */
void erasure_abandon(const struct store *store, const struct erasure_step *steps, int count);
