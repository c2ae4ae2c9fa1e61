/* A confirmed object, as rules see it. */
#pragma once

#include "base/records.h"

/* What a still object's outline says about it. */
enum presence {
    PRESENCE_UNKNOWN,
    PRESENCE_ADDED,   /* the outline is in the picture: something is there */
    PRESENCE_REMOVED, /* the outline is only in the background: something has gone */
};

struct scene_object {
    /* `zones` comes from the rules' findings. Objects that never travelled have an id too, but are
     * not published. */
    struct tracked_object record;
    /* It has moved under its own power. False for a bag put down, or the gap where one stood:
     * those raise no motion event, cross no line and do not loiter. */
    bool travelled;
    bool ignored;  /* it stands in a masked area, so it raises nothing and is not published */
    bool visible;  /* false while it is carried behind something on its last velocity */
    bool moving;   /* it counts for motion events in this frame */
    float still_s; /* how long it has stayed in one place; 0 while it travels */
    enum presence presence;
    float prominence; /* how well this frame shows it, for a sighting */
    /* The network has not answered for it yet: its first look is wanted, under way or has failed.
     * Rules with `classes` wait for at most CLASS_WAIT_S, and then count it anyway. */
    bool class_pending;
    /* From the rules' findings: a rule is timing it, so it is kept out of the background. */
    bool watched;
};

/* A set of enum object_state. */
unsigned object_state(const struct scene_object *object);

/* The reverse, for an object that is read from stored paths and has been still for this long. */
void object_set_state(struct scene_object *object, unsigned state, float still_s);
