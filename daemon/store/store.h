/* The storage folder: events and their evidence, in one SQLite database and a folder of video.
 *
 * Nothing that a camera calls waits for the disk. One thread writes the database, fed by a bounded
 * queue; each camera's video has a thread of its own. A disk that is full or read-only is logged
 * and shown in the status, and writing resumes by itself. */
#pragma once

#include "base/history.h"
#include "config/settings.h"
#include "daemon/store/db/queue.h"

struct store;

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

/* How many entries were logged after sequence `after`, up to and with `last`, whether or not they
 * are still stored. From memory; any thread. */
uint64_t store_entries_between(struct store *store, int64_t after, int64_t last);

/* How far a named reader has got in the log, across restarts; STORE_NO_CURSOR when that was never
 * saved. Saving is queued. */
enum {
    STORE_NO_CURSOR = -1
};
bool store_read_cursor(struct store *store, const char *name, int64_t *out, struct error *error);
void store_save_cursor(struct store *store, const char *name, int64_t sequence);

/* What such a reader remembers of a camera. Reading leaves `out` as it is unless that many bytes
 * were saved. */
void store_read_memory(struct store *store, const char *name, const char *camera, void *out,
                       size_t size);
void store_save_memory(struct store *store, const char *name, const char *camera,
                       const void *memory, size_t size, enum job_class class);

/* Deletes the places and memories of all readers but these. */
void store_forget_other_readers(struct store *store, const char *const *names, int count);

/* The mode in force, with which each event is logged. Neither waits; a new mode is on disk after
 * the next store_flush(). Any thread. */
enum arming_mode store_mode(struct store *store);
void store_set_mode(struct store *store, enum arming_mode mode, const struct actor *actor);

/* Whether a camera was switched off. Saving is queued, and false when the queue has no room. */
bool store_read_switch(struct store *store, const char *camera, bool *off, struct error *error);
bool store_save_switch(struct store *store, const char *camera, bool off);

/* What the audit log last knew of each configuration file. Saving is queued; empty text forgets. */
typedef void audited_visitor(void *state, const char *file, const char *settings);
bool store_read_audited(struct store *store, audited_visitor *visit, void *state,
                        struct error *error);
void store_save_audited(struct store *store, const char *file, const char *settings);

enum {
    POST_ROLL_S = 2 /* that a clip goes on after its event */
};

struct event_record {
    int64_t token;                     /* from store_begin_event() */
    int64_t run;                       /* see struct log_entry */
    uint64_t cells;                    /* see trail_cells() */
    double video_start_s, video_end_s; /* monotonic */
    bool begins_incident;              /* however near the last one is */
    struct event event;                /* last, as its unused objects are not queued */
};

/* Counts a new event, and returns the token that names it until a minute after its end. Its id is
 * given out later, by the writer. */
int64_t store_begin_event(struct store *store, enum event_type type);

/* Queues the event's whole state. The first record of a token logs a start, and the first that is
 * not open logs an end. False when the queue had no room for it. */
bool store_save_event(struct store *store, const struct event_record *record, enum job_class class);

/* Queues a JPEG file as the event's snapshot, in place of an earlier one. `box` is what it shows;
 * the stored box then changes only with the snapshot. */
void store_save_snapshot(struct store *store, int64_t token, struct box box, const uint8_t *jpeg,
                         size_t size);

/* Counts a write that was given up before it reached the queue. */
void store_count_drop(struct store *store);

/* Waits until all that was handed in so far is on disk and in the log. False when the monotonic
 * `deadline_s` passes first. */
bool store_flush(struct store *store, double deadline_s);

/* Writes what is queued and finishes the video, for at most 0.7 s. Close every camera, the server
 * and the notifiers first. NULL is ignored. */
void store_close(struct store *store);
