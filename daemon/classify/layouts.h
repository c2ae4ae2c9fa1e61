/* The ways in which detectors take pixels and give boxes. All are trained on COCO's 80 classes. */
#pragma once

#include "daemon/classify/network.h"
#include "daemon/scene/looks.h"

struct ranked_findings;

struct layout {
    const char *name;
    bool blue_first;
    float gain; /* applied to levels from 0 to 255 */
    void (*read)(const struct network_output *output, struct network_shape shape,
                 struct ranked_findings *out);
};

/* The layout that gives this output for a picture of `shape`; NULL, and why, for none. */
const struct layout *layout_recognise(const struct network_output *output,
                                      struct network_shape shape, struct error *error);

/* Fills in the answer's findings, with boxes in pixels of the network's input. */
void layout_find(const struct layout *layout, const struct network_output *output,
                 struct network_shape shape, struct look_answer *out);
