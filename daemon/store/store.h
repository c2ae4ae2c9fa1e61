/* The storage folder: events and their evidence, in one SQLite database and a folder of video.
 *
 * Nothing that a camera calls waits for the disk. One thread writes the database, fed by a bounded
 * queue; each camera's video has a thread of its own. A disk that is full or read-only is logged
 * and shown in the status, and writing resumes by itself. */
#pragma once

#include "base/history.h"
#include "config/settings.h"
#include "daemon/ingest/input/tap.h"
#include "daemon/scene/events.h"

struct store;
struct store_camera;

/* Creates the folder and locks it; ERROR_CONFLICT when another daemon has it, or when a newer vigil
 * wrote it. Sets a damaged database aside, and ends the events that a crash left open. */
struct store *store_open(const struct storage_settings *settings, struct error *error);

struct camera_keep {
    char camera[NAME_SIZE];
    double keep_s; /* negative: that of the storage settings */
};

/* Takes `keep_s`, `max_size_bytes` and the cameras' own `keep` together; the folder stays. A camera
 * that is not listed has the `keep` that it last had. Nothing expires before the first call, since
 * a camera may be due to keep it longer. Any thread. */
void store_configure(struct store *store, const struct storage_settings *settings,
                     const struct camera_keep *keeps, int keep_count);

/* What the API and the notifiers read. Valid until store_close(). */
struct history_service store_history(struct store *store);

/* How far a named reader has got in the log, across restarts; STORE_NO_CURSOR when that was never
 * saved. Saving is queued, and saving STORE_NO_CURSOR forgets the reader. */
enum {
    STORE_NO_CURSOR = -1
};
bool store_read_cursor(struct store *store, const char *name, int64_t *out, struct error *error);
void store_save_cursor(struct store *store, const char *name, int64_t sequence);

/* An event that is open now. */
struct activity {
    char camera[NAME_SIZE], rule[NAME_SIZE];
    enum event_type type;
};

/* From memory, so it stays true while the disk fails. The caller frees `*out` with free(). */
bool store_activity(struct store *store, struct activity **out, int *count);

/* Differs after each change to store_activity(). */
unsigned store_activity_version(struct store *store);

/* Waits until all that was handed in so far is on disk and in the log. False when the monotonic
 * `deadline_s` passes first. */
bool store_flush(struct store *store, double deadline_s);

/* Writes what is queued and finishes the video, for at most 0.7 s. Close every camera, the server
 * and the notifiers first. NULL is ignored. */
void store_close(struct store *store);

/* Copies the name, `clips` and `pre_roll_s`. */
struct store_camera *store_camera_open(struct store *store, const struct camera_settings *settings,
                                       struct error *error);

/* Takes new `clips` and `pre_roll_s`. Any thread. */
void store_camera_configure(struct store_camera *camera, const struct camera_settings *settings);

/* For source_params. It must not be called after store_camera_close(). */
struct packet_tap store_camera_tap(struct store_camera *camera);

/* One frame's objects and every change to its events, as the scene gave them; times are Unix
 * seconds. `tracks` is NULL when there is no picture, as for an offline event. A change's `key`
 * is any number that no other event of this handle has had. The store gives out the ids.
 * One thread at a time per camera. */
void store_camera_update(struct store_camera *camera, const struct tracks *tracks,
                         const struct event_change *changes, int change_count);

/* Copies a JPEG file as the event's snapshot, in place of an earlier one. It shows the box of the
 * event's last change, and the stored box then changes only with the snapshot. Between updates,
 * from the one that started the event until a minute after its end. Each call is a write to the
 * disk, so replace a snapshot every few seconds at most. */
void store_camera_snapshot(struct store_camera *camera, uint64_t key, const uint8_t *jpeg,
                           size_t size);

/* Ends the events that are still open at their last known time, and returns at once; the video is
 * finished in the background. NULL is ignored. */
void store_camera_close(struct store_camera *camera);
