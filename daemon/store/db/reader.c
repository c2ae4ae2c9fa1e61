#include "daemon/store/db/reader.h"

#include "base/clock.h"

static const int QUERY_LIMIT_S = 5;

static int past_deadline(void *context)
{
    const struct read_connection *reader = context;
    return clock_monotonic_s() > reader->deadline_s;
}

static bool take_idle(struct store *store, struct read_connection *out)
{
    pthread_mutex_lock(&store->mutex);
    bool found = store->idle_count > 0;
    if (found)
        *out = store->idle_readers[--store->idle_count];
    pthread_mutex_unlock(&store->mutex);
    return found;
}

static bool keep_idle(struct store *store, const struct read_connection *reader)
{
    pthread_mutex_lock(&store->mutex);
    bool kept = store->idle_count < IDLE_READERS;
    if (kept)
        store->idle_readers[store->idle_count++] = *reader;
    pthread_mutex_unlock(&store->mutex);
    return kept;
}

struct sql *reader_begin(struct store *store, struct read_connection *reader)
{
    struct sql *sql = &reader->sql;
    bool reused;
    while ((reused = take_idle(store, reader)) && reader->generation != store->generation)
        sql_close(sql);
    if (!reused)
        reader->generation = store->generation;
    reader->deadline_s = clock_monotonic_s() + QUERY_LIMIT_S;
    if (reused || sql_open(sql, store->database_path, SQLITE_OPEN_READONLY))
        sqlite3_progress_handler(sql->database, 20000, past_deadline, reader);
    sql_run(sql, "BEGIN", "");
    return sql;
}

bool reader_end(struct store *store, struct read_connection *reader, struct error *error)
{
    struct sql *sql = &reader->sql;
    bool succeeded = !sql->failure;
    if (sql_damaged(sql) && reader->generation == store->generation)
        store->damaged_generation = reader->generation;
    if (succeeded) {
        sql_reset(sql);
        sqlite3_progress_handler(sql->database, 0, NULL, NULL); /* `reader` is about to go */
    } else if (sql->failure == SQLITE_INTERRUPT)
        error_set(error, ERROR_UNAVAILABLE,
                  "the query took over %d s; name a camera or a shorter period", QUERY_LIMIT_S);
    else
        error_set(error, ERROR_UNAVAILABLE, "the history cannot be read: %s", sql->message);
    if (!succeeded || !keep_idle(store, reader))
        sql_close(sql);
    return succeeded;
}

void reader_close_idle(struct store *store)
{
    for (struct read_connection reader; take_idle(store, &reader);)
        sql_close(&reader.sql);
}
