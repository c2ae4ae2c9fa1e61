#include "daemon/scene/tracking/tuning.h"

#define VALUE(name, value, ...) .name = (float)(value),

struct tuning tuning = {.allowance = (float)SCORE_ALLOWANCE,
                        .weight = {TRACKER_TERMS(VALUE)},
                        TRACKER_THRESHOLDS(VALUE)};
