/* The bounded queue in front of the one thread that writes the database. */
#pragma once

#include <pthread.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct store;

enum job_class {
    JOB_ESSENTIAL, /* written at once; may use the whole queue */
    JOB_BULKY,     /* written at once; may use half the queue; given up when the disk is full */
    JOB_ROUTINE,   /* written within a second; may use half the queue */
};

/* Runs on the writer thread, inside a transaction; runs again if that is rolled back. */
typedef void job_function(struct store *store, const void *payload, size_t size);

struct write_job {
    struct write_job *next;
    job_function *apply;
    enum job_class class;
    size_t size;
    alignas(max_align_t) uint8_t payload[];
};

struct job_queue {
    pthread_mutex_t mutex;
    pthread_cond_t work, progress;
    struct write_job *first, *last;
    size_t bytes; /* of jobs that are queued or being written */
    bool urgent, closed;
    uint64_t accepted, finished;
    _Atomic uint64_t dropped;
};

void queue_init(struct job_queue *queue);

/* Copies a payload made of `head` and then `tail`. What does not fit is counted and dropped,
 * and the result is false. */
bool queue_submit(struct job_queue *queue, enum job_class class, job_function *apply,
                  const void *head, size_t head_size, const void *tail, size_t tail_size);

/* Waits for urgent work until the monotonic deadline, then takes the oldest jobs, if any. */
struct write_job *queue_take(struct job_queue *queue, double deadline_s);

/* Frees a list from queue_take(), as written or as dropped. */
void queue_release(struct job_queue *queue, struct write_job *jobs, bool written);

/* Waits until every job accepted so far was released; false at the deadline. */
bool queue_flush(struct job_queue *queue, double deadline_s);

/* Makes every wait for work return at once. */
void queue_close(struct job_queue *queue);

/* Waits for queue_close() until the deadline, and says whether it has come. */
bool queue_wait_closed(struct job_queue *queue, double deadline_s);
