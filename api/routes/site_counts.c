/* Counts over many cameras, in buckets that follow a time zone's clock. */
#include "api/http/scope.h"
#include "api/json/records.h"
#include "api/report/csv.h"
#include "api/routes/filters.h"
#include "api/routes/report.h"
#include "api/routes/routes.h"
#include "base/text.h"

#include <libavutil/avstring.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_JSON_COUNTS = 2000000 /* JSON has every bucket of every row, and CSV only those in use */
};

struct tally {
    const struct camera_service *cameras;
    const struct report_format *report;
    const struct count_query *query;
    int64_t total, cells;
    json_t *rows;
    AVBPrint sheet;
    char (*edge_texts)[LOCAL_TIME_SIZE];
    char rules_camera[NAME_SIZE];
    struct rule *rules; /* in force, of that camera */
    int rule_count;
};

/* The first and the last bucket are cut to the period. */
static bool make_buckets(const struct request *request, struct time_zone *zone,
                         double edges[MAX_COUNT_BUCKETS + 1], int *count, struct error *error)
{
    const char *step = target_value(&request->target, "step");
    int step_s = HOUR_S;
    double until;
    if (step && !time_step_parse(step, &step_s, error))
        return error_prefix(error, "step");
    if (!parse_period(request, DAY_S, &edges[0], &until, error))
        return false;
    for (*count = 0; edges[*count] < until; ++*count) {
        if (*count == MAX_COUNT_BUCKETS)
            return refuse_bucket_count(error);
        edges[*count + 1] = fmin(time_zone_next_step(zone, edges[*count], step_s), until);
    }
    return true;
}

/* By the line in force; NULL once that has gone. Series come camera by camera. */
static const char *direction_name(struct tally *tally, const struct count_series *series)
{
    if (series->direction == CROSSING_NONE)
        return NULL;
    if (strcmp(tally->rules_camera, series->camera) != 0) {
        av_strlcpy(tally->rules_camera, series->camera, NAME_SIZE);
        free(tally->rules);
        tally->rules = NULL;
        tally->rule_count = 0;
        tally->cameras->list_rules(tally->cameras->context, series->camera, &tally->rules,
                                   &tally->rule_count, NULL);
    }
    for (int i = 0; i < tally->rule_count; i++)
        if (tally->rules[i].kind == RULE_LINE && strcmp(tally->rules[i].name, series->rule) == 0)
            return line_direction_name(&tally->rules[i], series->direction);
    return NULL;
}

static void add_json_row(void *state, const struct count_series *series)
{
    struct tally *tally = state;
    tally->cells += tally->query->bucket_count;
    if (tally->cells > MAX_JSON_COUNTS)
        return;
    json_t *row = json_object(), *counts = json_array(), *zero = json_integer(0);
    for (int i = 0; i < tally->query->bucket_count; i++)
        json_push(&counts, series->counts[i] ? json_integer(series->counts[i]) : json_incref(zero));
    json_decref(zero);
    json_put(&row, "camera", json_text(series->camera));
    json_put(&row, "rule", json_text(series->rule));
    json_put(&row, "type", json_text(event_type_names[series->type]));
    json_put(&row, "direction", json_text(crossing_names[series->direction]));
    json_put(&row, "direction_name", json_text(direction_name(tally, series)));
    json_put(&row, "classes", classes_json(series->classes));
    json_put(&row, "total", json_integer(series->total));
    json_put(&row, "counts", counts);
    json_push(&tally->rows, row);
    tally->total += series->total;
}

static bool reply_counts_json(struct request *request, struct tally *tally, struct error *error)
{
    const struct history_service *history = request->history;
    tally->rows = json_array();
    if (!history->counts(history->context, tally->query, add_json_row, tally, error))
        return false;
    if (tally->cells > MAX_JSON_COUNTS)
        return error_set(
            error, ERROR_INVALID,
            "that makes over %d counts; use format=csv, a longer step or fewer cameras",
            MAX_JSON_COUNTS);
    json_t *json = json_object(), *times = json_array();
    for (int i = 0; i < tally->query->bucket_count; i++)
        json_push(&times, time_json(tally->query->edges[i]));
    json_put(&json, "since", time_json(tally->query->edges[0]));
    json_put(&json, "until", time_json(tally->query->edges[tally->query->bucket_count]));
    json_put(&json, "time_zone", json_text(time_zone_name(tally->report->zone)));
    json_put(&json, "times", times);
    json_put(&json, "total", json_integer(tally->total));
    json_put(&json, "rows", json_incref(tally->rows));
    return reply_json(request, json, error);
}

static void add_csv_rows(void *state, const struct count_series *series)
{
    struct tally *tally = state;
    AVBPrint subject;
    av_bprint_init(&subject, 0, AV_BPRINT_SIZE_AUTOMATIC); /* 1,000 bytes, which hold any */
    csv_text(&subject, series->camera);
    csv_text(&subject, report_camera_name(tally->report, series->camera));
    csv_text(&subject, series->rule);
    csv_text(&subject, event_type_names[series->type]);
    csv_text(&subject, crossing_names[series->direction]);
    csv_text(&subject, direction_name(tally, series));
    csv_classes(&subject, series->classes);
    for (int i = 0; i < tally->query->bucket_count; i++)
        if (series->counts[i])
            av_bprintf(&tally->sheet, "%s,%s,%s%u\r\n", tally->edge_texts[i],
                       tally->edge_texts[i + 1], subject.str, series->counts[i]);
}

static bool reply_counts_csv(struct request *request, struct tally *tally, struct error *error)
{
    const struct history_service *history = request->history;
    const struct count_query *query = tally->query;
    if (!(tally->edge_texts = calloc(query->bucket_count + 1, sizeof *tally->edge_texts)))
        return error_no_memory(error);
    for (int i = 0; i <= query->bucket_count; i++)
        time_zone_format(tally->report->zone, query->edges[i], tally->edge_texts[i]);
    av_bprint_init(&tally->sheet, 0, AV_BPRINT_SIZE_UNLIMITED);
    csv_begin(&tally->sheet,
              "start,end,camera,name,rule,type,direction,direction_name,class,count");
    bool counted = history->counts(history->context, query, add_csv_rows, tally, error);
    size_t size;
    char *text = text_finish(&tally->sheet, &size);
    if (!counted)
        free(text);
    if (!counted || !reply_bytes(request, CSV_TYPE, text, size, error))
        return false;
    report_offer_file(request, "counts");
    return true;
}

bool get_site_counts(struct request *request, struct error *error)
{
    double edges[MAX_COUNT_BUCKETS + 1];
    struct report_format report;
    struct count_query query = {.events.cameras = request->chosen, .edges = edges};
    struct tally tally = {.cameras = request->cameras, .report = &report, .query = &query};
    bool ok = report_open(request, &report, error) && scope_check_tags(request, error) &&
              parse_event_subject(&request->target, &query.events, error) &&
              make_buckets(request, report.zone, edges, &query.bucket_count, error) &&
              (report.csv ? reply_counts_csv : reply_counts_json)(request, &tally, error);
    json_decref(tally.rows);
    free(tally.edge_texts);
    free(tally.rules);
    report_close(&report);
    return ok;
}
