/* Why there was no alarm, and what would end the false ones. */
#include "api/json/records.h"
#include "api/routes/filters.h"
#include "api/routes/routes.h"

#include <libavutil/common.h>

#include <stdlib.h>

enum {
    MAX_SUGGESTIONS = 8
};

static int compare_starts(const void *a, const void *b)
{
    const struct rejection_record *first = a, *second = b;
    return FFDIFFSIGN(first->start_time, second->start_time);
}

bool get_rejected(struct request *request, struct error *error)
{
    const struct history_service *history = request->history;
    struct camera_period period;
    struct rejection_record records[MAX_PAGE + 1];
    int64_t limit = DEFAULT_PAGE;
    int count = 0;
    double kept_since = 0;
    if (!parse_camera_period(request, HOUR_S, &period, error) ||
        !target_integer(&request->target, "limit", 1, MAX_PAGE, &limit, error) ||
        !history->rejections(history->context, &period, records, (int)limit + 1, &count,
                             &kept_since, error))
        return false;
    /* A camera that was removed still has its history, but a misspelt one must not look quiet. */
    if (!kept_since && !request->cameras->camera(request->cameras->context, request->camera,
                                                 &(struct camera_status){0}, error))
        return false;
    int shown = (int)FFMIN(count, limit);
    qsort(records, shown, sizeof *records, compare_starts);
    json_t *list = json_array();
    for (const struct rejection_record *record = records; record < records + shown; record++)
        json_push(&list, json_pack("{so so so so ss}", "start_time", time_json(record->start_time),
                                   "end_time", time_json(record->end_time), "time",
                                   time_json(record->time), "box", box_json(record->box), "reason",
                                   rejection_names[record->reason]));
    return reply_json(request,
                      json_pack("{so sb so}", "rejected", list, "more", count > shown, "kept_since",
                                kept_since ? time_json(kept_since) : json_null()),
                      error);
}

static bool is_ignored(struct box place, const struct rule *rules, int count)
{
    for (int i = 0; i < count; i++)
        if (rule_kind_masks(rules[i].kind) && polygon_contains(&rules[i].shape, box_centre(place)))
            return true;
    return false;
}

static json_t *suggestion_json(const struct suggestion *suggestion)
{
    struct box place = suggestion->place;
    float right = place.x + place.width, bottom = place.y + place.height;
    const struct point corners[] = {
        {place.x, place.y}, {right, place.y}, {right, bottom}, {place.x, bottom}};
    json_t *incidents = json_array();
    for (int i = 0; i < suggestion->incident_count; i++)
        json_push(&incidents, json_integer(suggestion->incidents[i]));
    return json_pack("{s{ss so} so so}", "rule", "kind", rule_kind_names[RULE_IGNORE], "points",
                     points_json(corners, 4), "incidents", incidents, "picture_event",
                     id_json(suggestion->picture_event));
}

bool get_suggestions(struct request *request, struct error *error)
{
    const struct history_service *history = request->history;
    const struct camera_service *cameras = request->cameras;
    struct camera_period period;
    struct suggestion suggestions[MAX_SUGGESTIONS];
    struct rule *rules = NULL;
    int count = 0, rule_count = 0;
    if (!parse_camera_period(request, WEEK_S, &period, error) ||
        !history->suggestions(history->context, &period, suggestions, MAX_SUGGESTIONS, &count,
                              error) ||
        !cameras->list_rules(cameras->context, request->camera, &rules, &rule_count, error))
        return false;
    json_t *list = json_array();
    for (int i = 0; i < count; i++)
        if (!is_ignored(suggestions[i].place, rules, rule_count))
            json_push(&list, suggestion_json(&suggestions[i]));
    free(rules);
    return reply_json(request, json_pack("{so}", "suggestions", list), error);
}
