#include "daemon/store/store.h"

#include "base/clock.h"
#include "daemon/log.h"
#include "daemon/store/db/database.h"
#include "daemon/store/db/mode.h"
#include "daemon/store/db/reader.h"

#include <libavutil/mem.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const double CLOSE_VIDEO_S = 0.3, CLOSE_S = 0.7;

static bool create_folders(char *path)
{
    for (char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0755); /* a failure that matters shows below */
        *slash = '/';
    }
    return mkdir(path, 0750) == 0 || errno == EEXIST;
}

/* The lock is on the folder itself, so that it needs no write and dies with the process. */
static bool lock_folder(struct store *store, struct error *error)
{
    if (create_folders(store->directory))
        store->folder = open(store->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (store->folder >= 0 && flock(store->folder, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno == EWOULDBLOCK)
        return error_set(error, ERROR_CONFLICT,
                         "the storage directory %s is in use by another vigil; stop that one, or "
                         "give this one a directory of its own",
                         store->directory);
    return error_set(error, ERROR_FAILED, "cannot use the storage directory %s: %s",
                     store->directory, strerror(errno));
}

static void release(struct store *store)
{
    if (--store->users)
        return;
    for (struct write_job *jobs; (jobs = queue_take(&store->queue, 0));)
        queue_release(&store->queue, jobs, false);
    reader_close_idle(store);
    sql_close(&store->sql);
    scan_cache_clear(&store->scans);
    if (store->folder >= 0)
        close(store->folder);
    av_free(store->keeps);
    free(store);
}

void store_count_thread(struct store *store, int *count, int change)
{
    store->users += change > 0;
    pthread_mutex_lock(&store->mutex);
    *count += change;
    pthread_cond_broadcast(&store->changed);
    pthread_mutex_unlock(&store->mutex);
    if (change < 0)
        release(store);
}

static bool start(struct store *store, struct error *error)
{
    if (!lock_folder(store, error))
        return false;
    /* Any other failure may pass: the writer reports it and keeps trying. */
    struct error failure;
    if (!database_open(store, &failure) && failure.kind == ERROR_CONFLICT)
        return error_set(error, failure.kind, "%s", failure.message);
    store_count_thread(store, &store->writer_count, 1);
    if (pthread_create(&store->writer, NULL, writer_run, store) == 0)
        return true;
    store->users--;
    return error_no_memory(error);
}

struct store *store_open(const struct storage_settings *settings, struct error *error)
{
    struct store *store = malloc(sizeof *store);
    if (!store) {
        error_no_memory(error);
        return NULL;
    }
    *store = (struct store){.folder = -1,
                            .users = 1,
                            .generation = 1,
                            .mode = MODE_UNREAD,
                            .keep_s = settings->keep_s,
                            .max_bytes = settings->max_size_bytes,
                            .scans.mutex = PTHREAD_MUTEX_INITIALIZER,
                            .mutex = PTHREAD_MUTEX_INITIALIZER,
                            .changed = PTHREAD_COND_INITIALIZER};
    queue_init(&store->queue);
    snprintf(store->directory, sizeof store->directory, "%s", settings->directory);
    snprintf(store->database_path, sizeof store->database_path, "%s/vigil.db", store->directory);
    if (start(store, error))
        return store;
    release(store);
    return NULL;
}

void store_configure(struct store *store, const struct storage_settings *settings,
                     const struct camera_keep *keeps, int keep_count)
{
    struct camera_keep *copy = av_memdup(keeps, keep_count * sizeof *keeps);
    pthread_mutex_lock(&store->mutex);
    store->keep_s = settings->keep_s;
    store->max_bytes = settings->max_size_bytes;
    av_free(store->keeps);
    store->keeps = copy;
    store->keep_count = copy ? keep_count : 0;
    store->keeps_are_known = store->keep_count == keep_count;
    pthread_mutex_unlock(&store->mutex);
}

bool store_flush(struct store *store, double deadline_s)
{
    return queue_flush(&store->queue, deadline_s);
}

/* Waits until `*count`, which the store's mutex guards, is 0. False at the deadline. */
static bool await_threads(struct store *store, const int *count, double deadline_s)
{
    pthread_mutex_lock(&store->mutex);
    while (*count && clock_wait_until(&store->changed, &store->mutex, deadline_s)) {
    }
    bool done = *count == 0;
    pthread_mutex_unlock(&store->mutex);
    return done;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    double began_s = clock_monotonic_s();
    bool recorders_done = await_threads(store, &store->recorder_count, began_s + CLOSE_VIDEO_S);
    queue_close(&store->queue);
    bool writer_done = await_threads(store, &store->writer_count, began_s + CLOSE_S);
    if (writer_done)
        pthread_join(store->writer, NULL);
    else
        pthread_detach(store->writer);
    if (!recorders_done || !writer_done)
        log_warning("storage: the disk is slow; the next start finishes what is left");
    release(store);
}
