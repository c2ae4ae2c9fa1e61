/* A search counted over its whole period, for a timeline. */
#include "api/json/records.h"
#include "api/routes/filters.h"
#include "api/routes/routes.h"

#include <stdlib.h>

static const int DEFAULT_BUCKETS = 96;

static bool parse_buckets(const struct request *request, struct event_query *query,
                          struct summary *summary, struct error *error)
{
    int64_t buckets = DEFAULT_BUCKETS;
    bool ok = parse_period(request, DAY_S, &query->since, &query->until, error) &&
              target_integer(&request->target, "buckets", 1, SUMMARY_MAX_BUCKETS, &buckets, error);
    summary->bucket_count = (int)buckets;
    return ok;
}

static int sum_of(const struct summary *summary, int row)
{
    int sum = 0;
    for (int i = 0; i < summary->bucket_count; i++)
        sum += (int)summary->counts[row][i];
    return sum;
}

static json_t *row_json(const struct summary *summary, int row)
{
    json_t *list = json_array();
    for (int i = 0; i < summary->bucket_count; i++)
        json_push(&list, json_integer(summary->counts[row][i]));
    return list;
}

/* Frees the summary's cameras. */
static json_t *summary_json(const struct event_query *query, struct summary *summary)
{
    json_t *cameras = json_array();
    for (int i = 0; i < summary->cameras.count; i++)
        json_push(&cameras, json_text(summary->cameras.names[i]));
    free(summary->cameras.names);
    return json_pack("{so so so si so}", "since", time_json(query->since), "until",
                     time_json(query->until), "step",
                     json_rounded((query->until - query->since) / summary->bucket_count, 6),
                     "total", summary->total, "cameras", cameras);
}

bool get_event_summary(struct request *request, struct error *error)
{
    const struct history_service *history = request->history;
    struct event_query query;
    struct summary summary = {0};
    if (!parse_event_query(request, &query, error) ||
        !parse_buckets(request, &query, &summary, error) ||
        !history->summarize_events(history->context, &query, &summary, error))
        return false;
    json_t *json = summary_json(&query, &summary), *types = json_object();
    for (int type = 0; type < EVENT_TYPE_COUNT; type++)
        if (sum_of(&summary, type))
            json_put(&types, event_type_names[type], row_json(&summary, type));
    json_put(&json, "types", types);
    return reply_json(request, json, error);
}

bool get_incident_summary(struct request *request, struct error *error)
{
    const struct history_service *history = request->history;
    struct incident_query query;
    struct summary summary = {0};
    if (!parse_incident_query(request, &query, error) ||
        !parse_buckets(request, &query.events, &summary, error) ||
        !history->summarize_incidents(history->context, &query, &summary, error))
        return false;
    json_t *json = summary_json(&query.events, &summary);
    json_put(&json, "unreviewed", json_integer(sum_of(&summary, VERDICT_NONE)));
    for (int verdict = 0; verdict < VERDICT_COUNT; verdict++)
        json_put(&json, verdict_names[verdict], row_json(&summary, verdict));
    return reply_json(request, json, error);
}
