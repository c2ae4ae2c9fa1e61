/* The `decode` setting: which packets of a camera are decoded, and when.
 *
 * Awake, it hands out every packet. Asleep, it holds the packets since the last keyframe that was
 * analysed, and hands out only keyframes, on trial. On waking it hands out all that it holds, so
 * analysis goes on with the very next frame. Its clock is the packets' `pts`, in microseconds. One
 * thread at a time. */
#pragma once

#include "daemon/ingest/sleep/packet_sizes.h"

enum {
    SLEEP_MAX_INTERVAL_S = 8 /* between keyframes; also the most that sleep delays a frame */
};

/* What the analysis makes of a frame. */
enum activity_level {
    ACTIVITY_QUIET,
    ACTIVITY_BLOB,     /* it differs from the background, perhaps for a moment only */
    ACTIVITY_CHANGED,  /* a difference has lasted, or the view itself is in doubt */
    ACTIVITY_OCCUPIED, /* there is an object, or an open event */
    ACTIVITY_WATCHED,  /* whatever it shows, somebody wants every frame */
};

/* Starts zeroed, except for `never_sleeps`. Clear `held` in the end. */
struct sleep_policy {
    bool never_sleeps; /* `decode = always` */
    bool asleep;
    int overdue; /* held packets that were slept through, and are still to be handed out */
    uint64_t wakes, skipped;

    struct packet_queue held;
    struct queued_packet *lone_keyframe; /* the newest held, and yet to be handed out */
    bool on_trial, rewind;
    uint64_t connection;
    double now_s, keyframe_s;
    int gop_packets;  /* since the last keyframe, which counts */
    bool gop_changed; /* a frame since then had more than a blob */
    bool had_blob;    /* the last frame that was reported */
    bool keyframes_rare, keyframes_gradual;
    int short_gops; /* in a row */
    double awake_until_s, watched_until_s, refused_until_s;
    double explained_s; /* when it was last asleep, or awake for a reason other than noise */
    double noisy_until_s;
    struct packet_sizes sizes;
};

struct sleep_step {
    struct queued_packet *item; /* for the caller to free */
    bool rewind;   /* a keyframe that does not follow the last packet, and may have come before */
    bool last;     /* no packet follows soon, so the decoder must give up its frames */
    bool on_trial; /* the next report decides whether its frame is analysed */
};

/* False when it needs another packet. Call it only when every frame so far has been taken.
 * A trial that got no report counts as a change. */
bool sleep_next(struct sleep_policy *policy, struct sleep_step *out);

/* Takes `item`. Call it only after sleep_next() returned false. The first must be a keyframe. */
void sleep_push(struct sleep_policy *policy, struct queued_packet *item);

/* Returns whether the camera sleeps on; a frame on trial is analysed only then. */
bool sleep_report(struct sleep_policy *policy, enum activity_level activity);

/* Falls asleep without a warm-up, at the keyframe that it has just handed out and that the caller
 * is to decode alone. Takes `keyframe` back if it returns true. */
bool sleep_without_warm_up(struct sleep_policy *policy, struct queued_packet *keyframe);

/* Hands out what it holds, as when the stream has ended. */
void sleep_wake(struct sleep_policy *policy);

/* Keeps it awake for some minutes, because a keyframe alone gave no picture, or a costly one. */
void sleep_refuse(struct sleep_policy *policy);

/* Why it is awake, as a static text for a person; NULL while it sleeps. */
const char *sleep_reason(const struct sleep_policy *policy);

/* The same, but NULL unless the cause lasts, so that an operator may want to remove it. */
const char *sleep_hindrance(const struct sleep_policy *policy);

/* The same, but NULL unless the stream itself rules out sleep. */
const char *sleep_obstacle(const struct sleep_policy *policy);
