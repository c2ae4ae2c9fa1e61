/* People who merge into one blob. Each keeps its size, and looks near its prediction for the
 * place where it best explains the foreground that the others leave, by shape and by colour. */
#include "daemon/scene/tracking/groups.h"
#include "daemon/scene/tracking/outline.h"

enum {
    GRID_COLUMNS = 5,
    GRID_ROWS = 2 * APPEARANCE_BANDS,
    KEPT_STRIPS = 16,
};

/* How surely an object fills a column of its box: the middle is filled, the sides may be. */
static float body_share(struct box box, float x)
{
    return clamped(1 - 2 * (fabsf(2 * (x - box.x) / box.width - 1) - tuning.crowd_core), 0, 1);
}

/* gcc would unroll so short a loop, and then not vectorise it. */
#define EACH_ROW(row) _Pragma("GCC unroll 4") for (int(row) = 0; (row) < GRID_ROWS; (row)++)

/* A column of cells at the grid's rows. */
struct strip {
    int cell;
    float foreground[GRID_ROWS], alike[GRID_ROWS];
};

/* Samples one member's box on a grid, a whole column at a time so that the compiler can use
 * vectors. The places that it tries are mostly less than a cell apart, and so share strips. */
struct fitter {
    const struct crowd *crowd;
    const struct vision_cells *cells;
    int member;
    float per_side;
    float look[3][GRID_ROWS], look_weight[GRID_ROWS];
    /* For a box whose top is here. */
    float top;
    int first_cells[GRID_ROWS];
    float inside[GRID_ROWS], beside[MAX_CROWD][GRID_ROWS]; /* the picture, and each other: 1 or 0 */
    struct strip strips[KEPT_STRIPS];
};

static void start_fitter(struct fitter *fitter, const struct crowd *crowd, int member,
                         const struct vision_cells *cells)
{
    fitter->crowd = crowd;
    fitter->cells = cells;
    fitter->member = member;
    fitter->per_side = 1 / (float)cells->side;
    fitter->top = NAN;
    const struct appearance *look = &crowd->members[member]->appearance;
    EACH_ROW (row) {
        int band = row * APPEARANCE_BANDS / GRID_ROWS;
        for (int c = 0; c < 3; c++)
            fitter->look[c][row] = look->colour[band].channel[c];
        fitter->look_weight[row] = tuning.crowd_colour * look->weight[band];
    }
}

static void lay_out_rows(struct fitter *fitter, struct box box)
{
    const struct vision_cells *cells = fitter->cells;
    float heights[GRID_ROWS], per_side = fitter->per_side, rows = (float)cells->height;
    int width = cells->width;
    EACH_ROW (row) {
        heights[row] = box.y + ((float)row + 0.5f) / GRID_ROWS * box.height;
        float cell = heights[row] * per_side;
        fitter->inside[row] = (cell >= 0) & (cell < rows) ? 1 : 0;
        fitter->first_cells[row] = (int)clamped(cell, 0, rows - 1) * width;
    }
    for (int other = 0; other < fitter->crowd->count; other++) {
        struct box body = fitter->crowd->boxes[other];
        EACH_ROW (row)
            fitter->beside[other][row] =
                (heights[row] >= body.y) & (heights[row] <= box_bottom(body)) ? 1 : 0;
    }
    for (int i = 0; i < KEPT_STRIPS; i++)
        fitter->strips[i].cell = NOTHING;
    fitter->top = box.y;
}

static const struct strip *strip_at(struct fitter *fitter, int cell)
{
    struct strip *strip = &fitter->strips[cell % KEPT_STRIPS];
    if (strip->cell == cell)
        return strip;
    strip->cell = cell;
    const struct vision_cells *cells = fitter->cells;
    const uint8_t *foreground = cells->foreground + cell, *brightness = cells->brightness + cell;
    bool grey = !cells->colour[0];
    const uint8_t *blue = grey ? brightness : cells->colour[0] + cell;
    const uint8_t *red = grey ? brightness : cells->colour[1] + cell;
    uint32_t samples[GRID_ROWS], kept = grey ? 0xff0000ff : UINT32_MAX;
    EACH_ROW (row) {
        int at = fitter->first_cells[row];
        samples[row] =
            brightness[at] | blue[at] << 8 | red[at] << 16 | (uint32_t)foreground[at] << 24;
    }
    EACH_ROW (row) {
        struct colour known, seen;
        for (int c = 0; c < 3; c++) {
            known.channel[c] = fitter->look[c][row];
            seen.channel[c] = (float)(int)((samples[row] & kept) >> 8 * c & 255);
        }
        strip->foreground[row] =
            (float)(int)(samples[row] >> 24) * (1.0f / 255) * fitter->inside[row];
        strip->alike[row] = fitter->look_weight[row] * (0.5f - colour_difference(known, seen));
    }
    return strip;
}

struct fit {
    float score;
    float own; /* the share of the box that holds foreground which no other member covers */
};

