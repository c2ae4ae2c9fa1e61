#include "daemon/ingest/sleep/policy.h"

#include "daemon/ingest/sleep/keyframe.h"

#include <math.h>

static const double WARM_UP_S = 1; /* awake after connecting, to learn the scene */
static const double STILL_S = 1;   /* without a lasting change, an object or an open event */
static const double WATCHED_S = 3; /* awake after a viewer's last report */
/* Changes without an object for this long are noise. It then tries to sleep only this often. */
static const double NOISY_S = 30;
static const double REFUSED_S = 600; /* awake after sleep_refuse() */

enum {
    LEAST_GOP_PACKETS = 3, /* with fewer to a keyframe, sleep saves nothing */
    MANY_SHORT_GOPS = 3,   /* one comes when the encoder or a new viewer asks for a keyframe */
    /* Well within the queue's bounds, so that it never drops one. */
    MOST_HELD_PACKETS = PACKET_QUEUE_MAX_PACKETS - 50,
    MOST_HELD_BYTES = PACKET_QUEUE_MAX_BYTES / 4 * 3,
};

static bool is_noisy(const struct sleep_policy *policy)
{
    return policy->now_s - policy->explained_s > NOISY_S;
}

void sleep_wake(struct sleep_policy *policy)
{
    if (!policy->asleep)
        return;
    /* At too low a bit rate every keyframe differs, so it would wake after each GOP. */
    if (is_noisy(policy))
        policy->noisy_until_s = policy->now_s + NOISY_S;
    policy->asleep = policy->on_trial = false;
    policy->lone_keyframe = NULL;
    policy->rewind = true;
    policy->overdue = policy->held.packets;
    policy->wakes++;
}

const char *sleep_obstacle(const struct sleep_policy *policy)
{
    if (policy->short_gops == MANY_SHORT_GOPS)
        return "nearly every frame is a keyframe, as in MJPEG; use H.264 or H.265";
    if (policy->keyframes_rare)
        return "its keyframes are too far apart; set the camera to send one every 1 to 4 s";
    if (policy->keyframes_gradual)
        return "its keyframes are no whole pictures; turn off intra refresh";
    if (policy->now_s < policy->refused_until_s)
        return "its keyframes cannot be decoded alone; turn off B-frames and open GOP";
    return NULL;
}

static void begin_connection(struct sleep_policy *policy, uint64_t connection)
{
    policy->connection = connection;
    policy->explained_s = policy->now_s;
    policy->awake_until_s = policy->now_s + WARM_UP_S;
    policy->refused_until_s = 0;
    policy->sizes = (struct packet_sizes){0};
}

static bool is_gop_too_long(const struct sleep_policy *policy)
{
    return policy->now_s - policy->keyframe_s > SLEEP_MAX_INTERVAL_S + 0.5 ||
           policy->gop_packets > MOST_HELD_PACKETS || policy->held.bytes > MOST_HELD_BYTES;
}

static void begin_gop(struct sleep_policy *policy, bool after_gap)
{
    if (!after_gap) {
        policy->keyframes_rare = is_gop_too_long(policy);
        if (policy->gop_packets >= LEAST_GOP_PACKETS)
            policy->short_gops = 0;
        else if (policy->short_gops < MANY_SHORT_GOPS)
            policy->short_gops++;
    }
    /* A GOP that was slept through is known to be quiet only after the trial. */
    if (!policy->asleep)
        sizes_end_gop(&policy->sizes, !policy->gop_changed);
    policy->keyframe_s = policy->now_s;
    policy->gop_packets = 0;
    policy->gop_changed = false;
}

static bool must_stay_awake(const struct sleep_policy *policy)
{
    return policy->never_sleeps || policy->now_s < policy->watched_until_s ||
           sleep_obstacle(policy);
}

static bool may_sleep(const struct sleep_policy *policy)
{
    return !must_stay_awake(policy) && !policy->had_blob &&
           policy->now_s >= policy->awake_until_s && policy->now_s >= policy->noisy_until_s &&
           policy->sizes.normal_bytes > 0;
}

bool sleep_without_warm_up(struct sleep_policy *policy, struct queued_packet *keyframe)
{
    if (must_stay_awake(policy) || policy->held.oldest || !keyframe_is_intact_idr(keyframe))
        return false;
    packet_queue_append(&policy->held, keyframe);
    policy->asleep = policy->sizes.is_unproven = true;
    return true;
}

