/* Which of a camera's streams is recorded. That of `record_url` always is. That of `url` stands in
 * where the other is missing, for the whole event, because a clip can hold only one of them.
 * Times are monotonic. Calls come from the camera's thread unless noted. */
#pragma once

#include "daemon/store/video/recorder.h"

#include <stdatomic.h>

enum stream_role {
    STREAM_ANALYSED, /* `url` */
    STREAM_RECORDED, /* `record_url` */
    STREAM_ROLE_COUNT,
};

/* Starts zeroed. */
struct footage {
    struct recorder *recorders[STREAM_ROLE_COUNT];
    atomic_bool has_record_url;
    bool record_url_is_file;
    struct decoded_view view; /* that was last noted */
    /* The video that was left to `record_url`, until it is known to have come. */
    bool is_awaiting;
    struct time_span awaited;
    double earliest_event_s;
};

/* May be repeated. False when out of memory. */
bool footage_start(struct footage *footage, struct store *store,
                   const struct camera_settings *settings);
void footage_stop(struct footage *footage);

/* Any thread. */
void footage_configure(struct footage *footage, const struct camera_settings *settings);

/* Of `url`; see framer_follow(). */
void footage_note_view(struct footage *footage, struct decoded_view view);

/* Asks for the clip of an event that began at `event_s`. */
void footage_want(struct footage *footage, struct time_span clip, double event_s, double now_s);

/* Call it at each frame: a stream that has died is noticed only a while later. */
void footage_review(struct footage *footage, double now_s);

/* Whether `record_url` has sent video without a gap, and has been fit for use, from `since_s` until
 * now. Any thread. */
bool footage_has_recorded_stream(const struct footage *footage, double since_s, double now_s);
