/* SIGTERM, SIGINT and SIGHUP, taken by a thread that nothing else can hold up.
 *
 * After a request to stop, the daemon has STOP_LIMIT_S to end in order; then that thread ends the
 * process. So whatever must not be lost is done first, and freeing memory last. */
#pragma once

#include "base/error.h"

#define STOP_LIMIT_S 1.3

/* Call it before any other thread starts. Returns a descriptor that becomes readable at each
 * signal, or -1. */
int signals_start(struct error *error);

bool signals_stop_requested(void);

/* True once for any number of SIGHUPs. Empties the descriptor. */
bool signals_take_reload(void);

/* Stops as SIGTERM does, with a failure as the exit status should time run out. */
void signals_request_failure(void);
