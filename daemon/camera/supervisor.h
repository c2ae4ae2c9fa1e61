/* The set of cameras: makes what runs match what is configured. Any thread may call these. */
#pragma once

#include "daemon/camera/camera.h"
#include "daemon/devices.h"

struct supervisor;

/* One camera of the configuration. */
struct camera_plan {
    const char *name;
    const char *path;                       /* its file; empty for a source on the command line */
    const struct camera_settings *settings; /* NULL when the file is broken */
    const char *problem;                    /* what is wrong with it; otherwise empty */
    bool unsaved; /* its file is being saved, so the camera, if there is one, stays as it is */
    /* Of a broken file: camera_settings_privacy() of what could be read, and whether a mistake is
     * in a privacy area. */
    uint32_t privacy;
    bool spoils_privacy;
};

/* `devices`, `classifier`, `store` and its folder `storage` must outlive it. */
struct supervisor *supervisor_create(const struct devices *devices, struct classifier *classifier,
                                     struct store *store, const char *storage, struct error *error);

/* Adds, changes and removes cameras to match `plans`, whose names differ, and leaves the others
 * undisturbed. A broken file leaves its camera's last good settings running. */
bool supervisor_apply(struct supervisor *supervisor, const struct camera_plan *plans, int count,
                      struct error *error);

/* Tries again the cameras that could not be started; with `connect`, also those that wait to
 * reconnect. */
void supervisor_retry(struct supervisor *supervisor, bool connect);

/* Turns a camera off or back on, also across restarts. Its file is not changed, and decides first:
 * ERROR_CONFLICT when that keeps the camera from running. */
bool supervisor_switch(struct supervisor *supervisor, const char *name, bool on,
                       struct error *error);

/* Ends every camera's analysis and open events. Nothing starts afterwards. */
void supervisor_stop(struct supervisor *supervisor);
/* After supervisor_stop(), when no other call is running: the first lets go of the store, the
 * second frees the cameras. Both take NULL. */
void supervisor_close(struct supervisor *supervisor);
void supervisor_destroy(struct supervisor *supervisor);

/* The questions below never wait for a camera. An unknown name is ERROR_NOT_FOUND. */

bool supervisor_camera_status(struct supervisor *supervisor, const char *name,
                              struct camera_status *out, struct error *error);
/* Sorted by name; free `*out` with free(). */
bool supervisor_list(struct supervisor *supervisor, struct camera_status **out, int *count,
                     struct error *error);
/* Its file; ERROR_CONFLICT for a source on the command line. */
bool supervisor_file(struct supervisor *supervisor, const char *name, char path[CONFIG_PATH_SIZE],
                     struct error *error);
/* Whether new objects get their classes in time. */
bool supervisor_classifies(struct supervisor *supervisor);
/* The host in its url; empty for a video file or an unknown camera. */
void supervisor_host(struct supervisor *supervisor, const char *name, char host[CONFIG_TEXT_SIZE]);
/* The rules in force; free `*out` with free(). */
bool supervisor_rules(struct supervisor *supervisor, const char *name, struct rule **out,
                      int *count, struct error *error);
/* A copy of the settings in force, for the caller to free with free(). */
struct camera_settings *supervisor_settings(struct supervisor *supervisor, const char *name,
                                            struct error *error);
/* As open_events_visit(), for every camera. */
void supervisor_visit_events(struct supervisor *supervisor, event_visitor *visit, void *context);
/* The camera whose thread has gone longest without progress, and since when; now if there is none.
 */
double supervisor_oldest_progress_s(struct supervisor *supervisor, char name[NAME_SIZE]);

/* Keeps a running camera from being destroyed until supervisor_return(), which must come soon. */
struct camera_loan {
    struct camera *camera;
    struct vision_device *device;
    struct slot *slot;
};
bool supervisor_borrow(struct supervisor *supervisor, const char *name, struct camera_loan *out,
                       struct error *error);
void supervisor_return(struct supervisor *supervisor, const struct camera_loan *loan);
