/* What this process may use of the machine, and what it has used. */
#pragma once

/* By the affinity mask and a container's quota, so not always whole. */
double machine_cores(void);
/* By the machine's size and a container's limit. */
double machine_memory_bytes(void);

/* Of all the process's threads. */
double machine_cpu_used_s(void);
double machine_memory_used_bytes(void);

double machine_thread_cpu_used_s(void);

/* Starts zeroed. */
struct cpu_meter {
    double read_s, used_s;
};

/* The share of its cores that the process has used since the last call; 0 at the first. */
double cpu_meter_read(struct cpu_meter *meter);

/* The same from a shared meter, which any thread may ask. It is read at most twice a second. */
double machine_cpu_load(void);

/* From this load on, work that can be done without is left out. */
#define MACHINE_BUSY_LOAD 0.75
