#include "daemon/scene/tracking/evidence.h"

#include "daemon/scene/median.h"

enum {
    MAX_SAMPLES = 64, /* points of a finding */
    LEAST_POINTS = 3,
};

static struct box moved(struct box box, struct point step, float times)
{
    return (struct box){box.x + step.x * times, box.y + step.y * times, box.width, box.height};
}

static struct box in_pixels(struct box box, const struct vision_motion_result *motion)
{
    float width = (float)motion->width, height = (float)motion->height;
    return (struct box){box.x * width, box.y * height, box.width * width, box.height * height};
}

/* The picture's own border cuts nothing that another look could show. */
static bool is_cut_off(struct box box, struct box seen, const struct vision_motion_result *motion)
{
    struct box inner = box_grown(seen, -tuning.cut_margin * box_size(seen));
    return (box.x < inner.x && seen.x > BORDER_PX) || (box.y < inner.y && seen.y > BORDER_PX) ||
           (box_right(box) > box_right(inner) &&
            box_right(seen) < (float)(motion->width - BORDER_PX)) ||
           (box_bottom(box) > box_bottom(inner) &&
            box_bottom(seen) < (float)(motion->height - BORDER_PX));
}

struct common_motion {
    struct point velocity; /* the median; 0 if the points are too few */
    bool rigid;            /* most of them have it, which light on a parked car does not give */
};

/* Of the points that were in a box `age_s` ago. */
static struct common_motion motion_in(struct box box, float age_s, const struct trails *trails,
                                      const struct tracking_frame *frame)
{
    struct point velocities[MAX_SAMPLES];
    float x[MAX_SAMPLES], y[MAX_SAMPLES];
    int count = 0, agreeing = 0;
    for (int i = 0; i < trails->count && count < MAX_SAMPLES; i++) {
        const struct trail *trail = &trails->now[i];
        struct point at = point_position(&frame->motion->points[i]);
        if (trail->age_s > 0 && box_contains(box, point_along(at, trail->velocity, -age_s))) {
            velocities[count] = trail->velocity;
            x[count] = trail->velocity.x;
            y[count++] = trail->velocity.y;
        }
    }
    if (count < LEAST_POINTS)
        return (struct common_motion){0};
    struct point velocity = {median(x, count), median(y, count)};
    float slack = tuning.point_slack_share * point_length(velocity);
    for (int i = 0; i < count; i++)
        agreeing += point_distance(velocities[i], velocity) < slack;
    return (struct common_motion){velocity, agreeing * 2 > count};
}

struct evidence evidence_weigh(const struct tracker *tracker, const struct look_answer *answer,
                               int finding, const struct tracking_frame *frame)
{
    const struct vision_motion_result *motion = frame->motion;
    struct evidence evidence = {answer->findings[finding],
                                .looked_s = tracker->asking.asked_s[answer->ticket % KEPT_LOOKS]};
    struct box box = evidence.finding.box = in_pixels(evidence.finding.box, motion);
    bool vehicle = evidence.finding.class == CLASS_VEHICLE;
    float age_s = (float)(frame->now_s - evidence.looked_s);
    struct common_motion points = motion_in(box, age_s, &tracker->trails, frame);
    evidence.velocity = points.velocity;
    evidence.box = moved(box, evidence.velocity, age_s);
    float vague = vehicle ? tuning.vague_vehicle : tuning.vague_body;
    evidence.trust = clamped((evidence.finding.confidence - vague) / tuning.trust_range, 0, 1);
    evidence.seen = in_pixels(answer->seen, motion);
    evidence.whole = age_s <= tuning.outline_s && !is_cut_off(box, evidence.seen, motion);
    /* At the border it may be a foot or a hand. */
    float least = (vehicle ? tuning.credible_vehicle : tuning.credible_body) *
                  (float)motion->height * frame->strictness;
    evidence.sizeable =
        box_size(box) >= (!vehicle && box_at_border(box, motion) ? 2 * least : least);
    evidence.foreground = foreground_share(evidence.box, frame);
    bool moves =
        points.rigid && point_length(points.velocity) >= tuning.driving_speed * box_size(box);
    evidence.supported = vehicle ? moves && evidence.foreground >= tuning.vehicle_foreground
                                 : evidence.foreground >= tuning.body_foreground;
    return evidence;
}

/* Exactly for its own last look, unless another has corrected it since. Otherwise by its velocity.
 */
struct box evidence_track_box(const struct evidence *evidence, const struct track *track,
                              const struct tracking_frame *frame)
{
    const struct recognition *known = &track->recognition;
    double time_s = evidence->looked_s;
    if (known->ticket && known->looked_s == time_s && known->found_s <= time_s)
        return known->looked_box;
    return moved(track->box, track->velocity, (float)(time_s - frame->now_s));
}

