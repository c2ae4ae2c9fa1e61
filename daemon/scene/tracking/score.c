/* Step 4: one sum decides, and its largest negative term says why not. */
#include "daemon/scene/tracking/steps.h"

#include <stddef.h>

static const struct term {
    size_t offset; /* in struct features */
    enum rejection reason;
} terms[] = {
#define TERM(name, weight, reason) {offsetof(struct features, name), REJECTED_##reason},
    TRACKER_TERMS(TERM)
#undef TERM
};

enum {
    TERM_COUNT = sizeof terms / sizeof *terms
};

static float penalty(const struct term *term, const struct features *features)
{
    const float *value = (const void *)((const char *)features + term->offset);
    const float *weight = (const void *)((const char *)&tuning.weight + term->offset);
    return *value * *weight;
}

void score(struct track *track)
{
    float largest = 0;
    track->score = tuning.allowance + track->recognition.points;
    for (const struct term *term = terms; term < terms + TERM_COUNT; term++) {
        float points = penalty(term, &track->features);
        track->score -= points;
        if (points > largest) {
            largest = points;
            track->reason = term->reason;
        }
    }
}
