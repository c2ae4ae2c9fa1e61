/* A rule's `classes`. What a rule saw of an object that has no name yet is held back until the
 * object gets one, for at most CLASS_WAIT_S, and is then reported with its true start. If the
 * network has not answered by then, it is reported all the same. */
#pragma once

#include "daemon/scene/rules/judge.h"

enum {
    CLASS_FILTER_MAX_HELD = 4 * TRACKS_MAX_OBJECTS /* past that, sightings are not made to wait */
};

/* Starts zeroed. */
struct class_filter {
    int held_count;
    unsigned held_bytes; /* allocated */
    struct held_sighting *held;
};

/* Takes out of the frame's findings what is unwanted or has to wait, and adds what has waited
 * enough. `pending_s` says, for each object of the input, how long its class has been pending. */
void class_filter_apply(struct class_filter *filter, const struct rule_frame *frame,
                        const float *pending_s);

/* Points what it holds at the names of `rules`, which replace those that it was held for. What was
 * held for a rule that is not among them, unchanged, is forgotten. */
void class_filter_move(struct class_filter *filter, const struct rule_state *rules, int count);

void class_filter_free(struct class_filter *filter);
