/* Step 2: one matrix of every track against every detection. A lost track has no row: whatever may
 * be it has to be confirmed first, or an insect could take over a person's id. */
#include "daemon/scene/tracking/matching.h"
#include "daemon/scene/tracking/steps.h"

#include <string.h>

/* How far from its prediction a track is expected, in pixels. In a crowd, its place is a guess. */
static float spread_of(const struct track *track, const struct tracking_frame *frame)
{
    float size = box_size(track->box), unseen_s = (float)(frame->now_s - track->distinct_s);
    if (track->history.hits == 1)
        return size * (tuning.position_noise + tuning.first_step * sqrtf(unseen_s));
    float unsure_s =
        greater(unseen_s, lesser((float)(frame->now_s - track->alone_s), tuning.unsure_s));
    return size * (tuning.position_noise + tuning.position_drift * unsure_s) +
           tuning.velocity_noise * point_length(track->velocity) *
               lesser(unseen_s, tuning.unsure_s);
}

/* Minus the log likelihood that the detection is the track's. Half of the distance is between the
 * centres, and half ignores a change of size, so that a part still fits the whole. */
static float cost_of(const struct track *track, float spread, const struct detection *detection,
                     float waived)
{
    struct box box = track->box, seen = detection->box;
    struct point between = {(2 * (seen.x - box.x) + seen.width - box.width) / 2,
                            (2 * (seen.y - box.y) + seen.height - box.height) / 2};
    struct point shift = box_shift(box, seen);
    float miss = (point_length(between) + point_length(shift)) / 2 / spread;
    float cost = miss * miss / 2 - waived;
    if (cost >= tuning.cost_limit)
        return cost;
    float resized = fabsf(logf(seen.width / box.width)) + fabsf(logf(seen.height / box.height));
    return cost + logf(spread / (tuning.position_noise * box_size(box))) +
           tuning.cost_size * resized +
           tuning.cost_colour * appearance_difference(&track->appearance, &detection->appearance);
}

/* On the way in, `gains` holds how many of the track's points lie on each detection. */
static void fill_row(const struct tracker *tracker, int index, float *gains,
                     const struct tracking_frame *frame)
{
    const struct track *track = &tracker->tracks[index];
    float spread = spread_of(track, frame);
    float per_point = track->alone_s < frame->previous_s
                          ? 0
                          : tuning.cost_points / (float)(track->points.owned + 1);
    float preference = track->state == TRACK_CONFIRMED ? tuning.cost_confirmed : 0;
    for (int d = 0; d < tracker->detection_count; d++) {
        const struct detection *detection = &tracker->detections[d];
        float cost = detection->member == NOTHING
                         ? cost_of(track, spread, detection, gains[d] * per_point)
                     : detection->member == index ? 0
                                                  : INFINITY;
        gains[d] = cost < tuning.cost_limit ? tuning.cost_limit - cost + preference : 0;
    }
}

static bool takes_part(const struct track *track, const struct tracking_frame *frame)
{
    return track->state == TRACK_CANDIDATE || track_in_view(track, frame);
}

void assign(struct tracker *tracker, const struct tracking_frame *frame, int *owners)
{
    size_t columns = tracker->detection_count;
    memset(tracker->gains, 0, tracker->count * columns * sizeof *tracker->gains);
    for (int i = 0; i < tracker->trails.count; i++) {
        const struct trail *trail = &tracker->trails.now[i];
        if (trail->track != NOTHING && trail->detection != NOTHING &&
            takes_part(&tracker->tracks[trail->track], frame))
            tracker->gains[trail->track * columns + trail->detection]++;
    }
    for (int t = 0; t < tracker->count; t++) {
        tracker->tracks[t].detection = NULL;
        if (takes_part(&tracker->tracks[t], frame))
            fill_row(tracker, t, tracker->gains + t * columns, frame);
    }
    match_best(tracker->gains, tracker->count, tracker->detection_count, owners);
    for (int d = 0; d < tracker->detection_count; d++)
        if (owners[d] != NOTHING)
            tracker->tracks[owners[d]].detection = &tracker->detections[d];
}
