/* Whether the daemon still does its job: the one answer for systemd's watchdog and for /healthz. */
#pragma once

#include "base/error.h"

/* Starts zeroed. Times are monotonic. */
struct health {
    _Atomic double progress_s; /* the main loop and every camera have moved since */
    bool logged;
};

/* For the main loop to call every second or so, with the camera that has gone longest without
 * progress. A main loop that stops calling is stuck too. Returns what health_check() would. */
bool health_update(struct health *health, const char *camera, double progress_s, double now_s);

/* Any thread; it takes no lock. The error names no camera, since /healthz needs no token. */
bool health_check(const struct health *health, double now_s, struct error *error);
