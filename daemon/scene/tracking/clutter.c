#include "daemon/scene/tracking/clutter.h"

struct place {
    int row, column;
    int size;     /* the class at or below the blob's size */
    float larger; /* how far the blob is on its way to the next class, 0..1 */
};

static struct place place_of(struct box box, const struct traits *traits,
                             const struct tracking_frame *frame)
{
    float width = (float)frame->motion->width, height = (float)frame->motion->height;
    float size = clamped(log2f((1 << (CLUTTER_SIZES - 1)) * sqrtf(traits->area + 1) / height), 0,
                         CLUTTER_SIZES - 1.01f);
    return (struct place){
        .row = (int)clamped(box_centre(box).y / height * CLUTTER_ROWS, 0, CLUTTER_ROWS - 1),
        .column = (int)clamped(box_centre(box).x / width * CLUTTER_COLUMNS, 0, CLUTTER_COLUMNS - 1),
        .size = (int)size,
        .larger = size - floorf(size)};
}

static void add(struct clutter_counts *counts, struct place place, float contrast)
{
    for (int next = 0; next < 2; next++) {
        float share = next ? place.larger : 1 - place.larger;
        counts->all[place.size + next] += share;
        counts->bold[place.size + next] += contrast > tuning.faint_contrast ? share : 0;
    }
}

/* With a margin on contrast, so that clutter near the limit is never left out. */
static float count_alike(const struct clutter_counts *counts, struct place place, float contrast)
{
    const float *alike = contrast > 2 * tuning.faint_contrast ? counts->bold : counts->all;
    return alike[place.size] * (1 - place.larger) + alike[place.size + 1] * place.larger;
}

static void fade_counts(struct clutter_counts *counts, float keep)
{
    for (int size = 0; size < CLUTTER_SIZES; size++) {
        fade(&counts->all[size], keep);
        fade(&counts->bold[size], keep);
    }
}

void clutter_advance(struct clutter *clutter, float elapsed_s)
{
    float keep = 1 - blend_rate(elapsed_s, tuning.clutter_memory_s);
    clutter->watched_s = keep * (clutter->watched_s + elapsed_s);
    for (int row = 0; row < CLUTTER_ROWS; row++) {
        for (int column = 0; column < CLUTTER_COLUMNS; column++)
            fade_counts(&clutter->failures[row][column], keep);
    }
}

void clutter_note_failure(struct clutter *clutter, struct box box, const struct traits *traits,
                          const struct tracking_frame *frame)
{
    struct place place = place_of(box, traits, frame);
    add(&clutter->failures[place.row][place.column], place, traits->contrast);
}

float clutter_around(const struct clutter *clutter, struct box box, const struct traits *traits,
                     const struct tracking_frame *frame)
{
    struct place place = place_of(box, traits, frame);
    const struct clutter_counts *failures = &clutter->failures[place.row][place.column];
    return count_alike(failures, place, traits->contrast) / (clutter->watched_s + 1);
}
