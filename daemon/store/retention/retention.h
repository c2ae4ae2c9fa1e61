/* Keeps the folder within `keep`, `max_size` and the disk. */
#pragma once

#include "daemon/store/retention/policy.h"
#include "daemon/store/state.h"

/* One bounded round, on the writer thread, outside a transaction. It also renews the sizes in the
 * status and adds up heat maps. True when more is left to do. */
bool retention_run(struct store *store);

/* The two steps of a round that delete, inside its transaction. Each is true when more is left. */

/* Takes up what store_configure() was given, and deletes what is older than its camera's `keep`. */
bool expiry_run(struct store *store);
/* Deletes evidence before its time, as policy.h decides. */
bool eviction_run(struct store *store, struct budget budget);
