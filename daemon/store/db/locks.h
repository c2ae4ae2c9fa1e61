/* What locked incidents keep from every kind of retention: their events, snapshots and paths, and
 * each video file that their clips are cut from. */
#pragma once

#include "daemon/store/state.h"

/* Conditions for a query, given the names of its columns. */
#define LOCKS_OF(camera) \
    "SELECT 1 FROM incidents i INDEXED BY incidents_locked WHERE i.locked AND i.camera = " camera
#define EVENT_IS_LOCKED(camera, id)                                                            \
    "ifnull((SELECT i.last_event >= " id " FROM incidents i INDEXED BY incidents_locked WHERE" \
    " i.locked AND i.camera = " camera " AND i.id <= " id " ORDER BY i.id DESC LIMIT 1), 0)"
/* For a query in which the table `segments` is called `s`. */
#define RECORDING_IS_LOCKED \
    "EXISTS (" LOCKS_OF("s.camera") " AND i.video_end > s.start AND i.video_start <= s.end)"

/* The size of the locked video and snapshots: one camera's, or with NULL all. */
int64_t locks_bytes(struct sql *sql, const char *camera);

/* How much that is with these incidents locked too. */
int64_t locks_bytes_with(struct sql *sql, const struct incident_version *incidents, int count);

/* The most that may be locked. The rest of the store stays free for new evidence. */
int64_t locks_limit_bytes(struct store *store);
