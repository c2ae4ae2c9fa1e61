/* A counting semaphore with a deadline, which can be closed. */
#pragma once

#include "base/clock.h"
#include "base/error.h"

/* Lets a fixed number of threads do one kind of work at a time. */
struct semaphore {
    pthread_mutex_t mutex;
    pthread_cond_t freed;
    const char *work; /* for the refusal: "busy encoding pictures" */
    int permits;
    bool closed;
};

void semaphore_init(struct semaphore *semaphore, int permits, const char *work);
/* Fails with ERROR_UNAVAILABLE at the monotonic `deadline_s`, or once the semaphore is closed. */
bool semaphore_acquire(struct semaphore *semaphore, double deadline_s, struct error *error);
void semaphore_release(struct semaphore *semaphore);
void semaphore_close(struct semaphore *semaphore);
