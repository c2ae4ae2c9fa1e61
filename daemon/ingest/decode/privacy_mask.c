#include "daemon/ingest/decode/privacy_mask.h"

#include <stdlib.h>
#include <string.h>

/* Cameras' pictures have one of these shapes, or one between. */
static const double NARROW = 4.0 / 3, WIDE = 16.0 / 9;
/* Recorders halve one side, and no more. */
static const double MOST_SQUEEZE = 2;

struct cell_grid {
    int width, height; /* of the picture, in pixels */
    int columns, rows;
    uint8_t *cells;
};

bool decoded_view_equal(const struct decoded_view *a, const struct decoded_view *b)
{
    return a->width == b->width && a->height == b->height && a->aspect == b->aspect &&
           a->is_stated == b->is_stated && orientation_equal(a->signalled, b->signalled) &&
           orientation_equal(a->turn, b->turn);
}

/* Whether they differ by at most this factor. */
static bool is_within(double a, double b, double factor)
{
    const double rounding = 1.02;
    return fmax(a / b, b / a) <= factor * rounding;
}

bool aspect_is_same(double a, double b)
{
    return is_within(a, b, 1);
}

static double turned_aspect(const struct decoded_view *view, struct vision_orientation turn)
{
    return turn.transposed ? 1 / view->aspect : view->aspect;
}

/* The turns that may lay the frames of `own` as the picture of `drawn` lies. */
static int list_turns(const struct decoded_view *drawn, const struct decoded_view *own,
                      struct vision_orientation turns[MAX_TURNS])
{
    /* The two are coded alike, whatever they signal; or what they signal tells them apart. */
    struct vision_orientation alike = drawn->turn;
    struct vision_orientation told = orientation_then(
        orientation_then(own->signalled, orientation_inverse(drawn->signalled)), drawn->turn);
    double wanted = turned_aspect(drawn, drawn->turn), found = turned_aspect(own, alike);
    bool alike_fits = aspect_is_same(found, wanted);
    bool told_fits = aspect_is_same(turned_aspect(own, told), wanted);
    int count = 0;
    if (alike_fits || !told_fits)
        turns[count++] = alike;
    if ((told_fits || !alike_fits) && !orientation_equal(told, alike))
        turns[count++] = told;

    /* Or one lies on its side, and does not say on which. */
    bool lies_across =
        aspect_is_same(1 / found, wanted) ||
        (is_within(1 / found, wanted, WIDE / NARROW) && !is_within(found, wanted, MOST_SQUEEZE));
    if (lies_across && !alike_fits && told.transposed == alike.transposed) {
        turns[count++] = orientation_then(alike, QUARTER_TURN);
        turns[count++] = orientation_then(alike, orientation_inverse(QUARTER_TURN));
    }
    return count;
}

static bool is_usual(double aspect)
{
    aspect = fmax(aspect, 1 / aspect);
    return aspect_is_same(aspect, NARROW) || aspect_is_same(aspect, WIDE);
}

/* A picture of an odd shape may be squeezed without saying so. */
static struct ratio_range true_aspects(double aspect, bool is_sure, bool is_portrait)
{
    if (is_sure)
        return (struct ratio_range){aspect, aspect};
    return (struct ratio_range){fmin(aspect, is_portrait ? 1 / WIDE : NARROW),
                                fmax(aspect, is_portrait ? 1 / NARROW : WIDE)};
}

/* By what factor the drawn picture may truly be wider than the other, at the same height. It takes
 * in 1, where one is the other squeezed. */
static struct ratio_range possible_crops(double drawn, bool drawn_is_stated, double own,
                                         bool own_is_stated)
{
    if (aspect_is_same(drawn, own))
        return (struct ratio_range){1, 1};
    bool drawn_is_sure = drawn_is_stated || is_usual(drawn);
    bool own_is_sure = own_is_stated || is_usual(own);
    bool is_portrait = (drawn_is_sure ? drawn : own_is_sure ? own : fmax(drawn, own)) < 1;
    struct ratio_range first = true_aspects(drawn, drawn_is_sure, is_portrait);
    struct ratio_range second = true_aspects(own, own_is_sure, is_portrait);
    return (struct ratio_range){fmin(first.least / second.most, 1),
                                fmax(first.most / second.least, 1)};
}

static struct point scaled(struct point point, struct point scale)
{
    return (struct point){0.5F + (point.x - 0.5F) * scale.x, 0.5F + (point.y - 0.5F) * scale.y};
}

/* All that an area passes over while it is scaled along one axis, about the picture's middle. */
static void cover_sweep(const struct polygon *area, struct point from, struct point to,
                        uint8_t *cells, int columns, int rows)
{
    for (int i = 0; i < area->count; i++) {
        struct point a = area->points[i], b = area->points[(i + 1) % area->count];
        struct polygon swept = {4,
                                {scaled(a, from), scaled(b, from), scaled(b, to), scaled(a, to)}};
        polygon_cover(&swept, cells, columns, rows);
    }
}

static void cover_view(const struct privacy_areas *areas, struct ratio_range wider, uint8_t *cells,
                       int columns, int rows)
{
    float least = (float)wider.least, most = (float)wider.most;
    for (const struct polygon *area = areas->shapes; area < areas->shapes + areas->count; area++) {
        polygon_cover(area, cells, columns, rows);
        if (least == most)
            continue;
        /* The two span the same height of the scene, or the same width. */
        cover_sweep(area, (struct point){least, 1}, (struct point){most, 1}, cells, columns, rows);
        cover_sweep(area, (struct point){1, 1 / least}, (struct point){1, 1 / most}, cells, columns,
                    rows);
    }
}

