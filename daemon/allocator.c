#include "daemon/allocator.h"

#include "base/clock.h"
#include "daemon/machine.h"

#include <jemalloc/jemalloc.h>
#include <libavutil/macros.h>

/* Each of a camera's threads would cache half a megabyte of larger blocks, and huge pages would
 * bring back what was released. Video is freed and wanted again every few seconds, so unused pages
 * are left to allocator_tidy() for a minute. */
const char *malloc_conf = "tcache_max:2048,thp:never,dirty_decay_ms:60000";

#define EVERY_ARENA "arena." AV_STRINGIFY(MALLCTL_ARENAS_ALL)

void allocator_release_unused(void)
{
    mallctl(EVERY_ARENA ".purge", NULL, NULL, NULL, 0);
}

/* Hundreds of cameras free gigabytes that they will soon want again. Handing memory back
 * interrupts every core, so a full release gets only a small share of the time. Between those, only
 * pages that have long been unused are released. */
void allocator_tidy(void)
{
    const double most_share = 1.0 / 500;
    static double release_due_s;
    if (clock_monotonic_s() < release_due_s) {
        mallctl(EVERY_ARENA ".decay", NULL, NULL, NULL, 0);
        return;
    }
    double start_s = machine_thread_cpu_used_s();
    allocator_release_unused();
    release_due_s = clock_monotonic_s() + (machine_thread_cpu_used_s() - start_s) / most_share;
}
