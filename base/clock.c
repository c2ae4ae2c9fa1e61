#include "base/clock.h"

double clock_read_s(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double clock_monotonic_s(void)
{
    return clock_read_s(CLOCK_MONOTONIC);
}

double clock_wall_s(void)
{
    return clock_read_s(CLOCK_REALTIME);
}

struct timespec clock_timespec(double monotonic_s)
{
    time_t whole = (time_t)monotonic_s;
    return (struct timespec){whole, (long)((monotonic_s - (double)whole) * 1e9)};
}

bool clock_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, double deadline_s)
{
    struct timespec deadline = clock_timespec(deadline_s);
    return pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &deadline) == 0;
}
