#include "daemon/camera/pipeline.h"

#include "daemon/camera/depth.h"
#include "daemon/camera/zone_flow.h"
#include "daemon/vision_error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A longer gap between frames is an outage, during which nothing was seen that could be learned. */
static const double MAX_FRAME_GAP_S = 2;

struct pipeline {
    struct vision_stream *stream;
    struct framer *framer;
    struct video_frame shown; /* of the last frame that came in; nothing else here sees one */
    uint32_t privacy;         /* camera_settings_privacy() */
    struct scene *scene;
    struct vision_motion *motion; /* NULL until a frame gives it a size */
    struct vision_motion_shape shape;
    struct depth *depth;                  /* NULL without stereo */
    struct classifier_client *classifier; /* may be NULL */
    bool ignored_areas_stale;
    const struct vision_feedback *feedback;
    struct zone_flows flows;
    uint64_t frames;
    double last_time_s;
    struct camera_settings settings;
};

static void take_settings(struct pipeline *pipeline, const struct camera_settings *settings)
{
    pipeline->settings = *settings;
    if (pipeline->classifier)
        classifier_note_filters(pipeline->classifier, camera_settings_filter_classes(settings));
}

struct pipeline *pipeline_create(struct vision_stream *stream, struct classifier *classifier,
                                 const struct camera_settings *settings, struct error *error)
{
    struct pipeline *pipeline = calloc(1, sizeof *pipeline);
    if (!pipeline || !(pipeline->scene = scene_create(settings)) ||
        !(pipeline->framer = framer_create(settings, stream, NULL)) ||
        (classifier && !(pipeline->classifier = classifier_join(classifier)))) {
        pipeline_destroy(pipeline);
        error_no_memory(error);
        return NULL;
    }
    pipeline->stream = stream;
    pipeline->privacy = camera_settings_privacy(settings);
    take_settings(pipeline, settings);
    return pipeline;
}

static void drop_model(struct pipeline *pipeline)
{
    if (pipeline->motion)
        vision_motion_destroy(pipeline->motion);
    pipeline->motion = NULL;
    pipeline->feedback = NULL;
    zone_flows_clear(&pipeline->flows);
}

void pipeline_destroy(struct pipeline *pipeline)
{
    if (!pipeline)
        return;
    drop_model(pipeline);
    depth_destroy(pipeline->depth);
    classifier_leave(pipeline->classifier);
    scene_destroy(pipeline->scene);
    framer_destroy(pipeline->framer);
    free(pipeline);
}

bool pipeline_configure(struct pipeline *pipeline, const struct camera_settings *settings,
                        struct error *error)
{
    if (!scene_configure(pipeline->scene, settings))
        return error_no_memory(error);
    take_settings(pipeline, settings);
    pipeline->ignored_areas_stale = true;
    zone_flows_clear(&pipeline->flows);
    return true;
}

/* Makes `frame` the one that is shown, and gives the part of it that is analysed. */
static bool show(struct pipeline *pipeline, const struct video_frame *frame,
                 struct vision_frame *view, struct error *error)
{
    if (!framer_apply(pipeline->framer, frame, &pipeline->shown, error))
        return false;
    *view = analysed_view(&pipeline->settings, &pipeline->shown.pixels);
    return true;
}

static struct vision_motion_shape shape_for(const struct pipeline *pipeline,
                                            const struct vision_frame *view)
{
    const struct camera_settings *settings = &pipeline->settings;
    struct vision_motion_shape shape = {
        .width = view->planes[0].width,
        .height = view->planes[0].height,
        .channels = settings->color ? view->channels : 1,
        .modes = settings->modes,
    };
    picture_true_size(pipeline->shown.shape.pixel_aspect, &shape.width, &shape.height);
    if (shape.height > settings->analysis_height) {
        double width = (double)shape.width * settings->analysis_height / shape.height;
        shape.width = (int)fmin(shape.width, fmax(VISION_MIN_SIDE, 2 * round(width / 2)));
        shape.height = settings->analysis_height;
    }
    return shape;
}

