/* Counts of events. See history_service for the contract. */
#pragma once

#include "daemon/store/state.h"

bool counts_read(struct sql *sql, const struct count_query *query, count_visitor *visit,
                 void *state, struct error *error);
