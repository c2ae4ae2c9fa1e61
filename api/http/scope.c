#include "api/http/scope.h"

#include "api/http/router.h"
#include "config/values/lists.h"

#include <libavutil/avstring.h>

#include <limits.h>
#include <stdlib.h>

bool scope_takes(const struct camera_service *cameras, const char *list, const char *camera)
{
    if (!list[0])
        return true;
    struct camera_place place = {0};
    cameras->place(cameras->context, camera, &place);
    return cameras_match(list, camera, place.tags);
}

bool request_sees(const struct request *request, const char *camera)
{
    return scope_takes(request->cameras, request->caller.cameras, camera);
}

bool scope_parse_choice(const struct request *request, char out[CAMERA_LIST_SIZE],
                        struct error *error)
{
    const char *text = target_value(&request->target, "camera");
    return parse_cameras(text ? text : "", out, CAMERA_LIST_SIZE, error) ||
           error_prefix(error, "camera");
}

/* The answer leaves out a camera of another shard, which must not pass for a quiet one. */
static bool note_shard(struct request *request, const struct camera_place *place,
                       struct error *error)
{
    if (!place->elsewhere || !route_takes(request->route, "camera"))
        return true;
    if (!request->elsewhere)
        request->elsewhere = json_object();
    json_put(&request->elsewhere, place->name, json_integer(place->shard));
    return request->elsewhere || error_no_memory(error);
}

static bool choose_configured(struct request *request, const char *choice, struct error *error)
{
    struct camera_place *places = NULL;
    int count = 0;
    bool ok = request->cameras->list_places(request->cameras->context, &places, &count, error);
    for (const struct camera_place *place = places; ok && count--; place++)
        if (cameras_match(choice, place->name, place->tags) &&
            cameras_match(request->caller.cameras, place->name, place->tags))
            ok = camera_set_add(&request->chosen_set, place->name, error) &&
                 note_shard(request, place, error);
    free(places);
    return ok;
}

/* A camera that left the configuration may still have a history, and is found by its name. */
static bool choose_named(struct request *request, const char *choice, const char *names,
                         struct error *error)
{
    for (char name[CAMERA_LIST_SIZE]; list_next(&names, name, sizeof name);)
        if (name_check(name, NULL) && scope_takes(request->cameras, choice, name) &&
            request_sees(request, name) && !camera_set_add(&request->chosen_set, name, error))
            return false;
    return true;
}

static bool choose(struct request *request, struct error *error)
{
    char choice[CAMERA_LIST_SIZE];
    if (!scope_parse_choice(request, choice, error))
        return false;
    if (!choice[0] && !caller_is_limited(&request->caller))
        return true;
    request->chosen = &request->chosen_set;
    return choose_configured(request, choice, error) &&
           choose_named(request, choice, choice, error) &&
           choose_named(request, choice, request->caller.cameras, error);
}

bool scope_check_tags(const struct request *request, struct error *error)
{
    char choice[CAMERA_LIST_SIZE], item[CAMERA_LIST_SIZE];
    bool ok = scope_parse_choice(request, choice, error);
    for (const char *rest = choice; ok && list_next(&rest, item, sizeof item);) {
        ok = !av_stristart(item, "tag:", NULL);
        for (int i = 0; !ok && i < request->chosen->count; i++)
            ok = scope_takes(request->cameras, item, request->chosen->names[i]);
        if (!ok)
            error_set(error, ERROR_NOT_FOUND, "camera: no camera matches %s", item);
    }
    return ok;
}

static bool check_record(const struct request *request, struct error *error)
{
    char camera[NAME_SIZE] = "";
    bool found = request->route->camera_of(request, camera, error);
    if (!found && error->kind != ERROR_NOT_FOUND)
        return false;
    return (found && request_sees(request, camera)) ||
           error_set(error, ERROR_NOT_FOUND, "this token's cameras have nothing with that id");
}

bool scope_enter(struct request *request, struct error *error)
{
    switch (route_scope(request->route)) {
    case SCOPE_CHOSEN:
        return choose(request, error);
    case SCOPE_CAMERA:
        return request_sees(request, request->camera) ||
               error_set(error, ERROR_NOT_FOUND, "there is no camera named %s", request->camera);
    case SCOPE_RECORD:
        return !caller_is_limited(&request->caller) || check_record(request, error);
    default:
        return true;
    }
}

/* The lowest of the shards that is above `shard`, or INT_MAX. */
static int next_shard(json_t *elsewhere, int shard)
{
    int next = INT_MAX;
    const char *name;
    json_t *value;
    json_object_foreach(elsewhere, name, value)
    {
        if (json_integer_value(value) > shard && json_integer_value(value) < next)
            next = (int)json_integer_value(value);
    }
    return next;
}

void scope_name_shards(struct request *request)
{
    for (int shard = -1; (shard = next_shard(request->elsewhere, shard)) != INT_MAX;)
        reply_header(request, "X-Other-Shard", "%d", shard);
}

void scope_explain(const struct request *request, struct error *error)
{
    if (error->kind != ERROR_NOT_FOUND || !request->camera ||
        !request_sees(request, request->camera))
        return;
    struct camera_place place = {0};
    request->cameras->place(request->cameras->context, request->camera, &place);
    if (place.elsewhere)
        error_set(error, ERROR_NOT_FOUND, "camera %s is on shard %d", place.name, place.shard);
    else /* a misspelt name must not look like a camera that has nothing to show */
        request->cameras->camera(request->cameras->context, request->camera,
                                 &(struct camera_status){0}, error);
}
