/* Directed lines. A crossing counts once the object stands clear of the line on its far side, so
 * standing on the line, however restlessly, counts once or not at all. */
#include "daemon/scene/boxes.h"
#include "daemon/scene/rules/judge.h"

#include <libavutil/avstring.h>

#include <math.h>

static const float MIN_CLEARANCE = 0.01F, MAX_CLEARANCE = 0.06F;
/* The event starts at the crossing itself, unless the object then stood on the line for long. */
static const float MAX_BACKDATING_S = 2;

/* How far the foot of a box that stands still may wander across the line: sideways with arms and
 * shadow, and less up and down. */
static float clearance(const struct polygon *line, struct box box)
{
    struct point from = line->points[0], to = line->points[1];
    float across =
        (0.5F * box.width * fabsf(to.y - from.y) + 0.15F * box.height * fabsf(to.x - from.x)) /
        point_distance(from, to);
    return clamped(across, MIN_CLEARANCE, MAX_CLEARANCE);
}

void line_settle(const struct rule_state *line, const struct line_visit *visit,
                 const struct rule_frame *frame)
{
    bool rightwards = visit->side < 0;
    if (!visit->through || !line->armed || !visit->pending.object ||
        line->rule.crossing == (rightwards ? LINE_RIGHT_TO_LEFT : LINE_LEFT_TO_RIGHT))
        return;
    struct sighting sighting = visit->pending;
    sighting_set_rule(&sighting, &line->rule); /* the rules may have been edited since */
    sighting.detail.direction = rightwards ? CROSSING_LEFT_TO_RIGHT : CROSSING_RIGHT_TO_LEFT;
    av_strlcpy(sighting.detail.direction_name,
               line_direction_name(&line->rule, sighting.detail.direction), DIRECTION_NAME_SIZE);
    sighting.since_s = fmin(frame->now_s - visit->changed_s, MAX_BACKDATING_S);
    sighting.instant = true;
    rule_report(frame, sighting);
}

static void step(const struct polygon *shape, struct line_visit *visit, struct point foot,
                 double now_s)
{
    float offset = line_offset(shape->points[0], shape->points[1], foot);
    if (visit->side == 0) {
        visit->side = offset > 0 ? 1 : -1;
    } else if ((offset > 0) != (visit->offset > 0)) {
        visit->through = line_segments_cross(visit->foot, foot, shape->points[0], shape->points[1]);
        visit->changed_s = now_s;
    }
    visit->foot = foot;
    visit->offset = offset;
}

void line_judge_object(const struct rule_state *line, struct line_visit *visit,
                       const struct scene_object *object, bool newborn,
                       const struct rule_frame *frame)
{
    const struct polygon *shape = &line->rule.shape;
    /* To step into an ignored area is to vanish, and to step out of it is to start there. */
    if (object->ignored) {
        line_settle(line, visit, frame);
        *visit = (struct line_visit){0};
        step(shape, visit, standing_point(object->record.box), frame->now_s);
        return;
    }
    /* It may have crossed while it was waiting to be confirmed. */
    for (int i = 0; newborn && i < object->record.path_length; i++)
        step(shape, visit, object->record.path[i], frame->now_s);
    /* A hidden object's place is a guess. Where it comes out decides. */
    if (!object->visible)
        return;
    step(shape, visit, standing_point(object->record.box), frame->now_s);
    if (!object->travelled)
        return;

    float beyond = -visit->side * visit->offset;
    if (beyond < 0)
        visit->pending.object = 0;
    else if (rule_accepts(&line->rule, object))
        visit->pending = rule_sighting(&line->rule, EVENT_LINE, object, frame);
    if (beyond >= clearance(shape, object->record.box)) {
        line_settle(line, visit, frame);
        visit->side = -visit->side;
        visit->pending.object = 0;
    }
}
