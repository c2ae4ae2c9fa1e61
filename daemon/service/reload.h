/* Reads the configuration and brings the running daemon into line with it. */
#pragma once

#include "daemon/service/daemon.h"

enum reload_reason {
    RELOAD_EDITED, /* more edits may be on their way */
    RELOAD_ASKED,  /* the operator has finished; cameras that wait to connect also try at once */
};

/* Applies whatever is good. Fails with the first mistake, if there is one. Any thread. */
bool reload(struct daemon *daemon, enum reload_reason reason, struct error *error);

/* Reloads when edits have settled; with `retry`, also while a mistake stands, since it may be
 * mended where no watch sees it. Returns the monotonic time by which to call it again. */
double reload_attend(struct daemon *daemon, bool retry);

/* Applies edits that are still settling, so that they are not taken for the next author's. */
void reload_catch_up(struct daemon *daemon);

/* Audits and reports what the server finds in their file by itself. Needs daemon->reloading. */
void reload_named_tokens(struct daemon *daemon);

/* For the start, which holds daemon->reloading: reads the files, logs their mistakes and fills
 * daemon->settings. NULL when the daemon cannot start with them. */
struct config *reload_read_first(struct daemon *daemon, struct error *error);
void reload_free(struct config *config);
