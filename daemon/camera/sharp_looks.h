/* Gives the network a crop from `record_url` of a small object that it could not name from `url`.
 * Each takes a GOP of decoding and comes late, so they are few. */
#pragma once

#include "daemon/camera/snapshot_pool.h"
#include "daemon/classify/classifier.h"

/* The caller sets `snapshots`, and the rest starts zeroed. */
struct sharp_looks {
    struct snapshot_client *snapshots;
    double paid_s; /* monotonic: until when the looks so far have used up the allowance */
};

/* The function of a look_sharpener whose context is a struct sharp_looks. */
bool sharp_looks_take(void *context, struct look_job *job, const struct crop_source *source,
                      struct box box);
