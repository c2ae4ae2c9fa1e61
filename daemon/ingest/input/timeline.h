/* Turns a camera's timestamps into time on the monotonic clock.
 *
 * Timestamps know the spacing of frames that arrive in a burst, so they are followed while they
 * keep pace with the clock. Where they are absent, stuck, jump or run at the wrong rate, the time
 * of arrival stands in. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    TIMELINE_REORDER_DEPTH = 3 /* how many frames may overtake one another */
};

/* Starts zeroed. */
struct timeline {
    double fps;   /* measured; 0 until known */
    bool trusted; /* the last packet's timestamp was followed, so its time of arrival hardly
                     mattered */

    int64_t packets; /* of this connection */
    double offset_s; /* time minus timestamp */
    double correction_s;
    double last_timestamp_s, highest_timestamp_s, last_arrival_s;
    double highest_s, last_decode_s;
    double pending_s[TIMELINE_REORDER_DEPTH]; /* not yet used as decoding times; sorted */
    double first_arrival_s, lead_s, arrival_interval_s;
    int64_t descents; /* timestamps in a row that were below the one before */
    int strikes;      /* windows in a row in which timestamps and clock disagreed */
    struct {
        double start_s, start_decode_s;
        int packets;
        double delay_s, previous_delay_s; /* the least of arrival minus timestamp */
    } window;
};

struct packet_times {
    int64_t pts_us, dts_us; /* dts rises strictly and is at most pts */
};

/* Call for each packet in decoding order. `timestamp_s` is NAN when there is none. */
struct packet_times timeline_stamp(struct timeline *timeline, double timestamp_s, double arrival_s);

/* The next packet is the first of a new connection. Time still goes forward. */
void timeline_restart(struct timeline *timeline);
