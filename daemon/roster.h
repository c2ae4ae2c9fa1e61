/* The tags and the shard of every camera in the configuration, whichever shard runs it. A camera
 * that was removed keeps both, as its last events are still on their way. Any thread. */
#pragma once

#include "base/status.h"
#include "daemon/shard.h"

#include <pthread.h>

struct roster_entry {
    char name[NAME_SIZE];
    char tags[TAGS_SIZE];
    int shard;
    bool unsure; /* its file cannot be trusted now, so what is known of it stays */
    bool removed;
};

/* Starts with a mutex and a shard, and otherwise zeroed. Free `entries` with free(). */
struct roster {
    pthread_mutex_t mutex;
    struct shard shard;
    int count;
    struct roster_entry *entries; /* sorted by name */
};

/* `listed` are all the cameras that there are now. */
bool roster_update(struct roster *roster, const struct roster_entry *listed, int count,
                   struct error *error);

/* Whether the camera, which need not exist, falls to this daemon. */
bool roster_takes(struct roster *roster, const char *name);

/* As camera_service.place and camera_service.list_places. */
void roster_place(struct roster *roster, const char *name, struct camera_place *out);
bool roster_list(struct roster *roster, struct camera_place **out, int *count, struct error *error);
