/* A box that the network gave is better than a blob, which may hold a shadow, a neighbour or only a
 * part. So between looks the track's points carry it, unless its blobs have proved good. */
#include "daemon/scene/tracking/steps.h"

enum {
    SAMPLES = 100 /* cells of a box */
};

struct carried {
    int count;
    const struct track *tracks[TRACKS_MAX_OBJECTS];
};

/* The mean foreground of a box, without what lies in the boxes of `carried`. */
static float foreground_beside(struct box box, const struct carried *carried,
                               const struct vision_cells *cells)
{
    struct cell_range range = cells_under(box, cells);
    int stride = cell_stride(range, SAMPLES), count = 0, sum = 0;
    float side = (float)cells->side;
    for (int y = range.top; y < range.bottom; y += stride) {
        for (int x = range.left; x < range.right; x += stride, count++) {
            int value = cells->foreground[y * cells->width + x];
            struct point at = {((float)x + 0.5f) * side, ((float)y + 0.5f) * side};
            for (int i = 0; value && carried && i < carried->count; i++)
                value *= !box_contains(carried->tracks[i]->box, at);
            sum += value;
        }
    }
    return count ? (float)sum / (float)(count * UINT8_MAX) : 0;
}

float foreground_share(struct box box, const struct tracking_frame *frame)
{
    return foreground_beside(box, NULL, &frame->motion->cells);
}

struct detection *carry_add_detection(struct tracker *tracker, const struct track *track,
                                      const struct tracking_frame *frame)
{
    if (tracker->detection_count == MAX_DETECTIONS)
        return NULL;
    struct detection *detection = &tracker->detections[tracker->detection_count++];
    *detection =
        (struct detection){.box = track->box,
                           .traits = track->history.traits,
                           .appearance = appearance_measure(&frame->motion->cells, track->box),
                           .member = (int)(track - tracker->tracks)};
    return detection;
}

/* Its part of a crowd, or else the detection that overlaps it best; NULL if there is none. */
static const struct detection *nearest_detection(const struct tracker *tracker, int index)
{
    const struct detection *nearest = NULL;
    float most = 0;
    for (int d = 0; d < tracker->detection_count; d++) {
        const struct detection *detection = &tracker->detections[d];
        if (detection->member == index)
            return detection;
        float overlap = box_iou(detection->box, tracker->tracks[index].box);
        if (detection->member == NOTHING && overlap > most) {
            most = overlap;
            nearest = detection;
        }
    }
    return nearest;
}

/* Returns false if there is nothing left to carry: it has gone, or has left the picture. */
static bool follow_points(struct track *track, const struct detection *nearest,
                          const struct tracking_frame *frame)
{
    struct box box = track->box;
    struct box picture = {0, 0, (float)frame->motion->width, (float)frame->motion->height};
    bool missed = track->recognition.misses > 0;
    if (track_at_rest(track, frame))
        return nearest || !missed;
    if (box_share_inside(box, picture) < tuning.left_share ||
        (!nearest && (missed || box_at_border(box, frame->motion)) &&
         foreground_share(box, frame) < tuning.member_foreground))
        return false;
    /* The motion model grows only a track that is alone. */
    if (track->alone_s < frame->previous_s) {
        float most = tuning.fastest_growth * frame->elapsed_s;
        float scale = 1 + tuning.carry_growth * clamped(track->points.growth, -most, most);
        track->box = box_around(box_centre(box), box.width * scale, box.height * scale);
    }
    /* Points drift, so the box moves until it holds a blob of its own, or is held by it. A shadow
     * or a missing part then does not pull it. */
    if (nearest && nearest->member == NOTHING &&
        box_iou(box, nearest->box) >= tuning.agreeing_iou) {
        struct point shift = box_shift(track->box, nearest->box);
        float rate = blend_rate(frame->elapsed_s, tuning.lean_s);
        track->box.x += rate * shift.x;
        track->box.y += rate * shift.y;
    }
    return true;
}

