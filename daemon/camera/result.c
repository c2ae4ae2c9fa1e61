#include "daemon/camera/result.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* The arrays follow, in order of falling alignment. */
struct result {
    struct tracks tracks;
    atomic_int references;
};

static const void *append(char **end, const void *items, size_t size)
{
    void *copy = *end;
    if (size > 0)
        memcpy(copy, items, size);
    *end += size;
    return copy;
}

const struct tracks *result_create(const struct tracks *tracks)
{
    size_t objects = tracks->object_count * sizeof *tracks->objects;
    size_t rejected = tracks->rejected_count * sizeof *tracks->rejected;
    size_t points = tracks->point_count * sizeof *tracks->points;
    size_t flows = tracks->flow_count * sizeof *tracks->flows;
    size_t names = tracks->rule_count * sizeof *tracks->rule_names;
    struct result *result = malloc(sizeof *result + objects + rejected + points + flows + names);
    if (!result)
        return NULL;

    char *end = (char *)(result + 1);
    atomic_init(&result->references, 1);
    result->tracks = *tracks;
    result->tracks.unshown_count = 0;
    result->tracks.objects = append(&end, tracks->objects, objects);
    result->tracks.rejected = append(&end, tracks->rejected, rejected);
    result->tracks.points = append(&end, tracks->points, points);
    result->tracks.flows = append(&end, tracks->flows, flows);
    result->tracks.rule_names = append(&end, tracks->rule_names, names);
    return &result->tracks;
}

const struct tracks *result_retain(const struct tracks *result)
{
    atomic_fetch_add(&((struct result *)result)->references, 1);
    return result;
}

void result_release(const struct tracks *result)
{
    struct result *block = (struct result *)result;
    if (block && atomic_fetch_sub(&block->references, 1) == 1)
        free(block);
}