/* Learns how well blobs match findings here: shadows and queues spoil them all over a scene. */
static void judge_blob(const struct evidence *evidence, struct asking *scene, struct track *track)
{
    struct recognition *known = &track->recognition;
    if (!known->outlined) {
        bool alone = track->detection && track->detection->member == NOTHING;
        known->blob = alone ? track->seen : (struct box){0};
        known->blob_fit = scene->blob_fit;
    }
    if (known->blob.width > 0 && !known->standing && evidence->trust >= tuning.firm_trust) {
        float fit = box_iou(known->blob, evidence->box);
        blend(&known->blob_fit, fit, known->outlined ? tuning.fit_rate : 1);
        scene->blob_fit_count += (float)scene->blob_fit_count < tuning.fit_findings;
        blend(&scene->blob_fit, fit, 1 / (float)scene->blob_fit_count);
    }
    known->follows_blobs = (float)scene->blob_fit_count >= tuning.least_findings &&
                           scene->blob_fit >= tuning.good_fit &&
                           known->blob_fit >= tuning.poor_fit && !known->standing;
}

/* Whether a finding knows better than a track that was at `then`. */
static bool overrules(const struct evidence *evidence, const struct track *track, struct box then,
                      const struct tracking_frame *frame)
{
    const struct recognition *known = &track->recognition;
    struct box found = evidence->finding.box;
    float overlap = box_iou(then, found);
    /* A finding that is larger than a good blob has taken in a post or a neighbour. */
    if (known->follows_blobs)
        return overlap < tuning.agreeing_iou && box_area(found) < box_area(then);
    if (box_share_inside(then, evidence->seen) < tuning.shown_share &&
        !box_at_border(then, frame->motion))
        return false;
    if (known->standing && !evidence->supported &&
        evidence->finding.confidence < known->name.confidence)
        return false;
    return !track_at_rest(track, frame) || overlap < tuning.fitting_iou;
}

/* Moves the box by as much as it was wrong at the look, so that a late answer does not set it back.
 */
static void correct(const struct evidence *evidence, struct track *track, struct box then,
                    const struct tracking_frame *frame)
{
    struct box old = track->box, found = evidence->finding.box;
    struct point error = point_minus(box_centre(found), box_centre(then));
    float width = old.width, height = old.height;
    blend(&width, found.width, evidence->trust * tuning.size_gain);
    blend(&height, found.height, evidence->trust * tuning.size_gain);
    track->box = box_around(point_along(box_centre(old), error, evidence->trust), width, height);
    float since_s = (float)(frame->now_s - track->recognition.found_s);
    if (!track->recognition.standing)
        track->velocity = point_along(track->velocity, box_shift(then, found),
                                      tuning.velocity_gain * evidence->trust /
                                          greater(since_s, tuning.velocity_memory_s));
}

static void hand_points(struct tracker *tracker, int index, const struct tracking_frame *frame)
{
    for (int i = 0; i < tracker->trails.count; i++) {
        int *owner = &tracker->trails.now[i].track;
        if (!box_contains(tracker->tracks[index].box, point_position(&frame->motion->points[i])))
            *owner = *owner == index ? NOTHING : *owner;
        else if (*owner == NOTHING || !tracker->tracks[*owner].recognition.outlined)
            *owner = index;
    }
}

void evidence_outline(const struct evidence *evidence, struct tracker *tracker, struct track *track,
                      const struct tracking_frame *frame)
{
    struct recognition *known = &track->recognition;
    struct box old = track->box, then = evidence_track_box(evidence, track, frame);
    judge_blob(evidence, &tracker->asking, track);
    bool agreed = track->state == TRACK_CONFIRMED &&
                  box_iou(then, evidence->finding.box) >= tuning.agreeing_iou;
    bool right = box_iou(then, evidence->finding.box) >= tuning.fitting_iou;
    bool vague = known->outlined && evidence->trust < tuning.credible_trust;
    known->confirmations = right || vague ? known->confirmations + 1 : 0;
    if (known->outlined || agreed) {
        if (overrules(evidence, track, then, frame))
            correct(evidence, track, then, frame);
    } else {
        track->box = evidence->box;
        if (point_length(evidence->velocity) > 0)
            track->velocity = evidence->velocity;
    }
    /* A change of box is not movement, so the place that it is measured from goes along. */
    struct point change = point_minus(box_centre(track->box), box_centre(old));
    track->anchor = box_around(point_along(box_centre(track->anchor), change, 1), track->box.width,
                               track->box.height);
    if (!track->detection)
        track->detection = carry_add_detection(tracker, track, frame);
    if (!known->outlined && !known->standing)
        hand_points(tracker, (int)(track - tracker->tracks), frame);
    known->outlined = true;
    track->seen_s = track->distinct_s = frame->now_s;
}
