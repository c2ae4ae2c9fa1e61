/* Writing to the audit log from a route. */
#pragma once

#include "api/http/request.h"

/* Call it once the change has succeeded; the reply waits until the entry is on disk. `camera` may
 * be NULL. Takes over `before` and `after`, which are flat objects or NULL. A path's id becomes the
 * subject: "incident 7" for the action "incident.mark". */
void request_audit(struct request *request, const char *action, const char *camera, json_t *before,
                   json_t *after);
void request_audit_subject(struct request *request, const char *action, const char *camera,
                           const char *subject, json_t *before, json_t *after);
