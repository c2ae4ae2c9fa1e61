#include "daemon/camera/outage.h"

#include "base/clock.h"

#include <stdio.h>

/* The scene's keys count up from 1 and never reach these. */
static const uint64_t FIRST_KEY = UINT64_C(1) << 62;

void outage_begin(struct outage *outage, struct store_camera *store, const char *cause)
{
    struct event *event = &outage->change.event;
    if (event->open)
        return;
    outage->started_s = clock_monotonic_s();
    outage->change = (struct event_change){
        .phase = EVENT_STARTED,
        .key = FIRST_KEY + outage->count++,
        .event = {.type = EVENT_OFFLINE, .open = true, .box = {0, 0, 1, 1}},
    };
    event->start_time = event->end_time = clock_wall_s();
    snprintf(event->cause, sizeof event->cause, "%s", cause);
    store_camera_update(store, NULL, &outage->change, 1);
}

void outage_end(struct outage *outage, struct store_camera *store, enum outage_ending ended_by)
{
    struct event *event = &outage->change.event;
    if (!event->open)
        return;
    outage->change.phase = EVENT_ENDED;
    event->open = false;
    /* The wall clock may have been set meanwhile. */
    event->end_time = event->start_time + (clock_monotonic_s() - outage->started_s);
    event->detail.ended_by = ended_by;
    store_camera_update(store, NULL, &outage->change, 1);
}
