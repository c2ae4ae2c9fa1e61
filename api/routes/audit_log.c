/* Reading the audit log. No route alters it. */
#include "api/json/audit.h"
#include "api/routes/filters.h"
#include "api/routes/routes.h"

#include <math.h>

struct audit_page {
    json_t *entries;
    int64_t room; /* negative once there was an entry too many */
};

static void add_entry(void *state, const struct audit_entry *entry)
{
    struct audit_page *page = state;
    if (page->room-- > 0)
        json_push(&page->entries, audit_entry_json(entry));
}

bool get_audit(struct request *request, struct error *error)
{
    const struct request_target *target = &request->target;
    const struct history_service *history = request->history;
    struct audit_page page = {.room = DEFAULT_PAGE};
    struct audit_query query = {.cameras = request->chosen,
                                .user = target_value(target, "user"),
                                .action = target_value(target, "action"),
                                .since = -INFINITY,
                                .until = INFINITY,
                                .before_id = INT64_MAX};
    if (!target_span(target, request->now_s, &query.since, &query.until, error) ||
        !target_integer(target, "before_id", 1, INT64_MAX, &query.before_id, error) ||
        !target_integer(target, "limit", 1, MAX_PAGE, &page.room, error))
        return false;
    query.limit = (int)page.room + 1;
    page.entries = json_array();
    history->await_audit(history->context); /* an edit to a file may just have come into force */
    if (history->read_audit(history->context, &query, add_entry, &page, error))
        return reply_json(
            request, json_pack("{so sb}", "entries", page.entries, "more", page.room < 0), error);
    json_decref(page.entries);
    return false;
}
