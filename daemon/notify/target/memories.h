/* One target's memory of each camera, kept in the store so that it outlasts a restart. */
#pragma once

#include "daemon/notify/outlet.h"
#include "daemon/notify/target/filter.h"

struct remembered_camera {
    struct remembered_camera *next;
    char name[NAME_SIZE];
    struct camera_memory memory;
};

/* Set the first two, and leave the rest zeroed. One thread at a time. */
struct memories {
    struct outlet *outlet;
    const struct target_settings *target;
    struct remembered_camera *first; /* those that were asked for so far; they never move */
};

/* A blank one where the stored one cannot be read, which errs toward telling. NULL when out of
 * memory. */
struct remembered_camera *memories_recall(struct memories *memories, const char *camera);

/* filter_remember(), and saves what that changes. */
void memories_note(struct memories *memories, struct remembered_camera *camera,
                   const struct log_entry *entry, enum filter_verdict verdict);

/* Does not touch the outlet. */
void memories_free(struct memories *memories);
