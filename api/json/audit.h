/* The audit log's entries, from and to JSON. */
#pragma once

#include "api/json/values.h"
#include "base/history.h"

/* Writes `entry` with these values, which it takes over. Each is a flat object, or NULL. */
void audit_record(const struct history_service *history, struct audit_entry entry, json_t *before,
                  json_t *after);

/* NULL without memory. */
json_t *audit_entry_json(const struct audit_entry *entry);
