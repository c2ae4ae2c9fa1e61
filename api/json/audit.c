#include "api/json/audit.h"

#include "api/json/records.h"

#include <stdlib.h>

void audit_record(const struct history_service *history, struct audit_entry entry, json_t *before,
                  json_t *after)
{
    char *before_text = json_print(before), *after_text = json_print(after);
    entry.before = before_text;
    entry.after = after_text;
    history->write_audit(history->context, &entry);
    free(before_text);
    free(after_text);
}

static json_t *values_json(const char *text)
{
    return *text ? json_loads(text, JSON_ALLOW_NUL, NULL) : json_null();
}

json_t *audit_entry_json(const struct audit_entry *entry)
{
    json_t *json =
        json_pack("{sI so}", "id", (json_int_t)entry->id, "time", time_json(entry->time));
    json_put(&json, "user", json_text(entry->actor.user));
    json_put(&json, "via", json_text(entry->actor.via));
    json_put(&json, "address", json_text(entry->actor.address));
    json_put(&json, "action", json_text(entry->action));
    json_put(&json, "camera", json_text(entry->camera));
    json_put(&json, "subject", json_text(entry->subject));
    json_put(&json, "before", values_json(entry->before));
    json_put(&json, "after", values_json(entry->after));
    return json;
}
