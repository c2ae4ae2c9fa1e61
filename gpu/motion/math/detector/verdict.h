/* What each blob is, and so how the model treats it. All of it is scalar.
 *
 * An object has an edge along its outline in the frame. A ghost, the place that something has left,
 * has that edge only in the model. Light and water have none, or as much in both. */
#pragma once

#include "gpu/motion/math/detector/ambience.h"

#define OBJECT_EDGE_RATIO 1.6F
#define GHOST_EDGE_RATIO 1.3F
#define LEAST_EDGE_LEVELS 6.0F
#define HEAL_S 0.3F      /* of doubt, until a ghost is healed */
#define STAY_UNITS 64.0F /* to the longest that an object is held */

#ifdef __CUDACC__
#define SHARED_ADD atomicAdd
#define SHARED_OR atomicOr
#else
#define SHARED_ADD(to, value) (*(to) += (value))
#define SHARED_OR(to, bits) (*(to) |= (bits))
#endif

enum {
    SIDES = 4, /* of an outline: left, right, top, bottom */
};

struct pixel_pair {
    int seen[3], known[3];
};

/* (x, y) is in the frame. */
LANE_FN struct pixel_pair read_pair(const struct detector_memory *memory,
                                    const struct aligned_frame *view, int x, int y)
{
    const struct mixture *model = &memory->model;
    x = WITHIN(x - view->shift_x, 0, model->width - 1);
    y = WITHIN(y - view->shift_y, 0, model->height - 1);
    struct pixel_pair pair = {{0, 128, 128}, {0, 128, 128}};
    UNROLLED
    for (int c = 0; c < 3; c++)
        if (c < model->channels) {
            const struct plane *plane = &view->image.planes[c];
            pair.seen[c] = plane->data[(y >> (c > 0)) * plane->stride + (x >> (c > 0))];
            pair.known[c] = *leading_field(model, model->channels, c, x, y) / MEAN_UNITS;
        }
    return pair;
}

/* Measures the step across the outline at the pixels in `bits`; (across, down) points outward. */
LANE_FN void measure_edges(const struct detector_memory *memory, const struct aligned_frame *view,
                           uint32_t bits, struct run run, int across, int down, float gain,
                           struct blob_evidence *sums)
{
    for (; bits; bits &= bits - 1) {
        int x = (run.x & ~31) + LOWEST_BIT(bits);
        int outer_x = x + 3 * across, outer_y = run.y + 3 * down;
        /* Where the picture ends, the outline is not the blob's own. */
        if (outer_x - view->shift_x < view->left || outer_x - view->shift_x >= view->right ||
            outer_y - view->shift_y < view->top || outer_y - view->shift_y >= view->bottom)
            continue;
        struct pixel_pair inner = read_pair(memory, view, x - across, run.y - down);
        struct pixel_pair outer = read_pair(memory, view, outer_x, outer_y);
        int known = 0;
        UNROLLED
        for (int c = 0; c < 3; c++) {
            sums->edge_frame += abs(inner.seen[c] - outer.seen[c]);
            known += abs(inner.known[c] - outer.known[c]);
        }
        sums->edge_background += (int)rintf(gain * (float)known);
        sums->contrast += abs(inner.seen[0] - (int)LESSER(gain * (float)inner.known[0], 255));
        sums->edges++;
    }
}

/* Takes samples on a lattice that is coarser in larger pictures. */
LANE_FN void examine_word(const struct verdict_args *args, const struct aligned_frame *view,
                          int index, int first_side, int end_side)
{
    const struct detector_memory *memory = &args->memory;
    const struct bit_mask *mask = &memory->mask;
    bool coarse = memory->grid.side_log2 > 4;
    uint32_t word = mask->words[index], columns = coarse ? 0x11111111 : 0x55555555;
    for (uint32_t bits = word; bits;) {
        struct run run = take_run(&memory->blobs, index, &bits);
        int blob = run_blob(&memory->blobs, run.number), column = run.x / 32, y = run.y;
        if (blob < 0)
            continue;
        int middle = run.x + run.length / 2;
        struct node node = nearest_node(&memory->grid, middle - view->shift_x, y - view->shift_y);
        float gain = node.row->ambient[LIGHT_GAIN][node.column];
        struct blob_evidence sums = {0, 0, 0, 0, 0, 0, 0, {0, 0, 0}},
                             *total = &memory->evidence[blob];
        bool on_lattice = y % (coarse ? 4 : 2) == 0;
        for (int side = first_side; side < end_side; side++) {
            int across = side < 2 ? 2 * side - 1 : 0, down = side < 2 ? 0 : 2 * side - 5;
            uint32_t outline = run.bits & (down ? columns : on_lattice ? UINT32_MAX : 0);
            if (outline)
                outline &= ~bits_at(mask, column * 32 + across, y + down);
            measure_edges(memory, view, outline, run, across, down, gain, &sums);
        }
        if (sums.edges) {
            SHARED_ADD(&total->edges, sums.edges);
            SHARED_ADD(&total->edge_frame, sums.edge_frame);
            SHARED_ADD(&total->edge_background, sums.edge_background);
            SHARED_ADD(&total->contrast, sums.contrast);
        }
        if (on_lattice && first_side == 0) {
            struct pixel_pair pair = read_pair(memory, view, middle, y);
            SHARED_ADD(&total->pixels, run.length);
            float deviation = sqrtf(node.row->luma_variance[node.column]);
            float stay = LESSER(node.row->held_s[node.column] / args->hold_s, 2);
            SHARED_ADD(&total->noise, (int)floorf(deviation * (float)run.length + 0.5F));
            SHARED_ADD(&total->stay, (int)(stay * STAY_UNITS * (float)run.length));
            UNROLLED
            for (int c = 0; c < 3; c++)
                SHARED_ADD(&total->colour[c], pair.seen[c] * run.length);
        }
    }
}

