/* cameras.d, to which cameras are added. No file in it is ever changed. Any thread. */
#pragma once

#include "config/load.h"
#include "daemon/setup/candidate.h"

#include <pthread.h>
#include <sys/stat.h>

struct known_camera {
    char name[NAME_SIZE];
    char streams[2][CONFIG_URL_SIZE]; /* url and record_url without a login; may be empty */
};

struct camera_folder {
    const struct config *config;
    struct stat ownership; /* the owner, group and mode of a new file */
    pthread_mutex_t mutex;
    int count;
    struct known_camera *cameras;
};

/* Makes the folder if it is missing, and fails if it cannot be written. Always close it. */
bool camera_folder_open(struct camera_folder *folder, const struct config *config,
                        struct error *error);
void camera_folder_close(struct camera_folder *folder);

/* Whether the candidate was added before, and as what: a camera has one of its streams, and the
 * candidate's name unless that is not the user's choice. */
bool camera_folder_has(struct camera_folder *folder, const struct candidate *candidate,
                       char name[static NAME_SIZE]);

/* The name that it would get now. One that the user chose must be free; another is numbered. */
bool camera_folder_name(struct camera_folder *folder, const struct candidate *candidate,
                        char name[static NAME_SIZE], struct error *error);

/* Writes NAME.conf, whole or not at all. */
bool camera_folder_add(struct camera_folder *folder, const struct candidate *candidate,
                       char name[static NAME_SIZE], struct error *error);
