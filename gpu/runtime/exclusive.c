/* The driver lets threads queue work side by side, but allocates, builds a graph or opens a decoder
 * only when no other thread is in it. New work overtakes such a call, so beside hundreds of busy
 * cameras it would wait for ever. Once it is overdue, the others stay outside. */
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

#include "gpu/runtime/backend.h"

/* A last resort: a pause lasts until hundreds of threads have left the driver, about 0.15 s. */
static const double PATIENCE_S = 2;
/* A call that takes this long with the driver to itself is slow for another reason. */
static const double LONGEST_PAUSE_S = 1;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t ended = PTHREAD_COND_INITIALIZER;
static struct vision_exclusive_call *calls;
static _Atomic double first_due_s = INFINITY;
static _Thread_local int own_calls;

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Returns whether others have to wait. Needs the mutex. */
static bool review_calls(void)
{
    double time_s = now_s(), first_s = INFINITY;
    for (const struct vision_exclusive_call *call = calls; call; call = call->next)
        if (time_s < call->due_s + LONGEST_PAUSE_S)
            first_s = fmin(first_s, call->due_s);
    first_due_s = first_s;
    return first_s <= time_s;
}

void vision_exclusive_begin(struct vision_exclusive_call *call)
{
    own_calls++;
    pthread_mutex_lock(&mutex);
    *call = (struct vision_exclusive_call){calls, now_s() + PATIENCE_S};
    calls = call;
    review_calls();
    pthread_mutex_unlock(&mutex);
}

void vision_exclusive_end(struct vision_exclusive_call *call)
{
    own_calls--;
    pthread_mutex_lock(&mutex);
    struct vision_exclusive_call **link = &calls;
    while (*link != call)
        link = &(*link)->next;
    *link = call->next;
    bool paused = review_calls();
    pthread_mutex_unlock(&mutex);
    if (!paused)
        pthread_cond_broadcast(&ended);
}

void exclusive_give_way(void)
{
    double due_s = first_due_s;
    if (isinf(due_s) || own_calls || now_s() < due_s)
        return;
    pthread_mutex_lock(&mutex);
    while (review_calls()) {
        double whole_s, part_s = modf(first_due_s + LONGEST_PAUSE_S, &whole_s);
        struct timespec until = {(time_t)whole_s, (long)(part_s * 1e9)};
        pthread_cond_clockwait(&ended, &mutex, CLOCK_MONOTONIC, &until);
    }
    pthread_mutex_unlock(&mutex);
}
