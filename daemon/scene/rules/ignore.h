/* What an ignored area does to an object. */
#pragma once

#include "config/settings.h"
#include "daemon/scene/object.h"

/* Whether an object with this box stands in the area. It may be whole, or what sticks out. */
bool ignore_hides(const struct rule *area, struct box box);

/* Marks the object as `ignored` if it does. */
void ignore_apply(const struct rule *area, struct scene_object *object);
