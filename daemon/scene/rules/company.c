#include "daemon/scene/rules/company.h"

#include "daemon/scene/boxes.h"

static const float CARRIED_HEIGHT = 0.6F; /* of the carrier's, at most */
static const float ARM_LENGTH = 0.2F;     /* of the carrier's height */
static const float UPRIGHT = 1.8F;        /* height over width, from which it may be a child */
static const float PARTING_S = 3;

static bool towers_over(struct box thing, const struct scene_object *carrier)
{
    return carrier->travelled && thing.height < CARRIED_HEIGHT * carrier->record.box.height;
}

static bool within_reach(struct box thing, const struct scene_object *carrier)
{
    struct box body = carrier->record.box;
    return towers_over(thing, carrier) &&
           box_overlap(box_grown(body, ARM_LENGTH * body.height), thing) > 0;
}

/* Whether a much taller object appeared just now, within a stride of the thing. */
static bool walked_out_of(struct box thing, const struct scene_object *carrier)
{
    const struct tracked_object *record = &carrier->record;
    return towers_over(thing, carrier) && record->age_s < PARTING_S && record->path_length > 0 &&
           point_distance(record->path[0], box_foot(thing)) < record->box.height;
}

bool company_follow(struct company *company, const struct scene_object *object,
                    const struct rule_frame *frame)
{
    const struct rules_input *input = frame->input;
    struct box box = object->record.box;
    bool shrunk = box.height < CARRIED_HEIGHT * company->recent_height;
    bool beside = false, dropped = false;
    for (int i = 0; i < input->object_count; i++) {
        beside |= within_reach(box, &input->objects[i]);
        dropped |= shrunk && walked_out_of(box, &input->objects[i]);
    }
    if (beside || dropped || company->recent_height == 0)
        company->start = box_centre(box);
    blend(&company->recent_height, box.height, blend_rate(frame->elapsed_s, PARTING_S));
    company->recent_height = greater(company->recent_height, box.height);

    bool strayed = point_distance(box_centre(box), company->start) > greater(box.width, box.height);
    company->escorted |= beside || dropped;
    company->independent = !dropped && (company->independent || (strayed && object->visible));
    return company->escorted && !company->independent &&
           box.height < UPRIGHT * box.width * input->aspect;
}

bool company_holds(const struct scene_object *object, const struct rules_input *input)
{
    struct box box = object->record.box;
    float x = box_centre(box).x;
    for (int i = 0; i < input->object_count; i++) {
        struct box body = input->objects[i].record.box;
        if (within_reach(box, &input->objects[i]) && x > body.x && x < box_right(body))
            return true;
    }
    return false;
}