/* Neither the other members nor the size of the box may have changed since start_fitter(). */
static struct fit try_place(struct fitter *fitter, struct box box)
{
    const struct crowd *crowd = fitter->crowd;
    if (box.y != fitter->top)
        lay_out_rows(fitter, box);
    float scores[GRID_ROWS] = {0}, owns[GRID_ROWS] = {0};
    for (int i = 0; i < GRID_COLUMNS; i++) {
        float x = box.x + ((float)i + 0.5f) / GRID_COLUMNS * box.width;
        float cell = x * fitter->per_side;
        if (!(cell >= 0 && cell < (float)fitter->cells->width))
            continue;
        const struct strip *strip = strip_at(fitter, (int)cell);
        float in_front[GRID_ROWS] = {0}, behind[GRID_ROWS] = {0}, own_share = body_share(box, x);
        for (int other = 0; other < crowd->count; other++) {
            if (other == fitter->member)
                continue;
            float share = body_share(crowd->boxes[other], x);
            float *cover = other < fitter->member ? in_front : behind;
            EACH_ROW (row)
                cover[row] = greater(cover[row], share * fitter->beside[other][row]);
        }
        EACH_ROW (row) {
            float foreground = strip->foreground[row] * own_share;
            float anywhere = greater(in_front[row], behind[row]);
            owns[row] += foreground * (1 - anywhere);
            scores[row] += foreground * (1 - (1 - tuning.crowd_shared) * anywhere +
                                         strip->alike[row] * (1 - in_front[row]));
        }
    }
    struct fit fit = {0};
    for (int row = 0; row < GRID_ROWS; row += 4) {
        fit.score += (scores[row] + scores[row + 1]) + (scores[row + 2] + scores[row + 3]);
        fit.own += (owns[row] + owns[row + 1]) + (owns[row + 2] + owns[row + 3]);
    }
    fit.score /= GRID_ROWS * GRID_COLUMNS;
    fit.own /= GRID_ROWS * GRID_COLUMNS;
    return fit;
}

static struct box kept_inside(struct box box, struct box extent)
{
    if (box.width < extent.width)
        box.x = clamped(box.x, extent.x, box_right(extent) - box.width);
    if (box.height < extent.height)
        box.y = clamped(box.y, extent.y, box_bottom(extent) - box.height);
    return box;
}

static bool same_place(struct box a, struct box b)
{
    return a.x == b.x && a.y == b.y;
}

/* Searches across, then up and down. */
static void improve(struct crowd *crowd, int member, struct box predicted, int steps,
                    const struct tracking_frame *frame)
{
    struct box *fitted = &crowd->boxes[member];
    float unit = tuning.crowd_reach * box_size(predicted) * sqrtf(frame->elapsed_s);
    struct fitter fitter;
    start_fitter(&fitter, crowd, member, &frame->motion->cells);
    float best = -INFINITY;
    for (int axis = 0; axis < 2; axis++) {
        struct box start = *fitted, last = {.x = NAN};
        float start_score = best;
        best = -INFINITY;
        for (int step = -steps; step <= steps; step++) {
            struct box box = start;
            *(axis ? &box.y : &box.x) +=
                (float)step * unit * (axis ? tuning.crowd_down : tuning.crowd_across);
            box = kept_inside(box, crowd->extent);
            if (same_place(box, last))
                continue;
            last = box;
            float strayed = point_distance(box_centre(box), box_centre(predicted)) / unit;
            float score =
                axis && same_place(box, start)
                    ? start_score
                    : try_place(&fitter, box).score - tuning.crowd_prediction * strayed * strayed;
            if (score > best) {
                best = score;
                *fitted = box;
            }
        }
    }
}

/* Every side of the blob is a side of one of its members. */
static void reach_sides(struct crowd *crowd)
{
    for (int side = 0; side < 4; side++) {
        struct box *nearest = NULL;
        float least = INFINITY;
        for (int i = 0; i < crowd->count; i++) {
            struct box *box = &crowd->boxes[i];
            float gaps[] = {box->x - crowd->extent.x, box_right(crowd->extent) - box_right(*box),
                            box->y - crowd->extent.y, box_bottom(crowd->extent) - box_bottom(*box)};
            if (gaps[side] < least) {
                least = gaps[side];
                nearest = box;
            }
        }
        /* A wide gap is somebody who has no track. */
        if (nearest && least > 0 && least < tuning.crowd_gap * box_size(*nearest))
            *(side < 2 ? &nearest->x : &nearest->y) +=
                (side % 2 ? least : -least) * tuning.crowd_pull;
    }
}

/* A head or foot that no other member is near shows how tall a member is. */
static void refit_height(struct crowd *crowd, int member, const struct tracking_frame *frame)
{
    struct box *box = &crowd->boxes[member];
    struct box column = {box->x + box->width / 4, crowd->extent.y, box->width / 2,
                         crowd->extent.height};
    for (int other = 0; other < crowd->count; other++)
        if (other != member && box_overlap(column, crowd->boxes[other]) > 0)
            return;
    column = outline_trim(&frame->motion->cells, column);
    float rate = blend_rate(frame->elapsed_s, tuning.refit_s);
    float aspect = box->width / box->height;
    blend(&box->y, column.y, rate);
    blend(&box->height, column.height, rate);
    *box = box_around(box_centre(*box), box->height * aspect, box->height);
}

void crowd_divide(struct crowd *crowd, const struct tracking_frame *frame)
{
    for (int i = 0; i < crowd->count; i++)
        crowd->boxes[i] = crowd->members[i]->box;
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < crowd->count; i++)
            improve(crowd, i, crowd->members[i]->box, round == 0 ? 3 : 1, frame);
    }
    reach_sides(crowd);
    for (int i = 0; i < crowd->count; i++)
        refit_height(crowd, i, frame);
    /* Two tracks on one person cover each other. The one that had it first keeps it. */
    int holder = 0;
    bool all_hidden = true;
    for (int i = 0; i < crowd->count; i++) {
        struct fitter fitter;
        start_fitter(&fitter, crowd, i, &frame->motion->cells);
        crowd->hidden[i] = try_place(&fitter, crowd->boxes[i]).own <= tuning.distinct_share;
        all_hidden &= crowd->hidden[i];
        if (crowd->members[i]->distinct_s > crowd->members[holder]->distinct_s)
            holder = i;
    }
    if (all_hidden)
        crowd->hidden[holder] = false;
}
