/* Connections for reading. Each query has its own, and sees the database as of one moment. */
#pragma once

#include "daemon/store/state.h"

/* A failure to connect sticks in reader->sql like any other, so every begin needs only its end. */
struct sql *reader_begin(struct store *store, struct read_connection *reader);

/* False, with an error, when one of the reader's statements failed or they took too long. */
bool reader_end(struct store *store, struct read_connection *reader, struct error *error);

void reader_close_idle(struct store *store);
