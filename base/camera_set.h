/* A choice among the cameras, by name. Where one is passed, NULL stands for every camera. */
#pragma once

#include "base/names.h"

/* Starts zeroed, as the set of no camera. Free `names` with free(). */
struct camera_set {
    int count;
    char (*names)[NAME_SIZE]; /* sorted, each once */
};

bool camera_set_add(struct camera_set *set, const char *name, struct error *error);
bool camera_set_has(const struct camera_set *set, const char *name);
