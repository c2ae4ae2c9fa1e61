#include "daemon/scene/nuisance.h"

#include "daemon/scene/tracking/steps.h"

/* The usual size is one step over the largest blob, and grows by at most one step in a period. So a
 * blob must recur the more often the larger it is, and a passing moth teaches next to nothing. */
static const float STEP = 1.5f, PERIOD_S = 2;
static const float MEMORY_S = 300;
static const float TALLEST =
    1.0f / 6; /* of the picture: a taller blob is never usual, and teaches nothing */

static int tile_of(const struct vision_blob *blob, const struct vision_motion_result *motion)
{
    float row = blob->centre_y / (float)motion->height * NUISANCE_ROWS;
    float column = blob->centre_x / (float)motion->width * NUISANCE_COLUMNS;
    return (int)clamped(row, 0, NUISANCE_ROWS - 1) * NUISANCE_COLUMNS +
           (int)clamped(column, 0, NUISANCE_COLUMNS - 1);
}

static float side_of(const struct vision_blob *blob, int axis,
                     const struct vision_motion_result *motion)
{
    return (float)(axis ? blob->box.height : blob->box.width) / (float)motion->height;
}

static void end_period(struct nuisance_map *map, bool occupied)
{
    float keep = 1 - blend_rate(map->period_s, MEMORY_S);
    for (int i = 0; i < NUISANCE_ROWS * NUISANCE_COLUMNS; i++) {
        struct nuisance_tile *tile = &map->tiles[i];
        for (int axis = 0; axis < 2; axis++) {
            float *usual = &tile->usual[axis], most = greater(*usual, tuning.least_side);
            fade(usual, keep);
            if (!occupied)
                *usual = greater(*usual, STEP * lesser(tile->peak[axis], most));
            tile->peak[axis] = 0;
        }
        tile->usual[1] = lesser(tile->usual[1], TALLEST);
    }
    map->period_s = 0;
}

void nuisance_learn(struct nuisance_map *map, const struct vision_motion_result *motion,
                    float elapsed_s, bool occupied)
{
    for (int i = 0; i < motion->blob_count; i++) {
        if (side_of(&motion->blobs[i], 1, motion) > TALLEST)
            continue;
        float *peak = map->tiles[tile_of(&motion->blobs[i], motion)].peak;
        for (int axis = 0; axis < 2; axis++)
            peak[axis] = greater(peak[axis], side_of(&motion->blobs[i], axis, motion));
    }
    map->period_s += elapsed_s;
    if (occupied || map->period_s >= PERIOD_S)
        end_period(map, occupied);
}

bool has_unusual_blob(const struct nuisance_map *map, const struct vision_motion_result *motion,
                      float strictness)
{
    for (int i = 0; i < motion->blob_count; i++) {
        const struct vision_blob *blob = &motion->blobs[i];
        const float *usual = map->tiles[tile_of(blob, motion)].usual;
        if (is_sizeable_blob(blob, motion, strictness) &&
            (side_of(blob, 0, motion) > usual[0] || side_of(blob, 1, motion) > usual[1]))
            return true;
    }
    return false;
}
