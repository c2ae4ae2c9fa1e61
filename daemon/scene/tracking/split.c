/* Two things in one group of blobs, before each has a track of its own. */
#include "daemon/scene/tracking/groups.h"

#include <sys/param.h>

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

/* The lines of cells that a cut may follow. */
struct lines {
    struct cell_range range;
    struct side columns[VISION_MAX_CELLS], rows[VISION_MAX_CELLS];
};

/* Without branches, as an outline is hard to foresee. */
static void measure_lines(const struct vision_cells *cells, struct box box, struct lines *out)
{
    struct cell_range range = out->range = cells_under(box, cells);
    int16_t areas[VISION_MAX_CELLS], firsts[VISION_MAX_CELLS], lasts[VISION_MAX_CELLS];
    for (int x = range.left; x < range.right; x++) {
        areas[x] = lasts[x] = 0;
        firsts[x] = VISION_MAX_CELLS;
    }
    for (int y = range.top; y < range.bottom; y++) {
        const uint8_t *row = cells->foreground + (size_t)y * cells->width;
        int16_t area = 0, first = VISION_MAX_CELLS, last = 0;
        for (int x = range.left; x < range.right; x++) {
            int16_t set = row[x] >> 7, unset = (1 - set) * VISION_MAX_CELLS;
            areas[x] += set;
            firsts[x] = MIN(firsts[x], (int16_t)(y + unset));
            lasts[x] = MAX(lasts[x], (int16_t)(y - unset));
            area += set;
            first = MIN(first, (int16_t)(x + unset));
            last = MAX(last, (int16_t)(x - unset));
        }
        out->rows[y - range.top] = (struct side){area, area, first, last};
    }
    for (int x = range.left; x < range.right; x++)
        out->columns[x - range.left] = (struct side){areas[x], areas[x], firsts[x], lasts[x]};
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
static float cut_by_outline(struct box box, bool across, bool keep_bridges, const struct lines *all,
                            int cell_side, struct box parts[2])
{
    struct cell_range range = all->range;
    int count = across ? range.bottom - range.top : range.right - range.left, best = 0;
    const struct side *lines = across ? all->rows : all->columns;
    struct side later[VISION_MAX_CELLS + 1];
    struct side earlier = later[count] = (struct side){.first = VISION_MAX_CELLS};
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
    cut(box, across, at * (float)cell_side, parts);
    return least;
}

bool split_box(struct box box, bool confirmed, const struct vision_cells *cells,
               struct box parts[2])
{
    struct lines lines;
    measure_lines(cells, box, &lines);
    struct box stacked[2];
    float down = cut_by_outline(box, false, confirmed, &lines, cells->side, parts);
    float across = cut_by_outline(box, true, false, &lines, cells->side, stacked);
    for (int i = 0; i < 2 && across < down; i++)
        parts[i] = stacked[i];
    return lesser(down, across) < tuning.split_limit;
}
