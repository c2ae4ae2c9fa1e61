#include "daemon/scene/view.h"

#include "daemon/scene/boxes.h"
#include "daemon/scene/median.h"

#include <stdlib.h>
#include <string.h>

enum {
    BLOCK = 8,
    BLOCKS = VIEW_SIZE / (BLOCK * BLOCK),
    MIN_TEXTURED_BLOCKS = 6,
};

static const float TEXTURED_STEP = 1.2f;   /* grey levels between neighbours, root mean square */
static const float LEAST_FAR_RATIO = 1.6f; /* noise has 1 to 1.3, and open water 2 */
static const float MAX_HUE_DEVIATION = 3;
static const float MATCHING_CORRELATION = 0.5f;

_Static_assert(BLOCKS <= 8 * sizeof(hidden_blocks), "a block is a bit");

static hidden_blocks block_at(int x, int y)
{
    return (hidden_blocks)1 << (y / BLOCK * (VIEW_WIDTH / BLOCK) + x / BLOCK);
}

hidden_blocks view_blocks_under(const struct polygon *area)
{
    uint8_t covered[VIEW_SIZE] = {0};
    polygon_cover(area, covered, VIEW_WIDTH, VIEW_HEIGHT);
    hidden_blocks hidden = 0;
    for (int i = 0; i < VIEW_SIZE; i++)
        hidden |= covered[i] ? block_at(i % VIEW_WIDTH, i / VIEW_WIDTH) : 0;
    return hidden;
}

bool view_hides(hidden_blocks hidden, int x, int y)
{
    return hidden && (hidden & block_at(x, y));
}

/* How much of cell `cell` lies in pixel `index` of the view, along an axis that has `cells` cells
 * and `pixels` pixels. A whole pixel weighs `cells`. */
static int weight_of(int cell, int cells, int index, int pixels)
{
    int start = cell * pixels > index * cells ? cell * pixels : index * cells;
    int end = (cell + 1) * pixels < (index + 1) * cells ? (cell + 1) * pixels : (index + 1) * cells;
    return end - start;
}

/* Adds one row of cells to running column sums. Detail is the Laplacian's magnitude, which, unlike
 * the gradient's, falls when an edge is blurred. A weight is at most VIEW_HEIGHT, so the products
 * fit 16 bits, which every vector unit multiplies well. */
static void add_row(const struct vision_cells *cells, int y, uint16_t weight,
                    uint32_t *restrict brightness, uint32_t *restrict detail)
{
    int width = cells->width;
    const uint8_t *row = cells->brightness + (size_t)y * width;
    const uint8_t *above = y > 0 ? row - width : row;
    const uint8_t *below = y + 1 < cells->height ? row + width : row;
    for (int x = 0; x < width; x++)
        brightness[x] += (uint16_t)(weight * row[x]);
    for (int x = 1; x < width - 1; x++) {
        int16_t laplacian = (int16_t)(4 * row[x] - row[x - 1] - row[x + 1] - above[x] - below[x]);
        int16_t negated = (int16_t)-laplacian;
        detail[x] += (uint16_t)(weight * (laplacian > negated ? laplacian : negated));
    }
}

/* A pixel is the difference of the running total at its two sides, so that may wrap around.
 * `columns` ends with a spare 0. */
static void shrink_row(const uint32_t *columns, int width, float share, float *out)
{
    uint32_t totals[VISION_MAX_CELLS + 1], total = 0, left = 0;
    for (int cell = 0; cell <= width; total += columns[cell++])
        totals[cell] = total;
    for (unsigned x = 0; x < VIEW_WIDTH; x++) {
        unsigned side = (x + 1) * width, cell = side / VIEW_WIDTH;
        uint32_t right = totals[cell] * VIEW_WIDTH + columns[cell] * (side % VIEW_WIDTH);
        out[x] = (float)(int32_t)(right - left) * share;
        left = right;
    }
}

void view_take(struct view *view, const struct vision_cells *cells)
{
    int width = cells->width, height = cells->height;
    view->cell_count = width * height;
    float share = 1.0f / (float)view->cell_count;
    for (int y = 0; y < VIEW_HEIGHT; y++) {
        uint32_t brightness[VISION_MAX_CELLS + 1] = {0}, detail[VISION_MAX_CELLS + 1] = {0};
        for (int row = y * height / VIEW_HEIGHT; row * VIEW_HEIGHT < (y + 1) * height; row++)
            add_row(cells, row, weight_of(row, height, y, VIEW_HEIGHT), brightness, detail);
        shrink_row(brightness, width, share, &view->brightness[y * VIEW_WIDTH]);
        shrink_row(detail, width, share, &view->detail[y * VIEW_WIDTH]);
    }
}

void view_learn(struct view *reference, const struct view *view, float rate)
{
    float detail_rate = reference->cell_count == view->cell_count ? rate : 1;
    reference->cell_count = view->cell_count;
    for (int i = 0; i < VIEW_SIZE; i++) {
        blend(&reference->brightness[i], view->brightness[i], rate);
        blend(&reference->detail[i], view->detail[i], detail_rate);
    }
}

static struct point step_at(const struct view *view, int index)
{
    const float *at = &view->brightness[index];
    return (struct point){at[1] - at[0], at[VIEW_WIDTH] - at[0]};
}

/* A block's last row and column serve only as neighbours. */
enum {
    INNER = BLOCK - 1,
    INNER_COUNT = INNER * INNER
};

/* Blocks are summed down whole columns, which vectors do at once. */
static float inner_mean(const float columns[BLOCK])
{
    float sum = 0;
    for (int x = 0; x < INNER; x++)
        sum += columns[x];
    return sum / INNER_COUNT;
}

