#include "daemon/store/db/reader.h"

#include "base/clock.h"

#include <stdlib.h>

enum {
    IDLE_READERS = 4,
    QUERY_LIMIT_S = 5,
};

struct read_connection {
    struct sql sql; /* first, so that it leads back to the reader */
    struct read_connection *next;
    int depth; /* in the idle list, from 1 */
    int generation;
    double deadline_s;
};

static int past_deadline(void *context)
{
    const struct read_connection *reader = context;
    return clock_monotonic_s() > reader->deadline_s;
}

static void destroy(struct read_connection *reader)
{
    sql_close(&reader->sql);
    free(reader);
}

static struct read_connection *take_idle(struct store *store)
{
    pthread_mutex_lock(&store->mutex);
    struct read_connection *reader = store->idle_readers;
    if (reader)
        store->idle_readers = reader->next;
    pthread_mutex_unlock(&store->mutex);
    return reader;
}

static bool keep_idle(struct store *store, struct read_connection *reader)
{
    pthread_mutex_lock(&store->mutex);
    reader->next = store->idle_readers;
    reader->depth = reader->next ? reader->next->depth + 1 : 1;
    bool kept = reader->depth <= IDLE_READERS;
    if (kept)
        store->idle_readers = reader;
    pthread_mutex_unlock(&store->mutex);
    return kept;
}

struct sql *reader_acquire(struct store *store, struct error *error)
{
    struct read_connection *reader;
    while ((reader = take_idle(store)) && reader->generation != store->generation)
        destroy(reader);
    if (!reader) {
        reader = calloc(1, sizeof *reader);
        if (!reader) {
            error_no_memory(error);
            return NULL;
        }
        reader->generation = store->generation;
        if (!sql_open(&reader->sql, store->database_path, SQLITE_OPEN_READONLY)) {
            reader_release(store, &reader->sql, error);
            return NULL;
        }
        sqlite3_progress_handler(reader->sql.database, 20000, past_deadline, reader);
    }
    reader->deadline_s = clock_monotonic_s() + QUERY_LIMIT_S;
    sql_run(&reader->sql, "BEGIN", "");
    return &reader->sql;
}

bool reader_release(struct store *store, struct sql *sql, struct error *error)
{
    struct read_connection *reader = (struct read_connection *)sql;
    bool succeeded = !sql->failure;
    if (sql_damaged(sql) && reader->generation == store->generation)
        store->damaged_generation = reader->generation;
    if (succeeded)
        sql_reset(sql);
    else if (sql->failure == SQLITE_INTERRUPT)
        error_set(error, ERROR_UNAVAILABLE,
                  "the query took over %d s; name a camera or a shorter period", QUERY_LIMIT_S);
    else
        error_set(error, ERROR_UNAVAILABLE, "the history cannot be read: %s", sql->message);
    if (!succeeded || !keep_idle(store, reader))
        destroy(reader);
    return succeeded;
}

void reader_close_idle(struct store *store)
{
    for (struct read_connection *reader; (reader = take_idle(store));)
        destroy(reader);
}
