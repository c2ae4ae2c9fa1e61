/* How much of the machine the daemon uses, and whether the cameras keep up. */
#pragma once

#include "daemon/camera/supervisor.h"
#include "daemon/machine.h"

/* Starts zeroed. One thread updates it; any may read the last two fields. */
struct load_meter {
    struct cpu_meter cpu;
    uint64_t analyzed, dropped;
    int losing_periods;
    _Atomic float cpu_load;      /* of the last period: the share of its cores that it used */
    _Atomic float dropped_share; /* of that period's frames */
};

/* Ends a period, which should last a few seconds. Returns a problem for the status, or "". */
const char *load_meter_update(struct load_meter *meter, struct supervisor *supervisor);

/* The part of an update that judges the frame totals of all cameras; true under overload. */
bool load_meter_count(struct load_meter *meter, uint64_t analyzed, uint64_t dropped);
