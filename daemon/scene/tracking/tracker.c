/* The order of the steps, and a track's life: candidate, confirmed, lost, gone. */
#include "daemon/scene/tracking/steps.h"

#define EACH_TRACK(name, tracker)                                                                  \
    for (struct track * (name) = (tracker)->tracks; (name) < (tracker)->tracks + (tracker)->count; \
         (name)++)                                                                                 \
        if ((name)->state != TRACK_FREE)

/* Large blobs come first, so a table that rain has filled turns away only more rain. */
int start_candidate(struct tracker *tracker, const struct detection *detection,
                    const struct tracking_frame *frame)
{
    int index = 0;
    while (index < tracker->count && tracker->tracks[index].state != TRACK_FREE)
        index++;
    if (index == MAX_TRACKS)
        return NOTHING;
    tracker->count += index == tracker->count;
    tracker->tracks[index] = (struct track){.state = TRACK_CANDIDATE,
                                            .born_s = frame->now_s,
                                            .detection = detection,
                                            .box = detection->box,
                                            .anchor = detection->box,
                                            .stirred_s = frame->now_s,
                                            .moved_s = frame->now_s};
    return index;
}

static void count_rejection(struct tracker *tracker, struct track *track)
{
    tracker->rejected_counts[track->reason] += !track->counted;
    track->counted = true;
}

/* A thing put down, or the gap where one stood, gets an id so that rules can time it. */
static bool has_settled(const struct track *track, const struct tracking_frame *frame)
{
    const struct features *features = &track->features;
    enum presence presence = presence_of(&track->history.traits);
    float needed_s = presence == PRESENCE_REMOVED ? tuning.gap_settle_s : tuning.pause_s;
    return presence != PRESENCE_UNKNOWN && frame->now_s - track->moved_s > needed_s &&
           features->damaged + features->blinded + features->too_small == 0 &&
           greater(features->soft, features->transparent) < tuning.settled_light;
}

/* What is confirmed where an object has just been lost is that object, whatever it looks like now:
 * a dim body shows another part of itself from one moment to the next. */
static void inherit_id(struct tracker *tracker, struct track *heir)
{
    struct track *nearest = NULL;
    float least = tuning.heir_reach;
    EACH_TRACK (lost, tracker) {
        bool in_use = lost->state == TRACK_CONFIRMED ? lost->detection != NULL : lost->watched;
        if (lost == heir || !lost->was_confirmed || in_use)
            continue;
        float gap = point_length(box_gap(lost->box, heir->box)) /
                    greater(box_size(lost->box), box_size(heir->box));
        gap += tuning.heir_colour * appearance_difference(&lost->appearance, &heir->appearance);
        if (gap < least) {
            least = gap;
            nearest = lost;
        }
    }
    if (nearest) {
        heir->id = nearest->id;
        heir->born_s = nearest->born_s;
        motion_resume(heir, nearest);
        answers_inherit(heir, nearest);
        nearest->state = TRACK_FREE;
    }
}

static void review_candidate(struct tracker *tracker, struct track *track,
                             const struct tracking_frame *frame)
{
    if (!track->detection) {
        /* Something that a rule is timing may be hidden by a passer-by. */
        float patience_s =
            track->watched || track->was_confirmed ? tuning.lost_s : tuning.candidate_gap_s;
        if (frame->previous_s - track->seen_s > patience_s) {
            count_rejection(tracker, track);
            clutter_note_failure(&tracker->clutter, track->box, &track->history.traits, frame);
            track->state = TRACK_FREE;
        }
        return;
    }
    if (track->score >= 0) {
        if (!track->was_confirmed) {
            inherit_id(tracker, track);
            if (!track->recognition.outlined)
                parking_release(&tracker->parking, track, tracker->detections,
                                tracker->detection_count, frame->now_s);
        }
        track->state = TRACK_CONFIRMED;
        track->was_confirmed = true;
        track->stirred_s = track->moved_s = frame->now_s;
        track->doubted_s = 0;
    } else if (frame->now_s - track->born_s > tuning.lasting_s) {
        count_rejection(tracker, track);
    }
    if (!track->id && (track->state == TRACK_CONFIRMED || has_settled(track, frame)))
        track->id = ++tracker->last_id;
}

