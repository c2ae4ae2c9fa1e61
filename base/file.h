/* Small text files: reading, replacing, and the paths inside them.
 * Messages name the cause but not the file, whose name may be a misplaced secret. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <sys/stat.h>

enum {
    FILE_MAX_BYTES = 1 << 20
};

/* The whole of a regular file, terminated, for the caller to free; NULL on failure. Never waits
 * for a pipe. Refuses a file that holds a zero byte. */
char *file_read(const char *path, struct error *error);

/* The same for a file of any bytes. */
void *file_read_bytes(const char *path, int max_mebibytes, size_t *size, struct error *error);

bool file_is_readable(const char *path, struct error *error);

/* Past the UTF-8 byte order mark, if there is one. */
const char *skip_byte_order_mark(const char *text);

/* Replaces the file at once and durably, keeping its mode, its owner where that is allowed, and
 * any symbolic link to it. ERROR_STALE when it no longer holds `expected`. */
bool file_replace(const char *path, const char *expected, const char *text, struct error *error);

/* Makes the file at once and durably, with the mode in `ownership`, and its owner and group where
 * that is allowed. ERROR_CONFLICT when the name is taken, even by a link that leads nowhere. */
bool file_create(const char *path, const struct stat *ownership, const char *text,
                 struct error *error);

/* `path` as seen from the folder of the file `origin`, or unchanged when `origin` is NULL.
 * Expands a leading $CREDENTIALS_DIRECTORY. */
bool path_resolve(const char *path, const char *origin, char *out, size_t size,
                  struct error *error);
