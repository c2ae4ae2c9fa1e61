/* Which looks to ask for. A look serves every track that it shows well, so a crowd needs few. */
#include "daemon/scene/tracking/steps.h"

static const float NEW_PRIORITY = 3; /* other objects have 1 to 2, and candidates less */
static const int LOOKS_IN_DOUBT = 2;

static float longer_side(struct box box)
{
    return greater(box.width, box.height);
}

static bool is_new(const struct track *track)
{
    return track->state == TRACK_CONFIRMED && !track->recognition.checked;
}

/* Not for long: what has no class after a few looks is as a rule none that the network knows. */
static bool is_in_doubt(const struct track *track)
{
    const struct recognition *known = &track->recognition;
    return track->state == TRACK_CONFIRMED && known->checked &&
           track_class(track) == CLASS_UNKNOWN && known->doubts <= LOOKS_IN_DOUBT;
}

static bool deserves_second_opinion(const struct track *track, const struct tracking_frame *frame)
{
    float least = tuning.opinion_side * (float)frame->motion->height * frame->strictness;
    /* A dim body fills little of its box. */
    bool promising = track->score > -tuning.promising_points;
    float side = greater(sqrtf(track->history.traits.area), promising ? box_size(track->box) : 0);
    return track->history.hits > 2 && track->history.watched_s >= tuning.opinion_age_s &&
           side >= least && presence_of(&track->history.traits) != PRESENCE_REMOVED;
}

/* Longer each time that the network has had nothing new to say. */
static float backed_off(float interval_s, int times)
{
    return interval_s * powf(tuning.look_backoff, (float)times);
}

/* Its box is not the blob's, or it is no longer what the network saw. */
static bool has_changed(const struct track *track)
{
    const struct recognition *known = &track->recognition;
    return !known->outlined || !known->follows_blobs || !track_fits_blob(track) ||
           fabsf(logf(box_size(track->box) / known->found_size)) > tuning.changed_size;
}

/* How long after its last look a track wants another; INFINITY for never. */
static float interval_of(const struct track *track, const struct tracking_frame *frame)
{
    const struct recognition *known = &track->recognition;
    if (is_new(track))
        return tuning.look_interval_s;
    if (track->state == TRACK_CANDIDATE)
        return deserves_second_opinion(track, frame)
                   ? backed_off(tuning.look_interval_s, known->doubts)
                   : INFINITY;
    float unstirred_s = (float)(frame->now_s - track->stirred_s);
    if (unstirred_s > tuning.resting_s || known->standing) {
        bool person = track_class(track) == CLASS_PERSON &&
                      foreground_share(track->box, frame) >= tuning.body_foreground;
        return person || unstirred_s < tuning.queue_s
                   ? backed_off(tuning.rest_interval_s, known->misses)
                   : INFINITY;
    }
    if (known->name.confidence >= tuning.sure_confidence && !has_changed(track))
        return INFINITY;
    int in_vain = known->outlined ? known->misses + known->confirmations
                                  : (known->doubts + known->misses) / 2;
    return lesser(backed_off(tuning.look_interval_s, in_vain), tuning.slowest_look_s);
}

/* New objects come first, then the others by how overdue they are, and then candidates by their
 * size. 0 for a track that wants no look now. */
static float priority_of(const struct track *track, const struct tracking_frame *frame)
{
    const struct recognition *known = &track->recognition;
    if (track->state == TRACK_FREE || !track->detection)
        return 0;
    /* A look at it as a candidate was not urgent, so an object's first does not wait for that. */
    if (is_new(track) && known->looked_as_candidate)
        return NEW_PRIORITY;
    float interval_s = interval_of(track, frame);
    /* A slow camera does not get a look at each of its frames. */
    float late_s = (float)(frame->previous_s - known->looked_s) -
                   greater(interval_s - frame->elapsed_s, frame->elapsed_s / 2);
    if (known->waiting || isinf(interval_s) || (known->ticket && late_s < 0))
        return 0;
    if (track->state == TRACK_CANDIDATE)
        return track->history.traits.area /
               (float)(frame->motion->width * frame->motion->height + 1);
    return is_new(track) ? NEW_PRIORITY : 2 - 1 / (1 + greater(late_s, 0));
}

