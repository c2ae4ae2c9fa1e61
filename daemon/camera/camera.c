#include "base/clock.h"
#include "daemon/camera/result.h"
#include "daemon/camera/state.h"
#include "daemon/ingest/record_source.h"
#include "daemon/vision_error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool create_parts(struct camera *camera, const struct camera_params *params,
                         struct error *error)
{
    if (!vision_ok(vision_stream_create(params->device, &camera->stream), error))
        return false;
    camera->pipeline = pipeline_create(camera->stream, params->classifier, params->settings, error);
    if (!camera->pipeline)
        return false;
    if (!open_events_start_video(camera->events, params->settings, error))
        return false;
    if (params->settings->record_url[0] && params->settings->decoder != DECODER_SOFTWARE)
        camera->spares = spare_sessions_join(params->device);
    camera->sharp_looks.snapshots = open_events_snapshots(camera->events);
    camera->sharp_looks.snapshots->spares = camera->spares;
    if (params->settings->record_url[0])
        pipeline_sharpen_looks(camera->pipeline,
                               (struct look_sharpener){sharp_looks_take, &camera->sharp_looks});
    if (params->settings->record_url[0] &&
        !(camera->record_source = record_source_start(
              params->settings, open_events_tap(camera->events, STREAM_RECORDED), error)))
        return false;
    struct source_params source = {
        params->settings, open_events_tap(camera->events, STREAM_ANALYSED), .decoded = true};
    struct decoding_params decoding = {
        .device = params->device,
        .stream = camera->stream,
        .choice = params->settings->decoder,
        .sleeps = camera->sleeps,
    };
    camera->source = source_start(&source, error);
    if (camera->source)
        live_reader_init(&camera->reader, camera->source, decoding);
    return camera->source != NULL;
}

static bool start_thread(struct camera *camera, struct error *error)
{
    int cause = pthread_create(&camera->thread, NULL, camera_loop, camera);
    if (cause != 0)
        return error_set(error, ERROR_UNAVAILABLE, "cannot start a thread: %s", strerror(cause));
    char name[16];
    snprintf(name, sizeof name, "%s", camera->name);
    pthread_setname_np(camera->thread, name);
    return true;
}

struct camera *camera_start(const struct camera_params *params, struct error *error)
{
    struct camera *camera = calloc(1, sizeof *camera);
    if (!camera) {
        error_no_memory(error);
        return NULL;
    }
    memcpy(camera->name, params->settings->name, NAME_SIZE);
    camera->device = params->device;
    camera->events = params->events;
    camera->start_gate = params->start_gate;
    camera->sleeps = params->settings->decode == DECODE_ON_ACTIVITY;
    checkpoint_locate(params->storage, params->settings, &camera->checkpoint);
    camera->last_progress_s = clock_monotonic_s();
    pthread_mutex_init(&camera->work, NULL);
    pthread_cond_init(&camera->frame_done, NULL);
    pthread_mutex_init(&camera->published, NULL);
    if (create_parts(camera, params, error) && start_thread(camera, error))
        return camera;
    camera->events = NULL;
    camera_destroy(camera);
    return NULL;
}

void camera_stop(struct camera *camera)
{
    camera->stopping = true;
    source_stop(camera->source);
    if (camera->record_source)
        source_stop(camera->record_source);
}

void camera_join(struct camera *camera)
{
    pthread_join(camera->thread, NULL);
}

void camera_close(struct camera *camera)
{
    if (camera->source)
        source_close(camera->source);
    if (camera->record_source)
        source_close(camera->record_source);
    open_events_destroy(camera->events);
    camera->events = NULL;
}

void camera_destroy(struct camera *camera)
{
    camera_close(camera);
    video_frame_free(camera->frame);
    decoder_front_close(&camera->reader.front);
    spare_sessions_leave(camera->spares);
    source_destroy(camera->source);
    source_destroy(camera->record_source);
    pipeline_destroy(camera->pipeline);
    if (camera->stream)
        vision_stream_destroy(camera->stream);
    result_release(camera->result);
    pthread_cond_destroy(&camera->frame_done);
    pthread_mutex_destroy(&camera->work);
    pthread_mutex_destroy(&camera->published);
    free(camera);
}

