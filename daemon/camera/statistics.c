#include "daemon/camera/statistics.h"

#include "base/clock.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* A class outlasts its object by this long, so that a sensor does not blink behind a tree. */
static const double CLASS_HOLD_S = 3;

static _Atomic uint64_t bucket_frames[LATENCY_BUCKETS + 1], latency_sum_us;

static void count_latency(double latency_s)
{
    bucket_frames[latency_bucket(latency_s)]++;
    latency_sum_us += (uint64_t)(latency_s * 1e6);
}

void statistics_read_latencies(struct latency_histogram *out)
{
    for (int i = 0; i <= LATENCY_BUCKETS; i++)
        out->counts[i] = bucket_frames[i];
    out->sum_s = (double)latency_sum_us / 1e6;
}

static void note_classes(struct statistics *statistics, const struct tracks *tracks)
{
    double now_s = clock_monotonic_s();
    for (int i = 0; i < tracks->object_count; i++)
        statistics->class_until_s[tracks->objects[i].class] = now_s + CLASS_HOLD_S;
    statistics->recent_classes = 0;
    for (enum object_class class = CLASS_UNKNOWN; class < CLASS_COUNT; class ++)
        statistics->recent_classes |= now_s < statistics->class_until_s[class] ? 1U << class : 0;
}

void statistics_add_frame(struct statistics *statistics, const struct scene_output *output,
                          double latency_s)
{
    statistics->latencies_s[statistics->frames_analyzed++ % STATISTICS_RECENT_FRAMES] =
        (float)latency_s;
    count_latency(latency_s);
    note_classes(statistics, &output->tracks);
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
