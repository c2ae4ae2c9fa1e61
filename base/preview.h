/* What a rule would have done in a period that is past. */
#pragma once

#include "base/history.h"

struct preview_event {
    /* Its picture is the recorded frame of this time, or else this event's snapshot. 0 for none. */
    double picture_time;
    int64_t picture_event;
    uint32_t run; /* of the camera, in which its first object has that id */
    struct event event;
};

struct preview {
    /* The caller's. The period's start is moved up when it holds too many paths. */
    struct camera_period period;
    int capacity;
    struct preview_event *events; /* zeroed; gets the newest, first */

    int count, total;
    int real_incidents; /* of an ignored area: those marked real that would lose an event */
    bool is_shortened;
    bool has_bare_paths; /* some are from format 1, and have neither classes nor distances */
};
