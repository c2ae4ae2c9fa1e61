/* What a scene asks of the network, and what it gets back. Boxes are fractions of the picture.
 * Every look gets exactly one answer: with the next frame in `vigil analyze`, and with some later
 * frame, in any order, in `vigil run`. It comes even if `classifying` has ended meanwhile. */
#pragma once

#include "base/records.h"

enum {
    LOOKS_PER_FRAME = 8,
    LOOKS_IN_FLIGHT = 32, /* of one scene; any more are answered as failed */
    LOOK_MAX_FINDINGS = 32,
};

struct look {
    uint32_t ticket; /* the scene's own; it comes back in the answer */
    struct box box;  /* the area to show; more of the picture pads it to the model's shape */
    bool urgent;     /* a first look, which goes before the others */
    bool in_doubt;   /* earlier looks have not named its object, and a sharper crop might */
    bool equalised;  /* show it with its contrast raised, which may bring out what is dim */
};

/* A person, vehicle or animal that the network saw. */
struct finding {
    struct box box;
    enum object_class class;
    const char *label; /* a literal */
    float confidence;  /* from 0.2 to 1 */
};

struct look_answer {
    uint32_t ticket;
    bool failed;     /* dropped, or the model failed: it says nothing about the picture */
    struct box seen; /* the area that was shown; a finding that touches its edge may be cut off */
    int count;
    struct finding findings[LOOK_MAX_FINDINGS]; /* the most confident first, duplicates removed */
};
