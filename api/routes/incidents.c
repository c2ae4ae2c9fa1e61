/* Finding and reading incidents. */
#include "api/json/history.h"
#include "api/routes/clip.h"
#include "api/routes/filters.h"
#include "api/routes/routes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

bool get_incidents(struct request *request, struct error *error)
{
    const struct history_service *history = request->history;
    struct incident_query query;
    if (!parse_incident_query(request, &query, error))
        return false;
    /* One more than the page tells whether another follows. */
    int page = query.events.limit++, count = 0;
    struct incident *incidents = calloc(query.events.limit, sizeof *incidents);
    if (!incidents)
        return error_no_memory(error);
    bool ok = history->list_incidents(history->context, &query, incidents, &count, error);
    if (ok) {
        json_t *list = json_array();
        for (int i = 0; i < count && i < page; i++)
            json_push(&list, incident_json(&incidents[i]));
        ok = reply_json(request, json_pack("{so sb}", "incidents", list, "more", count > page),
                        error);
    }
    free(incidents);
    return ok;
}

static bool read_incident(const struct request *request, struct incident *out, struct error *error)
{
    *out = (struct incident){0};
    return request->history->incident(request->history->context, request->event_id, out, error);
}

bool camera_of_incident(const struct request *request, char camera[NAME_SIZE], struct error *error)
{
    struct incident incident;
    bool found = read_incident(request, &incident, error);
    memcpy(camera, incident.camera, NAME_SIZE);
    return found;
}

bool get_incident(struct request *request, struct error *error)
{
    const struct history_service *history = request->history;
    struct incident_parts parts = {.events = calloc(MAX_PAGE, sizeof *parts.events),
                                   .event_capacity = MAX_PAGE};
    bool ok = parts.events
                  ? history->incident_parts(history->context, request->event_id, &parts, error)
                  : error_no_memory(error);
    if (ok) {
        json_t *json = incident_json(&parts.incident), *events = json_array();
        for (int i = 0; i < parts.event_count; i++)
            json_push(&events, event_json(&parts.events[i], TIME_UNIX));
        json_put(&json, "events", events);
        json_put(&json, "paths", paths_json(parts.paths, parts.path_count));
        clip_describe(request, history->open_incident_clip, &json);
        ok = reply_json(request, json, error);
    }
    object_paths_free(parts.paths, parts.path_count);
    free(parts.events);
    return ok;
}

bool get_incident_snapshot(struct request *request, struct error *error)
{
    struct incident incident;
    if (!read_incident(request, &incident, error))
        return false;
    /* The first picture of one that has just begun is waited for. */
    if (!incident.picture_event && !incident.open)
        return error_set(error, ERROR_NOT_FOUND,
                         "incident %" PRId64 " has no snapshot: none was taken, or it was evicted",
                         incident.id);
    return reply_event_snapshot(
        request, incident.picture_event ? incident.picture_event : incident.moment_event, error);
}
