/* A few threads, shared by all cameras of the process, that make snapshots from `record_url` and
 * store them. Where one cannot be made in time, that of `url` is stored. Threads live only while
 * there is work, and for the few seconds that a decoder is kept for its camera. */
#pragma once

#include "daemon/camera/snapshot_search.h"

/* One camera's way to the pool. The caller sets the first three, and the rest starts zeroed. */
struct snapshot_client {
    struct store *store;
    struct recorder *recorder;      /* of `record_url` */
    struct spare_sessions *spares;  /* of NVDEC's sessions; may be NULL */
    atomic_uint_fast64_t fallbacks; /* snapshots that were to come from it, and did not */

    struct alignment alignment;
    bool is_served;
    atomic_bool is_leaving;
};

struct snapshot_order {
    int64_t token; /* the event's */
    struct box box;
    double moment_s;            /* monotonic */
    struct encoded snapshot;    /* of `url`; copied */
    bool is_quick, checks_view; /* for snapshot_pool_ask(); see snapshot_search */
};

/* Returns at once. Orders for one moment share the work. */
void snapshot_pool_order(struct snapshot_client *client, const struct snapshot_order *order);

/* Whether a picture that is less urgent than snapshots can be made by the monotonic `deadline_s`.
 */
bool snapshot_pool_can_spare(struct snapshot_client *client, double now_s, double deadline_s);

/* Asks for such a picture, which is not stored. Unless it returns false, `receive` is called once,
 * on any thread, and with NULL if none was found. */
typedef void picture_receiver(void *context, const struct snapshot_search *found);
bool snapshot_pool_ask(struct snapshot_client *client, const struct snapshot_order *order,
                       double deadline_s, picture_receiver *receive, void *context);

/* Stores the client's snapshots as they are. Waits for at most one frame to be decoded and one
 * picture to be encoded. */
void snapshot_pool_leave(struct snapshot_client *client);
