#include "daemon/scene/tracking/stages.h"

#include <string.h>

static const float CANDIDATE_GAP_S = 0.25f; /* a candidate may go unseen this long */
static const float COAST_S = 0.65f;         /* a traveller is shown this long without a blob */
static const float HIDDEN_S = 2;            /* and this long wholly behind another */
static const float REMEMBER_S = 6;          /* after which it can still get its id back */
static const float SETTLE_S = 1;            /* a still candidate is then shown to the rules */
static const float GAP_SETTLE_S = 0.15f;    /* a gap sooner, before the background closes it */
static const float LASTING_S = 2;           /* a candidate is counted as rejected by then */
static const float VELOCITY_MEMORY_S = 0.3f;

struct track *tracker_add(struct tracker *tracker, struct box box,
                          const struct tracking_frame *frame)
{
    int index = 0;
    while (index < tracker->count && tracker->tracks[index].state != TRACK_FREE)
        index++;
    if (index == MAX_TRACKS)
        return NULL;
    tracker->count += index == tracker->count;
    struct track *track = &tracker->tracks[index];
    *track = (struct track){.state = TRACK_CANDIDATE,
                            .identity = {.born_s = frame->now_s},
                            .box = box,
                            .previous_box = box,
                            .anchor = box,
                            .seen_s = frame->now_s,
                            .distinct_s = frame->now_s,
                            .moved_s = frame->now_s,
                            .crowded_s = -INFINITY,
                            .detection = {.blob = NOTHING},
                            .reason = REJECTED_BRIEF};
    return track;
}

bool track_in_view(const struct track *track, const struct tracking_frame *frame)
{
    float coast_s = box_at_border(track->box, frame->motion) ? 0 : COAST_S;
    return frame->now_s - track->seen_s <= greater(coast_s, 1.01f * frame->elapsed_s) &&
           frame->now_s - track->distinct_s <= HIDDEN_S + frame->elapsed_s;
}

static void predict(struct track *track, const struct tracking_frame *frame)
{
    struct point step = point_along(frame->shake_step, track->velocity, frame->elapsed_s);
    const struct point_motion *points = &track->points;
    /* Behind somebody else, its points are as likely to be theirs. */
    bool distinct = frame->now_s - track->distinct_s < 1.5f * frame->elapsed_s;
    if (track->state == TRACK_TRAVELLER && distinct && points->agreeing >= 3) {
        float trust = 0.7f * (float)points->agreeing / (float)(points->count + 2);
        step = point_along(step, point_minus(points->step, step), trust);
    }
    track->previous_box = track->box;
    track->box.x += step.x;
    track->box.y += step.y;
}

static void follow_velocity(struct track *track, const struct tracking_frame *frame)
{
    struct point step = point_minus(box_centre(track->box), box_centre(track->previous_box));
    step = point_minus(step, frame->shake_step);
    float memory_s = track->detection.sharers > 1 ? 2 * VELOCITY_MEMORY_S : VELOCITY_MEMORY_S;
    float rate = greater(blend_rate(frame->elapsed_s, memory_s), 1.0f / (float)track->hits);
    blend(&track->velocity.x, step.x / frame->elapsed_s, rate);
    blend(&track->velocity.y, step.y / frame->elapsed_s, rate);
}

/* A full path drops the point that says least, so it always reaches back to the start. */
static void extend_path(struct identity *identity, struct point foot)
{
    struct point *path = identity->path;
    if (identity->path_length == OBJECT_MAX_PATH - 1) {
        int dropped = 1;
        float least = INFINITY;
        for (int i = 1; i < identity->path_length - 1; i++) {
            float loss = line_segment_distance(path[i - 1], path[i + 1], path[i]) +
                         0.05f * point_distance(path[i - 1], path[i + 1]);
            if (loss < least) {
                least = loss;
                dropped = i;
            }
        }
        identity->path_length--;
        memmove(&path[dropped], &path[dropped + 1],
                (identity->path_length - dropped) * sizeof *path);
    }
    path[identity->path_length++] = foot;
}

static void follow_stillness(struct track *track, const struct tracking_frame *frame)
{
    float moved = point_distance(box_centre(track->box), box_centre(track->anchor)) +
                  fabsf(track->box.height - track->anchor.height) / 2;
    float height = (float)frame->motion->height;
    if (moved < clamped(0.15f * box_size(track->anchor), 0.005f * height, 0.03f * height))
        return;
    extend_path(&track->identity, box_foot(track->anchor));
    track->anchor = track->box;
    track->moved_s = frame->now_s;
}

static void count_rejection(struct tracker *tracker, struct track *track)
{
    tracker->rejected_counts[track->reason] += !track->counted;
    track->counted = true;
}

void tracker_confirm(struct tracker *tracker, struct track *track,
                     const struct tracking_frame *frame)
{
    track->state = TRACK_TRAVELLER;
    track->moved_s = frame->now_s;
    track->identity.appearance = appearance_measure(&frame->motion->cells, track->box);
    if (!track->identity.id)
        track->identity.id = ++tracker->last_id;
}

static bool has_settled(const struct track *track, const struct tracking_frame *frame)
{
    enum presence presence = judge_presence(&track->evidence);
    float needed_s = presence == PRESENCE_REMOVED ? GAP_SETTLE_S : SETTLE_S;
    return presence != PRESENCE_UNKNOWN && frame->now_s - track->moved_s > needed_s &&
           (track->reason == REJECTED_INCOHERENT || track->reason == REJECTED_BRIEF);
}

