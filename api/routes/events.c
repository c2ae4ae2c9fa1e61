/* Searching and following events. */
#include "api/http/scope.h"
#include "api/http/stream.h"
#include "api/json/history.h"
#include "api/routes/clip.h"
#include "api/routes/filters.h"
#include "api/routes/report.h"
#include "api/routes/routes.h"
#include "config/values/values.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool reply_page(struct request *request, struct event_query query, struct error *error)
{
    /* One more than the page tells whether another follows. */
    int page = query.limit++, count = 0;
    struct event *events = calloc(query.limit, sizeof *events);
    if (!events)
        return error_no_memory(error);
    bool ok =
        request->history->list_events(request->history->context, &query, events, &count, error);
    if (ok) {
        json_t *list = json_array();
        for (int i = 0; i < count && i < page; i++)
            json_push(&list, event_json(&events[i], TIME_UNIX));
        ok = reply_json(request, json_pack("{so sb}", "events", list, "more", count > page), error);
    }
    free(events);
    return ok;
}

bool get_events(struct request *request, struct error *error)
{
    struct event_query query;
    struct report_format report;
    bool ok = report_open(request, &report, error) && parse_event_query(request, &query, error) &&
              (report.csv ? scope_check_tags(request, error) &&
                                reply_events_csv(request, &report, &query, error)
                          : reply_page(request, query, error));
    report_close(&report);
    return ok;
}

bool camera_of_event(const struct request *request, char camera[NAME_SIZE], struct error *error)
{
    struct event event = {0};
    bool found =
        request->history->event(request->history->context, request->event_id, &event, error);
    memcpy(camera, event.camera, NAME_SIZE);
    return found;
}

bool get_event(struct request *request, struct error *error)
{
    const struct history_service *history = request->history;
    struct event event = {0};
    struct object_path *paths = NULL;
    int count = 0;
    if (!history->event(history->context, request->event_id, &event, error) ||
        !history->paths(history->context, request->event_id, &paths, &count, error))
        return false;
    json_t *json = event_json(&event, TIME_UNIX);
    json_put(&json, "paths", paths_json(paths, count));
    object_paths_free(paths, count);
    clip_describe(request, history->open_clip, &json);
    return reply_json(request, json, error);
}

struct event_stream {
    struct stream stream;
    char cameras[CAMERA_LIST_SIZE], rule[NAME_SIZE]; /* empty: any */
    unsigned types, classes;
    int64_t sequence;
    bool greeted;
};

static bool is_wanted(const struct event_stream *self, const struct event *event)
{
    /* Not by the set that the request chose, since tags change and cameras come. */
    const struct camera_service *cameras = &self->stream.server->cameras;
    return scope_takes(cameras, self->cameras, event->camera) &&
           scope_takes(cameras, self->stream.caller.cameras, event->camera) &&
           (!*self->rule || strcmp(self->rule, event->rule) == 0) &&
           (!self->types || self->types >> event->type & 1) &&
           (!self->classes || self->classes & event->classes);
}

static bool produce_events(struct stream *stream, AVBPrint *out, bool overdue)
{
    enum {
        BATCH = 16
    };
    struct event_stream *self = (struct event_stream *)stream;
    const struct history_service *history = &stream->server->history;
    if (!self->greeted) {
        /* With this id, a client that reconnects before its first event misses nothing. */
        av_bprintf(out, "retry: 2000\nid: %" PRId64 "\n\n", self->sequence);
        self->greeted = true;
        return true;
    }
    if (overdue) {
        av_bprintf(out, ": heartbeat\n\n");
        return true;
    }
    struct log_entry entries[BATCH] = {0};
    struct error error;
    int count = 0;
    if (!history->read_log(history->context, self->sequence, 0.25, entries, BATCH, &count, &error))
        return false;
    for (int i = 0; i < count; i++) {
        self->sequence = entries[i].sequence;
        if (!is_wanted(self, &entries[i].event))
            continue;
        char *text = json_print(event_json(&entries[i].event, TIME_UNIX));
        if (!text)
            return false;
        av_bprintf(out, "id: %" PRId64 "\nevent: %s\ndata: %s\n\n", self->sequence,
                   entries[i].ended ? "end" : "start", text);
        free(text);
    }
    return true;
}

bool get_event_stream(struct request *request, struct error *error)
{
    struct event_query query = {.rule = ""};
    int64_t end = request->history->log_end(request->history->context), sequence = end;
    if (!parse_event_subject(&request->target, &query, error) ||
        !target_integer(&request->target, "last_event_id", 0, INT64_MAX, &sequence, error))
        return false;
    const char *resume = request_header(request, "Last-Event-ID");
    if (resume && *resume && !parse_integer(resume, 0, INT64_MAX, &sequence, error))
        return error_prefix(error, "Last-Event-ID");

    struct event_stream *self = malloc(sizeof *self);
    if (!self)
        return error_no_memory(error);
    /* An id past the end comes from a database that is gone. */
    *self = (struct event_stream){.stream.produce = produce_events,
                                  .types = query.types,
                                  .classes = query.classes,
                                  .sequence = sequence < end ? sequence : end};
    scope_parse_choice(request, self->cameras, error); /* it has passed once */
    snprintf(self->rule, sizeof self->rule, "%s", query.rule);
    return reply_stream(request, &self->stream, "text/event-stream", error);
}
