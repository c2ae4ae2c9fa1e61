#include "base/camera_set.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    GROWTH = 64
};

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

bool camera_set_has(const struct camera_set *set, const char *name)
{
    return !set || (set->count && bsearch(name, set->names, set->count, NAME_SIZE, compare_names));
}

bool camera_set_add(struct camera_set *set, const char *name, struct error *error)
{
    if (camera_set_has(set, name))
        return true;
    if (set->count % GROWTH == 0) {
        void *names = reallocarray(set->names, set->count + GROWTH, NAME_SIZE);
        if (!names)
            return error_no_memory(error);
        set->names = names;
    }
    int at = set->count++;
    for (; at > 0 && strcmp(set->names[at - 1], name) > 0; at--)
        memcpy(set->names[at], set->names[at - 1], NAME_SIZE);
    snprintf(set->names[at], NAME_SIZE, "%s", name);
    return true;
}