static bool apply_ignored_areas(struct pipeline *pipeline, struct error *error)
{
    const struct camera_settings *settings = &pipeline->settings;
    int width = pipeline->shape.width, height = pipeline->shape.height;
    uint8_t *ignored = NULL;
    for (int i = 0; i < settings->rule_count; i++) {
        const struct rule *rule = &settings->rules[i];
        if (!rule_kind_masks(rule->kind))
            continue;
        if (!ignored && !(ignored = calloc(width, height)))
            return error_no_memory(error);
        /* Black stays as it is when the light changes or the camera shakes, and so would show. */
        if (rule->kind == RULE_PRIVACY)
            polygon_cover(&rule->shape, ignored, width, height);
        else
            polygon_fill(&rule->shape, ignored, width, height);
    }
    bool ok = vision_ok(vision_motion_ignore(pipeline->motion, ignored), error);
    free(ignored);
    pipeline->ignored_areas_stale = !ok;
    return ok;
}

static bool prepare_model(struct pipeline *pipeline, const struct vision_frame *view,
                          struct error *error)
{
    struct vision_motion_shape shape = shape_for(pipeline, view);
    if (memcmp(&shape, &pipeline->shape, sizeof shape) != 0)
        drop_model(pipeline);
    if (!pipeline->motion) {
        if (!vision_ok(vision_motion_create(pipeline->stream, &shape, &pipeline->motion), error))
            return false;
        pipeline->shape = shape;
        pipeline->ignored_areas_stale = true;
        pipeline->last_time_s = NAN;
    }
    return !pipeline->ignored_areas_stale || apply_ignored_areas(pipeline, error);
}

static struct vision_motion_params params_for(const struct pipeline *pipeline,
                                              const struct video_frame *frame)
{
    double gap_s = frame->time_s - pipeline->last_time_s;
    /* The gap before a sleeping camera's keyframe is no outage, so it counts in full. */
    double most_s = frame->on_trial ? SLEEP_MAX_INTERVAL_S : MAX_FRAME_GAP_S;
    return (struct vision_motion_params){
        .elapsed_s = isnan(gap_s) ? 0 : (float)fmin(gap_s, most_s),
        .memory_s = (float)pipeline->settings.memory_s,
        .sensitivity = (float)pipeline->settings.sensitivity,
        .frozen = frame->damaged,
        .feedback = pipeline->feedback,
    };
}

static void ask_for_looks(struct pipeline *pipeline, const struct vision_frame *view,
                          const struct scene_output *output)
{
    struct crop_source source = {pipeline->stream, *view,
                                 (float)pixel_aspect_value(pipeline->shown.shape.pixel_aspect)};
    if (source.pixel_aspect == 1 && pipeline->settings.aspect <= 0)
        source.pixel_aspect =
            crop_guess_pixel_aspect(view->planes[0].width, view->planes[0].height);
    classifier_ask(pipeline->classifier, &source, output->looks, output->look_count);
}

bool pipeline_process(struct pipeline *pipeline, const struct video_frame *frame,
                      struct scene_output *out, struct error *error)
{
    struct vision_frame left;
    const struct vision_frame *view = &left;
    if (!show(pipeline, frame, &left, error) || !prepare_model(pipeline, view, error))
        return false;
    struct depth_frame pair = {&pipeline->shown, pipeline->motion, pipeline->shape.width,
                               pipeline->shape.height};
    if (!depth_begin_frame(&pipeline->depth, pipeline->stream, &pipeline->settings, &pair, error))
        return false;

    struct vision_motion_params params = params_for(pipeline, frame);
    struct vision_motion_result motion;
    if (!vision_ok(vision_motion_update(pipeline->motion, view, &params, &motion), error) ||
        !zone_flows_update(&pipeline->flows, pipeline->stream, &pipeline->settings, view, &motion,
                           params.elapsed_s, error))
        return false;

    struct classifier_reply reply = {0};
    if (pipeline->classifier && !classifier_collect(pipeline->classifier, &reply, error))
        return false;

    struct scene_input input = {
        .motion = &motion,
        .time = {.monotonic_s = frame->time_s, .label = frame->wall_s},
        .read_s = frame->arrival_s,
        .keyframe = frame->keyframe,
        .slept = frame->on_trial,
        .damaged = frame->damaged,
        .distance_m = pipeline->depth ? depth_object_distance_m : NULL,
        .distance_context = pipeline->depth,
        .flow_count = pipeline->flows.count,
        .flows = pipeline->flows.zones,
        .classifying = reply.working,
        .answer_count = reply.answer_count,
        .answers = reply.answers,
    };
    scene_update(pipeline->scene, &input, out);
    if (out->look_count)
        ask_for_looks(pipeline, view, out);
    pipeline->feedback = out->feedback;
    pipeline->last_time_s = frame->time_s;
    out->tracks.frame = ++pipeline->frames;
    out->tracks.privacy = pipeline->privacy;
    memcpy(out->tracks.camera, pipeline->settings.name, NAME_SIZE);
    return true;
}

