/* The life of a point on a moving object: seeded, followed, checked, retired.
 *
 * Each blob's box is divided into cells. An empty cell gets a new point, and a crowded one keeps
 * only its oldest and youngest, so every blob has points all over and none takes more than its
 * share. Windows see only foreground, so a faint object is not held back by a bold background. */
#pragma once

#include "gpu/points/math/corners.h"
#include "gpu/points/math/point_search.h"

enum {
    BLOB_MAX_CELLS = 256,
    BLOB_WANTED_POINTS = 12,
    CELL_MIN_SIDE = 5,
    CELLS_TO_HEIGHT = 40, /* a blob of several people still gets cells this fine */
    POINT_MAX_MISSES = 2,
};

#define POINT_MIN_SLOPE 0.4F /* grey levels a pixel */
#define POINT_MAX_PULL 3.0F  /* pixels of a level; a longer pull is a slide along an edge */
#define POINT_MAX_ERROR 24.0F
#define POINT_LONG_STEP_S 0.3F /* over a longer one, the last velocity is only a hint */

struct blob_grid {
    int side, columns, rows;
};

/* Cell `index` of blob `blob` has the number index * blob_count + blob. When slots run short, the
 * lowest numbers get them, which is some of every blob's. */
LANE_FN int cells_per_blob(int blob_count)
{
    return blob_count * BLOB_MAX_CELLS > POINT_CELLS ? POINT_CELLS / blob_count : BLOB_MAX_CELLS;
}

LANE_FN struct blob_grid blob_grid(const struct point_args *args, int index)
{
    const struct vision_blob *blob = args->blobs.list->blobs + index;
    int quota = cells_per_blob(args->blobs.list->count);
    float side = fminf(sqrtf((float)blob->area / BLOB_WANTED_POINTS),
                       (float)args->mask.height / CELLS_TO_HEIGHT);
    side = fmaxf(side, sqrtf((float)(blob->box.width * blob->box.height) / (float)quota));
    struct blob_grid grid = {(int)fmaxf(side, CELL_MIN_SIDE), 0, 0};
    for (;; grid.side += 1 + grid.side / 8) {
        grid.columns = DIVIDE_UP(blob->box.width, grid.side);
        grid.rows = DIVIDE_UP(blob->box.height, grid.side);
        if (grid.columns * grid.rows <= quota)
            return grid;
    }
}

/* The level in which a search patch is about as wide as a person of this area. */
LANE_FN int blob_level(const struct point_args *args, const struct vision_blob *blob)
{
    int level = 0;
    while (level + 1 < args->later.level_count &&
           (2 * SEARCH_PATCH * SEARCH_PATCH << 2 * (level + 1)) <= blob->area)
        level++;
    return level;
}

LANE_FN struct blob_sketch sketch_blob(const struct vision_blob *blob)
{
    struct blob_sketch sketch = {blob->centre_x, blob->centre_y, blob->area};
    return sketch;
}

/* Finds the point's blob and cell. Outlines are ragged, so two pixels beside a blob count. */
LANE_FN void point_place(const struct point_args *args, struct followed_point *followed)
{
    int blob = -1, x = 0, y = 0;
    for (int i = 0; blob < 0 && i < 5; i++) {
        x = clamp_index((int)lrintf(followed->point.x) + 2 * ((i == 1) - (i == 2)),
                        args->mask.width);
        y = clamp_index((int)lrintf(followed->point.y) + 2 * ((i == 3) - (i == 4)),
                        args->mask.height);
        blob = blob_at(&args->blobs, x, y);
    }
    followed->point.blob = blob;
    followed->misses = blob < 0 ? followed->misses + 1 : 0;
    followed->cell = -1;
    if (blob >= 0) {
        followed->last_blob = sketch_blob(args->blobs.list->blobs + blob);
        struct vision_box box = args->blobs.list->blobs[blob].box;
        struct blob_grid grid = blob_grid(args, blob);
        int index = (y - box.y) / grid.side * grid.columns + (x - box.x) / grid.side;
        followed->cell = index * args->blobs.list->count + blob;
    }
}

/* Refines a guess from the point's own level down. A level without texture, as on plain clothing,
 * leaves the position to the others. */
LANE_FN struct lk_track point_track(struct lk_window *window, const struct point_args *args,
                                    const struct followed_point *followed, struct lk_position guess)
{
    struct lk_params params = {POINT_WINDOW, POINT_LEVELS, 8, 0.05F, 1e-5F, true};
    struct lk_position from = {followed->point.x, followed->point.y};
    struct lk_track track = {from, {from.x + guess.x, from.y + guess.y}, 0, 0, false};
    bool measured = false;
    track.to = position_scaled(track.to, 1.0F / (float)(2 << followed->level));
    for (int level = followed->level; level >= 0; level--) {
        struct lk_stencil stencil = {&args->earlier_mask, level};
        struct lk_position start = position_scaled(track.to, 2);
        track.from = position_scaled(from, 1.0F / (float)(1 << level));
        track.to = start;
        if (lk_refine(window, args->earlier.levels[level], args->later.levels[level], stencil,
                      &params, &track) == LK_FOUND &&
            fabsf(track.to.x - start.x) < POINT_MAX_PULL &&
            fabsf(track.to.y - start.y) < POINT_MAX_PULL)
            measured = true;
        else
            track.to = start;
    }
    if (measured)
        lk_measure_error(window, args->later.levels[0], &track);
    return track;
}

