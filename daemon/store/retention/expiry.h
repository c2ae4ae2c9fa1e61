/* Deletes what is older than its camera's `keep`. On the writer thread, in a transaction. */
#pragma once

#include "daemon/store/state.h"

/* Takes up what store_configure() was given, and does one bounded round. True when more is left. */
bool expiry_run(struct store *store);
