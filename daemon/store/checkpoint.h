/* The files from which cameras start warm: checkpoints/NAME.checkpoint in the storage folder.
 * Calls block on the disk. */
#pragma once

#include "config/settings.h"

#include <stddef.h>

struct checkpoint_file {
    char path[CONFIG_PATH_SIZE + NAME_SIZE + 32];
    uint16_t source;  /* tells one view from another, and is too short to give a password away */
    uint32_t privacy; /* camera_settings_privacy() */
};

/* Free both parts with checkpoint_free(). */
struct checkpoint {
    double time; /* Unix time of the last frame that it learned from */
    uint8_t *model, *view;
    size_t model_size, view_size;
};

void checkpoint_locate(const char *storage, const struct camera_settings *settings,
                       struct checkpoint_file *out);

/* Replaces the file in one step. */
bool checkpoint_write(const struct checkpoint_file *file, const struct checkpoint *checkpoint,
                      struct error *error);

/* ERROR_NOT_FOUND when there is none. One that is damaged, too old at `now`, or of another source
 * is renamed to NAME.checkpoint.unused, and the error says which. If the camera has privacy areas,
 * it is deleted. */
bool checkpoint_read(const struct checkpoint_file *file, double now, struct checkpoint *out,
                     struct error *error);

void checkpoint_free(struct checkpoint *checkpoint);

/* Deletes those of a camera's files that may show what its privacy areas hide. */
void checkpoint_purge(const char *storage, const char *camera, uint32_t privacy);

/* Deletes what nothing has written for a day, such as the files of removed cameras. */
void checkpoint_sweep(const char *storage, double now);