bool camera_configure(struct camera *camera, const struct camera_settings *settings,
                      struct error *error)
{
    pthread_mutex_lock(&camera->work);
    bool ok = pipeline_configure(camera->pipeline, settings, error);
    pthread_mutex_unlock(&camera->work);
    if (ok)
        open_events_configure(camera->events, settings);
    return ok;
}

void camera_retry(struct camera *camera)
{
    source_retry(camera->source);
    if (camera->record_source)
        source_retry(camera->record_source);
}

void camera_reset(struct camera *camera)
{
    camera->reset_wanted = true;
    camera_watch(camera);
}

void camera_watch(struct camera *camera)
{
    if (camera->sleeps && !atomic_exchange(&camera->watched, true))
        source_wake(camera->source);
}

double camera_last_progress_s(const struct camera *camera)
{
    return camera->last_progress_s;
}

bool camera_checkpoint(struct camera *camera, struct checkpoint_file *file, struct checkpoint *out)
{
    *file = camera->checkpoint;
    pthread_mutex_lock(&camera->work);
    *out = (struct checkpoint){.time = camera->result ? camera->result->time : 0};
    bool ok = camera->result && pipeline_save(camera->pipeline, out, NULL);
    pthread_mutex_unlock(&camera->work);
    if (!ok)
        checkpoint_free(out);
    return ok;
}

/* A camera is online when it has a current result, not merely a connection. Needs `published`. */
static void judge_state(const struct camera *camera, struct source_status *source)
{
    if (source->state != CAMERA_ONLINE || camera->live)
        return;
    source->state = camera->failure.kind == ERROR_NONE ? CAMERA_CONNECTING : CAMERA_OFFLINE;
    if (source->state == CAMERA_OFFLINE)
        snprintf(source->error, sizeof source->error, "%s", camera->failure.message);
}

static void note_open_event(void *context, const struct event *event)
{
    struct camera_status *status = context;
    status->motion |= event->type == EVENT_MOTION;
    if (event->type == EVENT_TAMPER)
        status->tamper = event->detail.kind;
}

static void describe_record_url(struct camera *camera, struct record_status *out)
{
    struct source_status source;
    source_status(camera->record_source, &source);
    *out = (struct record_status){
        .is_set = true,
        .state = source.state,
        .codec = source.decoding.codec,
        .width = source.decoding.width,
        .height = source.decoding.height,
        .fps = (float)source.fps,
        .reconnects = source.reconnects,
    };
    snprintf(out->error, sizeof out->error, "%s", source.error);
    open_events_describe_record_url(camera->events, out);
    out->in_use &= source.state == CAMERA_ONLINE;
}

void camera_status(struct camera *camera, struct camera_status *out)
{
    struct source_status source;
    source_status(camera->source, &source);

    pthread_mutex_lock(&camera->published);
    bool connected = source.state == CAMERA_ONLINE;
    judge_state(camera, &source);
    out->cannot_analyze = connected && source.state == CAMERA_OFFLINE;
    struct statistics statistics = camera->statistics;
    if (camera->result) {
        out->width = camera->result->width;
        out->height = camera->result->height;
        out->last_frame_time = camera->result->time;
        out->object_count = camera->live ? camera->result->object_count : 0;
        out->classes = camera->live ? statistics.recent_classes : 0;
    }
    pthread_mutex_unlock(&camera->published);

    out->state = source.state;
    snprintf(out->error, sizeof out->error, "%s", source.error);
    out->source_width = source.decoding.width;
    out->source_height = source.decoding.height;
    out->fps = (float)source.fps;
    out->decoder = source.decoding.decoder;
    out->codec = source.decoding.codec;
    snprintf(out->decoder_note, sizeof out->decoder_note, "%s", source.decoding.decoder_note);
    out->frames_dropped = source.frames_dropped;
    out->frames_damaged = source.decoding.frames_damaged;
    out->reconnects = source.reconnects;
    out->queued_packets = source.queued_packets;
    out->sleep = source.decoding.sleep;
    if (source.state != CAMERA_ONLINE) {
        out->sleep.state = WAKEFULNESS_NONE;
        out->sleep.awake_reason = NULL;
    }
    statistics_report(&statistics, out);
    if (camera->record_source)
        describe_record_url(camera, &out->record);
    open_events_visit(camera->events, note_open_event, out);
}