/* Roughly what the network will be shown: a square, moved into the picture. */
static struct box area_shown(struct box wanted, const struct vision_motion_result *motion)
{
    float width = (float)motion->width, height = (float)motion->height, side = longer_side(wanted);
    struct box area = box_around(box_centre(wanted), lesser(side, width), lesser(side, height));
    area.x = clamped(area.x, 0, width - area.width);
    area.y = clamped(area.y, 0, height - area.height);
    return area;
}

/* What to show of a track. Looks at it take turns: the usual view; a wide one, as it may be a piece
 * of something larger; and while it has no outline a close one, as it may be small or dim. */
static struct box view_of(const struct track *track, const struct vision_motion_result *motion)
{
    struct box box = track->box;
    unsigned turn = track->recognition.looks % (track->recognition.outlined ? 2 : 3);
    float context = (float[]){tuning.look_context, tuning.wide_context, tuning.close_context}[turn];
    float least = greater(tuning.least_look * (float)motion->height, tuning.least_look_px);
    least = lesser(least, longer_side(box) * tuning.widest_context);
    /* A candidate may be only a head that turns, so its wide view is wide however small it is. */
    if (turn == 2 || track->state == TRACK_CANDIDATE)
        least *= context / tuning.look_context;
    return box_around(box_centre(box), box.width * context, greater(box.height * context, least));
}

/* More contrast helps in infrared and harms where there is noise, so a track gets both. */
static bool wants_contrast(const struct track *track)
{
    const struct recognition *known = &track->recognition;
    unsigned plain_every = track_class(track) == CLASS_UNKNOWN ? 4 : 2;
    return known->name.confidence < tuning.sure_confidence && known->looks % plain_every;
}

static void ask(struct tracker *tracker, struct track *subject, const struct tracking_frame *frame)
{
    struct asking *asking = &tracker->asking;
    struct box box = view_of(subject, frame->motion);
    float width = (float)frame->motion->width, height = (float)frame->motion->height;
    uint32_t ticket = ++asking->last_ticket;
    asking->asked_s[ticket % KEPT_LOOKS] = frame->now_s;
    asking->looks[asking->count++] =
        (struct look){ticket,
                      {box.x / width, box.y / height, box.width / width, box.height / height},
                      is_new(subject),
                      is_in_doubt(subject),
                      wants_contrast(subject)};
    asking->spent++;
    subject->recognition.looks++;
    asking->spent_in_doubt += subject->state == TRACK_CANDIDATE;

    struct box area = area_shown(box, frame->motion);
    for (struct track *track = tracker->tracks; track < tracker->tracks + tracker->count; track++) {
        struct recognition *known = &track->recognition;
        bool shown = box_share_inside(track->box, area) >= tuning.shown_share &&
                     longer_side(track->box) * tuning.widest_context >= longer_side(area);
        if (track != subject && (!shown || known->waiting || is_new(track)))
            continue;
        known->ticket = ticket;
        known->waiting = true;
        known->looked_as_candidate = track->state == TRACK_CANDIDATE;
        known->looked_s = frame->now_s;
        known->looked_box = track->box;
    }
}

void asking_choose(struct tracker *tracker, const struct tracking_frame *frame)
{
    struct asking *asking = &tracker->asking;
    asking->count = 0;
    if (!frame->classifying || frame->damaged || frame->blinded)
        return;
    asking->spent = greater(asking->spent - tuning.looks_per_s * frame->elapsed_s, 0);
    asking->spent_in_doubt =
        greater(asking->spent_in_doubt - tuning.opinions_per_s * frame->elapsed_s, 0);
    while (asking->count < LOOKS_PER_FRAME) {
        struct track *first = NULL;
        float highest = 0;
        for (int t = 0; t < tracker->count; t++) {
            struct track *track = &tracker->tracks[t];
            float priority = priority_of(track, frame);
            if (priority > highest) {
                highest = priority;
                first = track;
            }
        }
        /* New objects may overdraw, so that a busy scene does not keep them waiting. */
        if (!first || asking->spent >= tuning.look_burst * (is_new(first) ? 2.0f : 1.0f) ||
            (first->state == TRACK_CANDIDATE && asking->spent_in_doubt >= tuning.opinion_burst))
            return;
        ask(tracker, first, frame);
    }
}
