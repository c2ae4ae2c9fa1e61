/* Notices edits to vigil.conf and cameras.d, and knows which files are in the middle of being
 * saved. One thread at a time. Every function takes NULL, as a watch that sees nothing. */
#pragma once

#include "base/error.h"

/* Files go by their camera's name. These two are no valid names. */
#define WATCH_MAIN_FILE "vigil.conf"
#define WATCH_FOLDER "cameras.d"

struct watch;

struct watch *watch_create(const char *config_path, struct error *error);
void watch_destroy(struct watch *watch);

/* Readable when watch_wants_reading() has something to look at; or -1. Any thread. */
int watch_descriptor(const struct watch *watch);

/* The monotonic time by which to call watch_wants_reading() again. */
double watch_due_s(const struct watch *watch);

/* Whether files have changed since the last reading. */
bool watch_has_changes(struct watch *watch);

/* The same, and the editor seems to have finished. */
bool watch_wants_reading(struct watch *watch);

/* Comes before the files are read. Unless `patient`, a file that has vanished counts as removed. */
void watch_begin_reading(struct watch *watch, bool patient);

/* Comes after files were read, and before the two questions below. */
void watch_catch_up(struct watch *watch);

/* Whether, at any moment since the reading began, the file was open for writing or had just
 * vanished. What was read of it must not be used; another reading will be wanted. */
bool watch_is_unsaved(const struct watch *watch, const char *name);
/* Lists those names; NULL after the last. */
const char *watch_unsaved_name(const struct watch *watch, int index);
