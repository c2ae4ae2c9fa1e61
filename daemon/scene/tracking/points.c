#include "daemon/scene/tracking/points.h"

#include "daemon/scene/median.h"

#include <string.h>

enum {
    TRAIL_SLOTS = 2 * VISION_MAX_POINTS,
    MAX_SAMPLES = 64,
    PROVEN_AGE = 2, /* a first step may have landed on a lookalike; the second bears it out */
};

/* In a hash table of indices plus 1 into `before`. */
static int slot_of(const int16_t *slots, const struct trail *before, uint32_t id)
{
    int slot = (int)((id * 2654435761u >> 16) % TRAIL_SLOTS);
    while (slots[slot] && before[slots[slot] - 1].id != id)
        slot = (slot + 1) % TRAIL_SLOTS;
    return slot;
}

static struct point step_of(const struct vision_point *point, const struct tracking_frame *frame)
{
    return point_minus((struct point){point->dx, point->dy}, frame->shake_step);
}

static void carry_over(struct trails *trails, const struct tracking_frame *frame)
{
    int16_t slots[TRAIL_SLOTS] = {0};
    memcpy(trails->before, trails->now, trails->count * sizeof *trails->now);
    for (int i = 0; i < trails->count; i++)
        slots[slot_of(slots, trails->before, trails->before[i].id)] = (int16_t)(i + 1);
    trails->count = frame->motion->point_count;
    for (int i = 0; i < trails->count; i++) {
        const struct vision_point *point = &frame->motion->points[i];
        int known = point->age > 0 ? slots[slot_of(slots, trails->before, point->id)] : 0;
        struct trail *trail = &trails->now[i];
        *trail = known ? trails->before[known - 1] : (struct trail){point->id, .track = NOTHING};
        trail->detection = NOTHING;
        if (!known)
            continue;
        float rate = blend_rate(frame->elapsed_s, lesser(trail->age_s, tuning.point_memory_s));
        struct point step = step_of(point, frame);
        blend(&trail->velocity.x, step.x / frame->elapsed_s, rate);
        blend(&trail->velocity.y, step.y / frame->elapsed_s, rate);
        trail->age_s += frame->elapsed_s;
    }
}

/* Least squares over the points that are no outliers. Limbs swing sideways, so only the vertical
 * part of the motion is used. */
static float fit_growth(const struct point *places, const struct point *steps, int count,
                        struct point centre, struct point step, float slack)
{
    float product = 0, spread = 0;
    for (int i = 0; i < count; i++) {
        float offset = places[i].y - centre.y, extra = steps[i].y - step.y;
        if (fabsf(extra) < slack + tuning.growth_slack * fabsf(offset)) {
            product += offset * extra;
            spread += offset * offset;
        }
    }
    return product / (spread + tuning.growth_spread_px * tuning.growth_spread_px);
}

/* Fits a shift with medians, and then a change of scale, so points stuck on the background or
 * carried off by a passer-by do not count. */
static void fit_motion(struct point_motion *motion, const struct point *places,
                       const struct point *steps)
{
    int count = motion->count;
    float x[MAX_SAMPLES], y[MAX_SAMPLES];
    struct point centre = {0};
    for (int i = 0; i < count; i++) {
        x[i] = steps[i].x;
        y[i] = steps[i].y;
        centre = point_along(centre, places[i], 1.0f / (float)count);
    }
    motion->step = (struct point){median(x, count), median(y, count)};
    float slack = tuning.point_slack_px + tuning.point_slack_share * point_length(motion->step);
    motion->growth = fit_growth(places, steps, count, centre, motion->step, slack);
    for (int i = 0; i < count; i++) {
        struct point expected =
            point_along(motion->step, point_minus(places[i], centre), motion->growth);
        motion->agreeing += point_length(point_minus(steps[i], expected)) < slack;
    }
}

/* Noise makes steps but no velocity, and a point that has just stopped the reverse. */
static bool stirs(const struct trail *trail, struct point step, const struct tracking_frame *frame)
{
    float speed = lesser(point_length(trail->velocity), point_length(step) / frame->elapsed_s);
    return speed * lesser(trail->age_s, tuning.point_memory_s) >
           greater(tuning.stir_px, tuning.stir_height * (float)frame->motion->height);
}

void trails_follow(struct trails *trails, struct track *tracks, int track_count,
                   const struct tracking_frame *frame)
{
    int first[MAX_TRACKS], counts[MAX_TRACKS], next[VISION_MAX_POINTS];
    for (int t = 0; t < track_count; t++) {
        tracks[t].points = (struct point_motion){0};
        first[t] = NOTHING;
        counts[t] = 0;
    }
    for (int i = 0; i < trails->count; i++) {
        struct trail *trail = &trails->now[i];
        if (trail->track >= track_count ||
            (trail->track != NOTHING && tracks[trail->track].state == TRACK_FREE))
            trail->track = NOTHING;
        if (trail->track != NOTHING)
            tracks[trail->track].points.owned++;
    }
    carry_over(trails, frame);
    for (int i = 0; i < trails->count; i++) {
        const struct vision_point *point = &frame->motion->points[i];
        int owner = trails->now[i].track;
        if (owner == NOTHING || point->blob < 0)
            continue;
        tracks[owner].points.kept++;
        if (point->age < PROVEN_AGE)
            continue;
        next[i] = first[owner];
        first[owner] = i;
        counts[owner]++;
    }
    for (int t = 0; t < track_count; t++) {
        struct point_motion *motion = &tracks[t].points;
        struct point places[MAX_SAMPLES], steps[MAX_SAMPLES];
        int stride = counts[t] / MAX_SAMPLES + 1, count = 0;
        for (int n = 0, i = first[t]; i != NOTHING; i = next[i], n++) {
            if (n % stride)
                continue;
            const struct vision_point *point = &frame->motion->points[i];
            places[count] = point_position(point);
            steps[count] = step_of(point, frame);
            blend(&motion->grain, point->min_eigenvalue, 1 / (float)(count + 1));
            motion->stirring += stirs(&trails->now[i], steps[count++], frame);
        }
        motion->count = count;
        if (count > 0)
            fit_motion(motion, places, steps);
    }
}

void trails_hand_over(struct trails *trails, const int *owners)
{
    for (int i = 0; i < trails->count; i++) {
        struct trail *trail = &trails->now[i];
        trail->track = trail->detection == NOTHING ? NOTHING : owners[trail->detection];
    }
}
