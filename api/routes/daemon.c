/* Routes about the daemon as a whole. */
#include "api/json/records.h"
#include "api/routes/overview.h"
#include "api/routes/routes.h"
#include "config/values/values.h"

#include <stdlib.h>
#include <string.h>

bool get_health(struct request *request, struct error *error)
{
    return request->cameras->health(request->cameras->context, error) && reply_done(request, error);
}

static json_t *camera_totals_json(const struct overview *overview)
{
    int in_state[CAMERA_STATE_COUNT] = {0};
    for (int i = 0; i < overview->camera_count; i++)
        in_state[overview->cameras[i].state]++;
    json_t *json = json_pack("{si}", "total", overview->camera_count);
    for (int state = 0; state < CAMERA_STATE_COUNT; state++)
        json_put(&json, camera_state_names[state], json_integer(in_state[state]));
    return json;
}

static json_t *load_json(const struct overview *overview)
{
    int in_software = 0;
    for (int i = 0; i < overview->camera_count; i++) {
        const struct camera_status *camera = &overview->cameras[i];
        in_software += camera->state == CAMERA_ONLINE && camera->decoder &&
                       strcmp(camera->decoder, "software") == 0;
    }
    json_t *json = json_pack("{si}", "software_cameras", in_software);
    json_put(&json, "cpu_cores", json_rounded(overview->daemon.cpu_cores, 2));
    json_put(&json, "cpu_load", json_rounded(overview->daemon.cpu_load, 3));
    json_put(&json, "dropped_share", json_rounded(overview->daemon.dropped_share, 4));
    return json;
}

static json_t *gpus_json(const struct daemon_status *daemon)
{
    json_t *list = json_array();
    for (int i = 0; i < daemon->gpu_count; i++) {
        const struct gpu_status *gpu = &daemon->gpus[i];
        json_t *json = json_pack("{si}", "index", i);
        json_put(&json, "name", json_text(gpu->name));
        json_put(&json, "memory_bytes", json_integer(gpu->memory_bytes));
        json_put(&json, "free_bytes", json_integer(gpu->free_bytes));
        json_put(&json, "cameras", json_integer(gpu->cameras));
        json_put(&json, "nvdec_cameras", json_integer(gpu->nvdec_cameras));
        json_put(&json, "nvdec_load", json_rounded(gpu->nvdec_load, 3));
        json_push(&list, json);
    }
    return list;
}

static json_t *storage_json(const struct storage_status *storage)
{
    json_t *json = json_object();
    json_put(&json, "used_bytes", json_integer(storage->used_bytes));
    json_put(&json, "max_bytes", json_integer(storage->max_bytes));
    json_put(&json, "keep", time_json(storage->keep_s));
    json_put(&json, "clip_hours",
             storage->clip_hours > 0 ? json_rounded(storage->clip_hours, 2) : json_null());
    json_put(&json, "shortfall", json_text(storage->shortfall));
    json_put(&json, "error", json_text(storage->problem));
    return json;
}

static json_t *classifier_json(const struct classifier_status *classifier)
{
    json_t *json = json_pack("{ss}", "state", classifier_state_names[classifier->state]);
    json_put(&json, "error", json_text(classifier->problem));
    json_put(&json, "layout", json_text(classifier->layout));
    json_put(&json, "provider", json_text(classifier->provider));
    json_put(&json, "width", json_integer(classifier->width));
    json_put(&json, "height", json_integer(classifier->height));
    json_put(&json, "looks", json_integer(classifier->looks));
    json_put(&json, "queued", json_integer(classifier->queued));
    json_put(&json, "dropped", json_integer(classifier->dropped));
    json_put(&json, "failed", json_integer(classifier->failed));
    return json;
}

static json_t *targets_json(const struct daemon_status *daemon)
{
    json_t *list = json_array();
    for (int i = 0; i < daemon->target_count; i++) {
        const struct target_status *target = &daemon->targets[i];
        json_push(&list,
                  json_pack("{ss sb so sI sI}", "name", target->name, "ok", target->ok, "lag",
                            time_json(target->lag_s), "waiting", (json_int_t)target->waiting,
                            "dropped", (json_int_t)target->dropped));
    }
    return list;
}

