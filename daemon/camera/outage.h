/* A camera's `offline` events. Belongs to the camera's thread. */
#pragma once

#include "daemon/store/store.h"

/* Starts zeroed. */
struct outage {
    uint64_t count;
    double started_s; /* monotonic */
    struct event_change change;
};

/* Starts an event now, unless one is open. `cause` holds no secret. */
void outage_begin(struct outage *outage, struct store_camera *store, const char *cause);

/* Ends the open event, if there is one. */
void outage_end(struct outage *outage, struct store_camera *store, enum outage_ending ended_by);
