/* Files that a command writes. */
#pragma once

#include "api/image/codec.h"
#include "daemon/commands/command.h"

/* Refuses an output that cannot be written, or is the same file as an input or another output,
 * under whatever name. Leaves every file as it was. */
bool outputs_check(const struct command *command, const struct arguments *arguments,
                   struct error *error);

bool output_write(const char *path, const void *bytes, size_t size, struct error *error);

/* A JPEG file when `path` ends in .jpg or .jpeg, otherwise a PNG file. */
bool output_write_image(const char *path, const struct image *image, struct error *error);

/* Whether `path` ends in `suffix`, in any letter case. */
bool output_has_suffix(const char *path, const char *suffix);

/* Reports errno for `path` and returns false. */
bool output_failed(const char *path, struct error *error);
