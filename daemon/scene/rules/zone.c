/* Zones: motion, entering, direction, loitering, and things left or taken away. */
#include "config/values/values.h"
#include "daemon/scene/boxes.h"
#include "daemon/scene/rules/company.h"
#include "daemon/scene/rules/judge.h"

#include <math.h>

/* A visit survives a foot this far outside, or any distance for this long. */
static const float EDGE_MARGIN = 0.02F, ABSENCE_S = 1.5F;
/* Direction is judged over this much travel, in heights of the picture. */
static const float COURSE_STEP = 0.04F;
/* Flow counts when this much of the picture, and of all that moves in the zone, goes the zone's way
 * for this long. Swinging limbs and the edges of people who pass each other make up less. */
static const float FLOW_MIN_AREA = 0.001F, FLOW_MIN_SHARE = 0.02F, FLOW_MIN_S = 0.5F;
/* Whoever was in the first picture leaves a gap in the background on moving off. */
static const float FIRST_PICTURE_S = 2;
static const double SETTLING_S = 10, CALM_S = 1;
/* The pieces of one thing settle within this time of each other. */
static const float SAME_CHANGE_S = 15;

static bool follows_flow(const struct rule *rule)
{
    return rule->flow && rule->heading != HEADING_ANY;
}

static bool has_timers(const struct rule *rule)
{
    return rule->loiter_s > 0 || rule->object_left_s > 0 || rule->object_removed_s > 0;
}

/* Whether a movement in pixels goes the way that the zone's `direction` asks for. */
static bool heading_matches(const struct rule *rule, float dx, float dy)
{
    static const struct point headings[] = {
        [HEADING_UP] = {0, -1},        [HEADING_UP_RIGHT] = {1, -1}, [HEADING_RIGHT] = {1, 0},
        [HEADING_DOWN_RIGHT] = {1, 1}, [HEADING_DOWN] = {0, 1},      [HEADING_DOWN_LEFT] = {-1, 1},
        [HEADING_LEFT] = {-1, 0},      [HEADING_UP_LEFT] = {-1, -1},
    };
    if (rule->heading == HEADING_ANY)
        return true;
    struct point way = headings[rule->heading];
    float lengths = sqrtf((dx * dx + dy * dy) * (way.x * way.x + way.y * way.y));
    return dx * way.x + dy * way.y > lengths * cosf(rule->heading_tolerance_degrees * M_PI / 180);
}

/* A box also shifts when objects meet and part, and a velocity trembles, so both must agree. */
static bool keeps_course(const struct rule *rule, struct zone_visit *visit,
                         const struct tracked_object *record, float aspect)
{
    struct point centre = box_centre(record->box);
    if (!visit->anchored)
        visit->anchor = centre;
    visit->anchored = true;
    float dx = (centre.x - visit->anchor.x) * aspect, dy = centre.y - visit->anchor.y;
    if (dx * dx + dy * dy >= COURSE_STEP * COURSE_STEP) {
        visit->on_course = heading_matches(rule, dx, dy);
        visit->anchor = centre;
    }
    return rule->heading == HEADING_ANY ||
           (visit->on_course &&
            heading_matches(rule, record->velocity.x * aspect, record->velocity.y));
}

static void follow_visit(const struct rule *rule, struct zone_visit *visit, struct point foot,
                         bool inside, double now_s)
{
    if (inside && !visit->present) {
        visit->present = true;
        visit->loitering = false;
        visit->entry = ENTRY_DUE;
        visit->entered_s = now_s;
    }
    if (inside || (visit->present && polygon_edge_distance(&rule->shape, foot) <= EDGE_MARGIN))
        visit->inside_s = now_s;
    else if (now_s - visit->inside_s > ABSENCE_S)
        visit->present = false;
}

