/* Adds one candidate: asks ONVIF for its streams, probes them, and writes a file for the camera or
 * for each of a recorder's channels. Prints what becomes of each. Any thread; blocks. */
#pragma once

#include "daemon/setup/camera_folder.h"

#include <stdatomic.h>

struct adding {
    struct camera_folder folder;
    atomic_int added, present, failed; /* cameras */
};

enum login_outcome {
    LOGIN_FINE,
    LOGIN_MISSING, /* nothing was printed of that; try again with one */
    LOGIN_REFUSED, /* it was sent once; another try could lock the account */
};

enum login_outcome adding_try(struct adding *adding, const struct candidate *candidate);

/* Prints and counts a failure. */
void adding_fail(struct adding *adding, const struct candidate *candidate, const char *message);
