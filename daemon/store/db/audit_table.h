/* The audit log as rows. See history_service for the contracts. */
#pragma once

#include "daemon/store/state.h"

void audit_write(void *context, const struct audit_entry *entry);
void audit_await(void *store);
bool audit_read(void *store, const struct audit_query *query, audit_visitor *visit, void *state,
                struct error *error);
