/* How large the packets between keyframes get while nothing happens, and whether they are larger
 * now. One test is for a steep rise, and one for a slight rise that lasts. */
#pragma once

#include "daemon/ingest/input/packet_queue.h"

enum {
    SIZES_KNOWN_GOPS = 12
};

/* Starts zeroed. */
struct packet_sizes {
    double recent_bytes; /* a geometric mean over the last moments; 0 until known */
    double peak_bytes;   /* of that mean, since the last keyframe */
    double normal_bytes; /* of that peak; 0 until known */
    bool is_unproven; /* it comes from one GOP that was slept through, which may have been busy */

    int gop_bytes[PACKET_QUEUE_MAX_PACKETS]; /* since the last keyframe */
    int count, last_count;                   /* of those, and of the GOP before */
    int large_count;                         /* of those over the limit */
    int medians[SIZES_KNOWN_GOPS];           /* of the last quiet GOPs, as a ring */
    uint64_t gops;                           /* that went into it */
    double limit_bytes;                      /* for such a median; 0 until known */
};

/* For each packet but keyframes. */
void sizes_add(struct packet_sizes *sizes, int bytes, double elapsed_s);

/* At a keyframe, or after its trial. A `quiet` GOP counts as usual from then on. */
void sizes_end_gop(struct packet_sizes *sizes, bool quiet);

/* Never while the normal size is unknown: sizes swing too much within a GOP to judge it alone. */
bool sizes_have_risen(const struct packet_sizes *sizes);