/* It may have been left behind on leaves, or on the gap where its object used to stand. */
static bool is_discredited(struct track *track, const struct tracking_frame *frame)
{
    if (track->detection->member != NOTHING || frame->damaged || frame->blinded)
        return false;
    if (track_at_rest(track, frame))
        return presence_of(&track->history.traits) == PRESENCE_REMOVED;
    bool doubted = track->score < -tuning.doubt_points && !track->features.motionless;
    float change_s = (float)(doubted - (track->score >= 0)) * frame->elapsed_s;
    track->doubted_s = greater(track->doubted_s + change_s, -tuning.credit_s);
    return track->doubted_s > tuning.doubt_s;
}

static void review_confirmed(struct tracker *tracker, struct track *track,
                             const struct tracking_frame *frame)
{
    struct box picture = {0, 0, (float)frame->motion->width, (float)frame->motion->height};
    if (track->stirred_s == frame->now_s)
        parking_follow(&tracker->parking, track->box, frame->now_s);
    if (frame->previous_s - track->distinct_s > tuning.lost_s ||
        (!track->detection && box_share_inside(track->box, picture) < tuning.left_share)) {
        if (track->seen_s - track->stirred_s > tuning.resting_s)
            parking_note(&tracker->parking, track->box);
        track->state = TRACK_FREE;
    } else if (track->detection && is_discredited(track, frame)) {
        track->state = TRACK_CANDIDATE;
        if (track_at_rest(track, frame))
            track->history = (struct track_history){.traits = track->history.traits};
    }
}

void tracker_update(struct tracker *tracker, const struct tracking_frame *frame)
{
    clutter_advance(&tracker->clutter, frame->elapsed_s);
    trails_follow(&tracker->trails, tracker->tracks, tracker->count, frame);
    EACH_TRACK (track, tracker)
        motion_predict(track, frame);

    int owners[MAX_DETECTIONS];
    detect(tracker, frame);
    carry_outlined(tracker, frame);
    assign(tracker, frame, owners);
    for (int d = 0; d < tracker->detection_count; d++)
        if (owners[d] == NOTHING && tracker->detections[d].member == NOTHING)
            owners[d] = start_candidate(tracker, &tracker->detections[d], frame);
    trails_hand_over(&tracker->trails, owners);

    EACH_TRACK (track, tracker) {
        history_add(track, tracker, frame);
        if (track->detection)
            motion_correct(track, frame);
    }
    answers_take(tracker, frame);
    EACH_TRACK (track, tracker) {
        if (track->detection) {
            track->features = features_of(tracker, track, frame);
            score(track);
        }
        if (track->state == TRACK_CANDIDATE)
            review_candidate(tracker, track, frame);
        else
            review_confirmed(tracker, track, frame);
    }
    ground_learn(&tracker->ground, frame);
    last_picture_keep(&tracker->last_picture, frame);
    while (tracker->count > 0 && tracker->tracks[tracker->count - 1].state == TRACK_FREE)
        tracker->count--;
    asking_choose(tracker, frame);
}

void tracker_drop_tracks(struct tracker *tracker)
{
    tracker->count = tracker->trails.count = 0;
    tracker->asking.stale_ticket = tracker->asking.last_ticket;
}

void tracker_forget_place(struct tracker *tracker)
{
    tracker_drop_tracks(tracker);
    tracker->clutter = (struct clutter){0};
    tracker->parking = (struct parking){0};
    tracker->asking.blob_fit = 0;
    tracker->asking.blob_fit_count = 0;
    tracker->last_picture.known = false;
    ground_forget(&tracker->ground);
}
