/* Writing to the audit log from a route. */
#pragma once

#include "api/http/request.h"

/* Call it once the change has succeeded; the reply waits until the entry is on disk. It fills in
 * the actor, and takes over `before` and `after`, which are flat objects or NULL. */
void request_audit(struct request *request, struct audit_entry entry, json_t *before,
                   json_t *after);
