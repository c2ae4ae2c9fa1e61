/* The readers of the log: their saved places, and what they remember. */
#include "base/text.h"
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

void store_read_memory(struct store *store, const char *name, const char *camera, void *out,
                       size_t size)
{
    struct read_connection reader;
    struct sql *sql = reader_begin(store, &reader);
    sqlite3_stmt *row = sql_query(sql,
                                  "SELECT memory FROM target_memories"
                                  " WHERE target = ? AND camera = ? AND length(memory) = ?",
                                  "ssl", name, camera, (int64_t)size);
    if (sql_row(sql, row))
        sql_bytes(row, 0, out, size);
    reader_end(store, &reader, NULL);
}

struct memory_head {
    char name[TARGET_NAME_SIZE], camera[NAME_SIZE];
};

static void write_memory(struct store *store, const void *payload, size_t size)
{
    const struct memory_head *head = payload;
    sql_run(&store->sql, "REPLACE INTO target_memories VALUES(?, ?, ?)", "ssb", head->name,
            head->camera, head + 1, size - sizeof *head);
}

void store_save_memory(struct store *store, const char *name, const char *camera,
                       const void *memory, size_t size, enum job_class class)
{
    struct memory_head head = {0};
    av_strlcpy(head.name, name, sizeof head.name);
    av_strlcpy(head.camera, camera, sizeof head.camera);
    queue_submit(&store->queue, class, write_memory, &head, sizeof head, memory, size);
}

/* The payload has the names to keep, each between commas. */
static void delete_other_readers(struct store *store, const void *payload, size_t size)
{
    (void)size;
    sql_run(&store->sql, "DELETE FROM cursors WHERE NOT instr(?, ',' || name || ',')", "s",
            payload);
    sql_run(&store->sql, "DELETE FROM target_memories WHERE NOT instr(?, ',' || target || ',')",
            "s", payload);
}

void store_forget_other_readers(struct store *store, const char *const *names, int count)
{
    AVBPrint list;
    av_bprint_init(&list, 0, AV_BPRINT_SIZE_UNLIMITED);
    for (int i = 0; i < count; i++)
        av_bprintf(&list, ",%s,", names[i]);
    if (av_bprint_is_complete(&list))
        queue_submit(&store->queue, JOB_ROUTINE, delete_other_readers, list.str, list.len + 1, NULL,
                     0);
    av_bprint_finalize(&list, NULL);
}