/* The smallest region that holds the blob's centre overrides its verdict. */
LANE_FN enum treatment treatment_for(const struct vision_blob *blob,
                                     const struct vision_feedback *feedback)
{
    enum treatment treatment = blob->verdict == VISION_BLOB_OBJECT  ? TREAT_HOLD
                               : blob->verdict == VISION_BLOB_GHOST ? TREAT_DOUBT
                                                                    : TREAT_LEARN;
    float smallest = INFINITY;
    for (int i = 0; i < feedback->region_count; i++) {
        struct vision_box box = feedback->regions[i].box;
        float x = blob->centre_x - (float)box.x, y = blob->centre_y - (float)box.y;
        float area = (float)box.width * (float)box.height;
        if (x >= 0 && y >= 0 && x < (float)box.width && y < (float)box.height && area < smallest) {
            smallest = area;
            treatment = feedback->regions[i].kind == VISION_REGION_HOLD ? TREAT_PIN : TREAT_HEAL;
        }
    }
    return treatment;
}

/* Leaves the blob's evidence zeroed for the next frame. */
LANE_FN void judge_blob(const struct judge_args *args, int index)
{
    struct vision_blob *blob = &args->list->blobs[index];
    struct blob_evidence sums = args->evidence[index], none = {0, 0, 0, 0, 0, 0, 0, {0, 0, 0}};
    args->evidence[index] = none;
    float edges = (float)GREATER(sums.edges, 1), pixels = (float)GREATER(sums.pixels, 1);
    blob->edge_frame = (float)sums.edge_frame / edges;
    blob->edge_background = (float)sums.edge_background / edges;
    blob->contrast = (float)sums.contrast / edges;
    /* A still scene deviates by 2 grey levels or so, and rippling water by 20. */
    float flicker = ((float)sums.noise / pixels - 2) / 18;
    blob->flicker = WITHIN(flicker, 0, 1);
    UNROLLED
    for (int c = 0; c < 3; c++)
        blob->colour[c] = sums.pixels ? (uint8_t)(sums.colour[c] / sums.pixels) : 128;

    blob->verdict = VISION_BLOB_UNSURE;
    if (blob->edge_background > GHOST_EDGE_RATIO * blob->edge_frame)
        blob->verdict = VISION_BLOB_GHOST;
    else if (blob->edge_frame >
             GREATER(OBJECT_EDGE_RATIO * blob->edge_background, LEAST_EDGE_LEVELS))
        blob->verdict = VISION_BLOB_OBJECT;
    enum treatment treatment = treatment_for(blob, &args->feedback);
    /* Holding specks would keep the model from ever learning glints and leaves. */
    bool speck = treatment == TREAT_HOLD && blob->area < args->min_object_area;
    /* All at once: node by node it would crumble, and the crumbs would seem to move. */
    bool settles = treatment != TREAT_PIN && (float)sums.stay > STAY_UNITS * pixels;
    args->treatments[index] = (uint8_t)(settles ? TREAT_HEAL : speck ? TREAT_LEARN : treatment);
}

/* Marks a word's pixels as held or healed, and tells the nodes what lies on them. One frame's
 * verdict is not enough to give up an object or to heal a ghost: the node's doubt decides. */
LANE_FN void paint_word(const struct verdict_args *args, const struct aligned_frame *view,
                        int index)
{
    const struct detector_memory *memory = &args->memory;
    uint32_t held = 0, healed = 0;
    for (uint32_t bits = memory->mask.words[index]; bits;) {
        struct run run = take_run(&memory->blobs, index, &bits);
        int blob = run_blob(&memory->blobs, run.number);
        int treatment = blob < 0 ? (int)TREAT_LEARN : memory->treatments[blob];
        for (int first = run.x % 32 & ~7; first < run.x % 32 + run.length; first += 8) {
            struct node node = nearest_node(
                &memory->grid, (run.x & ~31) + first + 4 - view->shift_x, run.y - view->shift_y);
            float doubt_s = node.row->doubt_s[node.column];
            bool is_object = treatment == TREAT_HOLD || treatment == TREAT_PIN;
            bool holds = is_object || (doubt_s < 0 && treatment != TREAT_HEAL);
            bool heals = treatment == TREAT_HEAL || (treatment == TREAT_DOUBT && doubt_s >= HEAL_S);
            held |= holds ? run.bits & 255U << first : 0;
            healed |= heals ? run.bits & 255U << first : 0;
            int seen = SEEN_BLOB | (is_object ? SEEN_OBJECT : 0) | (holds ? SEEN_HELD : 0) |
                       (treatment == TREAT_DOUBT ? SEEN_GHOST : 0);
            if (seen & ~node.row->seen[node.column])
                SHARED_OR(&node.row->seen[node.column], seen);
        }
    }
    memory->held.words[index] = held;
    memory->healed.words[index] = healed;
    if (healed)
        SHARED_OR(&memory->report->heals, 1U);
}