/* Somebody who comes in too far away to be named must still enter once that has changed. */
static void follow_entry(const struct rule *rule, struct zone_visit *visit,
                         const struct scene_object *object, const struct rule_frame *frame)
{
    if (object->class_pending)
        return;
    bool wanted =
        set_has(rule->classes, object->record.class) || object->record.class == CLASS_NONE;
    if (visit->entry == ENTRY_DROPPED && wanted)
        visit->entry = ENTRY_DUE;
    else if (visit->entry == ENTRY_REPORTED && wanted)
        visit->entry = ENTRY_SETTLED;
    else if (visit->entry == ENTRY_REPORTED &&
             (object->record.class != CLASS_UNKNOWN ||
              frame->now_s - visit->entry_reported_s + frame->elapsed_s > CLASS_WAIT_S))
        visit->entry = ENTRY_DROPPED;
}

static void judge_entry(const struct rule *rule, struct zone_visit *visit,
                        const struct scene_object *object, const struct rule_frame *frame)
{
    /* A hidden object's place is a guess. */
    if (visit->entry != ENTRY_DUE || !object->visible)
        return;
    visit->entry = ENTRY_REPORTED;
    visit->entry_reported_s = frame->now_s;
    struct sighting sighting = rule_sighting(rule, EVENT_ENTER, object, frame);
    sighting.instant = true;
    rule_report(frame, sighting);
}

/* Returns whether to keep the object out of the background. Once in it, a person who walks off
 * would look like a thing taken away; but a parked car must get there in the end. */
static bool judge_loitering(const struct rule *rule, struct zone_visit *visit,
                            const struct scene_object *object, const struct rule_frame *frame)
{
    double stayed_s = frame->now_s - visit->entered_s;
    /* Release it just before its event reaches the longest length and a second one would start. */
    if (object->still_s >= frame->max_length_s &&
        stayed_s + frame->elapsed_s >= rule->loiter_s + frame->max_length_s)
        return false;
    /* Packet loss leaves a copy of a passer-by standing until the next keyframe. */
    bool believed = object->visible && (visit->loitering || !frame->input->damaged);
    if (rule->loiter_s > 0 && visit->inside_s == frame->now_s && believed &&
        stayed_s >= rule->loiter_s) {
        visit->loitering = true;
        struct sighting sighting = rule_sighting(rule, EVENT_LOITER, object, frame);
        sighting.subject = object->record.id;
        sighting.hold_s = fmaxf(sighting.hold_s, ABSENCE_S);
        rule_report(frame, sighting);
    }
    return true;
}

static bool repeats_last_change(const struct rule_state *zone, const struct sighting *sighting,
                                double now_s)
{
    struct box near = box_grown(zone->last_change.box, EDGE_MARGIN);
    return zone->last_change.type == sighting->type &&
           now_s - zone->last_change_s < SAME_CHANGE_S && box_overlap(near, sighting->box) > 0;
}

/* A keyframe or a passer-by disturbs a box, and with it the tracker's idea of stillness. A timer of
 * minutes has to outlast that, so a thing lies until it has really left its place. */
static void follow_rest(struct zone_visit *visit, const struct scene_object *object, bool carried,
                        double now_s)
{
    struct box box = object->record.box;
    if (point_distance(box_centre(box), visit->place) > fminf(box.width, box.height) / 2)
        visit->lying = false;
    if (visit->lying || (object->travelled && !(carried && object->still_s > 0)))
        return;
    visit->lying = true;
    visit->place = box_centre(box);
    visit->put_down_s = now_s - object->still_s;
}

/* How long a still thing is timed before it joins the background; 0 when it is of no interest. */
static double waiting_time(const struct rule *rule, const struct scene_object *object,
                           const struct rule_frame *frame)
{
    switch (object->presence) {
    case PRESENCE_ADDED:
        /* Even unreported, it has to be part of the scene before it can be missed. */
        return rule->object_left_s > 0 || rule->object_removed_s == 0 ? rule->object_left_s
                                                                      : SETTLING_S;
    case PRESENCE_REMOVED:
        return frame->running_s - object->record.age_s < FIRST_PICTURE_S ? 0
                                                                         : rule->object_removed_s;
    default:
        return fmax(rule->object_left_s, rule->object_removed_s);
    }
}

/* Returns whether the thing is still being timed. Once reported, it is released into the
 * background, so that its removal shows in turn. */
