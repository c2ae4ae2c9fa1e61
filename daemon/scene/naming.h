/* Gives confirmed objects their classes, from a few looks at each. */
#pragma once

#include "daemon/scene/looks.h"
#include "daemon/scene/object.h"

struct object_name {
    uint32_t id; /* 0: the place is free */
    int answers;
    bool asked; /* a look is under way */
    double asked_s;
    struct box box; /* the object's, at that look */
    struct finding best;
};

/* Starts zeroed. */
struct naming {
    struct object_name names[TRACKS_MAX_OBJECTS];
    int look_count;
    struct look looks[LOOKS_PER_FRAME];
};

struct scene_input;

/* Takes the answers, names the objects, and fills in the looks for this frame. */
void naming_update(struct naming *naming, const struct scene_input *input,
                   struct scene_object *objects, int object_count);
