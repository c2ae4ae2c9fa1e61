#include "daemon/scene/object.h"

unsigned object_state(const struct scene_object *object)
{
    return (object->visible ? 0 : OBJECT_HIDDEN) | (object->moving ? 0 : OBJECT_RESTING) |
           (object->still_s > 0 ? OBJECT_STILL : 0) | (object->travelled ? 0 : OBJECT_PARKED) |
           (object->class_pending ? OBJECT_CLASS_PENDING : 0);
}

void object_set_state(struct scene_object *object, unsigned state, float still_s)
{
    object->visible = !(state & OBJECT_HIDDEN);
    object->moving = !(state & OBJECT_RESTING);
    object->still_s = state & OBJECT_STILL ? still_s : 0;
    object->travelled = !(state & OBJECT_PARKED);
    object->class_pending = state & OBJECT_CLASS_PENDING;
}
