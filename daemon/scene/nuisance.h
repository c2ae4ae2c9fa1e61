/* How large the blobs get, place by place, that keep coming without being objects: splashes, a
 * twig, a wisp of fog. They do not keep a camera from sleeping. Tracking knows nothing of this. */
#pragma once

#include "gpu/vision.h"

enum {
    NUISANCE_COLUMNS = 8,
    NUISANCE_ROWS = 6,
};

/* Widths and heights, in heights of the picture. */
struct nuisance_tile {
    float usual[2];
    float peak[2]; /* in the current period */
};

/* All zero is a valid start. */
struct nuisance_map {
    float period_s; /* so far */
    struct nuisance_tile tiles[NUISANCE_ROWS * NUISANCE_COLUMNS];
};

/* While the scene is `occupied` it only forgets. */
void nuisance_learn(struct nuisance_map *map, const struct vision_motion_result *motion,
                    float elapsed_s, bool occupied);

/* Whether any blob is large enough to become an object, and larger than is usual in its place. */
bool has_unusual_blob(const struct nuisance_map *map, const struct vision_motion_result *motion,
                      float strictness);
