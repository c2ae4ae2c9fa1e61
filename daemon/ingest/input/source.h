/* The packets of a live camera, or of a file that loops in real time.
 *
 * A thread of its own connects, reconnects and stamps them. They go to a tap, and to a bounded
 * queue if somebody decodes them. Changes of state are logged here, once each. Any thread. */
#pragma once

#include "base/records.h"
#include "daemon/ingest/input/network_input.h"
#include "daemon/ingest/input/packet_queue.h"
#include "daemon/ingest/input/tap.h"

#include <pthread.h>

struct source_params {
    const struct camera_settings *settings; /* copied */
    struct packet_tap tap; /* never called after source_close() or source_destroy() */
    /* A live_reader takes its packets, and it is online from the first frame. Otherwise nothing is
     * queued, and it is online from the first keyframe. */
    bool decoded;
    bool is_record_url; /* which its messages name in place of `url` */
};

/* Of the last frame; zeros and NULLs before the first. The names are static. */
struct decoding_status {
    int width, height;
    const char *codec;      /* "h264", "hevc", "mjpeg", ... */
    const char *decoder;    /* "nvdec" or "software" */
    char decoder_note[160]; /* why NVDEC was wanted and is not in use, or empty */
    uint64_t frames_lost, frames_damaged;
    struct sleep_status sleep;
};

struct source_status {
    enum camera_state state;
    /* What is wrong and what to do, without secrets. It stays until the camera is online. */
    char error[512];
    bool still_trying; /* `error` is about a slow camera, for which the same attempt still waits */
    double fps;        /* measured; 0 when no video arrives */
    uint64_t frames_dropped; /* from the queue, or lost in decoding */
    uint64_t reconnects, bytes_received;
    int queued_packets;
    struct decoding_status decoding;
};

struct source {
    /* Callers may read these. */
    char name[NAME_SIZE + sizeof ": record_url"]; /* for the log */
    struct address address;
    atomic_bool cancelled; /* the current connection should end; changed under `mutex` */
    /* Callers may set this while packets can be NETWORK_WAIT_S late, which saves most wake-ups. It
     * starts set when nothing is decoded. */
    atomic_bool unhurried;

    /* Constant. */
    struct error address_error;
    bool decoded, is_record_url;
    pthread_t thread;

    _Atomic double opening_since_s; /* 0 unless a connection is being opened */

    /* Held while the tap runs, so that a slow tap delays neither decoding nor status. */
    pthread_mutex_t tap_mutex;
    struct packet_tap tap;

    pthread_mutex_t mutex;
    pthread_cond_t to_thread, from_thread;
    struct packet_queue queue;
    struct backlog backlog;
    struct source_status status;
    uint64_t connection;    /* the number of the one that is open, or 0 */
    struct error rejection; /* see source_reject() */
    double stopped_s;       /* 0 while running */
    bool retry, woken;
    int holders; /* the caller and the thread; the last to release it frees it */
};

/* Returns at once. A camera that cannot be reached is a state, not a failure. */
struct source *source_start(const struct source_params *params, struct error *error);

void source_status(struct source *source, struct source_status *out);

/* Makes the current or the next source_take() give up. */
void source_wake(struct source *source);

/* Cuts short the wait before the next attempt to connect, as after a reload. */
void source_retry(struct source *source);

/* Starts closing the connection and returns at once. May be repeated. */
void source_stop(struct source *source);

/* For a process that is about to exit: stops the source, ends the calls to its tap, and waits until
 * the camera was told goodbye, for at most 0.4 s counted from the first source_stop(). Frees
 * nothing and may be repeated. */
void source_close(struct source *source);

/* Waits until the camera was told goodbye, for at most 1 s counted from the first source_stop(),
 * so stop all sources before destroying any. A thread stuck in a name lookup ends by itself later.
 * No other call on the source may be running. NULL is ignored. */
void source_destroy(struct source *source);

/* The oldest packet, for the caller to free; or NULL when the connection of that number, unless 0,
 * has ended. False at the monotonic `deadline_s`, or after a wake or a stop. A deadline of 0
 * neither waits nor uses up a wake. */
bool source_take(struct source *source, uint64_t connection, double deadline_s,
                 struct queued_packet **out);

/* Returns whether decoding does not keep up; a delay under `excused_s` does not count. If so, drops
 * the packets before the newest keyframe. */
bool source_drop_backlog(struct source *source, double excused_s);

/* Whether one is among the packets that wait. */
bool source_has_keyframe(struct source *source);

/* Ends that connection, whose video cannot be used, if it is still open. */
void source_reject(struct source *source, uint64_t connection, const struct error *error);

/* `connection` is the one that has just given a frame, or 0. */
void source_note_decoding(struct source *source, const struct decoding_status *status,
                          uint64_t connection);

/* The rest is for connection.c, which has the thread. */
void *source_run(void *context);
void source_release(struct source *source);
/* With the mutex held. Logs what is new. `error` may be NULL, which keeps the last one. */
void source_set_state(struct source *source, enum camera_state state, const char *error);
