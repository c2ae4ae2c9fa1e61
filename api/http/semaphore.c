#include "api/http/semaphore.h"

void semaphore_init(struct semaphore *semaphore, int permits, const char *work)
{
    *semaphore = (struct semaphore){.mutex = PTHREAD_MUTEX_INITIALIZER,
                                    .freed = PTHREAD_COND_INITIALIZER,
                                    .work = work,
                                    .permits = permits};
}

bool semaphore_acquire(struct semaphore *semaphore, double deadline_s, struct error *error)
{
    pthread_mutex_lock(&semaphore->mutex);
    while (!semaphore->permits && !semaphore->closed &&
           clock_wait_until(&semaphore->freed, &semaphore->mutex, deadline_s))
        continue;
    bool closed = semaphore->closed, entered = semaphore->permits && !closed;
    semaphore->permits -= entered;
    pthread_mutex_unlock(&semaphore->mutex);
    if (closed)
        return error_set(error, ERROR_UNAVAILABLE, "the daemon is stopping");
    return entered ||
           error_set(error, ERROR_UNAVAILABLE, "too busy %s; try again", semaphore->work);
}

void semaphore_release(struct semaphore *semaphore)
{
    pthread_mutex_lock(&semaphore->mutex);
    semaphore->permits++;
    pthread_cond_signal(&semaphore->freed);
    pthread_mutex_unlock(&semaphore->mutex);
}

void semaphore_close(struct semaphore *semaphore)
{
    pthread_mutex_lock(&semaphore->mutex);
    semaphore->closed = true;
    pthread_cond_broadcast(&semaphore->freed);
    pthread_mutex_unlock(&semaphore->mutex);
}
