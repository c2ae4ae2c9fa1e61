/* One frame as the tracker sees it, and boxes on its cells. Positions are analysed pixels. */
#pragma once

#include "daemon/scene/boxes.h"
#include "daemon/scene/looks.h"
#include "daemon/scene/tracking/tuning.h"
#include "gpu/vision.h"

enum {
    MAX_TRACKS = TRACKS_MAX_OBJECTS,
    MAX_DETECTIONS = VISION_MAX_BLOBS + 64,
    NOTHING = -1,  /* in place of an index */
    BORDER_PX = 2, /* masks may stop this far short of the picture's edge */
};

struct tracking_frame {
    const struct vision_motion_result *motion;
    const uint8_t *ignored_cells; /* not 0 where the mask is kept empty, whatever moves */
    double now_s, previous_s;
    float elapsed_s;         /* above 0 */
    bool slept;              /* it counts for all of that time */
    float strictness;        /* scales what is asked of a candidate: 1 at the default sensitivity */
    bool damaged;            /* nothing is confirmed in a corrupt picture, */
    bool blinded;            /* nor while the whole view is changing */
    struct point shake_step; /* how far the whole picture moved since the previous frame */
    bool classifying;        /* looks may be asked for */
    int answer_count;
    const struct look_answer *answers;
};

static inline struct box blob_box(const struct vision_blob *blob)
{
    return (struct box){(float)blob->box.x, (float)blob->box.y, (float)blob->box.width,
                        (float)blob->box.height};
}

static inline struct point point_position(const struct vision_point *point)
{
    return (struct point){point->x, point->y};
}

/* One length for a box: the side of the square of its area. */
static inline float box_size(struct box box)
{
    return sqrtf(box.width * box.height);
}

static inline bool box_upright(struct box box)
{
    return box.height > tuning.upright * box.width;
}

static inline bool box_at_border(struct box box, const struct vision_motion_result *motion)
{
    return box.x < BORDER_PX || box.y < BORDER_PX ||
           box_right(box) > (float)(motion->width - BORDER_PX) ||
           box_bottom(box) > (float)(motion->height - BORDER_PX);
}

/* The space between two boxes along each axis; 0 where they overlap on it. */
static inline struct point box_gap(struct box a, struct box b)
{
    return (struct point){greater(greater(a.x - box_right(b), b.x - box_right(a)), 0),
                          greater(greater(a.y - box_bottom(b), b.y - box_bottom(a)), 0)};
}

/* What both ends of a length did: a change of size is no move. */
static inline float common_move(float near, float far)
{
    return near * far > 0 ? copysignf(lesser(fabsf(near), fabsf(far)), near) : 0;
}

/* How far `from` must move to hold `to`, or to be held by it. */
static inline struct point box_shift(struct box from, struct box to)
{
    return (struct point){common_move(to.x - from.x, box_right(to) - box_right(from)),
                          common_move(to.y - from.y, box_bottom(to) - box_bottom(from))};
}

/* The cells whose centres a box covers, as half-open ranges; may be empty. */
struct cell_range {
    int left, top, right, bottom;
};

static inline struct cell_range cells_under(struct box box, const struct vision_cells *cells)
{
    float side = (float)cells->side, width = (float)cells->width, height = (float)cells->height;
    return (struct cell_range){(int)clamped(box.x / side + 0.5f, 0, width),
                               (int)clamped(box.y / side + 0.5f, 0, height),
                               (int)clamped(box_right(box) / side + 0.5f, 0, width),
                               (int)clamped(box_bottom(box) / side + 0.5f, 0, height)};
}

/* The step through a range that visits about `samples` cells: a bound on the cost of big boxes. */
static inline int cell_stride(struct cell_range range, int samples)
{
    return 1 + (int)sqrtf((float)((range.right - range.left) * (range.bottom - range.top)) /
                          (float)samples);
}
