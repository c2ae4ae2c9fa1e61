#include "daemon/scene/rules/ignore.h"

#include "daemon/scene/rules/judge.h"

#include <math.h>

/* The area is cut out of the mask, so the box of whoever stands in it ends at its edge. */
static const float EDGE_MARGIN = 0.015F;
/* Somebody close by may stand below the picture, with only the legs behind a timestamp. So the
 * area must begin within this share of the way from the box's top to the picture's bottom. */
static const float MAX_SHOWN_SHARE = 2.0F / 3;

bool ignore_hides(const struct rule *area, struct box box)
{
    struct point foot = standing_point(box);
    float ground = fminf(foot.y + EDGE_MARGIN, 1);
    float lowest_edge = box.y + MAX_SHOWN_SHARE * (1 - box.y);
    return (polygon_contains(&area->shape, foot) ||
            polygon_contains(&area->shape, (struct point){foot.x, ground})) &&
           (ground <= lowest_edge ||
            polygon_contains(&area->shape, (struct point){foot.x, lowest_edge}));
}

void ignore_apply(const struct rule *area, struct scene_object *object)
{
    if (!ignore_hides(area, object->record.box))
        return;
    object->ignored = true;
    object->travelled = object->moving = false;
}
