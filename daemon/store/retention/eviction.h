/* Deletes evidence before its time, as policy.h decides. On the writer thread, in a transaction. */
#pragma once

#include "daemon/store/retention/policy.h"
#include "daemon/store/state.h"

enum eviction_result {
    EVICTION_DONE,
    EVICTION_UNFINISHED, /* it stopped so that new events need not wait */
    EVICTION_EXHAUSTED,  /* max_size is exceeded, and nothing more may go */
};

enum eviction_result eviction_run(struct store *store, const struct budget *budget);
