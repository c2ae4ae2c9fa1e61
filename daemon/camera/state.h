/* The inside of a camera, shared by its thread (loop.c) and its callers (camera.c). */
#pragma once

#include "daemon/camera/camera.h"
#include "daemon/camera/pipeline.h"
#include "daemon/camera/sharp_looks.h"
#include "daemon/camera/statistics.h"
#include "daemon/ingest/live_reader.h"

#include <pthread.h>
#include <stdatomic.h>

struct camera {
    /* Fixed while the thread runs. */
    char name[NAME_SIZE];
    struct vision_device *device;
    struct vision_stream *stream;
    struct open_events *events;
    struct source *source;
    struct source *record_source;  /* NULL without `record_url` */
    struct spare_sessions *spares; /* for its snapshots; NULL unless NVDEC may make them */
    struct checkpoint_file checkpoint;
    pthread_t thread;
    pthread_mutex_t *start_gate;
    bool sleeps;

    atomic_bool stopping, reset_wanted;
    atomic_bool watched; /* since the thread last looked */
    _Atomic double last_progress_s;

    /* The thread's own. */
    struct live_reader reader;
    struct sharp_looks sharp_looks;
    double retry_analysis_s, check_device_s;
    bool had_frame;

    /* Held while the stream is in use: for one frame, or for one picture. */
    pthread_mutex_t work;
    pthread_cond_t frame_done; /* also signalled when `live` ends */
    struct pipeline *pipeline;
    struct video_frame *frame; /* the one that `result` describes */

    /* Held only to copy. Taken after `work` when both are. */
    pthread_mutex_t published;
    const struct tracks *result; /* changes only under both locks */
    bool live;                   /* `result` is of the present connection */
    struct error failure;        /* why frames arrive and are not analysed */
    struct statistics statistics;
};

/* The thread: runs until `stopping`, then ends the open events. */
void *camera_loop(void *argument);