static bool judge_change(struct rule_state *zone, struct zone_visit *visit,
                         const struct scene_object *object, const struct rule_frame *frame)
{
    const struct rule *rule = &zone->rule;
    double waiting_s = waiting_time(rule, object, frame);
    if (visit->reported || waiting_s == 0)
        return false;
    /* An object that moves right now may be about to walk off. A smear from packet loss lies as
     * still as a bag and spoils `presence`, so only intact pictures count. */
    bool calm =
        object->visible && fmin(object->still_s, frame->intact_s) >= fmin(waiting_s, CALM_S);
    if (frame->now_s - visit->put_down_s < waiting_s || !calm ||
        company_holds(object, frame->input))
        return true;
    bool added = object->presence == PRESENCE_ADDED;
    if (object->presence == PRESENCE_UNKNOWN || (added && rule->object_left_s == 0))
        return false;
    visit->reported = true;
    struct sighting sighting =
        rule_sighting(rule, added ? EVENT_OBJECT_LEFT : EVENT_OBJECT_REMOVED, object, frame);
    if (repeats_last_change(zone, &sighting, frame->now_s))
        return false;
    sighting.lead_s = frame->now_s - visit->put_down_s;
    sighting.instant = true;
    zone->last_change = sighting;
    zone->last_change_s = frame->now_s;
    rule_report(frame, sighting);
    return false;
}

struct object_findings zone_judge_object(struct rule_state *zone, struct zone_visit *visit,
                                         const struct scene_object *object, bool carried,
                                         const struct rule_frame *frame)
{
    const struct rule *rule = &zone->rule;
    struct point foot = standing_point(object->record.box);
    bool inside = !object->ignored && polygon_contains(&rule->shape, foot);
    bool accepted = !object->ignored && zone->armed && rule_accepts(rule, object);
    bool on_course = keeps_course(rule, visit, &object->record, frame->input->aspect);
    follow_visit(rule, visit, foot, inside, frame->now_s);
    struct object_findings found = {.zones = inside};
    if (!accepted || !visit->present)
        return found;
    bool moves_inside = inside && object->moving && on_course;
    if (moves_inside && rule->motion && !follows_flow(rule))
        rule_report(frame, rule_sighting(rule, EVENT_MOTION, object, frame));
    follow_entry(rule, visit, object, frame);
    if (moves_inside && rule->enter)
        judge_entry(rule, visit, object, frame);
    if (!has_timers(rule))
        return found;
    follow_rest(visit, object, carried, frame->now_s);
    found.lying = visit->lying;
    if (visit->lying)
        found.watched = judge_change(zone, visit, object, frame);
    else if (object->travelled && !carried)
        found.watched = judge_loitering(rule, visit, object, frame);
    return found;
}

static struct box bounds_of(const struct polygon *shape)
{
    struct box bounds = {shape->points[0].x, shape->points[0].y, 0, 0};
    for (int i = 1; i < shape->count; i++)
        bounds = box_union(bounds, (struct box){shape->points[i].x, shape->points[i].y, 0, 0});
    return bounds;
}

void zone_judge_flow(struct rule_state *zone, const struct zone_flow *flow,
                     const struct rule_frame *frame)
{
    const struct rule *rule = &zone->rule;
    if (!follows_flow(rule) || !rule->motion)
        return;
    struct box bounds = bounds_of(&rule->shape);
    float area = flow ? box_area(bounds) * flow->moving_share * flow->heading_share : 0;
    bool on_course = flow && area >= FLOW_MIN_AREA && flow->heading_share >= FLOW_MIN_SHARE;
    if (!on_course || !zone->armed) {
        /* A repeated frame has no flow; it sets the count back only a little. */
        zone->flow_course_s = fmax(zone->flow_course_s - frame->elapsed_s / 2, 0);
        return;
    }
    bool sustained = zone->flow_course_s >= FLOW_MIN_S;
    zone->flow_course_s = fmin(zone->flow_course_s + frame->elapsed_s, 2 * FLOW_MIN_S);
    if (sustained)
        rule_report(frame, (struct sighting){
                               .type = EVENT_MOTION,
                               .rule = rule->name,
                               .box = bounds,
                               .since_s = FLOW_MIN_S,
                               .hold_s = frame->hold_s,
                               .max_length_s = frame->max_length_s,
                               .prominence = area,
                           });
}