static json_t *problems_json(const struct overview *overview)
{
    json_t *list = json_array();
    for (int i = 0; i < overview->daemon.problem_count; i++)
        json_push(&list, json_text(overview->daemon.problems[i]));
    if (*overview->storage.problem)
        json_push(&list, json_text(overview->storage.problem));
    return list;
}

bool get_status(struct request *request, struct error *error)
{
    struct overview overview;
    if (!overview_read(request, &overview, error))
        return false;
    const struct daemon_status *daemon = &overview.daemon;
    json_t *json = json_pack("{ss}", "version", VIGIL_VERSION);
    json_put(&json, "status", json_string(overview.degraded ? "degraded" : "ok"));
    json_put(&json, "problems", problems_json(&overview));
    json_put(&json, "time", time_json(request->now_s));
    json_put(&json, "uptime", time_json(daemon->uptime_s));
    json_put(&json, "mode", json_string(arming_mode_names[daemon->mode]));
    json_put(&json, "backend", json_text(daemon->backend));
    json_put(&json, "backend_fallback", json_boolean(daemon->backend_fallback));
    json_put(&json, "shard",
             daemon->shard_count
                 ? json_pack("{si si}", "index", daemon->shard_index, "count", daemon->shard_count)
                 : json_null());
    json_put(&json, "cameras", camera_totals_json(&overview));
    /* These add up, or name, the cameras of the whole site. */
    bool whole = overview.whole;
    json_put(&json, "load", whole ? load_json(&overview) : json_null());
    json_put(&json, "gpus", whole ? gpus_json(daemon) : json_null());
    json_put(&json, "classifier", whole ? classifier_json(&daemon->classifier) : json_null());
    json_put(&json, "storage", whole ? storage_json(&overview.storage) : json_null());
    json_put(&json, "targets", whole ? targets_json(daemon) : json_null());
    free(overview.cameras);
    return reply_json(request, json, error);
}

bool get_mode(struct request *request, struct error *error)
{
    enum arming_mode mode = request->cameras->mode(request->cameras->context);
    return reply_json(request, json_pack("{ss}", "mode", arming_mode_names[mode]), error);
}

bool put_mode(struct request *request, struct error *error)
{
    json_t *body = request_json(request, error);
    if (!body)
        return false;
    const char *name = json_string_value(json_object_get(body, "mode"));
    int mode = MODE_AWAY;
    bool valid = name && json_object_size(body) == 1
                     ? parse_choice(name, arming_mode_names, MODE_COUNT, &mode, error) ||
                           error_prefix(error, "mode")
                     : error_set(error, ERROR_INVALID,
                                 "expected only the mode, such as {\"mode\": \"away\"}");
    json_decref(body);
    return valid &&
           request->cameras->set_mode(request->cameras->context, mode, &request->caller.actor,
                                      error) &&
           get_mode(request, error);
}

bool get_session(struct request *request, struct error *error)
{
    char token[TOKEN_SIZE];
    json_int_t expiry_s = (json_int_t)request->now_s + MEDIA_TOKEN_LIFE_S;
    const struct caller *caller = &request->caller;
    if (!tokens_sign_media(&request->server->tokens, caller, expiry_s, token, error))
        return false;
    json_t *json = json_pack("{ss ss sI}", "role", role_names[caller->role], "media_token", token,
                             "expiry_time", expiry_s);
    json_put(&json, "name", json_text(caller->actor.user));
    json_put(&json, "via", json_string(caller->actor.via));
    json_put(&json, "cameras",
             caller_is_limited(caller) ? list_json(caller->cameras) : json_null());
    return reply_json(request, json, error);
}

bool post_reload(struct request *request, struct error *error)
{
    return request->cameras->reload(request->cameras->context, error) && reply_done(request, error);
}
