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
    pthread_cond_t finishing;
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

static void *keep_saving(void *argument)
{
    struct checkpointer *checkpointer = argument;
    for (bool last = false; !last;) {
        double due_s = clock_monotonic_s() + INTERVAL_S;
        pthread_mutex_lock(&checkpointer->lock);
        while (!(last = isfinite(checkpointer->deadline_s)) &&
               clock_wait_until(&checkpointer->finishing, &checkpointer->lock, due_s))
            continue;
        pthread_mutex_unlock(&checkpointer->lock);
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
        .finishing = PTHREAD_COND_INITIALIZER,
        .deadline_s = INFINITY,
    };
    int cause = pthread_create(&checkpointer->thread, NULL, keep_saving, checkpointer);
    if (cause == 0)
        return checkpointer;
    free(checkpointer);
    error_set(error, ERROR_UNAVAILABLE, "cannot start a thread: %s", strerror(cause));
    return NULL;
}

void checkpointer_finish(struct checkpointer *checkpointer, double deadline_s)
{
    if (!checkpointer)
        return;
    pthread_mutex_lock(&checkpointer->lock);
    checkpointer->deadline_s = deadline_s;
    pthread_cond_signal(&checkpointer->finishing);
    pthread_mutex_unlock(&checkpointer->lock);
}

void checkpointer_destroy(struct checkpointer *checkpointer)
{
    if (checkpointer)
        pthread_join(checkpointer->thread, NULL);
    free(checkpointer);
}