static void review_candidate(struct tracker *tracker, struct track *track,
                             const struct tracking_frame *frame)
{
    if (track->detection.blob == NOTHING) {
        /* Something that a rule is timing may be hidden by a passer-by. */
        float patience_s = track->watched ? REMEMBER_S : CANDIDATE_GAP_S;
        if (frame->now_s - track->seen_s > patience_s) {
            count_rejection(tracker, track);
            struct clutter_sample sample = {box_centre(track->box), track->evidence.area,
                                            track->evidence.contrast};
            clutter_note_failure(&tracker->clutter, sample, frame);
            track->state = TRACK_FREE;
        }
    } else if (judge_candidate(track, frame)) {
        tracker_confirm(tracker, track, frame);
    } else {
        if (frame->now_s - track->identity.born_s > LASTING_S)
            count_rejection(tracker, track);
        if (!track->identity.id && has_settled(track, frame))
            track->identity.id = ++tracker->last_id;
    }
}

static void review_traveller(struct tracker *tracker, struct track *track,
                             const struct tracking_frame *frame)
{
    struct box picture = {0, 0, (float)frame->motion->width, (float)frame->motion->height};
    if (frame->now_s - track->distinct_s > REMEMBER_S + frame->elapsed_s ||
        (track->detection.blob == NOTHING && box_share_inside(track->box, picture) < 0.6f)) {
        track->state = TRACK_FREE;
    } else if (!track_in_view(track, frame)) {
        float keep = 1 - blend_rate(frame->elapsed_s, 0.5f);
        fade(&track->velocity.x, keep);
        fade(&track->velocity.y, keep);
    } else if (track->detection.sharers == 1 && frame->now_s - track->moved_s > SETTLE_S &&
               judge_presence(&track->evidence) == PRESENCE_REMOVED) {
        /* It was left behind on the gap where its object used to stand. */
        track->state = TRACK_CANDIDATE;
        track->evidence = (struct evidence){.area = track->evidence.area,
                                            .edge_background = track->evidence.edge_background};
    } else if (track->detection.sharers == 1 && frame->now_s - track->moved_s < SETTLE_S &&
               box_upright(track->detection.box) &&
               (float)frame->motion->blobs[track->detection.blob].area >
                   0.8f * track->detection.area &&
               !box_at_border(track->detection.box, frame->motion)) {
        stature_learn(&tracker->stature, track->detection.box, frame->elapsed_s);
    }
}

static void note_newcomers(struct tracker *tracker, const struct tracking_frame *frame)
{
    for (int b = 0; b < frame->motion->blob_count; b++) {
        if (tracker->blob_track[b] == NOTHING)
            continue;
        const struct vision_blob *blob = &frame->motion->blobs[b];
        const struct track *track = &tracker->tracks[tracker->blob_track[b]];
        if (track->state == TRACK_CANDIDATE &&
            (track->hits == 0 || box_share_inside(blob_box(blob), track->previous_box) < 0.3f))
            clutter_note_newcomer(&tracker->clutter,
                                  (struct clutter_sample){box_centre(blob_box(blob)),
                                                          (float)blob->area, blob->contrast},
                                  frame);
    }
}

static void move_tracks(struct tracker *tracker, const struct tracking_frame *frame)
{
    for (int t = 0; t < tracker->count; t++) {
        struct track *track = &tracker->tracks[t];
        if (track->state == TRACK_FREE)
            continue;
        gather_evidence(tracker, track, frame);
        if (track->detection.blob != NOTHING && track->state == TRACK_CANDIDATE) {
            track->box = track->detection.box;
            track->distinct_s = frame->now_s;
        } else if (track->detection.sharers == 1) {
            place_alone(track, &tracker->stature, frame);
        }
    }
    place_crowds(tracker, frame);
    for (int t = 0; t < tracker->count; t++) {
        struct track *track = &tracker->tracks[t];
        if (track->state == TRACK_FREE || track->detection.blob == NOTHING)
            continue;
        if (track->hits > 0)
            follow_velocity(track, frame);
        track->hits += track->hits < INT16_MAX;
        track->seen_s = frame->now_s;
        follow_stillness(track, frame);
    }
}

void tracker_update(struct tracker *tracker, const struct tracking_frame *frame)
{
    clutter_advance(&tracker->clutter, frame->elapsed_s);
    measure_points(tracker, frame);
    for (int t = 0; t < tracker->count; t++) {
        if (tracker->tracks[t].state != TRACK_FREE)
            predict(&tracker->tracks[t], frame);
    }
    associate_blobs(tracker, frame);
    note_newcomers(tracker, frame);
    move_tracks(tracker, frame);
    split_pairs(tracker, frame);
    recover_identities(tracker, frame);
    for (int t = 0; t < tracker->count; t++) {
        struct track *track = &tracker->tracks[t];
        if (track->state == TRACK_CANDIDATE)
            review_candidate(tracker, track, frame);
        else if (track->state == TRACK_TRAVELLER)
            review_traveller(tracker, track, frame);
    }
    assign_points(tracker, frame);
    ground_learn(&tracker->ground, frame);
    while (tracker->count > 0 && tracker->tracks[tracker->count - 1].state == TRACK_FREE)
        tracker->count--;
}

void tracker_drop_tracks(struct tracker *tracker)
{
    tracker->count = 0;
    memset(&tracker->owners, 0, sizeof tracker->owners);
}

void tracker_forget_place(struct tracker *tracker)
{
    tracker_drop_tracks(tracker);
    tracker->clutter = (struct clutter){0};
    tracker->stature = (struct stature){0};
    ground_forget(&tracker->ground);
}
