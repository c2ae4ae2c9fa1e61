/* The one thread that writes the database. Jobs that arrive together share a transaction, and so
 * one wait for the disk. */
#include "base/clock.h"
#include "daemon/log.h"
#include "daemon/store/db/database.h"
#include "daemon/store/db/reader.h"
#include "daemon/store/retention/retention.h"

static const double ROUND_S = 1;

static bool write_jobs(struct store *store, const struct write_job *jobs)
{
    sql_run(&store->sql, "BEGIN", "");
    for (const struct write_job *job = jobs; job; job = job->next)
        job->apply(store, job->payload, job->size);
    return database_commit(store);
}

/* Without its snapshots, a batch may fit into the room that is left. */
static void drop_bulky_jobs(struct store *store, struct write_job **link)
{
    while (*link) {
        struct write_job *job = *link;
        if (job->class == JOB_BULKY) {
            *link = job->next;
            job->next = NULL;
            queue_release(&store->queue, job, false);
        } else {
            link = &job->next;
        }
    }
}

static void report(struct store *store, const char *cause)
{
    store_problem(store, PROBLEM_DATABASE,
                  "the database cannot be written (%s); new events wait in memory", cause);
}

static bool ensure_database(struct store *store)
{
    struct error error;
    bool damaged = store->damaged_generation == store->generation;
    if (damaged && store->sql.database && !database_set_aside(store, &error)) {
        report(store, error.message);
        return false;
    }
    if (store->sql.database)
        return true;
    /* Connections share their side files: while a reader has them read-only, so would this. */
    store->generation++;
    reader_close_idle(store);
    if (!database_open(store, &error)) {
        report(store, error.message);
        return false;
    }
    store_problem_clear(store, PROBLEM_DATABASE);
    return true;
}

/* Deals with a failure of the statements so far; true when there was none. */
static bool settle(struct store *store)
{
    struct sql *sql = &store->sql;
    if (!sql->failure)
        return true;
    if (sql_damaged(sql))
        store->damaged_generation = store->generation;
    else
        report(store, sql->message);
    sql_reset(sql);
    return false;
}

void *writer_run(void *context)
{
    struct store *store = context;
    pthread_setname_np(pthread_self(), "store");
    struct write_job *jobs = NULL;
    double next_round_s = 0;
    for (;;) {
        bool closing = queue_wait_closed(&store->queue, 0);
        if (!jobs)
            jobs = queue_take(&store->queue, next_round_s);
        if (closing && !jobs)
            break;

        bool usable = ensure_database(store);
        if (usable && jobs) {
            if (write_jobs(store, jobs)) {
                store_problem_clear(store, PROBLEM_DATABASE);
                queue_release(&store->queue, jobs, true);
                jobs = NULL;
            } else if (store->sql.failure == SQLITE_FULL) {
                drop_bulky_jobs(store, &jobs);
            }
            settle(store);
        }
        if (closing && jobs)
            break;
        if (!closing && clock_monotonic_s() >= next_round_s) {
            bool unfinished = usable && retention_run(store);
            next_round_s = clock_monotonic_s() + (settle(store) && unfinished ? 0.02 : ROUND_S);
        }
        if (jobs)
            queue_wait_closed(&store->queue, next_round_s);
    }

    if (jobs)
        log_error("storage: stopping with events that could not be written");
    queue_release(&store->queue, jobs, false);
    if (store->sql.database)
        write_jobs(store, NULL); /* saves the clock */
    reader_close_idle(store);
    sql_close(&store->sql);
    store_count_thread(store, &store->writer_count, -1);
    return NULL;
}
