#include "base/history.h"

#include <stdlib.h>

const char *const verdict_names[VERDICT_COUNT] = {"none", "real", "false"};

void object_paths_free(struct object_path *paths, int count)
{
    for (int i = 0; i < count; i++)
        free(paths[i].samples);
    free(paths);
}
