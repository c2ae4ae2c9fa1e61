#include "daemon/scene/rules/ignore.h"

#include "daemon/scene/rules/judge.h"

/* The area is cut out of the mask, so whatever sticks out of it is still an object. */
bool ignore_hides(const struct rule *area, struct box box)
{
    struct point foot = standing_point(box);
    float y = box_centre(box).y;
    const struct point outline[] = {foot, {foot.x, box.y}, {box.x, y}, {box.x + box.width, y}};
    for (size_t i = 0; i < sizeof outline / sizeof *outline; i++)
        if (!polygon_contains(&area->shape, outline[i]))
            return false;
    return true;
}
