/* Zones, lines and areas. The camera's file is the only place where they are kept. */
#include "api/json/records.h"
#include "api/routes/routes.h"
#include "api/routes/rule_body.h"

#include <libavutil/avstring.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static json_t *rule_json(const struct rule *rule)
{
    char etag[RULE_ETAG_SIZE];
    rule_etag(rule, etag);
    json_t *json =
        json_pack("{ss ss ss so}", "name", rule->name, "kind", rule_kind_names[rule->kind], "etag",
                  etag, "points", points_json(rule->shape.points, rule->shape.count));
    struct rule_value values[RULE_MAX_VALUES];
    for (int i = 0, count = rule_describe(rule, values); i < count; i++) {
        const struct rule_value *value = &values[i];
        json_put(&json, value->key,
                 value->type == RULE_VALUE_NUMBER   ? json_rounded(value->number, 9)
                 : value->type == RULE_VALUE_SWITCH ? json_boolean(value->number)
                                                    : json_text(value->text));
    }
    return json;
}

static bool reply_rule(struct request *request, const struct rule *rule, struct error *error)
{
    char etag[RULE_ETAG_SIZE];
    rule_etag(rule, etag);
    if (!reply_json(request, rule_json(rule), error))
        return false;
    reply_header(request, "ETag", "%s", etag);
    return true;
}

bool get_rules(struct request *request, struct error *error)
{
    const struct camera_service *cameras = request->cameras;
    struct rule *rules = NULL;
    int count = 0;
    if (!cameras->list_rules(cameras->context, request->camera, &rules, &count, error))
        return false;
    json_t *list = json_array();
    for (int i = 0; i < count; i++)
        json_push(&list, rule_json(&rules[i]));
    free(rules);
    char path[CONFIG_PATH_SIZE];
    bool has_file = cameras->camera_file(cameras->context, request->camera, path, error);
    return reply_json(request, json_pack("{so sb}", "rules", list, "editable", has_file), error);
}

/* The address ends in .../zones/NAME. */
static enum rule_kind addressed_kind(const struct request *request)
{
    const char *collection = request->target.parts[request->target.part_count - 2];
    int kind = RULE_KIND_COUNT - 1;
    while (kind > 0 && !av_strstart(collection, rule_kind_names[kind], NULL))
        kind--;
    return kind;
}

/* The rule in force, like the list: the file may have a mistake, or be half written. */
bool get_rule(struct request *request, struct error *error)
{
    const struct camera_service *cameras = request->cameras;
    enum rule_kind kind = addressed_kind(request);
    struct rule *rules = NULL;
    int count = 0, at = 0;
    if (!cameras->list_rules(cameras->context, request->camera, &rules, &count, error))
        return false;
    while (at < count && (rules[at].kind != kind || strcmp(rules[at].name, request->rule) != 0))
        at++;
    bool ok = at < count ? reply_rule(request, &rules[at], error)
                         : error_set(error, ERROR_NOT_FOUND, "this camera has no [%s %s]",
                                     rule_kind_names[kind], request->rule);
    free(rules);
    return ok;
}

struct located_rule {
    struct rule_target target;
    char path[CONFIG_PATH_SIZE];
    char config_error[STATUS_TEXT_SIZE];
};

static bool locate(const struct request *request, struct located_rule *out, struct error *error)
{
    struct camera_status camera = {0};
    if (!request->cameras->camera(request->cameras->context, request->camera, &camera, error))
        return false;
    memcpy(out->config_error, camera.config_error, sizeof out->config_error);
    const char *if_none_match = request_header(request, "If-None-Match");
    out->target = (struct rule_target){.path = out->path,
                                       .kind = addressed_kind(request),
                                       .name = request->rule,
                                       .measures_distance = camera.measures_distance,
                                       .has_location = camera.has_location,
                                       .if_match = request_header(request, "If-Match"),
                                       .only_if_new = if_none_match && *if_none_match == '*'};
    return request->cameras->camera_file(request->cameras->context, request->camera, out->path,
                                         error);
}

/* An edit to a file with a mistake anywhere would be saved, and not come into force. */
static bool locate_to_edit(const struct request *request, struct located_rule *out,
                           struct error *error)
{
    if (!locate(request, out, error))
        return false;
    if (!out->config_error[0])
        return true;
    request->cameras->apply_edits(request->cameras->context); /* it may just have been mended */
    return locate(request, out, error) &&
           (!out->config_error[0] ||
            error_set(error, ERROR_CONFLICT, "the camera's file must be corrected first: %s",
                      out->config_error));
}

static bool raises_events(enum rule_kind kind)
{
    return kind == RULE_ZONE || kind == RULE_LINE;
}

/* Another name in the body than in the address renames the rule. */
static bool read_new_name(const struct request *request, const json_t *body,
                          struct rule_target *target, struct error *error)
{
    const struct camera_service *cameras = request->cameras;
    const char *name = json_string_value(json_object_get(body, "name"));
    if (!name || strcmp(name, target->name) == 0)
        return true;
    target->new_name = name;
    return (name_check(name, error) &&
            (!raises_events(target->kind) ||
             cameras->check_alerts_follow(cameras->context, request->camera, target->name, name,
                                          error))) ||
           error_prefix(error, "name");
}

/* After the camera has the new name, so that no event is stored under the old one. */
static bool rename_history(const struct request *request, const struct rule *rule,
                           struct error *error)
{
    const struct history_service *history = request->history;
    return !raises_events(rule->kind) || strcmp(rule->name, request->rule) == 0 ||
           history->rename_rule(history->context, request->camera, request->rule, rule->name,
                                error) ||
           error_prefix(error, "the rule was renamed, but not yet its events");
}

bool put_rule(struct request *request, struct error *error)
{
    struct located_rule located;
    if (!locate_to_edit(request, &located, error))
        return false;
    json_t *body = request_json(request, error);
    struct rule_body change = {0};
    struct rule rule;
    bool created = false;
    bool ok = body && read_new_name(request, body, &located.target, error) &&
              rule_body_parse(body, &located.target, &change, error) &&
              rule_file_put(&located.target, change.fields, change.count, &rule, &created, error);
    json_decref(body);
    if (!ok)
        return false;
    request->cameras->apply_edits(request->cameras->context);
    request->status = created ? MHD_HTTP_CREATED : MHD_HTTP_OK;
    return rename_history(request, &rule, error) && reply_rule(request, &rule, error);
}

bool delete_rule(struct request *request, struct error *error)
{
    struct located_rule located;
    if (!locate_to_edit(request, &located, error) || !rule_file_delete(&located.target, error))
        return false;
    request->cameras->apply_edits(request->cameras->context);
    return reply_nothing(request, error);
}
