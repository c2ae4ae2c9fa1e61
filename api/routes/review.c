/* Marking, locking and deleting incidents. */
#include "api/http/audit.h"
#include "api/http/scope.h"
#include "api/json/history.h"
#include "api/routes/filters.h"
#include "api/routes/routes.h"
#include "config/values/values.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool parse_verdict(const json_t *value, enum verdict *out, struct error *error)
{
    /* People write the one that is also a value of JSON without its quotes. */
    const char *text = json_is_null(value)    ? "none"
                       : json_is_false(value) ? "false"
                                              : json_string_value(value);
    int choice = 0;
    if (!text || !parse_choice(text, verdict_names, VERDICT_COUNT, &choice, error))
        return error_set(error, ERROR_INVALID, "verdict: expected \"real\", \"false\" or null");
    *out = choice;
    return true;
}

static bool parse_note(const json_t *value, char note[INCIDENT_NOTE_SIZE], struct error *error)
{
    if (!json_is_string(value) && !json_is_null(value))
        return error_set(error, ERROR_INVALID, "note: expected text");
    if (json_string_length(value) >= INCIDENT_NOTE_SIZE)
        return error_set(error, ERROR_TOO_LARGE, "note: more than %d bytes",
                         INCIDENT_NOTE_SIZE - 1);
    snprintf(note, INCIDENT_NOTE_SIZE, "%s", json_is_null(value) ? "" : json_string_value(value));
    return true;
}

/* `own_key` is the route's own field. */
static bool parse_change(json_t *body, const char *own_key, struct incident_change *out,
                         struct error *error)
{
    const json_t *verdict = json_object_get(body, "verdict"), *note = json_object_get(body, "note");
    const json_t *locked = json_object_get(body, "locked");
    *out = (struct incident_change){.sets_verdict = verdict,
                                    .sets_note = note,
                                    .sets_lock = locked,
                                    .locked = json_is_true(locked)};
    const char *key;
    json_t *value;
    json_object_foreach(body, key, value)
    {
        if (strcmp(key, "verdict") != 0 && strcmp(key, "note") != 0 && strcmp(key, "locked") != 0 &&
            strcmp(key, own_key) != 0)
            return error_set(error, ERROR_INVALID,
                             "unknown field '%.32s'; expected verdict, note, locked or %s", key,
                             own_key);
    }
    if (!verdict && !note && !locked)
        return error_set(error, ERROR_INVALID, "nothing to change; give verdict, note or locked");
    if (locked && !json_is_boolean(locked))
        return error_set(error, ERROR_INVALID, "locked: expected true or false");
    return (!verdict || parse_verdict(verdict, &out->verdict, error)) &&
           (!note || parse_note(note, out->note, error));
}

/* Without one, the verdict is for the incident as it is now. */
static bool parse_revision(const json_t *object, int64_t *out, struct error *error)
{
    const json_t *revision = json_object_get(object, "revision");
    *out = revision ? json_integer_value(revision) : INT64_MAX;
    return *out > 0 || error_set(error, ERROR_INVALID, "revision: expected a whole number from 1");
}

static json_t *mark_json(enum verdict verdict, const char *note)
{
    return json_pack("{so so}", "verdict", json_text(verdict ? verdict_names[verdict] : NULL),
                     "note", json_text(note));
}

static void audit(struct request *request, const char *action, const struct incident *incident,
                  json_t *before, json_t *after)
{
    char subject[32];
    snprintf(subject, sizeof subject, "incident %" PRId64, incident->id);
    struct audit_entry entry = {.action = action, .camera = incident->camera, .subject = subject};
    request_audit(request, entry, before, after);
}

static void audit_change(struct request *request, const struct incident *before,
                         const struct incident_change *change)
{
    if (change->sets_verdict || change->sets_note)
        audit(request, "incident.mark", before, mark_json(before->verdict, before->note),
              mark_json(change->sets_verdict ? change->verdict : before->verdict,
                        change->sets_note ? change->note : before->note));
    if (change->sets_lock && change->locked != before->locked)
        audit(request, "incident.lock", before, json_pack("{sb}", "locked", before->locked),
              json_pack("{sb}", "locked", change->locked));
}

