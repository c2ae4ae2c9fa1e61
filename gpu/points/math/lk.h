/* Pyramidal Lucas-Kanade for one point (Bouguet, 2000), run by a team. */
#pragma once

#include <float.h>

#include "gpu/points/lk.h"
#include "gpu/points/math/lk_window.h"

/* Sums of products count 1024 squared as 1, so that a slope of 32 grey levels does. */
#define LK_PRODUCT_SCALE (1.0F / (1 << 20))

enum lk_outcome {
    LK_FOUND,
    LK_FLAT, /* too little texture; the position is as it was */
    LK_OUTSIDE,
};

LANE_FN struct lk_position position_scaled(struct lk_position position, float factor)
{
    struct lk_position scaled = {position.x * factor, position.y * factor};
    return scaled;
}

/* Places a window around `centre`. False if that is wholly outside the plane, and then `place`
 * has no meaning. */
LANE_FN bool lk_place_at(struct lk_position centre, int side, const struct plane *plane,
                         struct lk_place *place)
{
    float half = (float)(side - 1) * 0.5F, x = centre.x - half, y = centre.y - half;
    bool inside = (x >= (float)-side) & (x < (float)plane->width) & (y >= (float)-side) &
                  (y < (float)plane->height);
    /* The GPU works out the weights while it compares. The CPU must not convert wild values. */
    if (TEAM_SIZE == 1 && !inside)
        return false;
    float right = x - lk_floor(x), down = y - lk_floor(y);
    place->x = lk_floor_index(x);
    place->y = lk_floor_index(y);
    place->upper_left = lk_weight((1 - right) * (1 - down));
    place->upper_right = lk_weight(right * (1 - down));
    place->lower_left = lk_weight((1 - right) * down);
    place->lower_right =
        (1 << LK_WEIGHT_BITS) - place->upper_left - place->upper_right - place->lower_left;
    return inside;
}

/* Improves track->to within one level, in whose pixels both positions are, and sets the
 * eigenvalue. Unless the track starts outside, the window holds its template afterwards. */
LANE_FN enum lk_outcome lk_refine(struct lk_window *window, const struct plane *earlier,
                                  const struct plane *later, struct lk_stencil stencil,
                                  const struct lk_params *params, struct lk_track *track)
{
    struct lk_place place;
    track->min_eigenvalue = 0;
    if (!lk_place_at(track->from, window->side, earlier, &place))
        return LK_OUTSIDE;
    struct lk_matrix sums = lk_window_load(window, earlier, place, stencil);
    float xx = (float)sums.xx, xy = (float)sums.xy, yy = (float)sums.yy, mean_x = 0, mean_y = 0;
    int samples = window->pixels * window->channels;
    if (window->ignores_brightness && samples > 0) {
        mean_x = (float)sums.x / (float)samples;
        mean_y = (float)sums.y / (float)samples;
        xx -= mean_x * (float)sums.x;
        xy -= mean_x * (float)sums.y;
        yy -= mean_y * (float)sums.y;
    }
    xx *= LK_PRODUCT_SCALE;
    xy *= LK_PRODUCT_SCALE;
    yy *= LK_PRODUCT_SCALE;
    float determinant = xx * yy - xy * xy;
    track->min_eigenvalue = smaller_eigenvalue(xx, xy, yy) / (float)(window->side * window->side);
    if (track->min_eigenvalue < params->min_eigenvalue || determinant < FLT_EPSILON)
        return LK_FLAT;

    float inverse = LK_PRODUCT_SCALE / determinant, last_x = FLT_MAX, last_y = FLT_MAX;
    bool inside = lk_place_at(track->to, window->side, later, &place), more = params->max_steps > 0;
    /* A warp waits at every branch, so a step has one way out, and prepares the next meanwhile. */
    for (int step = 1; inside & more; step++) {
        struct lk_vector mismatch = lk_window_mismatch(window, later, place);
        float along_x = (float)mismatch.x, along_y = (float)mismatch.y;
        if (window->ignores_brightness) {
            along_x -= mean_x * (float)mismatch.plain;
            along_y -= mean_y * (float)mismatch.plain;
            window->brightening = mismatch.plain / samples;
        }
        float x = (xy * along_y - yy * along_x) * inverse;
        float y = (xy * along_x - xx * along_y) * inverse;
        bool settled = x * x + y * y <= params->min_step * params->min_step;
        /* A step that undoes the last one swings about the answer, which is halfway. */
        bool swinging = !settled & (fabsf(x + last_x) < 0.01F) & (fabsf(y + last_y) < 0.01F);
        struct lk_position next = {track->to.x + x, track->to.y + y};
        inside = lk_place_at(next, window->side, later, &place);
        more = !settled & !swinging & (step < params->max_steps);
        track->to.x = swinging ? track->to.x + x * 0.5F : next.x;
        track->to.y = swinging ? track->to.y + y * 0.5F : next.y;
        last_x = x;
        last_y = y;
    }
    return more ? LK_OUTSIDE : LK_FOUND;
}

/* Compares the window's template with `later` at track->to, and sets `found` and `error`. */
LANE_FN void lk_measure_error(struct lk_window *window, const struct plane *later,
                              struct lk_track *track)
{
    struct lk_place place;
    track->found = window->pixels > 0 && lk_place_at(track->to, window->side, later, &place);
    if (track->found)
        track->error = (float)lk_window_difference(window, later, place) /
                       (float)(window->pixels * window->channels << LK_FRACTION_BITS);
}

/* Follows a track from level params->levels - 1 down to `finest`. Positions are in level 0. */
LANE_FN struct lk_track lk_follow(struct lk_window *window, const struct pyramid *earlier,
                                  const struct pyramid *later, int finest,
                                  const struct lk_params *params, struct lk_track track)
{
    struct lk_stencil everything = {NULL, 0};
    struct lk_position from = track.from;
    enum lk_outcome outcome = LK_OUTSIDE;
    float scale = 1.0F / (float)(1 << params->levels);
    track.to = position_scaled(params->use_guess ? track.to : from, scale);
    for (int level = params->levels - 1; level >= finest; level--) {
        scale *= 2;
        track.from = position_scaled(from, scale);
        track.to = position_scaled(track.to, 2);
        outcome = lk_refine(window, earlier->levels[level], later->levels[level], everything,
                            params, &track);
    }
    track.found = false;
    track.error = 0;
    if (outcome == LK_FOUND)
        lk_measure_error(window, later->levels[finest], &track);
    track.from = from;
    track.to = position_scaled(track.to, (float)(1 << finest));
    return track;
}
