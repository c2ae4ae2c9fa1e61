/* Connections for reading. Each query has its own, and sees the database as of one moment. */
#pragma once

#include "daemon/store/state.h"

/* NULL with an error when the database cannot be opened. */
struct sql *reader_acquire(struct store *store, struct error *error);

/* False, with an error, when one of the reader's statements failed or they took too long. */
bool reader_release(struct store *store, struct sql *sql, struct error *error);

void reader_close_idle(struct store *store);