enum activity_level pipeline_activity(const struct pipeline *pipeline)
{
    if (scene_is_occupied(pipeline->scene))
        return ACTIVITY_OCCUPIED;
    if (scene_is_stirred(pipeline->scene))
        return ACTIVITY_CHANGED;
    return scene_has_blob(pipeline->scene) ? ACTIVITY_BLOB : ACTIVITY_QUIET;
}

struct decoded_view pipeline_view(const struct pipeline *pipeline)
{
    return framer_view(pipeline->framer);
}

enum activity_level pipeline_probe(struct pipeline *pipeline, const struct video_frame *frame)
{
    struct vision_frame view;
    if (!show(pipeline, frame, &view, NULL))
        return ACTIVITY_CHANGED;
    struct vision_motion_shape shape = shape_for(pipeline, &view);
    struct vision_motion_params params = params_for(pipeline, frame);
    struct vision_motion_result motion;
    bool tested = pipeline->motion && !frame->damaged && !pipeline->ignored_areas_stale &&
                  memcmp(&shape, &pipeline->shape, sizeof shape) == 0 &&
                  vision_motion_probe(pipeline->motion, &view, &params, &motion) == VISION_OK;
    return tested && !scene_would_stir(pipeline->scene, &motion) ? ACTIVITY_QUIET : ACTIVITY_BLOB;
}

void pipeline_sharpen_looks(struct pipeline *pipeline, struct look_sharpener sharpener)
{
    if (pipeline->classifier)
        classifier_set_sharpener(pipeline->classifier, sharpener);
}

void pipeline_finish(struct pipeline *pipeline, struct scene_output *out)
{
    scene_finish(pipeline->scene, out);
}

void pipeline_reset(struct pipeline *pipeline)
{
    scene_reset(pipeline->scene);
}

bool pipeline_save(struct pipeline *pipeline, struct checkpoint *out, struct error *error)
{
    if (!pipeline->motion)
        return error_set(error, ERROR_UNAVAILABLE, "no frame has been analysed");
    out->model_size = vision_motion_checkpoint_bytes(pipeline->motion);
    out->view_size = scene_export_view(pipeline->scene, NULL, 0);
    out->model = malloc(out->model_size);
    out->view = malloc(out->view_size + 1);
    if (!out->model || !out->view)
        return error_no_memory(error);
    scene_export_view(pipeline->scene, out->view, out->view_size);
    return vision_ok(vision_motion_save(pipeline->motion, out->model), error);
}

bool pipeline_restore(struct pipeline *pipeline, const struct video_frame *first,
                      const struct checkpoint *checkpoint, struct error *error)
{
    struct vision_frame view;
    if (!show(pipeline, first, &view, error) || !prepare_model(pipeline, &view, error) ||
        !vision_ok(
            vision_motion_restore(pipeline->motion, checkpoint->model, checkpoint->model_size),
            error))
        return false;
    /* A camera that ran only briefly saved no view, and learns one as a new camera does. */
    scene_import_view(pipeline->scene, checkpoint->view, checkpoint->view_size);
    return true;
}

bool pipeline_read(struct pipeline *pipeline, const struct video_frame *frame, enum view_kind kind,
                   int width, int height, struct image *out, struct error *error)
{
    if (!pipeline->motion)
        return error_set(error, ERROR_UNAVAILABLE, "no frame has been analysed");
    /* A probe may have shown a later frame since. */
    struct vision_frame view = {0};
    if ((kind == VIEW_FRAME || kind == VIEW_DISPARITY) && !show(pipeline, frame, &view, error))
        return false;
    if (kind == VIEW_DISPARITY)
        return depth_read_map(pipeline->depth, &pipeline->shown, out, error);
    bool is_mask = kind == VIEW_MASK;
    if (!image_create(out, is_mask ? IMAGE_GREY8 : IMAGE_YUV420,
                      is_mask ? pipeline->shape.width : width,
                      is_mask ? pipeline->shape.height : height, error))
        return false;

    struct vision_picture picture = {
        width, height, {out->planes[0], out->planes[1], out->planes[2]}};
    enum vision_status status = is_mask ? vision_motion_mask(pipeline->motion, out->planes[0])
                                : kind == VIEW_BACKGROUND
                                    ? vision_motion_background(pipeline->motion, &picture)
                                    : vision_picture_read(pipeline->stream, &view, &picture);
    if (status != VISION_OK)
        image_free(out);
    return vision_ok(status, error);
}
