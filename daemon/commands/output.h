/* Files that a command writes. */
#pragma once

#include "api/image/codec.h"
#include "daemon/commands/command.h"

#include <libavformat/avformat.h>

/* Refuses an output that cannot be written, or is the same file as an input or another output,
 * under whatever name. Leaves every file as it was. */
bool outputs_check(const struct command *command, const struct arguments *arguments,
                   struct error *error);

bool output_write(const char *path, const void *bytes, size_t size, struct error *error);

typedef bool image_encoder(const struct image *image, struct encoded *out, struct error *error);
bool output_write_as(const char *path, image_encoder *encode, const struct image *image,
                     struct error *error);

/* A JPEG file when `path` ends in .jpg or .jpeg, otherwise a PNG file. */
bool output_write_image(const char *path, const struct image *image, struct error *error);

/* Reports errno for `path` and returns false. */
bool output_failed(const char *path, struct error *error);
