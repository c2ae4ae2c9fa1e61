#include "api/http/audit.h"

#include "api/json/audit.h"

void request_audit(struct request *request, struct audit_entry entry, json_t *before, json_t *after)
{
    entry.actor = request->caller.actor;
    audit_record(request->history, entry, before, after);
    request->audited = true;
}
