/* The OpenAPI document: api/openapi.json, with its paths filled in from the route table. */
#include "api/embedded.h"
#include "api/routes/routes.h"

#include <ctype.h>
#include <string.h>

static json_t *reference(const char *section, const char *name, int length)
{
    return json_pack("{so}", "$ref", json_sprintf("#/components/%s/%.*s", section, length, name));
}

static json_t *reply_reference(const char *name)
{
    return reference("responses", name, strlen(name));
}

static json_t *parameters_json(const struct route *route)
{
    json_t *list = json_array();
    for (const char *at = route->path; (at = strchr(at, '{')); at++)
        json_push(&list, json_pack("{so}", "$ref",
                                   json_sprintf("#/components/parameters/path_%.*s",
                                                (int)strcspn(at + 1, "}"), at + 1)));
    for (const char *at = route->parameters; at && *at; at += strspn(at, ", ")) {
        int length = strcspn(at, ",");
        json_push(&list, reference("parameters", at, length));
        at += length;
    }
    if (route->answer == put_rule || route->answer == delete_rule)
        json_push(&list, reference("parameters", "if_match", 8));
    return list;
}

static json_t *replies_json(const struct route *route)
{
    json_t *json = json_object();
    json_put(&json, route->reply ? "200" : "204",
             reply_reference(route->reply ? route->reply : "Nothing"));
    if (route->answer == put_rule || (route->reply && strcmp(route->reply, "Clip") == 0))
        json_put(&json, route->answer == put_rule ? "201" : "206", reply_reference(route->reply));
    json_put(&json, "default", reply_reference("Error"));
    return json;
}

static json_t *operation_json(const struct route *route)
{
    json_t *json = json_pack("{ss so so}", "summary", route->summary, "parameters",
                             parameters_json(route), "responses", replies_json(route));
    if (route->body)
        json_put(&json, "requestBody",
                 json_pack("{sb s{s{so}}}", "required", true, "content", "application/json",
                           "schema", reference("schemas", route->body, strlen(route->body))));
    if (route->role == ROLE_NONE)
        json_put(&json, "security", json_array());
    if (route->role > ROLE_VIEWER)
        json_put(&json, "security", json_pack("[{s[]}]", "bearer"));
    static const char *const scopes[SCOPE_COUNT] = {NULL,     "site",   "open",
                                                    "chosen", "camera", "record"};
    const char *role = route->role == ROLE_MEDIA ? "media" : role_names[route->role];
    json_put(&json, "x-role", json_text(role));
    json_put(&json, "x-scope", json_text(scopes[route_scope(route)]));
    return json;
}

bool get_openapi(struct request *request, struct error *error)
{
    json_t *paths = json_object();
    for (const struct route *route = routes; route->path; route++) {
        char method[8] = {0};
        for (int i = 0; route->method[i]; i++)
            method[i] = tolower(route->method[i]);
        json_t *item = json_incref(json_object_get(paths, route->path));
        if (!item)
            item = json_object();
        json_put(&item, method, operation_json(route));
        json_put(&paths, route->path, item);
    }
    json_t *document = json_loads(embedded_openapi->bytes, 0, NULL);
    json_object_set_new(json_object_get(document, "info"), "version", json_string(VIGIL_VERSION));
    json_put(&document, "paths", paths);
    return reply_json(request, document, error);
}
