/* Lists and counts of events. See history_service for the contracts. */
#pragma once

#include "daemon/store/state.h"

/* Returns how many it found. */
int search_events(struct sql *sql, const struct event_query *query, struct event *out);

/* The caller frees `*out` after a failure too. */
bool search_counts(struct sql *sql, const struct count_query *query, struct count_row **out,
                   int *count, struct error *error);
