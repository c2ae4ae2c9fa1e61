#include "daemon/scene/scene.h"

#include "daemon/scene/nuisance.h"
#include "daemon/scene/report.h"
#include "daemon/scene/tamper.h"
#include "daemon/scene/tracking/steps.h"

#include <stdlib.h>

static const double DEFAULT_SENSITIVITY = 5;
static const double STRICTNESS_PER_STEP = 1.25;
static const float COPED_SHARE = 0.02f; /* of the picture in the mask */
static const float MIN_ELAPSED_S = 0.005f;
static const float MAX_ELAPSED_S = 3; /* after a longer gap, nothing is where it was */

struct scene {
    float strictness;
    float hold_s, max_length_s;
    bool report_motion, report_tamper;
    bool reset_pending, rules_changed;
    bool had_unusual_blob;
    double motion_until_s; /* when the motion event ends, unless something moves */

    /* Of the previous frame; `width` is 0 when there was none. */
    int width, height;
    struct scene_time time;
    struct point shake;
    float upset_share; /* the most of the picture in the mask since the view began to change */

    struct tracker tracker;
    struct tamper tamper;
    struct nuisance_map nuisances;
    struct report report;
    struct vision_feedback feedback;
    struct rules *rules;
    struct event_book *book;
    uint8_t ignored_cells[VISION_MAX_CELLS * VISION_MAX_CELLS];
};

struct scene *scene_create(const struct camera_settings *settings)
{
    struct scene *scene = calloc(1, sizeof *scene);
    if (!scene)
        return NULL;
    scene->book = event_book_create();
    scene->rules = rules_create();
    if (!scene->book || !scene->rules || !scene_configure(scene, settings)) {
        scene_destroy(scene);
        return NULL;
    }
    return scene;
}

void scene_destroy(struct scene *scene)
{
    if (!scene)
        return;
    rules_destroy(scene->rules);
    event_book_destroy(scene->book);
    free(scene);
}

bool scene_configure(struct scene *scene, const struct camera_settings *settings)
{
    if (!rules_configure(scene->rules, settings, scene->book))
        return false;
    scene->rules_changed = true;
    scene->strictness =
        (float)pow(STRICTNESS_PER_STEP, DEFAULT_SENSITIVITY - settings->sensitivity);
    scene->hold_s = (float)settings->event_hold_s;
    scene->max_length_s = (float)settings->event_max_length_s;
    scene->report_motion = settings->motion;
    scene->report_tamper = settings->tamper;
    scene->tamper.hidden = 0;
    for (int i = 0; i < settings->rule_count; i++)
        if (settings->rules[i].kind == RULE_PRIVACY)
            scene->tamper.hidden |= view_blocks_under(&settings->rules[i].shape);
    return true;
}

static void forget_place(struct scene *scene)
{
    tracker_forget_place(&scene->tracker);
    rules_reset(scene->rules);
    scene->nuisances = (struct nuisance_map){0};
}

static struct tracking_frame begin_frame(struct scene *scene, const struct scene_input *input)
{
    const struct vision_motion_result *motion = input->motion;
    struct point shake = {motion->shake_x, motion->shake_y};
    float elapsed_s = (float)(input->time.monotonic_s - scene->time.monotonic_s);
    bool resized = motion->width != scene->width || motion->height != scene->height;
    if (resized || scene->reset_pending)
        forget_place(scene);
    else if (elapsed_s > MAX_ELAPSED_S)
        tracker_drop_tracks(&scene->tracker);
    if (resized || scene->rules_changed)
        rules_mark_ignored(scene->rules, scene->ignored_cells, motion->cells.width,
                           motion->cells.height);
    struct tracking_frame frame = {
        .motion = motion,
        .ignored_cells = scene->ignored_cells,
        .now_s = input->time.monotonic_s,
        .previous_s = scene->time.monotonic_s,
        .elapsed_s = clamped(elapsed_s, MIN_ELAPSED_S, input->slept ? INFINITY : MAX_ELAPSED_S),
        .slept = input->slept,
        .strictness = scene->strictness,
        .damaged = input->damaged,
        .shake_step = point_minus(shake, scene->shake),
        .classifying = input->classifying,
        .answer_count = input->answer_count,
        .answers = input->answers,
    };
    scene->width = motion->width;
    scene->height = motion->height;
    scene->time = input->time;
    scene->shake = shake;
    scene->had_unusual_blob = has_unusual_blob(&scene->nuisances, motion, scene->strictness);
    scene->reset_pending = scene->rules_changed = false;
    return frame;
}

/* Somebody who comes so close as to fill the view has not gone: the event stays open meanwhile. */
static void report_motion(struct scene *scene, const struct tracking_frame *frame)
{
    struct sighting sighting = {
        .type = EVENT_MOTION, .hold_s = scene->hold_s, .max_length_s = scene->max_length_s};
    if (frame->blinded && frame->now_s < scene->motion_until_s) {
        sighting.box = (struct box){0, 0, 1, 1};
        event_book_hold(scene->book, &sighting);
        scene->motion_until_s = frame->now_s + scene->hold_s;
    }
    for (int i = 0; i < scene->report.object_count; i++) {
        const struct scene_object *object = &scene->report.objects[i];
        if (!object->moving)
            continue;
        sighting.object = object->record.id;
        sighting.box = object->record.box;
        sighting.prominence = object->prominence;
        event_book_hold(scene->book, &sighting);
        scene->motion_until_s = frame->now_s + scene->hold_s;
    }
}

