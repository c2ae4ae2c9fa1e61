/* A detector, read from a file: a crop in, findings out. Any number of threads may look at once. */
#pragma once

#include "daemon/classify/crop.h"
#include "daemon/classify/layouts.h"

enum {
    /* On crops around one object this names as much as 416 does, in a quarter of the time. */
    MODEL_LOOK_SIDE = 192,
};

struct model {
    struct network *network;
    struct network_shape shape; /* of the pictures that it is given */
    const struct layout *layout;
};

/* Reads the file and tries it. It gets pictures of `side` x `side` if it can take them, and
 * otherwise, or with a `side` of 0, of the size that it was exported for. The error names the file.
 */
bool model_open(struct model *model, const char *path, enum provider_choice provider, int side,
                struct error *error);
/* Harmless on a zeroed one, and after a failed open. */
void model_close(struct model *model);

/* Fills in `seen` and the findings. `crop` was read for model->shape. */
bool model_look(const struct model *model, const struct crop *crop, struct look_answer *out,
                struct error *error);
