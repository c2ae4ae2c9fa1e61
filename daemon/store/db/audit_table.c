#include "daemon/store/db/audit_table.h"

#include "base/clock.h"
#include "base/text.h"
#include "daemon/log.h"
#include "daemon/store/db/reader.h"

#include <stdlib.h>
#include <string.h>

static const double AWAIT_S = 2;

/* In the order of their columns. */
enum field {
    FIELD_ACTION,
    FIELD_VIA,
    FIELD_USER,
    FIELD_ADDRESS,
    FIELD_CAMERA,
    FIELD_SUBJECT,
    FIELD_BEFORE,
    FIELD_AFTER,
    FIELD_COUNT,
};

struct entry_head {
    double time, repeats_s;
};

/* Only the newest entries are searched, as no index has their times. */
static bool is_repeat(struct sql *sql, const struct entry_head *head, const char *const *fields)
{
    return head->repeats_s > 0 &&
           sql_run(sql,
                   "SELECT 1 FROM (SELECT * FROM audit WHERE action = ? ORDER BY number DESC"
                   " LIMIT 100) WHERE (via, user, address, camera, subject, before, after) ="
                   " (?, ?, ?, ?, ?, ?, ?) AND abs(time - ?) <= ?",
                   "ssssssssdd", fields[0], fields[1], fields[2], fields[3], fields[4], fields[5],
                   fields[6], fields[7], head->time, head->repeats_s);
}

/* The payload is a head, and then each field with its terminator. */
static void insert_entry(struct store *store, const void *payload, size_t size)
{
    (void)size;
    const struct entry_head *head = payload;
    const char *fields[FIELD_COUNT] = {(const char *)(head + 1)};
    for (int i = 1; i < FIELD_COUNT; i++)
        fields[i] = strchr(fields[i - 1], '\0') + 1;
    if (is_repeat(&store->sql, head, fields))
        return;
    int64_t number =
        sql_run(&store->sql,
                "INSERT INTO audit(action, via, user, address, camera, subject, before, after,"
                " time, number) VALUES(?1, ?, ?, ?, ?, ?, ?, ?, ?,"
                " (SELECT ifnull(max(number), 0) + 1 FROM audit WHERE action = ?1))"
                " RETURNING number",
                "ssssssssd", fields[0], fields[1], fields[2], fields[3], fields[4], fields[5],
                fields[6], fields[7], head->time);
    sql_run(&store->sql, "DELETE FROM audit WHERE action = ? AND number <= ?", "sl",
            fields[FIELD_ACTION], number - AUDIT_ENTRIES_PER_ACTION);
}

void audit_write(void *context, const struct audit_entry *entry)
{
    struct store *store = context;
    const struct actor *actor = &entry->actor;
    const char *fields[FIELD_COUNT] = {entry->action, actor->via,     actor->user,   actor->address,
                                       entry->camera, entry->subject, entry->before, entry->after};
    AVBPrint packed;
    av_bprint_init(&packed, 0, AV_BPRINT_SIZE_UNLIMITED);
    for (int i = 0; i < FIELD_COUNT; i++) {
        fields[i] = fields[i] ? fields[i] : "";
        av_bprint_append_data(&packed, fields[i], strlen(fields[i]) + 1);
    }
    size_t size;
    char *bytes = text_finish(&packed, &size);
    struct entry_head head = {clock_wall_s(), entry->repeats_s};
    bool queued = bytes && queue_submit(&store->queue, JOB_ESSENTIAL, insert_entry, &head,
                                        sizeof head, bytes, size);
    free(bytes);
    const char *camera = fields[FIELD_CAMERA], *subject = fields[FIELD_SUBJECT];
    log_write(queued ? LOG_LEVEL_INFO : LOG_LEVEL_ERROR, "audit: %s%s%s%s%s by %s%s", entry->action,
              *camera ? " " : "", camera, *subject ? " " : "", subject,
              *actor->user ? actor->user : actor->via,
              queued ? "" : "; the database is too far behind to record it");
}

void audit_await(void *store)
{
    store_flush(store, clock_monotonic_s() + AWAIT_S);
}

bool audit_read(void *store, const struct audit_query *query, audit_visitor *visit, void *state,
                struct error *error)
{
    struct read_connection reader;
    struct sql *sql = reader_begin(store, &reader);
    sqlite3_stmt *row = sql_query(
        sql,
        "SELECT action, via, user, address, camera, subject, before, after, time, id FROM audit"
        " WHERE id < ?1 AND time BETWEEN ?2 AND ?3 AND (?4 IS NULL OR user = ?4)"
        " AND (?5 IS NULL OR instr(action || '.', ?5 || '.') = 1)"
        " AND (?6 IS NULL OR camera IN " SQL_CAMERAS("?6") ") ORDER BY id DESC LIMIT ?7",
        "lddssci", query->before_id, query->since, query->until, query->user, query->action,
        query->cameras, query->limit);
    while (sql_row(sql, row)) {
        struct audit_entry entry = {.id = sqlite3_column_int64(row, FIELD_COUNT + 1),
                                    .time = sqlite3_column_double(row, FIELD_COUNT),
                                    .actor.via = sql_text(row, FIELD_VIA),
                                    .action = sql_text(row, FIELD_ACTION),
                                    .camera = sql_text(row, FIELD_CAMERA),
                                    .subject = sql_text(row, FIELD_SUBJECT),
                                    .before = sql_text(row, FIELD_BEFORE),
                                    .after = sql_text(row, FIELD_AFTER)};
        av_strlcpy(entry.actor.user, sql_text(row, FIELD_USER), USER_NAME_SIZE);
        av_strlcpy(entry.actor.address, sql_text(row, FIELD_ADDRESS), PEER_ADDRESS_SIZE);
        visit(state, &entry);
    }
    return reader_end(store, &reader, error);
}

bool store_read_audited(struct store *store, audited_visitor *visit, void *state,
                        struct error *error)
{
    struct read_connection reader;
    struct sql *sql = reader_begin(store, &reader);
    sqlite3_stmt *row = sql_query(sql, "SELECT file, settings FROM audited_files", "");
    while (sql_row(sql, row))
        visit(state, sql_text(row, 0), sql_text(row, 1));
    return reader_end(store, &reader, error);
}

static void write_audited(struct store *store, const void *payload, size_t size)
{
    (void)size;
    const char *file = payload, *settings = strchr(file, '\0') + 1;
    sql_run(&store->sql,
            *settings ? "REPLACE INTO audited_files VALUES(?, ?)"
                      : "DELETE FROM audited_files WHERE file = ?",
            "ss", file, settings);
}

void store_save_audited(struct store *store, const char *file, const char *settings)
{
    queue_submit(&store->queue, JOB_ESSENTIAL, write_audited, file, strlen(file) + 1, settings,
                 strlen(settings) + 1);
}
