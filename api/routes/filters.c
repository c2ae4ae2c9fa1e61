#include "api/routes/filters.h"

#include "config/values/values.h"

#include <math.h>

bool parse_period(const struct request *request, double length_s, double *since, double *until,
                  struct error *error)
{
    *since = -INFINITY;
    *until = INFINITY;
    if (!target_span(&request->target, request->now_s, since, until, error))
        return false;
    if (isinf(*until))
        *until = fmax(request->now_s, *since);
    if (isinf(*since))
        *since = *until - length_s;
    return true;
}

bool parse_camera_period(const struct request *request, double length_s, struct camera_period *out,
                         struct error *error)
{
    out->camera = request->camera;
    return parse_period(request, length_s, &out->since, &out->until, error);
}

bool refuse_bucket_count(struct error *error)
{
    return error_set(error, ERROR_INVALID,
                     "that makes too many buckets, and the limit is %d; use a longer step or a "
                     "shorter period",
                     MAX_COUNT_BUCKETS);
}

bool parse_event_subject(const struct request_target *target, struct event_query *query,
                         struct error *error)
{
    return target_name(target, "rule", &query->rule, error) &&
           target_choices(target, "type", event_type_names, EVENT_TYPE_COUNT, &query->types,
                          error) &&
           target_choices(target, "class", class_names, CLASS_COUNT, &query->classes, error);
}

static bool parse_paging(const struct request_target *target, struct event_query *query,
                         struct error *error)
{
    static const char *const orders[] = {"newest", "oldest"};
    const char *order_text = target_value(target, "order");
    /* Following on from an id must not skip the events that come next. */
    int order = target_value(target, "after_id") != NULL;
    int64_t limit = DEFAULT_PAGE;
    if (order_text && !parse_choice(order_text, orders, 2, &order, error))
        return error_prefix(error, "order");
    if (!target_integer(target, "after_id", 0, INT64_MAX, &query->after_id, error) ||
        !target_integer(target, "before_id", 1, INT64_MAX, &query->before_id, error) ||
        !target_integer(target, "limit", 1, MAX_PAGE, &limit, error))
        return false;
    query->oldest_first = order;
    query->limit = limit;
    return true;
}

bool parse_event_query(const struct request *request, struct event_query *out, struct error *error)
{
    const struct request_target *target = &request->target;
    const char *region = target_value(target, "region");
    *out = (struct event_query){
        .cameras = request->chosen, .since = -INFINITY, .until = INFINITY, .has_region = region};
    if (region && !parse_box(region, &out->region, error))
        return error_prefix(error, "region");
    return parse_event_subject(target, out, error) && parse_paging(target, out, error) &&
           target_span(target, request->now_s, &out->since, &out->until, error);
}

bool parse_incident_query(const struct request *request, struct incident_query *out,
                          struct error *error)
{
    const char *locked = target_value(&request->target, "locked");
    *out = (struct incident_query){.has_lock = locked};
    if (locked && !parse_switch(locked, &out->locked, error))
        return error_prefix(error, "locked");
    return parse_event_query(request, &out->events, error) &&
           target_choices(&request->target, "verdict", verdict_names, VERDICT_COUNT, &out->verdicts,
                          error);
}
