#include "daemon/camera/view_match.h"

#include <math.h>

enum {
    SIDE = 48,            /* cells */
    SAMPLES_PER_SIDE = 4, /* of a cell */
    SAMPLES = SIDE * SAMPLES_PER_SIDE,
    CAPTION_MARGIN = SIDE / 8,
};

/* In grey levels. What is darker is a privacy area; and steeper edges count no more, or a caption
 * would outweigh the scene. */
static const float BLACK = 4, STEEPEST = 12;
/* Of the squared steps, for each cell, below which a picture is blank. */
static const float NOISE = 0.1F;
static const float MATCH = 0.65F, SCALE_STEP = 1.02F;

/* Mean brightness; NAN where a cell is hidden, or outside the frame. */
struct coarse_picture {
    float cells[SIDE][SIDE];
};

static float sample(const struct vision_frame *frame, const struct placement *placement,
                    struct point scale, int column, int row)
{
    struct point at = {0.5F + (((float)column + 0.5F) / SAMPLES - 0.5F) * scale.x,
                       0.5F + (((float)row + 0.5F) / SAMPLES - 0.5F) * scale.y};
    if (at.x <= 0 || at.x >= 1 || at.y <= 0 || at.y >= 1)
        return NAN;
    at.x /= placement->is_pair ? 2 : 1;
    if (placement->turn.transposed)
        FFSWAP(float, at.x, at.y);
    const struct vision_plane *luma = &frame->planes[0];
    ptrdiff_t x = FFMIN((int)(at.x * (float)luma->width), luma->width - 1);
    ptrdiff_t y = FFMIN((int)(at.y * (float)luma->height), luma->height - 1);
    x = placement->turn.flipped_x ? luma->width - 1 - x : x;
    y = placement->turn.flipped_y ? luma->height - 1 - y : y;
    float level = luma->data[y * luma->stride_bytes + x * luma->step_bytes];
    level = frame->limited_range ? (level - 16) * 255 / 219 : level;
    return level > BLACK ? level : NAN;
}

static void read_coarse(const struct vision_frame *frame, const struct placement *placement,
                        struct point scale, struct coarse_picture *out)
{
    *out = (struct coarse_picture){0};
    for (int row = 0; row < SAMPLES; row++)
        for (int column = 0; column < SAMPLES; column++)
            out->cells[row / SAMPLES_PER_SIDE][column / SAMPLES_PER_SIDE] +=
                sample(frame, placement, scale, column, row) /
                (SAMPLES_PER_SIDE * SAMPLES_PER_SIDE);
}

/* Of the steps from each cell to the one at (dx, dy) from it: 1 if they are the same. */
static float edge_likeness(const struct coarse_picture *a, const struct coarse_picture *b, int dx,
                           int dy, int margin)
{
    int side = SIDE - 2 * margin;
    float products = 0, squares = NOISE * (float)(side * side);
    for (int y = margin; y < margin + side - dy; y++) {
        for (int x = margin; x < margin + side - dx; x++) {
            float first = a->cells[y + dy][x + dx] - a->cells[y][x];
            float second = b->cells[y + dy][x + dx] - b->cells[y][x];
            if (isnan(first + second))
                continue;
            first = av_clipf(first, -STEEPEST, STEEPEST);
            second = av_clipf(second, -STEEPEST, STEEPEST);
            products += first * second;
            squares += first * first + second * second;
        }
    }
    return 2 * products / squares;
}

/* Each way apart, because a horizon stays in place however the width is scaled. */
static bool edges_match(const struct coarse_picture *a, const struct coarse_picture *b, int margin)
{
    return edge_likeness(a, b, 1, 0, margin) >= MATCH && edge_likeness(a, b, 0, 1, margin) >= MATCH;
}

/* A camera puts its captions in the same place whatever a stream shows, and at night they may be
 * the only edges. So the middle must match by itself too. */
static bool matches_at(const struct coarse_picture *drawn, const struct vision_frame *shown,
                       const struct placement *placement, struct point scale)
{
    struct coarse_picture other;
    read_coarse(shown, placement, scale, &other);
    return edges_match(drawn, &other, 0) && edges_match(drawn, &other, CAPTION_MARGIN);
}

bool views_match(const struct image *picture, const struct vision_frame *shown,
                 const struct framer *framer)
{
    struct vision_frame frame = {
        .planes = {{picture->planes[0], picture->width, picture->height, picture->width, 1}}};
    struct coarse_picture drawn;
    read_coarse(&frame, &(struct placement){0}, (struct point){1, 1}, &drawn);
    struct placement placements[MAX_PLACEMENTS];
    int count = framer_placements(framer, placements);
    for (const struct placement *each = placements; each < placements + count; each++) {
        if (matches_at(&drawn, shown, each, (struct point){1, 1}))
            return true;
        double span = each->wider.most / each->wider.least;
        int steps = (int)ceil(log(span) / logf(SCALE_STEP));
        for (int step = 0; steps && step <= steps; step++) {
            float wider = (float)(each->wider.least * pow(span, (double)step / steps));
            if (matches_at(&drawn, shown, each, (struct point){wider, 1}) ||
                matches_at(&drawn, shown, each, (struct point){1, 1 / wider}))
                return true;
        }
    }
    return false;
}
