#include "daemon/store/retention/policy.h"

#include <libavutil/common.h>

#include <math.h>

static int64_t tenth(int64_t bytes)
{
    return bytes / 10;
}

int64_t policy_floor(int64_t floor_bytes, int64_t used_bytes)
{
    return av_clip64(floor_bytes, used_bytes - tenth(used_bytes), used_bytes);
}

enum limit policy_limit(const struct budget *budget, int64_t used_bytes, int64_t piece_bytes)
{
    if (used_bytes - budget->undeletable_bytes > budget->max_bytes)
        return LIMIT_MAX_SIZE;
    /* A piece larger than the whole tenth must be able to go too, or nothing could follow it. */
    bool affordable = used_bytes - FFMIN(piece_bytes, tenth(used_bytes)) >= budget->floor_bytes;
    return used_bytes > budget->room_bytes && affordable ? LIMIT_DISK : LIMIT_NONE;
}

static int oldest_holding_at_least(const struct holding *holdings, int count, int64_t bytes)
{
    int chosen = -1;
    double oldest_s = INFINITY;
    for (int i = 0; i < count; i++) {
        if (holdings[i].bytes >= bytes && holdings[i].oldest_s < oldest_s) {
            chosen = i;
            oldest_s = holdings[i].oldest_s;
        }
    }
    return chosen;
}

int policy_choose(const struct holding *holdings, int count)
{
    int64_t total_bytes = 0;
    for (int i = 0; i < count; i++)
        total_bytes += holdings[i].bytes;
    int chosen = oldest_holding_at_least(holdings, count, total_bytes / FFMAX(count, 1));
    return chosen >= 0 ? chosen : oldest_holding_at_least(holdings, count, 0);
}
