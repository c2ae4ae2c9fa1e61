/* A running camera: its source, its stream and the thread that analyses its frames.
 * Any thread may call these, until camera_destroy(). */
#pragma once

#include "api/service.h"
#include "daemon/camera/open_events.h"
#include "daemon/classify/classifier.h"
#include "daemon/store/checkpoint.h"
#include "gpu/vision.h"

#include <pthread.h>

struct camera;

struct camera_params {
    const struct camera_settings *settings; /* copied */
    struct vision_device *device;
    struct classifier *classifier;
    struct open_events *events;  /* the camera's own, once it has started */
    const char *storage;         /* the folder, for its checkpoint */
    pthread_mutex_t *start_gate; /* analysis begins once this is not held */
};

/* Returns at once; connecting happens in the background. */
struct camera *camera_start(const struct camera_params *params, struct error *error);

/* Takes settings with the same source, and keeps the connection. Waits for the frame in hand. */
bool camera_configure(struct camera *camera, const struct camera_settings *settings,
                      struct error *error);

/* Cuts short the wait before the next attempt to connect. */
void camera_retry(struct camera *camera);

/* Accepts the present view as the proper one. */
void camera_reset(struct camera *camera);

/* Somebody wants every frame: keeps a camera that may sleep awake for some seconds. */
void camera_watch(struct camera *camera);

/* Fills in what the camera itself knows: state, error, sizes, rates and counts. */
void camera_status(struct camera *camera, struct camera_status *out);

/* The monotonic time at which its thread last went round its loop, with or without a frame. */
double camera_last_progress_s(const struct camera *camera);

/* The newest result, for result_release(); or NULL and why there is no current picture. */
const struct tracks *camera_result(struct camera *camera, struct error *error);

/* The error that camera_result() gives; `reason` may be empty. */
void camera_no_picture(const char *name, enum camera_state state, const char *reason,
                       struct error *error);

/* Makes a picture on the camera's stream, between two frames. Takes the kinds that
 * pipeline_read() does. */
bool camera_read_view(struct camera *camera, const struct view_request *request,
                      struct camera_view *out, struct error *error);

/* Two frames in a row at the requested size, and the result of the second. It waits for that one.
 * The caller frees the pair, also after a failure. */
const struct tracks *camera_read_pair(struct camera *camera, const struct view_request *request,
                                      struct image pair[2], struct error *error);

/* Copies out what a warm start needs, and says where it belongs. False when there is nothing. */
bool camera_checkpoint(struct camera *camera, struct checkpoint_file *file, struct checkpoint *out);

/* Stopping has steps, so that many cameras can take each together. The first returns at once.
 * After the second, the open events have been ended and handed to the store. The third says goodbye
 * to the camera and ends its recording; no call but the fourth may follow it, not even for the
 * status. The fourth does the third's work too, and frees the rest. */
void camera_stop(struct camera *camera);
void camera_join(struct camera *camera);
void camera_close(struct camera *camera);
void camera_destroy(struct camera *camera);
