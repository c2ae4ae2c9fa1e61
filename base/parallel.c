#include "base/parallel.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    MAX_THREADS = 32
};

struct parallel_job {
    int count;
    void (*work)(void *context, int index);
    void *context;
    atomic_int next;
};

static void *work_on_remaining(void *argument)
{
    struct parallel_job *job = argument;
    for (int index; (index = job->next++) < job->count;)
        job->work(job->context, index);
    return NULL;
}

void parallel_for(int count, void (*work)(void *context, int index), void *context)
{
    struct parallel_job job = {count, work, context, 0};
    pthread_t threads[MAX_THREADS];
    int started = 0;
    while (started < MAX_THREADS && started < count - 1 &&
           pthread_create(&threads[started], NULL, work_on_remaining, &job) == 0)
        started++;
    work_on_remaining(&job);
    while (started > 0)
        pthread_join(threads[--started], NULL);
}
