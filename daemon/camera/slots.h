/* The inside of the supervisor, shared by its changes (supervisor.c) and its answers (slots.c). */
#pragma once

#include "daemon/camera/supervisor.h"

#include <pthread.h>

/* A configured camera, running or not. */
struct slot {
    char name[NAME_SIZE];
    char path[CONFIG_PATH_SIZE];
    char config_error[STATUS_TEXT_SIZE];
    struct error start_error;
    bool has_settings; /* its file was good, and has not since asked to hide more than that did */
    bool switched_off;
    bool planned;    /* it is in the configuration */
    bool new_source; /* `camera` was started with another one */
    struct camera *camera, *retiring;
    struct open_events *outage; /* while the camera cannot start; it then takes this over */
    uint32_t privacy;           /* as in camera_status */
    double privacy_since;
    int device;
    int loans;
    struct camera_settings settings;
};

struct supervisor {
    const struct devices *devices;
    struct store *store;
    struct classifier *classifier;
    const char *storage;

    /* Held throughout a change, so its holder may read what follows without `lock`. */
    pthread_mutex_t changing;
    bool stopped;

    /* Held while cameras are started. The driver makes a stream only when no other thread is in it,
     * so the first hundreds of cameras, if they ran, would hold up the last for many seconds. */
    pthread_mutex_t start_gate;

    /* Held briefly, to read or write the list and the slots. */
    pthread_mutex_t lock;
    pthread_cond_t loan_returned;
    int count;
    struct slot *slots[CONFIG_MAX_CAMERAS]; /* sorted by name */
};

/* Where `name` is in the list, or where it belongs. */
int slot_position(const struct supervisor *supervisor, const char *name);
struct slot *slot_find(const struct supervisor *supervisor, const char *name, struct error *error);

/* Why the slot has no camera to run, or NULL if it should have one. */
const char *slot_idle_reason(const struct slot *slot);
