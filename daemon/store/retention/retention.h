/* Keeps the folder within `keep`, `max_size` and the disk. */
#pragma once

#include "daemon/store/state.h"

/* One bounded round, on the writer thread, outside a transaction. It also renews the sizes in the
 * status and adds up heat maps. True when more is left to do. */
bool retention_run(struct store *store);
