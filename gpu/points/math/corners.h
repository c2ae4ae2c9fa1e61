/* Picks the best corner to track within a box (Shi and Tomasi, 1994), for a team. */
#pragma once

#include "gpu/image/math/components.h"
#include "gpu/image/math/filters.h"
#include "gpu/runtime/math/team.h"

enum {
    CORNER_RADIUS = 2,
    CORNER_SAMPLES = (2 * CORNER_RADIUS + 1) * (2 * CORNER_RADIUS + 1),
    CORNER_TRIES = 4, /* to a side of the box */
    CORNER_CANDIDATES = CORNER_TRIES * CORNER_TRIES,
};

struct corner_search {
    struct vision_box box; /* in level 0, inside the picture */
    const struct plane *plane;
    int level;                    /* of `plane` */
    int spacing;                  /* between the gradients that are summed */
    const struct blob_map *blobs; /* if not NULL, only pixels of `blob` qualify */
    int blob;
};

struct corner_feature {
    int x, y;
    float slope; /* grey levels a pixel, in the direction that has the least; 0 for no corner */
};

#ifndef __CUDACC__
#include "gpu/points/cpu/corners.h"
#endif

/* The smaller eigenvalue of summed central differences: 4 * CORNER_SAMPLES slopes squared. */
LANE_FN float corner_strength(const struct plane *plane, int x, int y, int spacing)
{
#ifndef __CUDACC__
    if (spacing == 1 && corner_is_inside(plane, x, y))
        return inner_corner_strength(plane, x, y);
#endif
    int xx = 0, xy = 0, yy = 0, stride = plane->stride;
    for (int down = -CORNER_RADIUS; down <= CORNER_RADIUS; down++) {
        int row = 1 + clamp_index(y + down * spacing - 1, plane->height - 2);
        for (int across = -CORNER_RADIUS; across <= CORNER_RADIUS; across++) {
            int column = 1 + clamp_index(x + across * spacing - 1, plane->width - 2);
            const uint8_t *pixel = plane->data + row * stride + column;
            int slope_x = pixel[1] - pixel[-1], slope_y = pixel[stride] - pixel[-stride];
            xx += slope_x * slope_x;
            xy += slope_x * slope_y;
            yy += slope_y * slope_y;
        }
    }
    return smaller_eigenvalue((float)xx, (float)xy, (float)yy);
}

LANE_FN struct corner_feature corner_candidate(struct vision_box box, int index)
{
    struct corner_feature corner = {
        box.x + box.width * (2 * (index % CORNER_TRIES) + 1) / (2 * CORNER_TRIES),
        box.y + box.height * (2 * (index / CORNER_TRIES) + 1) / (2 * CORNER_TRIES), 0};
    return corner;
}

LANE_FN struct corner_feature corner_pick(const struct corner_search *search)
{
    int best = 0;
    TEAM_FOR (index, CORNER_CANDIDATES) {
        struct corner_feature at = corner_candidate(search->box, index);
        if (search->blobs && blob_at(search->blobs, at.x, at.y) != search->blob)
            continue;
        float strength = corner_strength(search->plane, at.x >> search->level,
                                         at.y >> search->level, search->spacing);
        int key = (int)strength * CORNER_CANDIDATES + index;
        best = key > best ? key : best;
    }
    best = team_max(best);
    struct corner_feature corner = corner_candidate(search->box, best % CORNER_CANDIDATES);
    int strength = best / CORNER_CANDIDATES;
    corner.slope = sqrtf((float)strength / (4 * CORNER_SAMPLES));
    return corner;
}
