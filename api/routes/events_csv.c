/* A search's whole result as CSV, read a page at a time as the client takes it. */
#include "api/http/stream.h"
#include "api/report/csv.h"
#include "api/routes/report.h"
#include "base/clock.h"

#include <inttypes.h>
#include <libavutil/common.h>
#include <stdlib.h>
#include <string.h>

enum {
    PAGE = 1000
};

struct event_sheet {
    struct stream stream;
    struct report_format report;
    struct event_query query;
    struct camera_set cameras;
    char rule[NAME_SIZE];
    int64_t remaining;
    bool begun;
    struct event page[PAGE];
};

static void write_event(const struct report_format *report, const struct event *event,
                        AVBPrint *out)
{
    char start[LOCAL_TIME_SIZE], end[LOCAL_TIME_SIZE];
    time_zone_format(report->zone, event->start_time, start);
    time_zone_format(report->zone, event->end_time, end);
    if (event->open)
        av_bprintf(out, "%s,,,%" PRId64 ",", start, event->id);
    else
        av_bprintf(out, "%s,%s,%.3f,%" PRId64 ",", start, end, event->end_time - event->start_time,
                   event->id);
    csv_text(out, event->camera);
    csv_text(out, report_camera_name(report, event->camera));
    csv_text(out, event->rule);
    csv_text(out, event_type_names[event->type]);
    csv_text(out, crossing_names[event->detail.direction]);
    csv_text(out, event->detail.direction_name);
    csv_classes(out, event->classes);
    av_bprintf(out, "%d,", event->object_count);
    csv_text(out, event->cause[0] ? event->cause : tamper_kind_names[event->detail.kind]);
    csv_end_row(out);
}

static bool read_page(struct event_sheet *self, int *count)
{
    const struct history_service *history = &self->stream.server->history;
    struct semaphore *semaphore = &self->stream.server->semaphores[SEMAPHORE_HISTORY];
    struct error error;
    if (!semaphore_acquire(semaphore, clock_monotonic_s() + REQUEST_DEADLINE_S, &error))
        return false;
    bool ok = history->list_events(history->context, &self->query, self->page, count, &error);
    semaphore_release(semaphore);
    return ok;
}

static bool produce_rows(struct stream *stream, AVBPrint *out, bool overdue)
{
    (void)overdue;
    struct event_sheet *self = (struct event_sheet *)stream;
    struct event_query *query = &self->query;
    int count = 0;
    query->limit = (int)FFMIN(self->remaining, PAGE);
    if (!self->begun)
        csv_begin(out, "start,end,seconds,id,camera,name,rule,type,direction,direction_name,class,"
                       "objects,detail");
    self->begun = true;
    stream->unfinished = self->remaining > 0;
    if (!stream->unfinished || !read_page(self, &count))
        return false;
    for (int i = 0; i < count; i++) {
        write_event(&self->report, &self->page[i], out);
        *(query->oldest_first ? &query->after_id : &query->before_id) = self->page[i].id;
    }
    self->remaining = count < query->limit ? 0 : self->remaining - count;
    return true;
}

static void release_sheet(struct stream *stream)
{
    struct event_sheet *self = (struct event_sheet *)stream;
    report_close(&self->report);
    free(self->cameras.names);
}

bool reply_events_csv(struct request *request, struct report_format *report,
                      const struct event_query *query, struct error *error)
{
    struct event_sheet *self = calloc(1, sizeof *self);
    if (!self)
        return error_no_memory(error);
    self->stream =
        (struct stream){.produce = produce_rows, .release = release_sheet, .unfinished = true};
    self->report = *report;
    *report = (struct report_format){0};
    self->cameras = request->chosen_set;
    request->chosen_set = (struct camera_set){0};
    self->query = *query;
    self->query.in_bulk = true;
    self->query.cameras = query->cameras ? &self->cameras : NULL;
    if (query->rule)
        self->query.rule = strncpy(self->rule, query->rule, NAME_SIZE - 1);
    self->remaining = target_value(&request->target, "limit") ? query->limit : INT64_MAX;
    if (!reply_stream(request, &self->stream, CSV_TYPE, error))
        return false;
    report_offer_file(request, "events");
    return true;
}
