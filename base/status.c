#include "base/status.h"

const double latency_limits_s[LATENCY_BUCKETS] = {0.002, 0.005, 0.01, 0.015, 0.02, 0.03, 0.04,
                                                  0.05,  0.06,  0.07, 0.08,  0.09, 0.1,  0.125,
                                                  0.15,  0.25,  0.5,  1,     2.5,  10};

const char *const classifier_state_names[CLASSIFIER_STATE_COUNT] = {
    [CLASSIFIER_OFF] = "off",
    [CLASSIFIER_OK] = "ok",
    [CLASSIFIER_BEHIND] = "behind",
    [CLASSIFIER_DOWN] = "down",
};

int latency_bucket(double latency_s)
{
    int bucket = 0;
    while (bucket < LATENCY_BUCKETS && latency_s > latency_limits_s[bucket])
        bucket++;
    return bucket;
}