void camera_no_picture(const char *name, enum camera_state state, const char *reason,
                       struct error *error)
{
    error_set(error, ERROR_UNAVAILABLE, "camera %s has no picture (%s)%s%s", name,
              camera_state_names[state], reason[0] ? ": " : "", reason);
}

static const struct tracks *take_result(struct camera *camera, bool old_will_do,
                                        struct error *error)
{
    struct source_status source;
    source_status(camera->source, &source);

    pthread_mutex_lock(&camera->published);
    judge_state(camera, &source);
    bool usable = camera->result && (old_will_do || source.state == CAMERA_ONLINE);
    const struct tracks *result = usable ? result_retain(camera->result) : NULL;
    pthread_mutex_unlock(&camera->published);

    if (!result)
        camera_no_picture(camera->name, source.state, source.error, error);
    return result;
}

const struct tracks *camera_result(struct camera *camera, struct error *error)
{
    return take_result(camera, false, error);
}

static bool lock_work(struct camera *camera, double deadline_s, struct error *error)
{
    /* ThreadSanitizer does not know the monotonic variant. A step of the wall clock moves only the
     * timeout of a request that is waiting just then. */
    struct timespec deadline = clock_timespec(clock_wall_s() + deadline_s - clock_monotonic_s());
    return pthread_mutex_timedlock(&camera->work, &deadline) == 0 ||
           error_set(error, ERROR_UNAVAILABLE, "camera %s is too busy to make a picture",
                     camera->name);
}

/* Moves pair[1] to pair[0] and reads the newest frame in its place. Needs the work lock. */
static const struct tracks *advance_pair(struct camera *camera, const struct view_request *request,
                                         struct image pair[2], struct error *error)
{
    image_free(&pair[0]);
    pair[0] = pair[1];
    pair[1] = (struct image){0};
    const struct tracks *result = take_result(camera, false, error);
    if (result && pipeline_read(camera->pipeline, camera->frame, VIEW_FRAME, request->width,
                                request->height, &pair[1], error))
        return result;
    result_release(result);
    return NULL;
}

const struct tracks *camera_read_pair(struct camera *camera, const struct view_request *request,
                                      struct image pair[2], struct error *error)
{
    double deadline_s = clock_monotonic_s() + request->timeout_s;
    camera_watch(camera);
    if (!lock_work(camera, deadline_s, error))
        return NULL;
    const struct tracks *result = advance_pair(camera, request, pair, error);
    for (bool paired = false; result && !paired;) {
        uint64_t earlier = result->frame;
        result_release(result);
        result = NULL;
        if (!clock_wait_until(&camera->frame_done, &camera->work, deadline_s))
            error_set(error, ERROR_UNAVAILABLE, "camera %s sent no two frames in a row",
                      camera->name);
        else if ((result = advance_pair(camera, request, pair, error)))
            paired = result->frame == earlier + 1;
    }
    pthread_mutex_unlock(&camera->work);
    return result;
}

bool camera_read_view(struct camera *camera, const struct view_request *request,
                      struct camera_view *out, struct error *error)
{
    if (!lock_work(camera, clock_monotonic_s() + request->timeout_s, error))
        return false;
    /* An old background is still the background; an old frame would pass for a live one. */
    out->tracks = take_result(camera, request->kind == VIEW_BACKGROUND, error);
    bool ok = out->tracks &&
              pipeline_read(camera->pipeline, camera->frame, request->kind, request->width,
                            request->height, &out->image, error) &&
              (!request->with_mask ||
               pipeline_read(camera->pipeline, camera->frame, VIEW_MASK, 0, 0, &out->mask, error));
    pthread_mutex_unlock(&camera->work);

    if (!ok) {
        image_free(&out->image);
        result_release(out->tracks);
        out->tracks = NULL;
    }
    return ok;
}
