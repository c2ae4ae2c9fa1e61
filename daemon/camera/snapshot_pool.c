#include "daemon/camera/snapshot_pool.h"

#include "base/clock.h"
#include "daemon/machine.h"

#include <libavutil/common.h>
#include <libavutil/mem.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_THREADS = 4,
    CORES_PER_THREAD = 4,
    JOBS_PER_THREAD = 16, /* about as many as it finishes before the last one's deadline */
    MAX_KEPT_CURSORS = 4, /* each holds a few large pictures */
};

/* Of SNAPSHOT_WAIT_S, for encoding the picture and writing it. */
static const double STORING_S = 0.5;
/* A stream whose newest packet is older is not asked for a picture that can be done without. */
static const double FLOWING_S = 1;

/* Longer than a GOP, as a rule. */
static const double CURSOR_KEPT_S = 4;

struct kept_cursor {
    const struct snapshot_client *client; /* NULL: free */
    double until_s;
    struct video_cursor cursor;
};

struct recipient {
    int64_t token;
    struct box box;
};

struct snapshot_job {
    struct snapshot_job *next;
    struct snapshot_client *client;
    double moment_s;
    bool is_running;
    struct snapshot_search search;
    int recipient_count;
    struct recipient *recipients;
    picture_receiver *receive; /* may be NULL */
    void *context;
};

