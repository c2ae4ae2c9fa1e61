/* Keeps event ids and sequence numbers from being given out twice. A database that was restored or
 * replaced has forgotten some, so the last one is also noted in a file beside it. No id exceeds the
 * last sequence number, so that one stands for both. On the writer thread,
 * except store_entries_between(), which leaves the recorded leaps out of its count. */
#pragma once

#include "daemon/store/state.h"

/* The last sequence number that the database gave out, or 0. */
int64_t numbering_last(struct sql *sql);

/* Makes both numbers leap if the database may have forgotten some. Call it in the transaction that
 * opens the database, before anything is logged; `version` is the format that it was found in. */
void numbering_resume(struct store *store, int version);

/* Notes a committed number, before it is announced. */
void numbering_note(struct store *store, int64_t sequence);
