#include "daemon/service/checkpointer.h"

#include "base/clock.h"
#include "daemon/log.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static const double INTERVAL_S = 5 * 60;

struct checkpointer {
    const char *storage;
    struct supervisor *supervisor;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t woken;
    bool purge_wanted;
    _Atomic double deadline_s; /* infinite until the stop */
    bool failing;
};

static void save(struct checkpointer *checkpointer, const char *name)
{
    struct camera_loan loan;
    if (!supervisor_borrow(checkpointer->supervisor, name, &loan, NULL))
        return;
    struct checkpoint_file file;
    struct checkpoint checkpoint;
    bool taken = camera_checkpoint(loan.camera, &file, &checkpoint);
    supervisor_return(checkpointer->supervisor, &loan);
    if (!taken)
        return;

    struct error error;
    bool written = checkpoint_write(&file, &checkpoint, &error);
    if (!written && !checkpointer->failing)
        log_warning("%s", error.message);
    checkpointer->failing = !written;
    checkpoint_free(&checkpoint);
}

static void save_all(struct checkpointer *checkpointer)
{
    struct camera_status *cameras;
    int count;
    if (!supervisor_list(checkpointer->supervisor, &cameras, &count, NULL))
        return;
    for (int i = 0; i < count && clock_monotonic_s() < checkpointer->deadline_s; i++)
        if (cameras[i].last_frame_time > clock_wall_s() - INTERVAL_S)
            save(checkpointer, cameras[i].name);
    free(cameras);
}

static void purge_all(struct checkpointer *checkpointer)
{
    struct camera_status *cameras;
    int count;
    if (!supervisor_list(checkpointer->supervisor, &cameras, &count, NULL))
        return;
    for (int i = 0; i < count; i++)
        if (cameras[i].privacy)
            checkpoint_purge(checkpointer->storage, cameras[i].name, cameras[i].privacy);
    free(cameras);
}

/* Purges meanwhile, when asked to. Returns whether the next round is the last. */
static bool wait_for_round(struct checkpointer *checkpointer)
{
    double due_s = clock_monotonic_s() + INTERVAL_S;
    pthread_mutex_lock(&checkpointer->lock);
    do {
        while (checkpointer->purge_wanted) {
            checkpointer->purge_wanted = false;
            pthread_mutex_unlock(&checkpointer->lock);
            purge_all(checkpointer);
            pthread_mutex_lock(&checkpointer->lock);
        }
    } while (isinf(checkpointer->deadline_s) &&
             clock_wait_until(&checkpointer->woken, &checkpointer->lock, due_s));
    bool last = isfinite(checkpointer->deadline_s);
    pthread_mutex_unlock(&checkpointer->lock);
    return last;
}

static void *keep_saving(void *argument)
{
    struct checkpointer *checkpointer = argument;
    for (bool last = false; !last;) {
        last = wait_for_round(checkpointer);
        save_all(checkpointer);
        if (!last)
            checkpoint_sweep(checkpointer->storage, clock_wall_s());
    }
    return NULL;
}

struct checkpointer *checkpointer_start(const char *storage, struct supervisor *supervisor,
                                        struct error *error)
{
    struct checkpointer *checkpointer = malloc(sizeof *checkpointer);
    if (!checkpointer) {
        error_no_memory(error);
        return NULL;
    }
    *checkpointer = (struct checkpointer){
        .storage = storage,
        .supervisor = supervisor,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .woken = PTHREAD_COND_INITIALIZER,
        .deadline_s = INFINITY,
    };
    int cause = pthread_create(&checkpointer->thread, NULL, keep_saving, checkpointer);
    if (cause == 0)
        return checkpointer;
    free(checkpointer);
    error_set(error, ERROR_UNAVAILABLE, "cannot start a thread: %s", strerror(cause));
    return NULL;
}

void checkpointer_purge(struct checkpointer *checkpointer)
{
    pthread_mutex_lock(&checkpointer->lock);
    checkpointer->purge_wanted = true;
    pthread_cond_signal(&checkpointer->woken);
    pthread_mutex_unlock(&checkpointer->lock);
}

void checkpointer_finish(struct checkpointer *checkpointer, double deadline_s)
{
    if (!checkpointer)
        return;
    pthread_mutex_lock(&checkpointer->lock);
    checkpointer->deadline_s = deadline_s;
    pthread_cond_signal(&checkpointer->woken);
    pthread_mutex_unlock(&checkpointer->lock);
}

void checkpointer_destroy(struct checkpointer *checkpointer)
{
    if (checkpointer)
        pthread_join(checkpointer->thread, NULL);
    free(checkpointer);
}
