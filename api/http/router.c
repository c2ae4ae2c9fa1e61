#include "api/http/router.h"

#include "api/http/access.h"
#include "config/values/values.h"

#include <libavutil/avstring.h>
#include <string.h>

struct captures {
    const char *camera, *rule, *id;
};

static bool path_matches(const char *pattern, const struct request_target *target,
                         struct captures *out)
{
    *out = (struct captures){0};
    for (int i = 0; i < target->part_count; i++) {
        if (*pattern++ != '/')
            return false;
        const char *part = target->parts[i];
        size_t length = strcspn(pattern, "/");
        if (av_strstart(pattern, "{camera}", NULL))
            out->camera = part;
        else if (av_strstart(pattern, "{rule}", NULL))
            out->rule = part;
        else if (av_strstart(pattern, "{id}", NULL))
            out->id = part;
        else if (*pattern != '{' && (strncmp(pattern, part, length) != 0 || part[length]))
            return false;
        pattern += length;
    }
    return !*pattern || strcmp(pattern, "/") == 0;
}

static bool check_captures(struct request *request, const struct captures *captures,
                           struct error *error)
{
    request->camera = captures->camera;
    request->rule = captures->rule;
    if (captures->camera && !name_check(captures->camera, error)) {
        error->kind = ERROR_NOT_FOUND;
        return error_prefix(error, "no such camera");
    }
    if (captures->rule && !name_check(captures->rule, error))
        return error_prefix(error, "the rule's name");
    if (captures->id && !parse_integer(captures->id, 1, INT64_MAX, &request->event_id, error))
        return error_set(error, ERROR_NOT_FOUND,
                         "no such event or incident: an id is a whole number from 1");
    return true;
}

static bool is_listed(const char *list, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = list; *at; at += strspn(at, ", ")) {
        size_t word = strcspn(at, ",");
        if (word == length && strncmp(at, name, length) == 0)
            return true;
        at += word;
    }
    return false;
}

bool route_takes(const struct route *route, const char *parameter)
{
    return route->parameters && is_listed(route->parameters, parameter);
}

/* A misspelt filter that was ignored would give a wrong answer that looks right. */
static bool check_parameters(const struct request *request, struct error *error)
{
    const char *known = request->route->parameters ? request->route->parameters : "";
    for (int i = 0; request->route->role != ROLE_NONE && i < request->target.parameter_count; i++) {
        const char *name = request->target.parameters[i].name;
        /* Dashboards add `t` or `_` to get past caches. */
        if (!route_takes(request->route, name) && !is_listed("token, t, _", name))
            return error_set(error, ERROR_INVALID, "unknown parameter '%.32s'; this route takes %s",
                             name, *known ? known : "none");
    }
    return true;
}

enum scope route_scope(const struct route *route)
{
    if (strstr(route->path, "{camera}"))
        return SCOPE_CAMERA;
    return route->camera_of ? SCOPE_RECORD : route->scope;
}

static void refuse_unrouted(struct request *request, const char *allowed_methods)
{
    if (!*allowed_methods) {
        reply_refusal(request, MHD_HTTP_NOT_FOUND, "not_found",
                      "no such route; /api/v1/openapi.json lists them");
        return;
    }
    reply_refusal(request, MHD_HTTP_METHOD_NOT_ALLOWED, "method_not_allowed",
                  "this route does not take that method; the Allow header lists those it does");
    reply_header(request, "Allow", "%s", allowed_methods);
}

bool router_accept(struct request *request, const char *method)
{
    request->wants_only_headers = strcmp(method, "HEAD") == 0;
    if (request->wants_only_headers)
        method = "GET";
    char allowed[64] = "";
    struct captures captures = {0};
    for (const struct route *route = routes; route->path && !request->route; route++) {
        if (!path_matches(route->path, &request->target, &captures))
            continue;
        if (strcmp(route->method, method) == 0)
            request->route = route;
        else if (!is_listed(allowed, route->method))
            av_strlcatf(allowed, sizeof allowed, "%s%s", *allowed ? ", " : "", route->method);
    }
    if (!request->route) {
        /* Browsers ask for icons by themselves, and a challenge would open their login box. */
        bool in_api = request->target.part_count && strcmp(request->target.parts[0], "api") == 0;
        if (!in_api || access_check(request, ROLE_MEDIA))
            refuse_unrouted(request, allowed);
        return false;
    }
    if (!access_check(request, request->route->role))
        return false;
    if (caller_is_limited(&request->caller) && route_scope(request->route) <= SCOPE_SITE) {
        reply_refusal(request, MHD_HTTP_FORBIDDEN, "forbidden",
                      "this concerns the whole site, and the token is limited to some cameras");
        return false;
    }
    struct error error;
    if (check_captures(request, &captures, &error) && check_parameters(request, &error))
        return true;
    reply_error(request, &error);
    return false;
}
