/* A camera's thread: takes a frame, analyses it, publishes the result, records the events. */
#include "base/clock.h"
#include "daemon/camera/result.h"
#include "daemon/camera/state.h"
#include "daemon/log.h"
#include "daemon/vision_error.h"

#include <sys/param.h>

/* How soon a camera that has gone quiet is noticed. */
static const double IDLE_CHECK_S = 0.5;
/* A failed allocation on the GPU stalls the other cameras, so it is not repeated on every frame. */
static const double FAILURE_PAUSE_S = 2;
static const double DEVICE_CHECK_S = 10;
static const int SNAPSHOT_MAX_WIDTH = 1280;

static void end_events(struct camera *camera)
{
    if (!camera->live)
        return;
    struct scene_output output;
    pthread_mutex_lock(&camera->work);
    pipeline_finish(camera->pipeline, &output);
    open_events_update(camera->events, NULL, output.changes, output.change_count);

    pthread_mutex_lock(&camera->published);
    camera->live = false;
    pthread_mutex_unlock(&camera->published);
    pthread_cond_broadcast(&camera->frame_done);
    pthread_mutex_unlock(&camera->work);
}

/* Takes over `frame` and `result`. Needs the work lock. */
static void publish(struct camera *camera, struct video_frame *frame, const struct tracks *result,
                    const struct scene_output *output)
{
    video_frame_free(camera->frame);
    camera->frame = frame;

    pthread_mutex_lock(&camera->published);
    const struct tracks *previous = camera->result;
    camera->result = result;
    camera->live = true;
    camera->failure.kind = ERROR_NONE;
    statistics_add_frame(&camera->statistics, output, clock_monotonic_s() - frame->arrival_s);
    pthread_mutex_unlock(&camera->published);
    result_release(previous);
    pthread_cond_broadcast(&camera->frame_done);
}

static void read_snapshot(struct camera *camera, const struct tracks *tracks, struct image *out)
{
    int width = MIN(tracks->width, SNAPSHOT_MAX_WIDTH);
    int height = MAX(VISION_MIN_SIDE, tracks->height * width / tracks->width);
    pipeline_read(camera->pipeline, camera->frame, VIEW_FRAME, width, height, out, NULL);
}

/* Takes over `frame` when it succeeds. */
static bool analyze(struct camera *camera, struct video_frame *frame, struct error *error)
{
    struct scene_output output;
    struct image picture = {0};
    const struct tracks *result = NULL;
    bool wants_picture = false;

    pthread_mutex_lock(&camera->work);
    if (atomic_exchange(&camera->reset_wanted, false))
        pipeline_reset(camera->pipeline);
    bool analyzed = pipeline_process(camera->pipeline, frame, &output, error);
    if (analyzed) {
        open_events_note_view(camera->events, pipeline_view(camera->pipeline));
        wants_picture =
            open_events_update(camera->events, &output.tracks, output.changes, output.change_count);
        result = result_create(&output.tracks);
        decoder_front_report(&camera->reader.front, pipeline_activity(camera->pipeline));
    }
    if (result) {
        publish(camera, frame, result, &output);
        if (wants_picture)
            read_snapshot(camera, result, &picture);
    }
    pthread_mutex_unlock(&camera->work);

    if (!result)
        return analyzed ? error_no_memory(error) : false;
    open_events_offer_picture(camera->events, result, &picture, frame->time_s);
    image_free(&picture);
    return true;
}

static void start_warm(struct camera *camera, const struct video_frame *first)
{
    struct checkpoint checkpoint;
    struct error error;
    bool ok = checkpoint_read(&camera->checkpoint, first->wall_s, &checkpoint, &error);
    if (ok) {
        pthread_mutex_lock(&camera->work);
        ok = pipeline_restore(camera->pipeline, first, &checkpoint, &error);
        pthread_mutex_unlock(&camera->work);
        checkpoint_free(&checkpoint);
    }
    if (ok)
        log_info("%s: starts from its checkpoint", camera->name);
    else if (error.kind != ERROR_NOT_FOUND)
        log_info("%s: learns its background afresh: %s", camera->name, error.message);
}

/* Whether a sleeping camera sleeps on, so that this keyframe updates the model. If it wakes, the
 * skipped frames are decoded first, and the keyframe comes again. */
static bool passes_trial(struct camera *camera, const struct video_frame *frame)
{
    pthread_mutex_lock(&camera->work);
    enum activity_level activity = pipeline_probe(camera->pipeline, frame);
    pthread_mutex_unlock(&camera->work);
    return decoder_front_report(&camera->reader.front,
                                camera->watched ? ACTIVITY_WATCHED : activity);
}

static void take_frame(struct camera *camera, struct video_frame *frame)
{
    if (frame->on_trial && !passes_trial(camera, frame)) {
        video_frame_free(frame);
        return;
    }
    if (!camera->had_frame)
        start_warm(camera, frame);
    camera->had_frame = true;
    if (frame->reconnected)
        end_events(camera);
    struct error error = camera->failure;
    double now_s = clock_monotonic_s();
    if (now_s >= camera->retry_analysis_s) {
        if (analyze(camera, frame, &error)) {
            open_events_end_outage(camera->events, ENDED_BY_RECOVERY);
            return;
        }
        error_set(&error, error.kind, "cannot analyse its frames: %s", error.message);
        camera->retry_analysis_s = now_s + FAILURE_PAUSE_S;
    }

    video_frame_free(frame);
    if (camera->failure.kind == ERROR_NONE)
        log_error("%s: %s", camera->name, error.message);
    end_events(camera);
    pthread_mutex_lock(&camera->published);
    camera->failure = error;
    camera->statistics.frames_failed++;
    pthread_mutex_unlock(&camera->published);
    open_events_begin_outage(camera->events, error.message);
}

/* A poisoned context stops NVDEC too, and then no analysis runs that would notice it. */
static void check_device(struct camera *camera)
{
    struct vision_stream *stream;
    if (vision_ok(vision_stream_create(camera->device, &stream), NULL))
        vision_stream_destroy(stream);
}

static void check_silence(struct camera *camera)
{
    struct source_status source;
    source_status(camera->source, &source);
    if (source.state != CAMERA_ONLINE)
        end_events(camera);
    if (source.state != CAMERA_OFFLINE && source.state != CAMERA_AUTH_FAILED)
        return;
    if (clock_monotonic_s() >= camera->check_device_s) {
        check_device(camera);
        camera->check_device_s = clock_monotonic_s() + DEVICE_CHECK_S;
    }
    open_events_begin_outage(camera->events, source.error);
}

void *camera_loop(void *argument)
{
    struct camera *camera = argument;
    pthread_mutex_lock(camera->start_gate);
    pthread_mutex_unlock(camera->start_gate);
    while (!camera->stopping) {
        double now_s = clock_monotonic_s();
        camera->last_progress_s = now_s;
        if (atomic_exchange(&camera->watched, false))
            decoder_front_report(&camera->reader.front, ACTIVITY_WATCHED);
        struct video_frame *frame = live_reader_next(&camera->reader, now_s + IDLE_CHECK_S);
        if (!frame || frame->keyframe)
            spare_sessions_tidy(camera->spares);
        if (frame)
            take_frame(camera, frame);
        else if (!camera->stopping)
            check_silence(camera);
    }
    end_events(camera);
    open_events_end_outage(camera->events, ENDED_BY_STOP);
    return NULL;
}