static struct {
    pthread_mutex_t mutex; /* guards the rest, and each client's `is_served` */
    pthread_cond_t changed;
    struct snapshot_job *oldest;
    int jobs, threads, max_threads;
    struct kept_cursor kept[MAX_KEPT_CURSORS];
} pool = {.mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

/* The client's own, or a new one. */
static struct video_cursor take_cursor(const struct snapshot_client *client)
{
    struct kept_cursor taken = {0};
    for (int i = 0; i < MAX_KEPT_CURSORS; i++)
        if (pool.kept[i].client == client)
            FFSWAP(struct kept_cursor, taken, pool.kept[i]);
    return taken.cursor;
}

static void drop_cursor(struct kept_cursor *kept)
{
    video_cursor_close(&kept->cursor);
    *kept = (struct kept_cursor){0};
}

/* In place of the oldest. */
static void keep_cursor(const struct snapshot_client *client, struct video_cursor cursor)
{
    struct kept_cursor *oldest = pool.kept;
    for (int i = 1; i < MAX_KEPT_CURSORS; i++)
        if (pool.kept[i].until_s < oldest->until_s)
            oldest = &pool.kept[i];
    drop_cursor(oldest);
    *oldest = (struct kept_cursor){client, clock_monotonic_s() + CURSOR_KEPT_S, cursor};
}

/* Returns when the next one is due, or infinity. */
static double expire_cursors(double now_s)
{
    double due_s = INFINITY;
    for (int i = 0; i < MAX_KEPT_CURSORS; i++) {
        if (pool.kept[i].until_s <= now_s)
            drop_cursor(&pool.kept[i]);
        else
            due_s = fmin(due_s, pool.kept[i].until_s);
    }
    return due_s;
}

static void store_and_free(struct snapshot_job *job, bool found)
{
    const struct encoded *file = &job->search.snapshot;
    for (int i = 0; i < job->recipient_count; i++)
        store_save_snapshot(job->client->store, job->recipients[i].token, job->recipients[i].box,
                            file->bytes, file->size);
    if (job->receive)
        job->receive(job->context, found ? &job->search : NULL);
    job->client->fallbacks += found ? 0 : job->recipient_count;
    av_free(job->recipients);
    free(file->bytes);
    free(job);
}

static void unlink_job(const struct snapshot_job *job)
{
    struct snapshot_job **link = &pool.oldest;
    while (*link != job)
        link = &(*link)->next;
    *link = job->next;
    pool.jobs--;
}

static struct snapshot_job *first_job_of(const struct snapshot_client *client)
{
    struct snapshot_job *job = pool.oldest;
    while (job && job->client != client)
        job = job->next;
    return job;
}

/* The oldest that can run now; or NULL, and when one will. A camera's jobs run in order, so that an
 * event ends up with its latest picture, and a lag is looked for once. */
static struct snapshot_job *choose_job(double now_s, double *due_s)
{
    *due_s = now_s + SNAPSHOT_WAIT_S;
    for (struct snapshot_job *job = pool.oldest; job; job = job->next) {
        if (job->is_running || job->client->is_leaving || job != first_job_of(job->client))
            continue;
        if (job->search.due_s <= now_s)
            return job;
        *due_s = fmin(*due_s, job->search.due_s);
    }
    return NULL;
}

/* The mutex is held before and after. */
static void serve(struct snapshot_job *job, double now_s)
{
    struct snapshot_client *client = job->client;
    job->is_running = client->is_served = true;
    struct video_cursor cursor = take_cursor(client);
    cursor.spares = client->spares;
    bool is_wanted = job->recipient_count > 0 || job->receive; /* see withdraw() */
    pthread_mutex_unlock(&pool.mutex);
    enum search_outcome outcome =
        is_wanted ? snapshot_search_step(&job->search, &client->alignment, client->recorder,
                                         &cursor, &client->is_leaving, now_s)
                  : SEARCH_FAILED;
    if (!video_cursor_is_worth_keeping(&cursor))
        video_cursor_close(&cursor);
    pthread_mutex_lock(&pool.mutex);
    if (cursor.decoder)
        keep_cursor(client, cursor);
    job->is_running = false;
    if (outcome != SEARCH_GOES_ON) {
        unlink_job(job);
        pthread_mutex_unlock(&pool.mutex);
        store_and_free(job, outcome == SEARCH_FOUND);
        pthread_mutex_lock(&pool.mutex);
    }
    client->is_served = false;
    pthread_cond_broadcast(&pool.changed);
}

static void *work(void *unused)
{
    pthread_setname_np(pthread_self(), "snapshots");
    pthread_mutex_lock(&pool.mutex);
    for (;;) {
        double now_s = clock_monotonic_s(), expiry_s = expire_cursors(now_s), due_s;
        if (!pool.oldest && isinf(expiry_s))
            break;
        struct snapshot_job *job = choose_job(now_s, &due_s);
        if (job)
            serve(job, now_s);
        else
            clock_wait_until(&pool.changed, &pool.mutex, fmin(due_s, expiry_s));
    }
    pool.threads--;
    pthread_mutex_unlock(&pool.mutex);
    return unused;
}

/* Returns whether another job has room, and a thread to run it. */
static bool make_room(void)
{
    if (!pool.max_threads)
        pool.max_threads = av_clip((int)(machine_cores() / CORES_PER_THREAD), 1, MAX_THREADS);
    pthread_t thread;
    if (pool.threads < FFMIN(pool.jobs + 1, pool.max_threads) &&
        pthread_create(&thread, NULL, work, NULL) == 0) {
        pthread_detach(thread);
        pool.threads++;
    }
    return pool.jobs < pool.threads * JOBS_PER_THREAD;
}

/* Finds the job for that moment, or else adds it. NULL when there is no room. */
static struct snapshot_job *job_for(struct snapshot_client *client,
                                    const struct snapshot_order *order, double deadline_s,
                                    bool may_add)
{
    struct snapshot_job **link = &pool.oldest;
    while (*link && !((*link)->client == client && (*link)->moment_s == order->moment_s &&
                      !(*link)->receive))
        link = &(*link)->next;
    if (*link || !may_add || !make_room())
        return *link;
    struct snapshot_job *job = malloc(sizeof *job);
    uint8_t *bytes = malloc(order->snapshot.size);
    if (!job || !bytes) {
        free(job);
        free(bytes);
        return NULL;
    }
    memcpy(bytes, order->snapshot.bytes, order->snapshot.size);
    *job = (struct snapshot_job){.client = client,
                                 .moment_s = order->moment_s,
                                 .search = {.snapshot = {bytes, order->snapshot.size},
                                            .box = order->box,
                                            .moment_s = order->moment_s,
                                            .deadline_s = deadline_s}};
    pool.jobs++;
    pthread_cond_broadcast(&pool.changed);
    return *link = job;
}

bool snapshot_pool_can_spare(struct snapshot_client *client, double now_s, double deadline_s)
{
    pthread_mutex_lock(&pool.mutex);
    bool can = pool.jobs <= pool.threads && !client->is_served && !first_job_of(client) &&
               snapshot_search_has_time(&client->alignment, now_s, deadline_s);
    pthread_mutex_unlock(&pool.mutex);
    return can && recorder_unbroken(client->recorder).end_s > now_s - FLOWING_S;
}

bool snapshot_pool_ask(struct snapshot_client *client, const struct snapshot_order *order,
                       double deadline_s, picture_receiver *receive, void *context)
{
    pthread_mutex_lock(&pool.mutex);
    struct snapshot_job *job =
        first_job_of(client) ? NULL : job_for(client, order, deadline_s, true);
    if (job) {
        job->search.is_quick = order->is_quick;
        job->search.checks_view = order->checks_view;
        job->receive = receive;
        job->context = context;
    }
    pthread_mutex_unlock(&pool.mutex);
    return job;
}

/* So that no earlier picture takes the place of one that is stored now. */
static void withdraw(int64_t token)
{
    for (struct snapshot_job *job = pool.oldest; job; job = job->next)
        for (int i = job->recipient_count - 1; i >= 0; i--)
            if (job->recipients[i].token == token)
                job->recipients[i] = job->recipients[--job->recipient_count];
}

void snapshot_pool_order(struct snapshot_client *client, const struct snapshot_order *order)
{
    bool is_busy = machine_cpu_load() >= MACHINE_BUSY_LOAD; /* then analysis goes first */
    pthread_mutex_lock(&pool.mutex);
    bool may_add = !is_busy || pool.jobs == 0;
    struct snapshot_job *job =
        job_for(client, order, clock_monotonic_s() + SNAPSHOT_WAIT_S - STORING_S, may_add);
    struct recipient recipient = {order->token, order->box};
    bool queued = job && av_dynarray2_add((void **)&job->recipients, &job->recipient_count,
                                          sizeof recipient, (const uint8_t *)&recipient);
    if (!queued)
        withdraw(order->token);
    pthread_mutex_unlock(&pool.mutex);
    if (queued)
        return;
    client->fallbacks++;
    store_save_snapshot(client->store, order->token, order->box, order->snapshot.bytes,
                        order->snapshot.size);
}

void snapshot_pool_leave(struct snapshot_client *client)
{
    pthread_mutex_lock(&pool.mutex);
    client->is_leaving = true;
    while (client->is_served)
        pthread_cond_wait(&pool.changed, &pool.mutex);
    struct video_cursor cursor = take_cursor(client);
    video_cursor_close(&cursor);
    for (struct snapshot_job *job; (job = first_job_of(client));) {
        unlink_job(job);
        store_and_free(job, false);
    }
    pthread_cond_broadcast(&pool.changed);
    pthread_mutex_unlock(&pool.mutex);
}
