#include "api/http/audit.h"

#include "api/json/audit.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void request_audit_subject(struct request *request, const char *action, const char *camera,
                           const char *subject, json_t *before, json_t *after)
{
    struct audit_entry entry = {
        .actor = request->caller.actor, .action = action, .camera = camera, .subject = subject};
    audit_record(request->history, entry, before, after);
    request->audited = true;
}

void request_audit(struct request *request, const char *action, const char *camera, json_t *before,
                   json_t *after)
{
    char subject[NAME_SIZE] = "";
    if (request->event_id)
        snprintf(subject, sizeof subject, "%.*s %" PRId64, (int)strcspn(action, "."), action,
                 request->event_id);
    request_audit_subject(request, action, camera, subject, before, after);
}
