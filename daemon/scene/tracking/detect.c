/* Step 1: blobs are joined into groups. A group that several tracks are in is divided among them,
 * and any other is split where it holds two things. */
#include "daemon/scene/tracking/groups.h"
#include "daemon/scene/tracking/outline.h"
#include "daemon/scene/tracking/steps.h"

enum {
    MAX_SPLITS = 3 /* in depth */
};

/* One group, and the trails on it. */
struct subject {
    const struct group *group;
    const int *points;
    int point_count;
};

/* NULL when there is no room. */
static struct detection *add_detection(struct tracker *tracker, const struct group *group,
                                       struct box box, const struct tracking_frame *frame)
{
    if (tracker->detection_count == MAX_DETECTIONS)
        return NULL;
    struct detection *detection = &tracker->detections[tracker->detection_count++];
    *detection = (struct detection){.box = box,
                                    .traits = group->traits,
                                    .appearance = appearance_measure(&frame->motion->cells, box),
                                    .member = NOTHING};
    return detection;
}

static void add_parts(struct tracker *tracker, const struct subject *subject, struct box box,
                      int splits, const struct tracking_frame *frame)
{
    const struct vision_cells *cells = &frame->motion->cells;
    struct box trimmed = outline_trim(cells, box), parts[2];
    if (splits < MAX_SPLITS &&
        split_box(trimmed, subject->group->holder != NOTHING, cells, parts)) {
        add_parts(tracker, subject, parts[0], splits + 1, frame);
        add_parts(tracker, subject, parts[1], splits + 1, frame);
        return;
    }
    struct detection *detection = add_detection(tracker, subject->group, trimmed, frame);
    if (detection && splits > 0)
        detection->traits.area = clamped(outline_area(cells, trimmed), 1, detection->traits.area);
    for (int i = 0; detection && i < subject->point_count; i++) {
        int point = subject->points[i];
        if (splits == 0 || box_contains(box, point_position(&frame->motion->points[point])))
            tracker->trails.now[point].detection = tracker->detection_count - 1;
    }
}

/* A point stays with its track while it is in that track's box. A new one goes to the front. */
static void add_members(struct tracker *tracker, const struct subject *subject, struct crowd *crowd,
                        const struct tracking_frame *frame)
{
    crowd->extent = outline_trim(&frame->motion->cells, subject->group->box);
    crowd_divide(crowd, frame);
    for (int m = 0; m < crowd->count; m++) {
        struct detection *detection =
            add_detection(tracker, subject->group, crowd->boxes[m], frame);
        if (!detection)
            return;
        detection->member = (int)(crowd->members[m] - tracker->tracks);
        detection->hidden = crowd->hidden[m];
        detection->traits.area = crowd->members[m]->history.traits.area;
        for (int i = 0; i < subject->point_count; i++) {
            struct trail *trail = &tracker->trails.now[subject->points[i]];
            struct point at = point_position(&frame->motion->points[subject->points[i]]);
            if (box_contains(detection->box, at) &&
                (trail->detection == NOTHING || trail->track == detection->member))
                trail->detection = tracker->detection_count - 1;
        }
    }
}

/* What has hardly been seen apart from a larger thing is part of it: a head, a bag, the back of a
 * van. Two people are not. */
static bool is_part_of(const struct track *track, const struct track *holder)
{
    bool small = box_area(track->box) < tuning.part_share * box_area(holder->box);
    bool people = box_upright(track->box) && box_upright(holder->box);
    float parting = point_distance(track->velocity, holder->velocity) / box_size(holder->box);
    return track != holder && (!track->recognition.outlined || track->recognition.misses > 0) &&
           track->independence_s < 0 && (small || (!people && parting < tuning.part_speed));
}

static struct crowd gather_crowd(struct tracker *tracker, const struct groups *groups, int index)
{
    struct crowd crowd = {0};
    int holder = groups->list[index].holder;
    for (int t = 0; holder != NOTHING && t < tracker->count && crowd.count < MAX_CROWD; t++) {
        struct track *track = &tracker->tracks[t];
        if (group_of(groups, groups->main_blobs[t]) != index)
            continue;
        if (is_part_of(track, &tracker->tracks[holder])) {
            track->state = TRACK_FREE;
            continue;
        }
        int at = crowd.count++;
        for (; at > 0 && box_bottom(crowd.members[at - 1]->box) < box_bottom(track->box); at--)
            crowd.members[at] = crowd.members[at - 1];
        crowd.members[at] = track;
    }
    return crowd;
}

void detect(struct tracker *tracker, const struct tracking_frame *frame)
{
    const struct vision_motion_result *motion = frame->motion;
    struct groups groups;
    groups_join(&groups, tracker, frame);
    int first[VISION_MAX_BLOBS], next[VISION_MAX_POINTS], points[VISION_MAX_POINTS];
    for (int g = 0; g < VISION_MAX_BLOBS; g++)
        first[g] = NOTHING;
    for (int i = 0; i < motion->point_count; i++) {
        int group = group_of(&groups, motion->points[i].blob);
        if (group != NOTHING) {
            next[i] = first[group];
            first[group] = i;
        }
    }
    tracker->detection_count = 0;
    for (int g = 0; g < groups.count; g++) {
        struct subject subject = {&groups.list[g], points, 0};
        if (subject.group->joined != NOTHING)
            continue;
        for (int i = first[g]; i != NOTHING; i = next[i])
            points[subject.point_count++] = i;
        struct crowd crowd = gather_crowd(tracker, &groups, g);
        if (crowd.count > 1)
            add_members(tracker, &subject, &crowd, frame);
        else
            add_parts(tracker, &subject, subject.group->box, 0, frame);
    }
}
