#include "daemon/store/db/queue.h"

#include "base/clock.h"

#include <stdlib.h>
#include <string.h>

enum {
    QUEUE_BYTES = 64 << 20,
    JOBS_PER_TRANSACTION = 4096,
};

void queue_init(struct job_queue *queue)
{
    *queue = (struct job_queue){.mutex = PTHREAD_MUTEX_INITIALIZER,
                                .work = PTHREAD_COND_INITIALIZER,
                                .progress = PTHREAD_COND_INITIALIZER};
}

bool queue_submit(struct job_queue *queue, enum job_class class, job_function *apply,
                  const void *head, size_t head_size, const void *tail, size_t tail_size)
{
    size_t bytes = sizeof(struct write_job) + head_size + tail_size;
    struct write_job *job = malloc(bytes);
    if (job) {
        *job = (struct write_job){.apply = apply, .class = class, .size = head_size + tail_size};
        memcpy(job->payload, head, head_size);
        if (tail_size)
            memcpy(job->payload + head_size, tail, tail_size);
    }
    size_t limit = class == JOB_ESSENTIAL ? QUEUE_BYTES : QUEUE_BYTES / 2;

    pthread_mutex_lock(&queue->mutex);
    bool accepted = job && queue->bytes + bytes <= limit;
    if (accepted) {
        *(queue->first ? &queue->last->next : &queue->first) = job;
        queue->last = job;
        queue->bytes += bytes;
        queue->accepted++;
        if (class != JOB_ROUTINE && !queue->urgent) {
            queue->urgent = true;
            pthread_cond_signal(&queue->work);
        }
    } else {
        queue->dropped++;
        free(job);
    }
    pthread_mutex_unlock(&queue->mutex);
    return accepted;
}

struct write_job *queue_take(struct job_queue *queue, double deadline_s)
{
    pthread_mutex_lock(&queue->mutex);
    while (!queue->urgent && !queue->closed &&
           clock_wait_until(&queue->work, &queue->mutex, deadline_s)) {
    }
    struct write_job *jobs = queue->first;
    struct write_job **end = &jobs;
    for (int i = 0; *end && i < JOBS_PER_TRANSACTION; i++)
        end = &(*end)->next;
    queue->first = *end;
    *end = NULL;
    queue->urgent = queue->first != NULL;
    pthread_mutex_unlock(&queue->mutex);
    return jobs;
}

void queue_release(struct job_queue *queue, struct write_job *jobs, bool written)
{
    size_t bytes = 0, count = 0;
    for (struct write_job *next; jobs; jobs = next) {
        next = jobs->next;
        bytes += sizeof *jobs + jobs->size;
        count++;
        free(jobs);
    }
    pthread_mutex_lock(&queue->mutex);
    queue->bytes -= bytes;
    queue->finished += count;
    queue->dropped += written ? 0 : count;
    pthread_cond_broadcast(&queue->progress);
    pthread_mutex_unlock(&queue->mutex);
}

bool queue_flush(struct job_queue *queue, double deadline_s)
{
    pthread_mutex_lock(&queue->mutex);
    uint64_t target = queue->accepted;
    queue->urgent = true;
    pthread_cond_signal(&queue->work);
    while (queue->finished < target &&
           clock_wait_until(&queue->progress, &queue->mutex, deadline_s)) {
    }
    bool done = queue->finished >= target;
    pthread_mutex_unlock(&queue->mutex);
    return done;
}

void queue_close(struct job_queue *queue)
{
    pthread_mutex_lock(&queue->mutex);
    queue->closed = true;
    pthread_cond_signal(&queue->work);
    pthread_mutex_unlock(&queue->mutex);
}

bool queue_wait_closed(struct job_queue *queue, double deadline_s)
{
    pthread_mutex_lock(&queue->mutex);
    while (!queue->closed && clock_wait_until(&queue->work, &queue->mutex, deadline_s)) {
    }
    bool closed = queue->closed;
    pthread_mutex_unlock(&queue->mutex);
    return closed;
}