static bool is_explained(const struct tracker *tracker, const struct detection *detection,
                         const struct carried *carried, const struct tracking_frame *frame)
{
    if (detection->member != NOTHING)
        return tracker->tracks[detection->member].recognition.outlined;
    bool touched = false;
    for (int i = 0; i < carried->count; i++)
        touched |= box_overlap(carried->tracks[i]->box, detection->box) > 0;
    return touched && foreground_beside(detection->box, carried, &frame->motion->cells) <=
                          (1 - tuning.explained_share) * foreground_share(detection->box, frame);
}

/* `kept` marks the detections that stay whatever explains them. */
static void remove_explained(struct tracker *tracker, const struct carried *carried,
                             const bool *kept, const struct tracking_frame *frame)
{
    int places[MAX_DETECTIONS], count = 0;
    for (int d = 0; d < tracker->detection_count; d++) {
        bool stays = kept[d] || !is_explained(tracker, &tracker->detections[d], carried, frame);
        places[d] = stays ? count : NOTHING;
        if (stays)
            tracker->detections[count++] = tracker->detections[d];
    }
    tracker->detection_count = count;
    for (struct trail *trail = tracker->trails.now;
         trail < tracker->trails.now + tracker->trails.count; trail++)
        if (trail->detection != NOTHING)
            trail->detection = places[trail->detection];
}

/* A point stays with its track while it is in that track's box. Any other goes to the front. */
static void claim_points(struct tracker *tracker, const struct detection *detection,
                         const struct tracking_frame *frame)
{
    for (int i = 0; i < tracker->trails.count; i++) {
        struct trail *trail = &tracker->trails.now[i];
        const struct vision_point *point = &frame->motion->points[i];
        if (point->blob < 0 || !box_contains(detection->box, point_position(point)))
            continue;
        const struct detection *rival =
            trail->detection == NOTHING ? NULL : &tracker->detections[trail->detection];
        bool theirs = rival && trail->track != NOTHING && rival->member == trail->track;
        if (!rival || trail->track == detection->member ||
            (!theirs && box_bottom(detection->box) > box_bottom(rival->box)))
            trail->detection = (int)(detection - tracker->detections);
    }
}

static void forget_old_findings(struct track *track, const struct tracking_frame *frame)
{
    struct recognition *known = &track->recognition;
    if (frame->now_s - known->found_s > tuning.outline_s)
        known->points = lesser(known->points, tuning.named_points);
    known->outlined &= track->state == TRACK_CONFIRMED &&
                       frame->now_s - known->vouched_s <= tuning.outline_s &&
                       (float)known->misses < tuning.outline_misses;
    if (known->standing && !known->outlined)
        track->state = TRACK_FREE;
}

void carry_outlined(struct tracker *tracker, const struct tracking_frame *frame)
{
    struct carried carried;
    carried.count = 0;
    bool kept[MAX_DETECTIONS] = {0};
    for (int t = 0; t < tracker->count; t++) {
        struct track *track = &tracker->tracks[t];
        struct recognition *known = &track->recognition;
        forget_old_findings(track, frame);
        if (!known->outlined || known->standing)
            continue;
        const struct detection *nearest = nearest_detection(tracker, t);
        known->blob = nearest && nearest->member == NOTHING ? nearest->box : (struct box){0};
        if (track_fits_blob(track) && !track_at_rest(track, frame))
            known->vouched_s = frame->now_s;
        if (nearest && known->follows_blobs)
            kept[nearest - tracker->detections] = true;
        else if (carried.count < TRACKS_MAX_OBJECTS && follow_points(track, nearest, frame))
            carried.tracks[carried.count++] = track;
        else
            known->outlined = false;
    }
    if (carried.count > 0)
        remove_explained(tracker, &carried, kept, frame);
    for (int i = 0; i < carried.count; i++) {
        const struct detection *detection = carry_add_detection(tracker, carried.tracks[i], frame);
        if (detection)
            claim_points(tracker, detection, frame);
    }
    for (int t = 0; t < tracker->count; t++)
        if (tracker->tracks[t].state != TRACK_FREE && tracker->tracks[t].recognition.standing)
            carry_add_detection(tracker, &tracker->tracks[t], frame);
}
