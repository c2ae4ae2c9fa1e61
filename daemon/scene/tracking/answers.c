/* Findings are matched with the tracks as they were at the look. A finding names its track, adds to
 * its score and corrects its box; one without a track starts one, which splits a blob of several.
 */
#include "daemon/scene/tracking/evidence.h"
#include "daemon/scene/tracking/matching.h"
#include "daemon/scene/tracking/steps.h"

#include <string.h>

enum {
    TRAFFIC = 2 /* vehicles that drive: beside only one, those that stand are parked */
};

static float share_of_smaller(struct box a, struct box b)
{
    return greater(box_share_inside(a, b), box_share_inside(b, a));
}

/* A track that is only a blob may also be a piece of the finding, or hold several. But what passes
 * a parked vehicle is no piece of that. */
static float gain_of(const struct track *track, const struct evidence *evidence,
                     const struct tracking_frame *frame)
{
    if (track->state == TRACK_FREE || !(track->detection || track->state == TRACK_CONFIRMED))
        return 0;
    const struct recognition *known = &track->recognition;
    struct box box = evidence_track_box(evidence, track, frame), found = evidence->finding.box;
    bool rival = known->outlined && known->name.class != evidence->finding.class;
    bool parked = evidence->finding.class == CLASS_VEHICLE && !evidence->supported;
    /* Only the network speaks for a standing vehicle, and it often has a faint guess at a sign. */
    if (known->standing && !evidence->supported && evidence->trust < tuning.firm_trust)
        return 0;
    float overlap = box_iou(box, found);
    float least = rival || (parked && !known->outlined) ? tuning.fitting_iou : tuning.match_iou;
    float inside = known->outlined ? box_share_inside(box, found) : share_of_smaller(box, found);
    bool hint = track->state == TRACK_CANDIDATE && evidence->finding.class != CLASS_VEHICLE;
    bool nested = track->detection && !rival && !parked && inside >= tuning.nested_share &&
                  (hint || evidence->trust >= tuning.credible_trust);
    if (overlap < least && !nested)
        return 0;
    return overlap + evidence->finding.confidence * tuning.match_confidence +
           (track_in_view(track, frame) ? tuning.match_shown : 0);
}

static void vote(struct recognition *known, const struct finding *finding)
{
    known->votes[finding->class] += finding->confidence * finding->confidence;
    if (finding->class == known->name.class ? finding->confidence > known->name.confidence
                                            : known->votes[finding->class] >
                                                  known->votes[known->name.class])
        known->name = *finding;
}

/* A track that is only a piece of a finding needs a surer one, most of all if the rest of that is
 * background: in infrared, an animal that sits or faces the camera passes for a person. */
static bool may_name(const struct evidence *evidence, const struct track *track,
                     const struct tracking_frame *frame)
{
    struct box box = evidence_track_box(evidence, track, frame);
    return box_iou(box, evidence->finding.box) >= tuning.match_iou ||
           evidence->trust >= (evidence->supported ? tuning.credible_trust : 1);
}

void answers_inherit(struct track *heir, const struct track *lost)
{
    if (track_class(heir) != CLASS_UNKNOWN)
        return;
    heir->recognition.name = lost->recognition.name;
    memcpy(heir->recognition.votes, lost->recognition.votes, sizeof heir->recognition.votes);
}

static bool is_credible(const struct evidence *evidence)
{
    return evidence->whole && evidence->sizeable && evidence->trust >= tuning.credible_trust;
}

static void notice_driving_off(struct track *track, const struct evidence *evidence,
                               const struct tracking_frame *frame)
{
    struct recognition *known = &track->recognition;
    float gone = point_distance(known->stood, box_centre(evidence->box)) / box_size(track->box);
    if (known->standing && evidence->supported && gone >= tuning.driven_size) {
        known->standing = known->outlined = false;
        track->was_confirmed = true;
        track->stirred_s = frame->now_s;
    }
}

/* A bicycle and its rider are one object. */
static bool is_ridden(enum object_class class, struct box box, const struct track *rider)
{
    return class == CLASS_VEHICLE && rider->recognition.name.class == CLASS_PERSON &&
           box_share_inside(box, rider->box) >= tuning.ridden_share &&
           box_bottom(box) > box_centre(rider->box).y;
}

static bool has_track(const struct tracker *tracker, const struct evidence *evidence)
{
    for (const struct track *track = tracker->tracks; track < tracker->tracks + tracker->count;
         track++)
        if (track->state != TRACK_FREE && track->detection && track->recognition.outlined &&
            (box_iou(track->box, evidence->box) >= tuning.agreeing_iou ||
             share_of_smaller(evidence->box, track->box) >= tuning.within_share ||
             is_ridden(evidence->finding.class, evidence->box, track)))
            return true;
    return false;
}

