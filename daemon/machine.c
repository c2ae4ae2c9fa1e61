#include "daemon/machine.h"

#include "base/clock.h"

#include <libavutil/cpu.h>

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

/* The first two numbers of a file; NAN for what is missing or says "max", which fmin() ignores. */
static void read_pair(const char *path, double out[2])
{
    out[0] = out[1] = NAN;
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    if (fscanf(file, "%lf %lf", &out[0], &out[1]) < 1)
        out[0] = NAN;
    fclose(file);
}

double machine_cores(void)
{
    double quota[2];
    read_pair("/sys/fs/cgroup/cpu.max", quota);
    return fmin(av_cpu_count(), quota[0] / quota[1]);
}

double machine_memory_bytes(void)
{
    double limit[2];
    read_pair("/sys/fs/cgroup/memory.max", limit);
    return fmin((double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE), limit[0]);
}

double machine_cpu_used_s(void)
{
    return clock_read_s(CLOCK_PROCESS_CPUTIME_ID);
}

double machine_thread_cpu_used_s(void)
{
    return clock_read_s(CLOCK_THREAD_CPUTIME_ID);
}

double machine_memory_used_bytes(void)
{
    double pages[2];
    read_pair("/proc/self/statm", pages);
    return pages[1] * (double)sysconf(_SC_PAGESIZE);
}

double cpu_meter_read(struct cpu_meter *meter)
{
    struct cpu_meter before = *meter;
    *meter = (struct cpu_meter){clock_monotonic_s(), machine_cpu_used_s()};
    if (!before.read_s)
        return 0;
    return (meter->used_s - before.used_s) / (meter->read_s - before.read_s) / machine_cores();
}

double machine_cpu_load(void)
{
    const double least_span_s = 0.5;
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static struct cpu_meter meter;
    static _Atomic double load;
    if (pthread_mutex_trylock(&mutex) == 0) {
        if (clock_monotonic_s() - meter.read_s >= least_span_s)
            load = cpu_meter_read(&meter);
        pthread_mutex_unlock(&mutex);
    }
    return load;
}
