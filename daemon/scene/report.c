#include "daemon/scene/report.h"

#include "daemon/scene/tracking/steps.h"

static struct point to_fraction(struct point point, const struct vision_motion_result *motion)
{
    return (struct point){point.x / (float)motion->width, point.y / (float)motion->height};
}

static struct point place_in_picture(struct point point, const struct vision_motion_result *motion)
{
    point = to_fraction(point, motion);
    return (struct point){clamped(point.x, 0, 1), clamped(point.y, 0, 1)};
}

static struct box box_in_picture(struct box box, const struct vision_motion_result *motion)
{
    struct point near = place_in_picture((struct point){box.x, box.y}, motion);
    struct point far = place_in_picture((struct point){box_right(box), box_bottom(box)}, motion);
    return (struct box){near.x, near.y, far.x - near.x, far.y - near.y};
}

static void describe_class(const struct track *track, struct scene_object *object)
{
    object->record.class = track_class(track);
    object->class_pending = object->record.class == CLASS_UNKNOWN && !track->recognition.checked;
    if (object->record.class != CLASS_UNKNOWN) {
        object->record.label = track->recognition.name.label;
        object->record.confidence = track->recognition.name.confidence;
    }
}

static void describe(const struct track *track, const struct tracking_frame *frame,
                     struct scene_object *object)
{
    const struct vision_motion_result *motion = frame->motion;
    float unmoved_s = (float)(frame->now_s - track->moved_s);
    bool visible = track->detection != NULL;
    *object = (struct scene_object){
        .record = {.id = track->id,
                   .box = box_in_picture(track->box, motion),
                   .velocity = to_fraction(track->velocity, motion),
                   .age_s = (float)(frame->now_s - track->born_s),
                   .path_length = track->path_length + 1},
        .travelled = track->state == TRACK_CONFIRMED,
        .visible = visible,
        .moving = track->state == TRACK_CONFIRMED && visible &&
                  frame->now_s - track->stirred_s < tuning.resting_s && !frame->damaged,
        .still_s = unmoved_s > tuning.pause_s || track->state != TRACK_CONFIRMED ? unmoved_s : 0,
        .presence = presence_of(&track->history.traits),
    };
    for (int i = 0; i < track->path_length; i++)
        object->record.path[i] = place_in_picture(track->path[i], motion);
    object->record.path[track->path_length] = box_foot(object->record.box);
    if (frame->classifying && object->travelled)
        describe_class(track, object);
    if (track->recognition.standing)
        object->travelled = object->moving = false;
    /* Large and whole is best. */
    if (visible)
        object->prominence =
            box_size(object->record.box) * (box_at_border(track->box, motion) ? 0.5f : 1);
}

void report_objects(struct report *report, const struct tracker *tracker,
                    const struct tracking_frame *frame)
{
    report->object_count = 0;
    for (int t = 0; t < tracker->count; t++) {
        const struct track *track = &tracker->tracks[t];
        if (track->state == TRACK_FREE || !track->id ||
            (track->state == TRACK_CONFIRMED && !track_in_view(track, frame)))
            continue;
        struct scene_object *object = &report->objects[report->object_count];
        describe(track, frame, object);
        if (box_area(object->record.box) > 0)
            report->object_track[report->object_count++] = t;
    }
}

/* When there are too many, the largest are the ones an operator wonders about. */
static int list_rejected(struct rejected_candidate *list, const struct tracker *tracker,
                         const struct vision_motion_result *motion)
{
    int count = 0;
    for (int t = 0; t < tracker->count; t++) {
        const struct track *track = &tracker->tracks[t];
        if (track->state != TRACK_CANDIDATE || !track->detection)
            continue;
        struct rejected_candidate candidate = {box_in_picture(track->box, motion), track->reason};
        int at = count < TRACKS_MAX_REJECTED ? count++ : count;
        for (; at > 0 && box_area(list[at - 1].box) < box_area(candidate.box); at--) {
            if (at < TRACKS_MAX_REJECTED)
                list[at] = list[at - 1];
        }
        if (at < TRACKS_MAX_REJECTED)
            list[at] = candidate;
    }
    return count;
}

static void list_points(struct tracked_point *list, const struct tracker *tracker,
                        const struct tracking_frame *frame)
{
    const struct vision_motion_result *motion = frame->motion;
    for (int i = 0; i < motion->point_count; i++) {
        const struct vision_point *point = &motion->points[i];
        int owner = tracker->trails.now[i].track;
        bool on_object = owner != NOTHING && track_published(&tracker->tracks[owner], frame);
        struct point at = place_in_picture((struct point){point->x, point->y}, motion);
        struct point step = to_fraction((struct point){point->dx, point->dy}, motion);
        list[i] = (struct tracked_point){.id = point->id,
                                         .object = on_object ? tracker->tracks[owner].id : 0,
                                         .x = at.x,
                                         .y = at.y,
                                         .dx = step.x,
                                         .dy = step.y,
                                         .error = point->error,
                                         .min_eigenvalue = point->min_eigenvalue};
    }
}

static int list_objects(struct tracked_object *list, const struct report *report,
                        const struct tracker *tracker, const struct tracking_frame *frame,
                        bool published)
{
    int count = 0;
    for (int i = 0; i < report->object_count; i++) {
        const struct scene_object *object = &report->objects[i];
        const struct track *track = &tracker->tracks[report->object_track[i]];
        if ((object->travelled || track->recognition.standing) && !object->ignored &&
            track_in_view(track, frame) && track_published(track, frame) == published) {
            list[count] = object->record;
            list[count++].state = object_state(object);
        }
    }
    return count;
}

void report_tracks(struct report *report, const struct tracker *tracker,
                   const struct tracking_frame *frame, struct tracks *tracks)
{
    tracks->width = frame->motion->width;
    tracks->height = frame->motion->height;
    tracks->objects = report->published;
    tracks->object_count = list_objects(report->published, report, tracker, frame, true);
    tracks->unshown_count =
        list_objects(report->published + tracks->object_count, report, tracker, frame, false);
    tracks->rejected = report->rejected;
    tracks->rejected_count = list_rejected(report->rejected, tracker, frame->motion);
    tracks->points = report->points;
    tracks->point_count = frame->motion->point_count;
    list_points(report->points, tracker, frame);
}

static void add_region(struct vision_feedback *feedback, struct box box,
                       enum vision_region_kind kind)
{
    if (feedback->region_count < VISION_MAX_REGIONS)
        feedback->regions[feedback->region_count++] = (struct vision_region){
            {(int)box.x, (int)box.y, (int)ceilf(box.width), (int)ceilf(box.height)}, kind};
}

void report_feedback(const struct report *report, struct tracker *tracker,
                     const struct tracking_frame *frame, struct vision_feedback *feedback)
{
    feedback->region_count = 0;
    for (int i = 0; i < report->object_count; i++) {
        const struct scene_object *object = &report->objects[i];
        struct track *track = &tracker->tracks[report->object_track[i]];
        track->released =
            !object->watched && !object->travelled && (track->watched || track->released);
        track->watched = object->watched;
        if (track->watched)
            add_region(feedback, track->box, VISION_REGION_HOLD);
    }
    /* There is room for few regions, so those that a rule is timing come first. */
    for (int i = 0; i < report->object_count; i++) {
        const struct track *track = &tracker->tracks[report->object_track[i]];
        if (track->released)
            add_region(feedback, track->box, VISION_REGION_HEAL);
        else if (!track->watched && track_is_held(track, frame))
            add_region(feedback, track->box, VISION_REGION_HOLD);
    }
}
