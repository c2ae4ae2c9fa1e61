/* The cameras that were switched off while the daemon ran. */
#include "daemon/store/db/reader.h"

#include <string.h>

bool store_read_switch(struct store *store, const char *camera, bool *off, struct error *error)
{
    struct read_connection reader;
    struct sql *sql = reader_begin(store, &reader);
    *off = sql_run(sql, "SELECT count(*) FROM switched_off WHERE camera = ?", "s", camera);
    return reader_end(store, &reader, error);
}

static void write_switch(struct store *store, const void *payload, size_t size)
{
    (void)size;
    const bool *off = payload;
    sql_run(&store->sql,
            *off ? "REPLACE INTO switched_off VALUES(?)"
                 : "DELETE FROM switched_off WHERE camera = ?",
            "s", (const char *)(off + 1));
}

bool store_save_switch(struct store *store, const char *camera, bool off)
{
    return queue_submit(&store->queue, JOB_ESSENTIAL, write_switch, &off, sizeof off, camera,
                        strlen(camera) + 1);
}