/* Areas are drawn on the left view. The right one shows the same things further left, by up to
 * `reach` cells. A view of an odd width ends within a cell, so each side gets one more. */
static void cover_both_views(const uint8_t *view, int view_columns, int reach, uint8_t *row,
                             int columns)
{
    for (int x = 0; x < view_columns; x++) {
        if (!view[x])
            continue;
        int right = columns - view_columns + x, first = FFMAX(right - reach - 1, columns / 2);
        row[x] = row[FFMIN(x + 1, view_columns - 1)] = 1;
        memset(row + FFMIN(first, right), 1, FFMAX(right - first, 0) + 1);
    }
}

static bool cover_pair(const struct privacy_areas *areas, struct ratio_range wider,
                       double analysed_width, struct cell_grid *grid)
{
    int view_columns = (grid->columns + 1) / 2;
    uint8_t *view = calloc(view_columns, grid->rows);
    if (!view)
        return false;
    cover_view(areas, wider, view, view_columns, grid->rows);
    int reach = (int)ceil(areas->disparities / analysed_width * view_columns * wider.most);
    for (size_t y = 0; y < (size_t)grid->rows; y++)
        cover_both_views(view + y * view_columns, view_columns, reach,
                         grid->cells + y * grid->columns, grid->columns);
    free(view);
    return true;
}

/* Of one view of a stereo pair, at which disparities are counted. */
static double analysed_width(const struct privacy_areas *areas, const struct decoded_view *drawn)
{
    int height = drawn->turn.transposed ? drawn->width : drawn->height;
    return turned_aspect(drawn, drawn->turn) / 2 * fmin(height, areas->analysis_height);
}

int privacy_placements(const struct privacy_areas *areas, const struct decoded_view *drawn,
                       const struct decoded_view *own, struct placement out[MAX_PLACEMENTS])
{
    struct vision_orientation turns[MAX_TURNS];
    int count = 0, turn_count = list_turns(drawn, own, turns), views = areas->disparities ? 2 : 1;
    for (int i = 0; i < turn_count; i++) {
        double wanted = turned_aspect(drawn, drawn->turn), found = turned_aspect(own, turns[i]);
        /* The other stream of a stereo camera may show the left view alone. */
        for (int shown = aspect_is_same(wanted, found) ? views : 1; shown <= views; shown++)
            out[count++] = (struct placement){
                possible_crops(wanted / views, drawn->is_stated, found / shown, own->is_stated),
                .is_pair = shown == 2,
                .turn = orientation_then(orientation_inverse(turns[i]), own->turn)};
    }
    return count;
}

static struct cell_grid create_grid(const struct decoded_view *view, struct vision_orientation turn)
{
    struct cell_grid grid = {.width = turn.transposed ? view->height : view->width,
                             .height = turn.transposed ? view->width : view->height};
    grid.columns = (grid.width + 1) / 2;
    grid.rows = (grid.height + 1) / 2;
    grid.cells = calloc(grid.columns, grid.rows);
    return grid;
}

static void hide_pixel(struct cell_grid *grid, int x, int y, struct vision_orientation turn)
{
    if (turn.transposed)
        FFSWAP(int, x, y);
    x = turn.flipped_x ? grid->width - 1 - x : x;
    y = turn.flipped_y ? grid->height - 1 - y : y;
    grid->cells[(size_t)(y / 2) * grid->columns + x / 2] = 1;
}

/* Pixel by pixel, because a cell lands on several where an odd side is flipped. */
static void add_turned(struct cell_grid *sum, const struct cell_grid *part,
                       struct vision_orientation turn)
{
    for (int y = 0; y < part->height; y += 2) {
        for (int x = 0; x < part->width; x += 2) {
            if (!part->cells[(size_t)(y / 2) * part->columns + x / 2])
                continue;
            for (int corner = 0; corner < 4; corner++)
                hide_pixel(sum, FFMIN(x + corner % 2, part->width - 1),
                           FFMIN(y + corner / 2, part->height - 1), turn);
        }
    }
}

static bool add_placement(const struct privacy_areas *areas, const struct decoded_view *drawn,
                          const struct decoded_view *own, struct placement placement,
                          struct cell_grid *sum)
{
    struct cell_grid part =
        create_grid(own, orientation_then(own->turn, orientation_inverse(placement.turn)));
    bool ok = part.cells != NULL;
    if (ok && placement.is_pair)
        ok = cover_pair(areas, placement.wider, analysed_width(areas, drawn), &part);
    else if (ok)
        cover_view(areas, placement.wider, part.cells, part.columns, part.rows);
    if (ok)
        add_turned(sum, &part, placement.turn);
    free(part.cells);
    return ok;
}

uint8_t *privacy_mask_create(const struct privacy_areas *areas, const struct decoded_view *drawn,
                             const struct decoded_view *own)
{
    struct placement placements[MAX_PLACEMENTS];
    int count = privacy_placements(areas, drawn, own, placements);
    struct cell_grid sum = create_grid(own, own->turn);
    for (int i = 0; i < count && sum.cells; i++) {
        if (!add_placement(areas, drawn, own, placements[i], &sum)) {
            free(sum.cells);
            return NULL;
        }
    }
    return sum.cells;
}
