#include "daemon/service/load.h"

#include <stdlib.h>

static const float LOSING_SHARE = 0.02F;
enum {
    LOSING_PERIODS = 2 /* one may be a start or a hiccup */
};

bool load_meter_count(struct load_meter *meter, uint64_t analyzed, uint64_t dropped)
{
    /* The totals fall when a camera is removed. */
    bool comparable = analyzed >= meter->analyzed && dropped > meter->dropped;
    float lost = (float)(dropped - meter->dropped), kept = (float)(analyzed - meter->analyzed);
    meter->dropped_share = comparable ? lost / (lost + kept) : 0;
    meter->losing_periods = meter->dropped_share > LOSING_SHARE ? meter->losing_periods + 1 : 0;
    meter->analyzed = analyzed;
    meter->dropped = dropped;
    return meter->losing_periods >= LOSING_PERIODS;
}

const char *load_meter_update(struct load_meter *meter, struct supervisor *supervisor)
{
    meter->cpu_load = (float)cpu_meter_read(&meter->cpu);
    machine_cpu_load(); /* so that it never spans more than one period */

    struct camera_status *cameras;
    int count;
    if (!supervisor_list(supervisor, &cameras, &count, NULL))
        return "";
    uint64_t analyzed = 0, dropped = 0;
    for (int i = 0; i < count; i++) {
        analyzed += cameras[i].frames_analyzed;
        dropped += cameras[i].frames_dropped;
    }
    free(cameras);
    return load_meter_count(meter, analyzed, dropped)
               ? "frames keep being dropped; `vigil bench` tells how many cameras this machine "
                 "carries"
               : "";
}
