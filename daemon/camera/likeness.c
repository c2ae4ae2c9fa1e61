#include "daemon/camera/likeness.h"

#include <libavutil/common.h>

#include <math.h>

enum {
    SCENE_TILES = 4,
    SAMPLES_PER_SIDE = 4, /* of a cell */
};

static const struct box WHOLE = {0, 0, 1, 1};
/* What both streams show however they are cut; it also leaves out the clock in the corner. */
static const struct box MIDDLE = {0.2F, 0.2F, 0.6F, 0.6F};
/* Around an object, in its own sides, so that its outline counts. */
static const float MARGIN = 0.2F;
/* In squared grey levels. Two areas that vary much less than this are alike, whatever their noise.
 */
static const float NOISE_VARIANCE = 16;

static int sample_position(float start, float length, int sample, int side)
{
    float share = start + length * ((float)sample + 0.5F) / (PATCH_SIDE * SAMPLES_PER_SIDE);
    return (int)av_clipf(share * (float)side, 0, (float)side - 1);
}

static void read_patch(const struct vision_frame *frame, struct box area, struct patch *out)
{
    const struct vision_plane *luma = &frame->planes[0];
    float weight =
        (frame->limited_range ? 255.0F / 219 : 1) / (SAMPLES_PER_SIDE * SAMPLES_PER_SIDE);
    *out = (struct patch){.area = area};
    int offsets[PATCH_SIDE][SAMPLES_PER_SIDE];
    for (int i = 0; i < PATCH_SIDE * SAMPLES_PER_SIDE; i++)
        offsets[i / SAMPLES_PER_SIDE][i % SAMPLES_PER_SIDE] =
            sample_position(area.x, area.width, i, luma->width) * luma->step_bytes;
    for (int row = 0; row < PATCH_SIDE * SAMPLES_PER_SIDE; row++) {
        ptrdiff_t y = sample_position(area.y, area.height, row, luma->height);
        const uint8_t *pixels = luma->data + y * luma->stride_bytes;
        for (int cell = 0; cell < PATCH_SIDE; cell++) {
            int sum = 0;
            for (int i = 0; i < SAMPLES_PER_SIDE; i++)
                sum += pixels[offsets[cell][i]];
            out->cells[row / SAMPLES_PER_SIDE * PATCH_SIDE + cell] += weight * (float)sum;
        }
    }
}

/* The contrast and structure terms of SSIM, over a square of cells from `corner`. */
static float tile_likeness(const struct patch *a, const struct patch *b, int corner, int side)
{
    double count = side * side, sum_a = 0, sum_b = 0, products = 0, squares = 0;
    for (int i = 0; i < side * side; i++) {
        int cell = corner + i / side * PATCH_SIDE + i % side;
        double first = a->cells[cell], second = b->cells[cell];
        sum_a += first;
        sum_b += second;
        products += first * second;
        squares += first * first + second * second;
    }
    double covariance = (products - sum_a * sum_b / count) / count;
    double variances = (squares - (sum_a * sum_a + sum_b * sum_b) / count) / count;
    return (float)((2 * covariance + NOISE_VARIANCE) / (variances + NOISE_VARIANCE));
}

/* The mean over `tiles` by `tiles` parts. With several, a change in one has only its share. */
static float patch_likeness(const struct patch *patch, const struct vision_frame *frame,
                            struct box view, int tiles)
{
    struct patch other;
    read_patch(frame, box_in_view(patch->area, view), &other);
    int side = PATCH_SIDE / tiles;
    float sum = 0;
    for (int i = 0; i < tiles * tiles; i++)
        sum += tile_likeness(patch, &other, (i / tiles * PATCH_SIDE + i % tiles) * side, side);
    return sum / (float)(tiles * tiles);
}

static struct box with_margin(struct box box)
{
    float left = fmaxf(box.x - MARGIN * box.width, 0), top = fmaxf(box.y - MARGIN * box.height, 0);
    return (struct box){left, top, fminf(box.x + (1 + MARGIN) * box.width, 1) - left,
                        fminf(box.y + (1 + MARGIN) * box.height, 1) - top};
}

void subject_init(struct snapshot_subject *subject, const struct image *picture,
                  const struct object_marks *marks, struct box box)
{
    struct vision_frame frame = {
        .planes = {{picture->planes[0], picture->width, picture->height, picture->width, 1}}};
    subject->aspect = (float)picture->width / (float)picture->height;
    read_patch(&frame, MIDDLE, &subject->scene);
    int count = 0;
    for (int i = 0; i < marks->count && count < SUBJECT_MAX_PATCHES; i++) {
        if (box_overlap(marks->items[i].box, box) > 0)
            read_patch(&frame, with_margin(marks->items[i].box), &subject->patches[count++]);
    }
    if (!count)
        read_patch(&frame, box_area(box) > 0 ? with_margin(box) : WHOLE,
                   &subject->patches[count++]);
    subject->patch_count = count;
}

float subject_find_view(const struct snapshot_subject *subject, const struct vision_frame *frame,
                        struct box *view)
{
    const float least_gain = 0.05F;
    float ratio = subject->aspect * (float)frame->planes[0].height / (float)frame->planes[0].width;
    const struct box views[] = {
        WHOLE,
        {(1 - ratio) / 2, 0, ratio, 1},         /* the same height of the scene */
        {0, (1 - 1 / ratio) / 2, 1, 1 / ratio}, /* the same width */
        {0, 0, 0.5F, 1},                        /* the left of a stereo pair */
    };
    float best = -INFINITY;
    for (size_t i = 0; i < FF_ARRAY_ELEMS(views); i++) {
        float likeness = patch_likeness(&subject->scene, frame, views[i], SCENE_TILES);
        if (likeness > best + least_gain) {
            best = likeness;
            *view = views[i];
        }
    }
    return best;
}

float subject_likeness(const struct snapshot_subject *subject, const struct vision_frame *frame,
                       struct box view)
{
    float least = 1;
    for (int i = 0; i < subject->patch_count; i++)
        least = fminf(least, patch_likeness(&subject->patches[i], frame, view, 1));
    return least;
}
