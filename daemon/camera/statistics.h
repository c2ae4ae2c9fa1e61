/* What a camera's status says about its analysis. Plain data; the caller locks. */
#pragma once

#include "base/status.h"
#include "daemon/scene/scene.h"

enum {
    STATISTICS_RECENT_FRAMES = 512
};

/* Starts zeroed. */
struct statistics {
    uint64_t frames_analyzed, frames_failed;
    uint64_t rejections[REJECTION_COUNT];
    unsigned recent_classes;
    double class_until_s[CLASS_COUNT];
    float latencies_s[STATISTICS_RECENT_FRAMES];
};

void statistics_add_frame(struct statistics *statistics, const struct scene_output *output,
                          double latency_s);

/* Sorts the latencies, so give it a copy. */
void statistics_report(struct statistics *copy, struct camera_status *out);

/* Over all cameras of the process. Any thread. */
void statistics_read_latencies(struct latency_histogram *out);