/* A change that waits for the disk will still be made, so it is audited too. */
static bool will_happen(bool done, const struct error *error)
{
    return done || error->kind == ERROR_DELAYED;
}

/* `incidents` are those of `versions`, as they are now. */
static bool apply(struct request *request, const struct incident_change *change,
                  const struct incident_version *versions, const struct incident *incidents,
                  int count, struct error *error)
{
    const struct history_service *history = request->history;
    bool done = history->change_incidents(history->context, change, versions, count, error);
    for (int i = 0; will_happen(done, error) && i < count; i++)
        audit_change(request, &incidents[i], change);
    /* The store's own message has the size of every camera's locks. */
    if (!done && error->kind == ERROR_CONFLICT && caller_is_limited(&request->caller))
        error_set(error, ERROR_CONFLICT,
                  "locked incidents would hold over half of the store; export and unlock some");
    return done;
}

bool put_incident(struct request *request, struct error *error)
{
    const struct history_service *history = request->history;
    struct incident incident = {0};
    struct incident_change change;
    struct incident_version version = {.id = request->event_id};
    json_t *body = request_json(request, error);
    bool ok = body && parse_change(body, "revision", &change, error) &&
              parse_revision(body, &version.revision, error) &&
              history->incident(history->context, version.id, &incident, error) &&
              apply(request, &change, &version, &incident, 1, error);
    json_decref(body);
    return ok && history->incident(history->context, version.id, &incident, error) &&
           reply_json(request, incident_json(&incident), error);
}

struct selection {
    int count;
    struct incident_version versions[MAX_PAGE];
    struct incident incidents[MAX_PAGE];
};

/* Leaves out those that are gone, that the caller may not see, or that are named again. */
static bool select_incident(const struct request *request, const json_t *item,
                            struct selection *selection, struct error *error)
{
    struct incident_version *version = &selection->versions[selection->count];
    struct incident *incident = &selection->incidents[selection->count];
    version->id = json_integer_value(json_is_object(item) ? json_object_get(item, "id") : item);
    if (version->id < 1)
        return error_set(error, ERROR_INVALID,
                         "incidents: expected ids, or objects with id and revision");
    if (!parse_revision(item, &version->revision, error))
        return false;
    for (int i = 0; i < selection->count; i++)
        if (selection->versions[i].id == version->id)
            return true;
    if (!request->history->incident(request->history->context, version->id, incident, error))
        return error->kind == ERROR_NOT_FOUND;
    selection->count += request_sees(request, incident->camera);
    return true;
}

static bool change_many(struct request *request, json_t *body, struct selection *selection,
                        struct error *error)
{
    const json_t *list = json_object_get(body, "incidents");
    struct incident_change change;
    if (!parse_change(body, "incidents", &change, error))
        return false;
    if (!json_is_array(list))
        return error_set(error, ERROR_INVALID, "incidents: expected a list of ids");
    if (json_array_size(list) > MAX_PAGE)
        return error_set(error, ERROR_TOO_LARGE, "incidents: more than %d", MAX_PAGE);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!select_incident(request, json_array_get(list, i), selection, error))
            return false;
    return apply(request, &change, selection->versions, selection->incidents, selection->count,
                 error) &&
           reply_json(request, json_pack("{si}", "changed", selection->count), error);
}

bool put_incidents(struct request *request, struct error *error)
{
    json_t *body = request_json(request, error);
    struct selection *selection = calloc(1, sizeof *selection);
    bool ok =
        body && (selection ? change_many(request, body, selection, error) : error_no_memory(error));
    free(selection);
    json_decref(body);
    return ok;
}

bool delete_incident(struct request *request, struct error *error)
{
    const struct history_service *history = request->history;
    struct incident incident = {0};
    if (!history->incident(history->context, request->event_id, &incident, error))
        return false;
    bool done = history->delete_incident(history->context, request->event_id, error);
    if (!will_happen(done, error))
        return false;
    json_t *before = mark_json(incident.verdict, incident.note);
    json_put(&before, "started_at", calendar_json(incident.start_time));
    json_put(&before, "ended_at", calendar_json(incident.end_time));
    audit(request, "incident.delete", &incident, before, NULL);
    return done && reply_nothing(request, error);
}
