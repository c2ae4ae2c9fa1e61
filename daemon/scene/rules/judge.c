#include "daemon/scene/rules/judge.h"

#include "daemon/scene/boxes.h"

#include <libavutil/mem.h>

bool rule_accepts(const struct rule *rule, const struct scene_object *object)
{
    float size = lesser(box_area(object->record.box), 1), distance_m = object->record.distance_m;
    if (size < rule->min_size || size > rule->max_size)
        return false;
    /* An unknown distance passes: a failed measurement must not hide an intruder. */
    return distance_m <= 0 || (distance_m >= rule->min_distance_m &&
                               (rule->max_distance_m == 0 || distance_m <= rule->max_distance_m));
}

struct point standing_point(struct box box)
{
    struct point foot = box_foot(box);
    return (struct point){clamped(foot.x, 0, 1), clamped(foot.y, 0, 1)};
}

void sighting_set_rule(struct sighting *sighting, const struct rule *rule)
{
    /* A bag, or the gap where one stood, has no class to ask for. */
    bool is_thing = sighting->type == EVENT_OBJECT_LEFT || sighting->type == EVENT_OBJECT_REMOVED;
    sighting->rule = rule->name;
    sighting->filter = rule->classes && !is_thing ? rule : NULL;
}

struct sighting rule_sighting(const struct rule *rule, enum event_type type,
                              const struct scene_object *object, const struct rule_frame *frame)
{
    struct sighting sighting = {
        .type = type,
        .object = object->record.id,
        .box = object->record.box,
        .hold_s = frame->hold_s,
        .max_length_s = frame->max_length_s,
        .prominence = object->prominence,
        .class = object->record.class,
        .class_pending = object->class_pending,
    };
    sighting_set_rule(&sighting, rule);
    return sighting;
}

void rule_report(const struct rule_frame *frame, struct sighting sighting)
{
    struct findings *findings = frame->findings;
    struct sighting *all = av_fast_realloc(findings->sightings, &findings->sighting_bytes,
                                           (findings->sighting_count + 1) * sizeof *all);
    if (!all)
        return;
    findings->sightings = all;
    all[findings->sighting_count++] = sighting;
}
