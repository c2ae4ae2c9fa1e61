#include "daemon/ingest/sleep/packet_sizes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double RECENT_S = 0.3;
static const double RISE = 1.15, RISE_BYTES = 40; /* a still picture may take next to nothing */
/* For each quiet GOP. The normal size covers swings that recur within a minute or so, and a single
 * burst does not leave the camera deaf for as long. */
static const double NORMAL_DECAY = 0.05, NORMAL_GROWTH = 1.5;

static const double TUKEY_FENCE = 1.5; /* in interquartile ranges above the upper quartile */
static const double LASTING_RISE = 1.05;
enum {
    LEAST_KNOWN_GOPS = 4
};

/* An object enlarges every packet for a while. An insect or a step in exposure enlarges one or two
 * many times over, which a geometric mean plays down. */
void sizes_add(struct packet_sizes *sizes, int bytes, double elapsed_s)
{
    double weight = sizes->recent_bytes > 0 ? 1 - exp(-elapsed_s / RECENT_S) : 1;
    sizes->recent_bytes = pow(sizes->recent_bytes, 1 - weight) * pow(fmax(bytes, 1), weight);
    sizes->peak_bytes = fmax(sizes->peak_bytes, sizes->recent_bytes);
    if (sizes->count < PACKET_QUEUE_MAX_PACKETS) {
        sizes->gop_bytes[sizes->count++] = bytes;
        sizes->large_count += sizes->limit_bytes > 0 && bytes > sizes->limit_bytes;
    }
}

static int compare_sizes(const void *a, const void *b)
{
    return FFDIFFSIGN(*(const int *)a, *(const int *)b);
}

/* Bursts of rain or noise raise the peaks, and so hide an object that adds less than they do. They
 * hardly move the median of a GOP. */
static void learn_median(struct packet_sizes *sizes)
{
    qsort(sizes->gop_bytes, (size_t)sizes->count, sizeof(int), compare_sizes);
    sizes->medians[sizes->gops++ % SIZES_KNOWN_GOPS] = sizes->gop_bytes[(sizes->count - 1) / 2];
    size_t known = FFMIN(sizes->gops, SIZES_KNOWN_GOPS);
    if (known < LEAST_KNOWN_GOPS)
        return;
    int sorted[SIZES_KNOWN_GOPS];
    memcpy(sorted, sizes->medians, sizeof sorted);
    qsort(sorted, known, sizeof(int), compare_sizes);
    int lower = sorted[known / 4], upper = sorted[3 * known / 4];
    sizes->limit_bytes =
        fmax(upper + TUKEY_FENCE * (upper - lower), LASTING_RISE * upper + RISE_BYTES);
}

void sizes_end_gop(struct packet_sizes *sizes, bool quiet)
{
    double normal = sizes->normal_bytes, peak = sizes->peak_bytes;
    if (quiet && peak < normal)
        sizes->normal_bytes += (sizes->is_unproven ? 1 : NORMAL_DECAY) * (peak - normal);
    else if (quiet)
        sizes->normal_bytes = normal > 0 ? fmin(peak, NORMAL_GROWTH * normal + RISE_BYTES) : peak;
    if (quiet && normal > 0)
        sizes->is_unproven = false;
    if (quiet && sizes->count > 0)
        learn_median(sizes);
    sizes->last_count = sizes->count;
    sizes->peak_bytes = 0;
    sizes->count = sizes->large_count = 0;
}

/* The second test does not wait for the keyframe, as waking there would cost one more GOP. */
bool sizes_have_risen(const struct packet_sizes *sizes)
{
    if (sizes->normal_bytes == 0)
        return false;
    return sizes->recent_bytes > RISE * sizes->normal_bytes + RISE_BYTES ||
           2 * sizes->large_count > FFMAX(sizes->count, sizes->last_count);
}