/* The point in the new frame. The caller stores it and makes it an occupant of its cell. */
LANE_FN struct followed_point point_follow(struct lk_window *window, struct search_scratch *scratch,
                                           const struct point_args *args, int slot)
{
    struct followed_point followed = args->state->points[slot];
    struct vision_point *point = &followed.point;
    struct shake shaken = args->shake->change;
    struct lk_position guess = {followed.velocity_x * args->elapsed_s + shaken.x,
                                followed.velocity_y * args->elapsed_s + shaken.y};
    if (point->age == 0 || args->elapsed_s > POINT_LONG_STEP_S)
        guess = search_displacement(scratch, args, &followed, guess);
    struct lk_track track = point_track(window, args, &followed, guess);
    followed.alive = track.found && track.error < POINT_MAX_ERROR && track.to.x >= 0 &&
                     track.to.y >= 0 && track.to.x <= (float)(args->mask.width - 1) &&
                     track.to.y <= (float)(args->mask.height - 1);
    followed.cell = -1;
    if (!followed.alive)
        return followed;
    point->age += point->age < INT32_MAX;
    point->dx = track.to.x - point->x;
    point->dy = track.to.y - point->y;
    point->x = track.to.x;
    point->y = track.to.y;
    point->error = track.error;
    point->min_eigenvalue = track.min_eigenvalue;
    followed.velocity_x = (point->dx - shaken.x) / args->elapsed_s;
    followed.velocity_y = (point->dy - shaken.y) / args->elapsed_s;
    point_place(args, &followed);
    followed.alive = followed.misses <= POINT_MAX_MISSES;
    return followed;
}

LANE_FN bool cell_is_crowded(const struct point_args *args, int blob, struct blob_grid grid,
                             int column, int row)
{
    if (column < 0 || column >= grid.columns || row < 0 || row >= grid.rows)
        return false;
    struct cell_occupants occupants =
        args->state->occupants[(row * grid.columns + column) * args->blobs.list->count + blob];
    return occupants.youngest > 0 && occupants.youngest - 1 != VISION_MAX_POINTS - occupants.oldest;
}

/* Looks for a corner in an empty cell. Cells move with the box, so one beside a crowded cell has
 * probably just lost its point to that one, and needs no new one. */
LANE_FN void point_seed(const struct point_args *args, int blob, struct blob_grid grid, int index)
{
    const struct blob_list *list = args->blobs.list;
    int cell = index * list->count + blob;
    int column = index % grid.columns, row = index / grid.columns;
    if (args->state->occupants[cell].youngest > 0 ||
        cell_is_crowded(args, blob, grid, column - 1, row) ||
        cell_is_crowded(args, blob, grid, column + 1, row) ||
        cell_is_crowded(args, blob, grid, column, row - 1) ||
        cell_is_crowded(args, blob, grid, column, row + 1))
        return;
    struct vision_box box = list->blobs[blob].box;
    int x = column * grid.side, y = row * grid.side;
    int level = blob_level(args, list->blobs + blob);
    level -= level > 0;
    struct corner_search search = {{box.x + x, box.y + y, clamp_index(box.width - x, grid.side + 1),
                                    clamp_index(box.height - y, grid.side + 1)},
                                   &args->later.levels[level][0],
                                   level,
                                   1,
                                   &args->blobs,
                                   blob};
    struct corner_feature corner = corner_pick(&search);
    struct seed seed = {corner.x, corner.y, corner.slope};
    if (corner.slope >= POINT_MIN_SLOPE && team_member() == 0)
        args->state->seeds[cell] = seed;
}

LANE_FN bool point_survives(const struct point_state *state, int slot)
{
    const struct followed_point *followed = state->points + slot;
    return followed->alive &&
           (followed->cell < 0 || state->occupants[followed->cell].youngest == slot + 1 ||
            state->occupants[followed->cell].oldest == VISION_MAX_POINTS - slot);
}

LANE_FN struct followed_point point_from_seed(const struct point_args *args, int cell, uint32_t id)
{
    struct seed seed = args->state->seeds[cell];
    int blob = cell % args->blobs.list->count;
    const struct vision_blob *birth = args->blobs.list->blobs + blob;
    struct followed_point followed = {
        {id, blob, 0, (float)seed.x, (float)seed.y, 0, 0, 0, seed.slope * seed.slope / 1024},
        0,
        0,
        sketch_blob(birth),
        blob_level(args, birth),
        0,
        cell,
        true};
    return followed;
}
