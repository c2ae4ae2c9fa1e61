/* Trying a rule on the stored paths before it is saved. */
#include "api/json/records.h"
#include "api/routes/filters.h"
#include "api/routes/routes.h"
#include "api/routes/rule_body.h"
#include "config/values/values.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool parse_identity(const json_t *body, struct rule_target *target, struct error *error)
{
    const char *kind_text = json_string_value(json_object_get(body, "kind"));
    const json_t *name = json_object_get(body, "name");
    int kind = 0;
    if (!kind_text)
        return error_set(error, ERROR_INVALID, "kind: expected zone, line, ignore or privacy");
    if (!parse_choice(kind_text, rule_kind_names, RULE_KIND_COUNT, &kind, error))
        return error_prefix(error, "kind");
    if (name && !json_is_string(name))
        return error_set(error, ERROR_INVALID, "name: expected text");
    target->kind = kind;
    if (name)
        target->name = json_string_value(name);
    return name_check(target->name, error) || error_prefix(error, "name");
}

/* As in a PUT, the keys that are left out keep the values of the rule in force. */
static bool find_start(const struct request *request, const struct rule_target *target,
                       bool is_named, struct rule *out, struct error *error)
{
    struct rule *rules = NULL;
    int count = 0;
    if (!request->cameras->list_rules(request->cameras->context, request->camera, &rules, &count,
                                      error))
        return false;
    rule_init(out, target->kind, target->name);
    for (int i = 0; is_named && i < count; i++)
        if (rules[i].kind == target->kind && strcmp(rules[i].name, target->name) == 0)
            *out = rules[i];
    free(rules);
    return true;
}

static bool parse_rule(const struct request *request, struct rule *out, struct error *error)
{
    struct camera_status camera = {0};
    if (!request->cameras->camera(request->cameras->context, request->camera, &camera, error))
        return false;
    struct rule_target target = {.name = "preview",
                                 .measures_distance = camera.measures_distance,
                                 .has_location = camera.has_location};
    struct rule_body fields = {0};
    json_t *body = request_json(request, error);
    bool ok = body && parse_identity(body, &target, error) &&
              find_start(request, &target, json_object_get(body, "name"), out, error) &&
              rule_body_parse(body, &target, &fields, error) &&
              rule_apply_fields(&target, fields.fields, fields.count, out, error);
    json_decref(body);
    return ok;
}

/* What the stored paths cannot tell. */
static json_t *caveats_json(const struct rule *rule, const struct preview *preview)
{
    const struct {
        bool holds;
        const char *text;
    } caveats[] = {
        {preview->is_shortened,
         "The period holds too many paths to try at once, so only its latest part was used."},
        {rule->object_left_s > 0 || rule->object_removed_s > 0,
         "Things left or removed are not included: they have no paths."},
        {rule->flow && rule->heading != HEADING_ANY,
         "Motion by optical flow is not included: flow is not stored."},
        {preview->has_bare_paths && (rule->classes || rule->min_distance_m || rule->max_distance_m),
         "The oldest paths have no classes or distances, so those pass the filters."},
    };
    json_t *list = json_array();
    for (size_t i = 0; i < sizeof caveats / sizeof *caveats; i++)
        if (caveats[i].holds)
            json_push(&list, json_string(caveats[i].text));
    return list;
}

static json_t *found_json(const struct preview_event *found)
{
    json_t *json = event_json(&found->event, TIME_UNIX);
    json_put(&json, "id", id_json(found->event.id));
    json_put(&json, "picture",
             found->picture_time ? json_sprintf("/api/v1/cameras/%s/recorded.jpg?time=%.3f",
                                                found->event.camera, found->picture_time)
             : found->picture_event
                 ? json_sprintf("/api/v1/events/%" PRId64 "/snapshot.jpg", found->picture_event)
                 : json_null());
    return json;
}

static json_t *preview_json(const struct rule *rule, const struct preview *preview)
{
    json_t *events = json_array();
    for (int i = 0; i < preview->count; i++)
        json_push(&events, found_json(&preview->events[i]));
    return json_pack("{so si sb so so si so}", "events", events, "total", preview->total, "more",
                     preview->total > preview->count, "since", time_json(preview->period.since),
                     "until", time_json(preview->period.until), "real_incidents",
                     preview->real_incidents, "caveats", caveats_json(rule, preview));
}

bool post_preview(struct request *request, struct error *error)
{
    struct preview preview = {0};
    struct rule rule;
    int64_t limit = MAX_PAGE;
    if (!parse_camera_period(request, WEEK_S, &preview.period, error) ||
        !target_integer(&request->target, "limit", 1, MAX_PAGE, &limit, error) ||
        !parse_rule(request, &rule, error))
        return false;
    preview.capacity = (int)limit;
    if (!(preview.events = calloc(preview.capacity, sizeof *preview.events)))
        return error_no_memory(error);
    bool ok = request->cameras->preview(request->cameras->context, &rule, &preview, error) &&
              reply_json(request, preview_json(&rule, &preview), error);
    free(preview.events);
    return ok;
}
