/* Saved places in the log. */
#include "daemon/store/db/reader.h"

#include <string.h>

bool store_read_cursor(struct store *store, const char *name, int64_t *out, struct error *error)
{
    struct read_connection reader;
    struct sql *sql = reader_begin(store, &reader);
    *out = sql_run(sql, "SELECT ifnull((SELECT sequence FROM cursors WHERE name = ?), ?)", "si",
                   name, STORE_NO_CURSOR);
    return reader_end(store, &reader, error);
}

static void write_cursor(struct store *store, const void *payload, size_t size)
{
    (void)size;
    const int64_t *sequence = payload;
    sql_run(&store->sql, "REPLACE INTO cursors VALUES(?, ?)", "sl", (const char *)(sequence + 1),
            *sequence);
}

void store_save_cursor(struct store *store, const char *name, int64_t sequence)
{
    queue_submit(&store->queue, JOB_ROUTINE, write_cursor, &sequence, sizeof sequence, name,
                 strlen(name) + 1);
}
