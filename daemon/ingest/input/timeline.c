#include "daemon/ingest/input/timeline.h"

#include <math.h>

static const double WINDOW_S = 2;
static const double RATE_TOLERANCE = 0.1; /* also the fastest that an offset is worked off */
static const double JITTER_S = 0.05;      /* a smaller offset from the clock is left alone */
static const double JUMP_S = 1;
/* A relay starts with a burst of the frames since its last keyframe, which puts time ahead. */
static const double FIRST_BURST_S = 0.5, MAX_LEAD_S = 5;
static const double TICK_S = 1e-5;

void timeline_restart(struct timeline *timeline)
{
    *timeline = (struct timeline){.highest_s = timeline->highest_s};
}

static void start_window(struct timeline *timeline, double arrival_s)
{
    timeline->window.start_s = arrival_s;
    timeline->window.start_decode_s = timeline->last_decode_s;
    timeline->window.packets = 0;
    timeline->window.previous_delay_s = timeline->window.delay_s;
    timeline->window.delay_s = NAN;
}

/* The network only ever delays, so the least delay in a window shows where the clock stands. */
static void end_window(struct timeline *timeline, double span_s)
{
    double drift_s = timeline->window.delay_s - timeline->window.previous_delay_s;
    timeline->strikes = fabs(drift_s) > RATE_TOLERANCE * span_s ? timeline->strikes + 1 : 0;
    double late_s = timeline->window.delay_s - timeline->offset_s;
    timeline->correction_s = fabs(late_s) > JITTER_S && late_s <= JUMP_S ? late_s : 0;
    if (late_s > JUMP_S)
        timeline->offset_s += late_s;
    timeline->arrival_interval_s = span_s / timeline->window.packets;
}

static void measure(struct timeline *timeline, double timestamp_s, double arrival_s)
{
    /* The first decoding times are made up. */
    if (timeline->packets <= TIMELINE_REORDER_DEPTH + 1) {
        timeline->window.delay_s = NAN;
        start_window(timeline, arrival_s);
        return;
    }
    timeline->window.packets++;
    timeline->window.delay_s = fmin(timeline->window.delay_s, arrival_s - timestamp_s);
    double span_s = arrival_s - timeline->window.start_s;
    bool first_window = timeline->packets == timeline->window.packets + TIMELINE_REORDER_DEPTH + 1;
    if (first_window || span_s >= WINDOW_S)
        timeline->fps =
            timeline->window.packets / (timeline->last_decode_s - timeline->window.start_decode_s);
    if (span_s >= WINDOW_S) {
        end_window(timeline, span_s);
        start_window(timeline, arrival_s);
    }
}

/* False for NAN too. */
static bool is_continuous(const struct timeline *timeline, double timestamp_s, double arrival_s)
{
    return timeline->packets > 0 && timestamp_s != timeline->last_timestamp_s &&
           timeline->descents <= TIMELINE_REORDER_DEPTH &&
           timestamp_s + timeline->offset_s > timeline->last_decode_s + TICK_S &&
           timestamp_s - timeline->highest_timestamp_s <
               arrival_s - timeline->last_arrival_s + JUMP_S;
}

static bool is_too_far_ahead(struct timeline *timeline, double timestamp_s, double arrival_s)
{
    double ahead_s = timestamp_s + timeline->offset_s - arrival_s;
    if (arrival_s - timeline->first_arrival_s < FIRST_BURST_S)
        timeline->lead_s = fmin(fmax(timeline->lead_s, ahead_s), MAX_LEAD_S);
    return ahead_s >
           timeline->lead_s + JUMP_S + TIMELINE_REORDER_DEPTH * timeline->arrival_interval_s;
}

static double follow_timestamp(struct timeline *timeline, double timestamp_s)
{
    double room_s = RATE_TOLERANCE * fmax(timestamp_s - timeline->highest_timestamp_s, 0);
    double slew_s = fmax(-room_s, fmin(timeline->correction_s, room_s));
    timeline->offset_s += slew_s;
    timeline->correction_s -= slew_s;
    timeline->highest_timestamp_s = fmax(timeline->highest_timestamp_s, timestamp_s);
    return timestamp_s + timeline->offset_s;
}

static double follow_arrival(struct timeline *timeline, double timestamp_s, double arrival_s)
{
    /* Frames of a burst keep some distance, or everything in them would seem to race. */
    double interval_s = timeline->arrival_interval_s > 0 ? timeline->arrival_interval_s : 0.02;
    double time_s = fmax(arrival_s, timeline->highest_s + fmax(interval_s / 4, 2 * TICK_S));
    timeline->offset_s = time_s - timestamp_s;
    timeline->highest_timestamp_s = timestamp_s;
    timeline->correction_s = 0;
    return time_s;
}

/* Decoding times are the presentation times in sorted order, a few frames late. */
static double next_decode_s(struct timeline *timeline, double time_s)
{
    double *pending_s = timeline->pending_s;
    for (int i = 0; timeline->packets == 0 && i < TIMELINE_REORDER_DEPTH; i++)
        pending_s[i] = time_s - (TIMELINE_REORDER_DEPTH - i) * 1e-3;
    for (int i = TIMELINE_REORDER_DEPTH - 1; i >= 0; i--) {
        double later_s = fmax(pending_s[i], time_s);
        time_s = fmin(pending_s[i], time_s);
        pending_s[i] = later_s;
    }
    return fmax(time_s, timeline->last_decode_s + TICK_S);
}

struct packet_times timeline_stamp(struct timeline *timeline, double timestamp_s, double arrival_s)
{
    if (timeline->packets == 0)
        timeline->first_arrival_s = arrival_s;
    timeline->descents = timestamp_s < timeline->last_timestamp_s ? timeline->descents + 1 : 0;
    bool continuous = is_continuous(timeline, timestamp_s, arrival_s);
    timeline->trusted =
        continuous && timeline->strikes < 2 && !is_too_far_ahead(timeline, timestamp_s, arrival_s);
    if (!continuous)
        timeline->window.delay_s = timeline->window.previous_delay_s = NAN;
    double time_s = timeline->trusted ? follow_timestamp(timeline, timestamp_s)
                                      : follow_arrival(timeline, timestamp_s, arrival_s);
    timeline->last_decode_s = next_decode_s(timeline, time_s);
    time_s = fmax(time_s, timeline->last_decode_s);
    timeline->highest_s = fmax(timeline->highest_s, time_s);
    timeline->last_timestamp_s = timestamp_s;
    timeline->last_arrival_s = arrival_s;
    timeline->packets++;
    measure(timeline, timestamp_s, arrival_s);
    return (struct packet_times){llround(time_s * 1e6), llround(timeline->last_decode_s * 1e6)};
}