void sleep_push(struct sleep_policy *policy, struct queued_packet *item)
{
    bool keyframe = item->format != NULL, was_asleep = policy->asleep;
    bool after_gap = item->after_drop || item->connection != policy->connection;
    policy->now_s = fmax(policy->now_s, (double)item->packet->pts / 1e6);
    if (item->connection != policy->connection)
        begin_connection(policy, item->connection);
    if (keyframe) {
        begin_gop(policy, after_gap);
        policy->keyframes_gradual = keyframe_kind_of(item) == KEYFRAME_GRADUAL;
    } else {
        double interval_s = (policy->now_s - policy->keyframe_s) / policy->gop_packets;
        sizes_add(&policy->sizes, item->packet->size, interval_s);
        policy->keyframes_rare |= is_gop_too_long(policy);
    }
    if (sleep_obstacle(policy) || policy->now_s < policy->watched_until_s)
        policy->explained_s = policy->now_s;
    policy->gop_packets++;
    /* A damaged keyframe needs the frames before it, from which the decoder fills its gaps. */
    bool damaged = keyframe && (item->packet->flags & AV_PKT_FLAG_CORRUPT);
    bool after_drop = item->after_drop;
    uint64_t dropped = policy->held.dropped;
    packet_queue_push(&policy->held, item);
    after_gap |= policy->held.dropped != dropped;
    if (keyframe)
        item->after_drop |= after_drop; /* the queue knows only of its own drops */

    if (damaged ||
        (was_asleep && (after_gap || sleep_obstacle(policy) || sizes_have_risen(&policy->sizes)))) {
        sleep_wake(policy);
    } else if (keyframe && (was_asleep || may_sleep(policy))) {
        policy->asleep = true;
        policy->lone_keyframe = item;
        policy->on_trial = was_asleep;
    }
}

bool sleep_next(struct sleep_policy *policy, struct sleep_step *out)
{
    /* The original stays, as waking starts from it. */
    struct queued_packet *copy =
        policy->lone_keyframe ? queued_packet_copy(policy->lone_keyframe) : NULL;
    if (copy) {
        *out =
            (struct sleep_step){copy, policy->on_trial, .last = true, .on_trial = policy->on_trial};
        policy->lone_keyframe = NULL;
        return true;
    }
    if (policy->lone_keyframe || policy->on_trial)
        sleep_wake(policy);
    if (policy->asleep || !policy->held.oldest)
        return false;
    *out = (struct sleep_step){packet_queue_pop(&policy->held), .rewind = policy->rewind};
    policy->rewind = false;
    policy->overdue -= policy->overdue > 0;
    return true;
}

static void pass_trial(struct sleep_policy *policy)
{
    policy->on_trial = false;
    policy->explained_s = policy->now_s;
    sizes_end_gop(&policy->sizes, true);
    policy->skipped += (uint64_t)policy->held.packets - 2;
    while (policy->held.packets > 1)
        queued_packet_free(packet_queue_pop(&policy->held));
}

bool sleep_report(struct sleep_policy *policy, enum activity_level activity)
{
    policy->had_blob = activity == ACTIVITY_BLOB;
    if (activity == ACTIVITY_QUIET) {
        if (policy->on_trial && !policy->lone_keyframe)
            pass_trial(policy);
        return policy->asleep;
    }
    sleep_wake(policy);
    if (activity == ACTIVITY_WATCHED) {
        policy->watched_until_s = policy->now_s + WATCHED_S;
    } else if (activity != ACTIVITY_BLOB) {
        policy->gop_changed = true;
        policy->awake_until_s = fmax(policy->awake_until_s, policy->now_s + STILL_S);
    }
    if (activity == ACTIVITY_OCCUPIED)
        policy->explained_s = policy->noisy_until_s = policy->now_s;
    return false;
}

void sleep_refuse(struct sleep_policy *policy)
{
    policy->refused_until_s = policy->now_s + REFUSED_S;
    sleep_wake(policy);
}

const char *sleep_hindrance(const struct sleep_policy *policy)
{
    if (sleep_obstacle(policy) || policy->asleep || !is_noisy(policy))
        return sleep_obstacle(policy);
    return "the picture keeps changing without an object; draw an ignore area over the cause, or "
           "raise the camera's bit rate";
}

const char *sleep_reason(const struct sleep_policy *policy)
{
    if (policy->asleep)
        return NULL;
    if (sleep_hindrance(policy))
        return sleep_hindrance(policy);
    if (policy->now_s < policy->watched_until_s)
        return "somebody is watching";
    return "the picture has not been still for long enough";
}
