#include "daemon/scene/naming.h"

#include "daemon/scene/scene.h"

enum {
    MAX_LOOKS = 3
};

static const float LOOK_INTERVAL_S = 0.5F, CONTEXT = 1.8F;
static const float NAMED = 0.4F, SURE = 0.6F, MIN_IOU = 0.2F;

static struct object_name *find_name(struct naming *naming, uint32_t id)
{
    for (int i = 0; i < TRACKS_MAX_OBJECTS; i++)
        if (naming->names[i].id == id)
            return &naming->names[i];
    return NULL;
}

static void take_answer(struct object_name *name, const struct look_answer *answer)
{
    name->asked = false;
    name->answers += !answer->failed;
    for (int i = 0; i < answer->count; i++) {
        const struct finding *finding = &answer->findings[i];
        if (box_iou(finding->box, name->box) >= MIN_IOU &&
            finding->confidence > name->best.confidence)
            name->best = *finding;
    }
}

static void ask(struct naming *naming, struct object_name *name, struct box box, double now_s)
{
    if (name->asked || name->answers >= MAX_LOOKS || name->best.confidence >= SURE ||
        (name->asked_s && now_s - name->asked_s < LOOK_INTERVAL_S) ||
        naming->look_count == LOOKS_PER_FRAME)
        return;
    name->asked = true;
    name->asked_s = now_s;
    name->box = box;
    float width = box.width * CONTEXT, height = box.height * CONTEXT;
    struct point centre = box_centre(box);
    naming->looks[naming->look_count++] = (struct look){
        name->id, {centre.x - width / 2, centre.y - height / 2, width, height}, !name->answers};
}

void naming_update(struct naming *naming, const struct scene_input *input,
                   struct scene_object *objects, int object_count)
{
    naming->look_count = 0;
    for (struct object_name *name = naming->names; name < naming->names + TRACKS_MAX_OBJECTS;
         name++) {
        bool present = false;
        for (int i = 0; name->id && i < object_count; i++)
            present |= objects[i].record.id == name->id;
        if (name->id && !present)
            *name = (struct object_name){0};
        for (int i = 0; present && i < input->answer_count; i++)
            if (input->answers[i].ticket == name->id)
                take_answer(name, &input->answers[i]);
    }
    for (int i = 0; input->classifying && i < object_count; i++) {
        struct tracked_object *record = &objects[i].record;
        struct object_name *name = find_name(naming, record->id);
        if (!objects[i].travelled || (!name && !(name = find_name(naming, 0))))
            continue;
        name->id = record->id;
        bool named = name->best.confidence >= NAMED;
        record->class = named ? name->best.class : CLASS_UNKNOWN;
        record->label = named ? name->best.label : NULL;
        record->confidence = named ? name->best.confidence : 0;
        objects[i].class_pending = !name->answers;
        if (objects[i].visible)
            ask(naming, name, record->box, input->time.monotonic_s);
    }
}
