/* Two things in one group of blobs, before each has a track of its own. */
#include "daemon/scene/tracking/groups.h"

enum {
    LEAST_CELLS = 12 /* on each side of a cut */
};

static void cut(struct box box, bool across, float at, struct box parts[2])
{
    parts[0] = parts[1] = box;
    if (across) {
        parts[0].height = at - box.y;
        parts[1] = (struct box){box.x, at, box.width, box_bottom(box) - at};
    } else {
        parts[0].width = at - box.x;
        parts[1] = (struct box){at, box.y, box_right(box) - at, box.height};
    }
}

/* The foreground on one side of a cut. */
struct side {
    float area, peak; /* in cells: all of it, and its fullest line */
    int first, last;  /* how far it reaches along the cut */
};

/* The lines of cells that a cut may follow: columns, or rows if it goes across. */
static void measure_lines(const struct vision_cells *cells, struct cell_range range, bool across,
                          struct side *lines)
{
    int count = across ? range.bottom - range.top : range.right - range.left;
    for (int i = 0; i < count; i++)
        lines[i] = (struct side){.first = VISION_MAX_CELLS};
    for (int y = range.top; y < range.bottom; y++) {
        const uint8_t *row = cells->foreground + (size_t)y * cells->width;
        for (int x = range.left; x < range.right; x++) {
            if (row[x] <= UINT8_MAX / 2)
                continue;
            struct side *line = &lines[across ? y - range.top : x - range.left];
            line->peak = ++line->area;
            line->last = across ? x : y;
            line->first = line->first < line->last ? line->first : line->last;
        }
    }
}

static struct side both_sides(struct side a, struct side b)
{
    return (struct side){a.area + b.area, greater(a.peak, b.peak),
                         a.first < b.first ? a.first : b.first, a.last > b.last ? a.last : b.last};
}

static float span_of(struct side side)
{
    return (float)(side.last - side.first + 1);
}

/* A good cut goes through a neck, and leaves two boxes that are much smaller than the one; or else
 * two people abreast. Returns the cost of the best along one axis, and sets `parts`. */
static float cut_by_outline(struct box box, bool across, bool keep_bridges,
                            const struct vision_cells *cells, struct box parts[2])
{
    struct cell_range range = cells_under(box, cells);
    int count = across ? range.bottom - range.top : range.right - range.left, best = 0;
    struct side lines[VISION_MAX_CELLS] = {0}, later[VISION_MAX_CELLS + 1];
    struct side earlier = later[count] = (struct side){.first = VISION_MAX_CELLS};
    measure_lines(cells, range, across, lines);
    for (int i = count - 1; i >= 0; i--)
        later[i] = both_sides(later[i + 1], lines[i]);
    float least = INFINITY, least_area = greater(tuning.split_share * later[0].area, LEAST_CELLS);
    for (int i = 0; i < count; earlier = both_sides(earlier, lines[i++])) {
        struct side rest = later[i + 1];
        /* A back, or a frame, bridges its two ends at the very top. Two things do not. */
        bool bridged = keep_bridges && lines[i].first <= later[0].first + 1;
        if (bridged || lesser(earlier.area, rest.area) < least_area)
            continue;
        float before = (float)i, after = (float)(count - i - 1);
        float room = (before * span_of(earlier) + after * span_of(rest)) /
                     ((before + after) * span_of(later[0]));
        float neck = lines[i].area / lesser(earlier.peak, rest.peak);
        bool abreast = !across && earlier.peak > tuning.split_figure * before &&
                       rest.peak > tuning.split_figure * after &&
                       lesser(before, after) > tuning.split_width * span_of(later[0]);
        float cost = room + tuning.split_neck * neck - tuning.split_abreast * (float)abreast;
        if (cost < least) {
            least = cost;
            best = i;
        }
    }
    float at = (float)((across ? range.top : range.left) + best) + 0.5f;
    cut(box, across, at * (float)cells->side, parts);
    return least;
}

bool split_box(struct box box, bool confirmed, const struct vision_cells *cells,
               struct box parts[2])
{
    struct box stacked[2];
    float down = cut_by_outline(box, false, confirmed, cells, parts);
    float across = cut_by_outline(box, true, false, cells, stacked);
    for (int i = 0; i < 2 && across < down; i++)
        parts[i] = stacked[i];
    return lesser(down, across) < tuning.split_limit;
}