static bool touches_object(const struct tracker *tracker, struct box box,
                           const struct tracking_frame *frame)
{
    for (const struct track *track = tracker->tracks; track < tracker->tracks + tracker->count;
         track++)
        if (track_in_view(track, frame) && box_overlap(track->box, box) > 0)
            return true;
    return false;
}

/* A candidate may be all that moves of a dim body, which the network takes now for a person and now
 * for an animal. The points are too few to confirm what does not stir. */
static void notice_body(const struct tracker *tracker, struct recognition *known,
                        const struct evidence *evidence, const struct tracking_frame *frame)
{
    known->body_votes += evidence->finding.confidence * evidence->finding.confidence;
    if (known->body_votes >= tuning.named_votes && evidence->whole && evidence->sizeable &&
        !touches_object(tracker, evidence->box, frame))
        known->points = greater(known->points, tuning.named_points);
}

/* A box that is many times an object's and mostly background, as when the network takes somebody
 * and the car that they lean on for one person. */
static bool is_far_fetched(const struct evidence *evidence, const struct track *track)
{
    return track->state == TRACK_CONFIRMED && evidence->foreground < tuning.vehicle_foreground &&
           box_area(track->box) < tuning.match_iou * box_area(evidence->box);
}

static void recognise(struct tracker *tracker, struct track *track, const struct evidence *evidence,
                      const struct tracking_frame *frame)
{
    struct recognition *known = &track->recognition;
    enum object_class class = evidence->finding.class;
    if (may_name(evidence, track, frame))
        vote(known, &evidence->finding);
    notice_driving_off(track, evidence, frame);
    float without = track->score - known->points;
    bool confirmed = track->state == TRACK_CONFIRMED;
    if (is_credible(evidence) && evidence->supported &&
        (confirmed || !has_track(tracker, evidence)))
        known->points = greater(known->points,
                                class == CLASS_PERSON ? tuning.person_points : tuning.named_points);
    if (!confirmed && class != CLASS_VEHICLE)
        notice_body(tracker, known, evidence, frame);
    bool confirming = !confirmed && known->points > 0 && without + known->points >= 0;
    if (confirming)
        tracker->asking.spent_in_doubt = greater(tracker->asking.spent_in_doubt - 1, 0);
    bool usable = known->outlined || known->standing ||
                  (evidence->supported && evidence->trust >= tuning.outline_trust &&
                   !is_far_fetched(evidence, track));
    if ((confirmed || confirming) && usable && evidence->whole && class == known->name.class)
        evidence_outline(evidence, tracker, track, frame);
    known->misses = 0;
    known->vouched_s = known->found_s = frame->now_s;
    known->found_size = box_size(track->box);
}

/* The track whose blob a finding has come out of, or NULL. Only a person can come out of a
 * candidate: anything else needs motion beside it. */
static const struct track *parent_of(const struct tracker *tracker, const struct evidence *evidence)
{
    const struct track *parent = NULL;
    float least = tuning.parent_reach * box_size(evidence->box);
    for (const struct track *track = tracker->tracks; track < tracker->tracks + tracker->count;
         track++) {
        bool object = track->state == TRACK_CONFIRMED || track->recognition.outlined;
        if (track->state == TRACK_FREE || !track->detection || track->recognition.standing ||
            !(object || evidence->finding.class == CLASS_PERSON))
            continue;
        float gap = point_length(box_gap(track->box, evidence->box));
        if (gap < least) {
            least = gap;
            parent = track;
        }
    }
    return parent;
}

static bool stands_in_traffic(const struct tracker *tracker, const struct evidence *evidence,
                              const struct tracking_frame *frame)
{
    int driving = 0;
    for (const struct track *track = tracker->tracks; track < tracker->tracks + tracker->count;
         track++)
        driving += track_in_view(track, frame) && track_class(track) == CLASS_VEHICLE &&
                   !track->recognition.standing && !track_at_rest(track, frame);
    return evidence->finding.class == CLASS_VEHICLE && driving >= TRAFFIC &&
           evidence->foreground < tuning.vehicle_foreground && evidence->trust >= tuning.firm_trust;
}

static bool start_track(struct tracker *tracker, const struct evidence *evidence,
                        const struct tracking_frame *frame)
{
    if (!is_credible(evidence) || frame->damaged || frame->blinded || has_track(tracker, evidence))
        return false;
    const struct track *parent = evidence->supported ? parent_of(tracker, evidence) : NULL;
    /* Beside a blob that is known to be good, whatever moves has a blob of its own. */
    if (parent ? parent->recognition.follows_blobs : !stands_in_traffic(tracker, evidence, frame))
        return false;
    int index = start_candidate(tracker, &(struct detection){.box = evidence->box}, frame);
    if (index == NOTHING)
        return false;
    struct track *track = &tracker->tracks[index];
    struct recognition *known = &track->recognition;
    track->detection = NULL;
    track->seen = track->box;
    *known = (struct recognition){.points = tuning.person_points,
                                  .checked = true,
                                  .ticket = tracker->asking.last_ticket,
                                  .looked_s = evidence->looked_s,
                                  .looked_box = evidence->finding.box};
    if (parent) {
        track->history = parent->history;
    } else {
        track->state = TRACK_CONFIRMED;
        track->id = ++tracker->last_id;
        known->standing = true;
        known->stood = box_centre(track->box);
    }
    track->history.traits.area = box_area(track->box);
    recognise(tracker, track, evidence, frame);
    if (track->detection)
        track->appearance = track->detection->appearance;
    return true;
}