void scene_apply_findings(const struct findings *findings, struct scene_object *objects,
                          int object_count, struct event_book *book)
{
    for (int i = 0; i < object_count; i++) {
        objects[i].record.zones = findings->objects[i].zones;
        objects[i].watched = findings->objects[i].watched;
        objects[i].travelled &= !findings->objects[i].lying;
    }
    for (int i = 0; i < findings->sighting_count; i++)
        event_book_hold(book, &findings->sightings[i]);
    for (int i = 0; i < object_count; i++)
        if (!objects[i].class_pending)
            event_book_name_object(book, objects[i].record.id, objects[i].record.class);
}

static void begin_output(struct scene *scene, double read_s, struct scene_output *out)
{
    *out = (struct scene_output){
        .tracks = {.time = scene->time.label, .width = scene->width, .height = scene->height},
        .rejected_counts = scene->tracker.rejected_counts,
        .feedback = &scene->feedback,
    };
    rules_describe(scene->rules, &out->tracks);
    event_book_begin_frame(scene->book, scene->time, read_s);
}

void scene_update(struct scene *scene, const struct scene_input *input, struct scene_output *out)
{
    struct tracking_frame frame = begin_frame(scene, input);
    begin_output(scene, input->read_s, out);

    struct tamper_outcome view =
        tamper_update(&scene->tamper, input, scene->report_tamper, scene->book);
    if (view.view_is_new)
        forget_place(scene);
    /* The model may have coped, and starting again would take in whoever is in view. One that only
     * healed is left holding the displaced things of the scene as objects. */
    float upset_share = greater(scene->upset_share, input->motion->foreground_share);
    scene->upset_share = view.blinded ? upset_share : 0;
    scene->feedback.relearn = view.view_is_new && upset_share > COPED_SHARE;
    scene->feedback.monochrome = scene->tamper.watch.lighting == LIGHTING_MONOCHROME;
    frame.blinded = view.blinded || view.view_is_new;
    tracker_update(&scene->tracker, &frame);

    struct report *report = &scene->report;
    report_objects(report, &scene->tracker, &frame);
    rules_ignore(scene->rules, report->objects, report->object_count);
    for (int i = 0; input->distance_m && i < report->object_count; i++) {
        struct tracked_object *record = &report->objects[i].record;
        record->distance_m = input->distance_m(input->distance_context, record);
    }
    out->looks = scene->tracker.asking.looks;
    out->look_count = scene->tracker.asking.count;
    if (scene->report_motion)
        report_motion(scene, &frame);
    struct rules_input for_rules = {.time = input->time,
                                    .aspect = (float)scene->width / (float)scene->height,
                                    .objects = report->objects,
                                    .object_count = report->object_count,
                                    .flows = input->flows,
                                    .flow_count = input->flow_count,
                                    .damaged = input->damaged};
    scene_apply_findings(rules_update(scene->rules, &for_rules), report->objects,
                         report->object_count, scene->book);

    report_tracks(report, &scene->tracker, &frame, &out->tracks);
    report_feedback(report, &scene->tracker, &frame, &scene->feedback);
    out->tracks.flows = input->flows;
    out->tracks.flow_count = input->flow_count;
    out->change_count = event_book_end_frame(scene->book, &out->changes);
    nuisance_learn(&scene->nuisances, input->motion, frame.elapsed_s, scene_is_occupied(scene));
}

bool scene_is_occupied(const struct scene *scene)
{
    for (int i = 0; i < scene->report.object_count; i++) {
        const struct scene_object *object = &scene->report.objects[i];
        if (object->travelled || object->watched || object->presence == PRESENCE_ADDED)
            return true;
    }
    return !event_book_is_empty(scene->book);
}

bool scene_has_blob(const struct scene *scene)
{
    return scene->had_unusual_blob;
}

bool scene_is_stirred(const struct scene *scene)
{
    const struct tracker *tracker = &scene->tracker;
    bool lasts = false;
    for (const struct track *track = tracker->tracks; track < tracker->tracks + tracker->count;
         track++)
        lasts |= track->state != TRACK_FREE && track->detection && !track->features.too_small &&
                 !track->features.too_young;
    return (lasts && scene->had_unusual_blob) || !tamper_is_calm(&scene->tamper);
}

bool scene_would_stir(const struct scene *scene, const struct vision_motion_result *motion)
{
    return motion->scene_changed ||
           has_unusual_blob(&scene->nuisances, motion, scene->strictness) ||
           !tamper_would_stay_calm(&scene->tamper, &motion->cells);
}

void scene_finish(struct scene *scene, struct scene_output *out)
{
    tracker_drop_tracks(&scene->tracker);
    tamper_forget_watch(&scene->tamper);
    scene->feedback.region_count = 0;
    scene->motion_until_s = 0;
    begin_output(scene, 0, out);
    scene_apply_findings(rules_finish(scene->rules), NULL, 0, scene->book);
    event_book_close(scene->book, NULL);
    out->change_count = event_book_end_frame(scene->book, &out->changes);
}

void scene_reset(struct scene *scene)
{
    tamper_forget_views(&scene->tamper);
    scene->reset_pending = true;
    scene->feedback = (struct vision_feedback){.relearn = true};
}

size_t scene_export_view(const struct scene *scene, void *out, size_t capacity)
{
    return tamper_export(&scene->tamper, out, capacity);
}

bool scene_import_view(struct scene *scene, const void *bytes, size_t size)
{
    return tamper_import(&scene->tamper, bytes, size);
}
