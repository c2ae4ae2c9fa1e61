/* Tells a thing that was carried from somebody who came on foot. A bag that swings clear of its
 * owner, or that is left holding its owner's track, is tracked as travelling like any person.
 * Unlike a person, it moves only next to somebody taller. */
#pragma once

#include "daemon/scene/rules/judge.h"

/* Starts zeroed. */
struct company {
    float recent_height; /* the greatest of the last few seconds */
    bool escorted;       /* it has been next to a much taller object that travels */
    bool independent;    /* it has gone its own length without one */
    struct point start;  /* where it last had company */
};

/* Call once a frame. Returns whether the object looks like a carried thing. */
bool company_follow(struct company *company, const struct scene_object *object,
                    const struct rule_frame *frame);

/* Whether the object is on, above or below a larger one that travels: a head, or a bag in a lap. */
bool company_holds(const struct scene_object *object, const struct rules_input *input);