/* What lies within a finding and moves with it, unless the network has known it apart. */
static bool is_piece_of(const struct track *track, const struct track *whole,
                        const struct tracking_frame *frame)
{
    const struct recognition *known = &track->recognition;
    float parting = point_distance(track->velocity, whole->velocity) / box_size(whole->box);
    if (track->state != TRACK_CONFIRMED || track->watched || parting >= tuning.piece_speed)
        return false;
    if (!known->standing && is_ridden(track_class(track), track->box, whole))
        return true;
    bool other = track_class(track) != CLASS_UNKNOWN && track_class(track) != track_class(whole);
    bool apart =
        known->name.confidence >= tuning.sure_confidence && track->independence_s >= tuning.apart_s;
    return known->found_s < frame->now_s && (!known->outlined || known->misses > 0) && !other &&
           !apart && box_share_inside(track->box, whole->box) >= tuning.nested_share;
}

static void join_pieces(struct tracker *tracker, const struct tracking_frame *frame)
{
    struct track *end = tracker->tracks + tracker->count;
    for (const struct track *whole = tracker->tracks; whole < end; whole++) {
        const struct recognition *known = &whole->recognition;
        if (whole->state == TRACK_FREE || !known->outlined || known->standing ||
            known->found_s < frame->now_s)
            continue;
        for (struct track *track = tracker->tracks; track < end; track++)
            if (is_piece_of(track, whole, frame))
                track->state = TRACK_FREE;
    }
}

/* Whether the track that a finding was matched with leaves nothing of it for another. It may fit
 * under another name. */
static bool accounts_for(const struct track *track, const struct evidence *evidence)
{
    return track->recognition.outlined || is_far_fetched(evidence, track) ||
           (track->state == TRACK_CONFIRMED &&
            box_iou(track->box, evidence->box) >= tuning.fitting_iou);
}

static void take_findings(struct tracker *tracker, const struct look_answer *answer,
                          const struct tracking_frame *frame)
{
    struct evidence evidence[LOOK_MAX_FINDINGS];
    int owners[LOOK_MAX_FINDINGS], count = answer->count;
    for (int f = 0; f < count; f++) {
        evidence[f] = evidence_weigh(tracker, answer, f, frame);
        for (int t = 0; t < tracker->count; t++)
            tracker->gains[t * count + f] = gain_of(&tracker->tracks[t], &evidence[f], frame);
    }
    match_best(tracker->gains, tracker->count, count, owners);
    for (int f = 0; f < count; f++)
        if (owners[f] != NOTHING)
            recognise(tracker, &tracker->tracks[owners[f]], &evidence[f], frame);
    for (int f = 0; f < count; f++) {
        struct track *owner = owners[f] == NOTHING ? NULL : &tracker->tracks[owners[f]];
        if (owner && accounts_for(owner, &evidence[f]))
            continue;
        /* One finding must not confirm both a new track and a piece of that. */
        if (start_track(tracker, &evidence[f], frame) && owner && owner->state == TRACK_CANDIDATE)
            owner->recognition.points = 0;
    }
    join_pieces(tracker, frame);
}

static void end_wait(struct track *track, bool seen, const struct tracking_frame *frame)
{
    struct recognition *known = &track->recognition;
    known->waiting = false;
    if (!seen)
        return;
    if (!known->looked_as_candidate && !known->checked) {
        known->checked = true;
        known->misses = known->doubts = 0;
    }
    known->misses += known->found_s < frame->now_s;
    known->doubts += known->name.confidence < tuning.sure_confidence;
}

void answers_take(struct tracker *tracker, const struct tracking_frame *frame)
{
    const struct asking *asking = &tracker->asking;
    for (int i = 0; i < frame->answer_count; i++) {
        const struct look_answer *answer = &frame->answers[i];
        uint32_t later = asking->last_ticket - answer->ticket;
        bool usable = !answer->failed && later < KEPT_LOOKS &&
                      later < asking->last_ticket - asking->stale_ticket;
        if (usable && answer->count > 0)
            take_findings(tracker, answer, frame);
        for (int t = 0; t < tracker->count; t++) {
            struct track *track = &tracker->tracks[t];
            if (track->recognition.waiting && track->recognition.ticket == answer->ticket)
                end_wait(track, usable, frame);
        }
    }
}
