/* The cameras' states. */
#include "api/http/audit.h"
#include "api/json/records.h"
#include "api/routes/routes.h"

#include <stdlib.h>
#include <string.h>

static json_t *record_json(const struct record_status *record)
{
    if (!record->is_set)
        return json_null();
    json_t *json = json_object();
    json_put(&json, "state", json_string(camera_state_names[record->state]));
    json_put(&json, "error", json_text(record->error));
    json_put(&json, "width", json_integer(record->width));
    json_put(&json, "height", json_integer(record->height));
    json_put(&json, "fps", json_rounded(record->fps, 1));
    json_put(&json, "codec", json_text(record->codec));
    json_put(&json, "reconnects", json_integer(record->reconnects));
    json_put(&json, "snapshots_missed", json_integer(record->snapshots_missed));
    return json;
}

static json_t *camera_json(const struct camera_status *camera)
{
    json_t *rejections = json_object();
    for (int reason = 0; reason < REJECTION_COUNT; reason++)
        json_put(&rejections, rejection_names[reason], json_integer(camera->rejections[reason]));
    bool on_gpu = camera->backend && strcmp(camera->backend, "cuda") == 0;

    json_t *json = json_object();
    json_put(&json, "name", json_text(camera->name));
    json_put(&json, "display_name", json_text(camera->display_name));
    json_put(&json, "tags", list_json(camera->tags));
    json_put(&json, "state", json_string(camera_state_names[camera->state]));
    /* One field tells a script that something needs a look, also while old settings run on. */
    json_put(&json, "error", json_text(*camera->error ? camera->error : camera->config_error));
    json_put(&json, "config_error", json_text(camera->config_error));
    json_put(&json, "width", json_integer(camera->width));
    json_put(&json, "height", json_integer(camera->height));
    json_put(&json, "source_width", json_integer(camera->source_width));
    json_put(&json, "source_height", json_integer(camera->source_height));
    json_put(&json, "fps", json_rounded(camera->fps, 1));
    json_put(&json, "codec", json_text(camera->codec));
    json_put(&json, "clips_from", json_string(camera->record.in_use ? "record_url" : "url"));
    json_put(&json, "record_stream", record_json(&camera->record));
    json_put(&json, "backend", json_text(camera->backend));
    json_put(&json, "decoder", json_text(camera->decoder));
    json_put(&json, "decoder_note", json_text(camera->decoder_note));
    json_put(&json, "gpu", on_gpu ? json_integer(camera->gpu) : json_null());
    json_put(&json, "stereo", json_boolean(camera->stereo));
    json_put(&json, "motion", json_boolean(camera->motion));
    json_put(&json, "object_count", json_integer(camera->object_count));
    json_put(&json, "classes", camera->has_model ? classes_json(camera->classes) : json_null());
    json_put(&json, "tamper", json_text(tamper_kind_names[camera->tamper]));
    json_put(&json, "last_frame_time",
             camera->last_frame_time ? time_json(camera->last_frame_time) : json_null());
    json_put(&json, "frames_analyzed", json_integer(camera->frames_analyzed));
    json_put(&json, "frames_dropped", json_integer(camera->frames_dropped));
    json_put(&json, "frames_damaged", json_integer(camera->frames_damaged));
    json_put(&json, "frames_skipped", json_integer(camera->sleep.frames_skipped));
    json_put(&json, "activity", json_text(wakefulness_names[camera->sleep.state]));
    json_put(&json, "awake_reason", json_text(camera->sleep.awake_reason));
    json_put(&json, "wakes", json_integer(camera->sleep.wakes));
    json_put(&json, "reconnects", json_integer(camera->reconnects));
    json_put(&json, "latency",
             json_pack("{so so}", "median", json_rounded(camera->latency_median_s, 4), "p99",
                       json_rounded(camera->latency_p99_s, 4)));
    json_put(&json, "rejections", rejections);
    return json;
}

bool get_cameras(struct request *request, struct error *error)
{
    struct camera_status *cameras = NULL;
    int count = 0;
    if (!request->cameras->list_cameras(request->cameras->context, &cameras, &count, error))
        return false;
    json_t *list = json_array();
    for (int i = 0; i < count; i++)
        if (camera_set_has(request->chosen, cameras[i].name))
            json_push(&list, camera_json(&cameras[i]));
    free(cameras);
    return reply_json(request, json_pack("{so}", "cameras", list), error);
}

bool get_camera(struct request *request, struct error *error)
{
    struct camera_status camera = {0};
    return request->cameras->camera(request->cameras->context, request->camera, &camera, error) &&
           reply_json(request, camera_json(&camera), error);
}

bool post_reset(struct request *request, struct error *error)
{
    if (!request->cameras->reset(request->cameras->context, request->camera, error))
        return false;
    request_audit(request,
                  (struct audit_entry){.action = "camera.reset", .camera = request->camera}, NULL,
                  NULL);
    return reply_done(request, error);
}
