#include "daemon/camera/statistics.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static const double LIMITS_S[LATENCY_BUCKETS] = {0.002, 0.005, 0.01, 0.015, 0.02, 0.03, 0.04,
                                                 0.05,  0.06,  0.07, 0.08,  0.09, 0.1,  0.125,
                                                 0.15,  0.25,  0.5,  1,     2.5,  10};
static _Atomic uint64_t bucket_frames[LATENCY_BUCKETS + 1], latency_sum_us;

static void count_latency(double latency_s)
{
    int bucket = 0;
    while (bucket < LATENCY_BUCKETS && latency_s > LIMITS_S[bucket])
        bucket++;
    bucket_frames[bucket]++;
    latency_sum_us += (uint64_t)(latency_s * 1e6);
}

void statistics_read_latencies(struct latency_histogram *out)
{
    memcpy(out->limits_s, LIMITS_S, sizeof LIMITS_S);
    for (int i = 0; i <= LATENCY_BUCKETS; i++)
        out->frames[i] = bucket_frames[i];
    out->sum_s = (double)latency_sum_us / 1e6;
}

void statistics_add_frame(struct statistics *statistics, const struct scene_output *output,
                          double latency_s)
{
    statistics->latencies_s[statistics->frames_analyzed++ % STATISTICS_RECENT_FRAMES] =
        (float)latency_s;
    count_latency(latency_s);
    memcpy(statistics->rejections, output->rejected_counts, sizeof statistics->rejections);
}

static int compare_floats(const void *left, const void *right)
{
    float a = *(const float *)left, b = *(const float *)right;
    return (a > b) - (a < b);
}

void statistics_report(struct statistics *copy, struct camera_status *out)
{
    size_t recent = MIN(copy->frames_analyzed, STATISTICS_RECENT_FRAMES);
    qsort(copy->latencies_s, recent, sizeof *copy->latencies_s, compare_floats);
    out->latency_median_s = copy->latencies_s[recent / 2];
    out->latency_p99_s = copy->latencies_s[recent * 99 / 100];
    out->frames_analyzed = copy->frames_analyzed;
    out->frames_dropped += copy->frames_failed;
    memcpy(out->rejections, copy->rejections, sizeof out->rejections);
}
