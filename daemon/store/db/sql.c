#include "daemon/store/db/sql.h"

#include "base/camera_set.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static bool check(struct sql *sql, int result)
{
    if (result != SQLITE_OK && !sql->failure) {
        sql->failure = result & 0xff;
        bool from_system = sql->failure == SQLITE_IOERR || sql->failure == SQLITE_CANTOPEN;
        int cause = from_system ? sqlite3_system_errno(sql->database) : 0;
        snprintf(sql->message, sizeof sql->message, "%s%s%s", sqlite3_errmsg(sql->database),
                 cause ? ": " : "", cause ? strerror(cause) : "");
    }
    return !sql->failure;
}

bool sql_open(struct sql *sql, const char *path, int flags)
{
    *sql = (struct sql){0};
    if (!check(sql, sqlite3_open_v2(path, &sql->database, flags | SQLITE_OPEN_NOMUTEX, NULL)))
        return false;
    /* SQLite can read a folder that has become read-only only while its side files are there. */
    sqlite3_file_control(sql->database, "main", SQLITE_FCNTL_PERSIST_WAL, &(int){1});
    sqlite3_busy_timeout(sql->database, 200);
    return true;
}

void sql_close(struct sql *sql)
{
    for (int i = 0; i < SQL_CACHED_STATEMENTS; i++)
        sqlite3_finalize(sql->statements[i]);
    sqlite3_close(sql->database);
    *sql = (struct sql){0};
}

void sql_script(struct sql *sql, const char *script)
{
    if (!sql->failure)
        check(sql, sqlite3_exec(sql->database, script, NULL, NULL, NULL));
}

static sqlite3_stmt *prepare(struct sql *sql, const char *text)
{
    for (int i = 0; i < SQL_CACHED_STATEMENTS && sql->statements[i]; i++) {
        if (strcmp(sqlite3_sql(sql->statements[i]), text) == 0) {
            sqlite3_reset(sql->statements[i]);
            return sql->statements[i];
        }
    }
    sqlite3_stmt *statement = NULL;
    if (!check(sql, sqlite3_prepare_v2(sql->database, text, -1, &statement, NULL)))
        return NULL;
    sqlite3_stmt **slot;
    do {
        slot = &sql->statements[sql->next_statement];
        sql->next_statement = (sql->next_statement + 1) % SQL_CACHED_STATEMENTS;
    } while (sqlite3_stmt_busy(*slot));
    sqlite3_finalize(*slot);
    return *slot = statement;
}

/* As a JSON array. No character of a name needs escaping. */
static int bind_cameras(sqlite3_stmt *statement, int index, const struct camera_set *set)
{
    if (!set)
        return sqlite3_bind_null(statement, index);
    sqlite3_str *list = sqlite3_str_new(NULL);
    sqlite3_str_appendall(list, "[");
    for (int i = 0; i < set->count; i++)
        sqlite3_str_appendf(list, "%s\"%s\"", i ? "," : "", set->names[i]);
    sqlite3_str_appendall(list, "]");
    char *text = sqlite3_str_finish(list);
    return text ? sqlite3_bind_text(statement, index, text, -1, sqlite3_free) : SQLITE_NOMEM;
}

static int bind(sqlite3_stmt *statement, int index, char type, va_list *values)
{
    switch (type) {
    case 'i':
        return sqlite3_bind_int(statement, index, va_arg(*values, int));
    case 'l':
        return sqlite3_bind_int64(statement, index, va_arg(*values, int64_t));
    case 'd':
        return sqlite3_bind_double(statement, index, va_arg(*values, double));
    case 's':
        return sqlite3_bind_text(statement, index, va_arg(*values, const char *), -1, NULL);
    case 'c':
        return bind_cameras(statement, index, va_arg(*values, const struct camera_set *));
    default: {
        const void *bytes = va_arg(*values, const void *);
        return sqlite3_bind_blob64(statement, index, bytes, va_arg(*values, size_t), NULL);
    }
    }
}

sqlite3_stmt *sql_query(struct sql *sql, const char *text, const char *types, ...)
{
    sqlite3_stmt *statement = sql->failure ? NULL : prepare(sql, text);
    va_list values;
    va_start(values, types);
    /* A query built from parts may leave out its last values. */
    int wanted = sqlite3_bind_parameter_count(statement);
    for (int i = 0; i < wanted && types[i]; i++)
        check(sql, bind(statement, i + 1, types[i], &values));
    va_end(values);
    return statement;
}

bool sql_row(struct sql *sql, sqlite3_stmt *statement)
{
    int result = sql->failure ? SQLITE_DONE : sqlite3_step(statement);
    if (result == SQLITE_ROW)
        return true;
    if (result != SQLITE_DONE)
        check(sql, result);
    sqlite3_reset(statement);
    return false;
}

int64_t sql_finish(struct sql *sql, sqlite3_stmt *statement)
{
    if (!sql_row(sql, statement))
        return 0;
    int64_t value = sqlite3_column_int64(statement, 0);
    while (sql_row(sql, statement)) {
    }
    return value;
}

void sql_reset(struct sql *sql)
{
    for (int i = 0; i < SQL_CACHED_STATEMENTS; i++)
        sqlite3_reset(sql->statements[i]);
    if (!sqlite3_get_autocommit(sql->database))
        sqlite3_exec(sql->database, "ROLLBACK", NULL, NULL, NULL);
    sql->failure = 0;
}

bool sql_damaged(const struct sql *sql)
{
    return sql->failure == SQLITE_CORRUPT || sql->failure == SQLITE_NOTADB;
}

const char *sql_text(sqlite3_stmt *statement, int column)
{
    const char *text = (const char *)sqlite3_column_text(statement, column);
    return text ? text : "";
}

size_t sql_bytes(sqlite3_stmt *statement, int column, void *out, size_t capacity)
{
    const void *bytes = sqlite3_column_blob(statement, column);
    size_t size = (size_t)sqlite3_column_bytes(statement, column);
    if (!bytes)
        return 0;
    size = size < capacity ? size : capacity;
    memcpy(out, bytes, size);
    return size;
}