static float deviation(const float *corner)
{
    float sums[BLOCK] = {0}, squares[BLOCK] = {0};
    for (int y = 0; y < INNER; y++) {
#pragma GCC unroll 2
        for (int x = 0; x < BLOCK; x++) {
            float value = corner[y * VIEW_WIDTH + x] - *corner;
            sums[x] += value;
            squares[x] += value * value;
        }
    }
    float mean = inner_mean(sums);
    return sqrtf(greater(inner_mean(squares) - mean * mean, 0)) + 0.01f;
}

static float step_product(const struct view *a, const struct view *b, int corner)
{
    float sums[BLOCK] = {0};
    for (int y = 0; y < INNER; y++) {
#pragma GCC unroll 2
        for (int x = 0; x < BLOCK; x++) {
            int index = corner + y * VIEW_WIDTH + x;
            struct point first = step_at(a, index), second = step_at(b, index);
            sums[x] += first.x * second.x + first.y * second.y;
        }
    }
    return inner_mean(sums);
}

/* The median of `values` over the half of the blocks with the larger `merits`. */
static float median_of_best(float *values, const float *merits, int count)
{
    float sorted[BLOCKS];
    memcpy(sorted, merits, count * sizeof *merits);
    float least = median(sorted, count);
    int kept = 0;
    for (int i = 0; i < count; i++) {
        if (merits[i] >= least)
            values[kept++] = values[i];
    }
    return median(values, kept);
}

/* In any scene, distant pixels differ more than neighbours do. In noise they differ as much. */
bool view_is_noise(const struct view *view, hidden_blocks hidden)
{
    enum {
        FAR = VIEW_WIDTH / 4,
        SAMPLES = VIEW_HEIGHT * FAR,
    };
    float near[SAMPLES], far[SAMPLES];
    int count = 0;
    for (int i = 0; i < SAMPLES; i++) {
        int x = i % FAR * 3, y = i / FAR;
        const float *at = &view->brightness[y * VIEW_WIDTH + x];
        near[count] = fabsf(at[1] - at[0]);
        far[count] = fabsf(at[FAR] - at[0]);
        count += !view_hides(hidden, x, y) && !view_hides(hidden, x + FAR, y);
    }
    return count > 0 && median(far, count) < LEAST_FAR_RATIO * median(near, count);
}

bool view_compare(const struct view *reference, const struct view *view, hidden_blocks hidden,
                  struct view_likeness *likeness)
{
    float correlations[BLOCKS], contrasts[BLOCKS], sharpnesses[BLOCKS], details[BLOCKS];
    int textured = 0, matched = 0;
    for (int block = 0; block < BLOCKS; block++) {
        int columns = VIEW_WIDTH / BLOCK;
        int corner = (block / columns * VIEW_WIDTH + block % columns) * BLOCK;
        float energy = step_product(reference, reference, corner);
        if (hidden >> block & 1 || energy < TEXTURED_STEP * TEXTURED_STEP)
            continue;
        correlations[textured] = step_product(reference, view, corner) /
                                 sqrtf(energy * step_product(view, view, corner) + 1e-6f);
        /* Of either sign: under infrared, leaves and some paints turn from dark to bright. */
        matched += fabsf(correlations[textured]) > MATCHING_CORRELATION;
        contrasts[textured] =
            deviation(&view->brightness[corner]) / deviation(&reference->brightness[corner]);
        /* Noise raises detail evenly; only edges make it vary. */
        details[textured] = deviation(&reference->detail[corner]);
        /* The detail of a dark reference is mostly noise, which more light does not multiply. */
        sharpnesses[textured] =
            deviation(&view->detail[corner]) / details[textured] / lesser(contrasts[textured], 1);
        textured++;
    }
    if (textured < MIN_TEXTURED_BLOCKS)
        return false;
    bool same_grid = reference->cell_count == view->cell_count;
    *likeness = (struct view_likeness){
        .matched = (float)matched / (float)textured,
        .correlation = median(correlations, textured),
        .contrast = median(contrasts, textured),
        .sharpness = same_grid ? median_of_best(sharpnesses, details, textured) : 1,
    };
    return true;
}

/* Each cell counts for little, and the foreground only when it is most of the picture, so that one
 * red van does not colour a grey scene. */
float view_colourfulness(const struct vision_cells *cells, hidden_blocks hidden)
{
    enum {
        SAMPLES = 509
    };
    int count = cells->width * cells->height, chosen[SAMPLES], chosen_count = 0;
    for (int anywhere = 0; anywhere < 2 && chosen_count < SAMPLES / 3; anywhere++) {
        chosen_count = 0;
        for (int i = 0; i < SAMPLES; i++) {
            int cell = i * count / SAMPLES;
            if (hidden && view_hides(hidden, cell % cells->width * VIEW_WIDTH / cells->width,
                                     cell / cells->width * VIEW_HEIGHT / cells->height))
                continue;
            if (anywhere || cells->foreground[cell] == 0)
                chosen[chosen_count++] = cell;
        }
    }
    float spread = 0, values[SAMPLES];
    for (int channel = 0; channel < 2 && cells->colour[channel] && chosen_count > 0; channel++) {
        for (int i = 0; i < chosen_count; i++)
            values[i] = cells->colour[channel][chosen[i]];
        float tint = median(values, chosen_count);
        for (int i = 0; i < chosen_count; i++)
            spread += lesser(fabsf(values[i] - tint), MAX_HUE_DEVIATION) / (float)chosen_count;
    }
    return spread;
}
