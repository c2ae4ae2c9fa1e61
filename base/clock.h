/* The time. Timers use the monotonic clock; the wall clock only labels results. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <time.h>

double clock_monotonic_s(void);
double clock_wall_s(void);
/* Any other, such as one that counts CPU time. */
double clock_read_s(clockid_t clock);

/* A monotonic time in the form that the pthread_*_clock* functions take. */
struct timespec clock_timespec(double monotonic_s);

/* Waits for a signal; false once the monotonic `deadline_s` has passed. */
bool clock_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, double deadline_s);
