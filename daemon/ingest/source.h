/* A live camera, or a file that loops in real time.
 *
 * A reader thread connects, reconnects and fills a bounded queue of packets. The camera's thread
 * decodes them in source_next(). Changes of state are logged here, once each. */
#pragma once

#include "base/records.h"
#include "config/settings.h"
#include "daemon/ingest/doze.h"
#include "daemon/ingest/frame.h"
#include "daemon/ingest/tap.h"

struct source;

struct source_params {
    const struct camera_settings *settings; /* copied */
    /* NVDEC is used when both are given and are CUDA's. They must outlive the source. */
    struct vision_device *device;
    struct vision_stream *stream;
    struct packet_tap tap; /* never called after source_close() or source_destroy() */
    /* If given, set to the monotonic time whenever the queue for NVDEC sessions moves while
     * source_next() waits in it, which among hundreds of cameras takes long. */
    _Atomic double *progress_s;
    bool quiet; /* log no changes of state */
};

/* Returns at once. A camera that cannot be reached is a state, not a failure. */
struct source *source_start(const struct source_params *params, struct error *error);

/* The next frame, for the caller to free; or NULL once the monotonic `deadline_s` has passed,
 * after source_wake(), after source_stop(), or now and then while it waits to borrow a decoder.
 * One thread at a time.
 *
 * A backlog that is shrinking is delivered whole. When it is not, the newest frame wins, and
 * packets before the newest keyframe are not decoded. Size and layout may change at any frame. */
struct video_frame *source_next(struct source *source, double deadline_s);

/* With `decode = on_activity`, a quiet source gives only keyframes, and this steers it. Report on
 * each frame that was analysed, and before that on one that is `on_trial`, which is to be analysed
 * only if this returns true. A viewer may be reported at any time. From source_next()'s thread. */
bool source_report(struct source *source, enum activity_level activity);

/* Makes the current or the next source_next() return NULL. Any thread. */
void source_wake(struct source *source);

/* Cuts short the wait before the next attempt to connect, as after a reload. Any thread. */
void source_retry(struct source *source);

struct source_status {
    enum camera_state state;
    /* What is wrong and what to do, without secrets. It stays until the camera is online. */
    char error[512];
    int width, height;      /* of the last frame; 0 before the first */
    double fps;             /* measured; 0 when no video arrives */
    const char *codec;      /* "h264", "hevc", "mjpeg", ...; NULL before the first frame */
    const char *decoder;    /* of the last frame: "nvdec" or "software"; NULL before the first */
    char decoder_note[160]; /* why NVDEC was wanted and is not in use, or empty */
    uint64_t frames_dropped, frames_damaged, reconnects, bytes_received;
    int queued_packets;
    struct sleep_status sleep;
};

/* Any thread. The names in it are static. */
void source_status(struct source *source, struct source_status *out);

/* Starts closing the connection and returns at once. Any thread; may be repeated. */
void source_stop(struct source *source);

/* For a process that is about to exit, as closing NVDEC sessions takes long: stops the source, ends
 * the calls to its tap, and waits until the camera was told goodbye, for at most 0.4 s counted from
 * the first source_stop(). Frees nothing and may be repeated. Not during source_next(). */
void source_close(struct source *source);

/* Waits until the camera was told goodbye, for at most 1 s counted from the first source_stop(),
 * so stop all sources before destroying any. A reader stuck in a name lookup ends by itself later.
 * No other call on the source may be running. NULL is ignored. */
void source_destroy(struct source *source);
