/* Searches counted over their whole period, for a timeline. See history_service for the contracts;
 * the caller frees out->cameras.names after a failure too. */
#pragma once

#include "daemon/store/state.h"

bool summary_of_events(struct sql *sql, const struct event_query *query, struct summary *out,
                       struct error *error);
bool summary_of_incidents(struct sql *sql, const struct incident_query *query, struct summary *out,
                          struct error *error);
