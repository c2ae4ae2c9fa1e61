/* One SQLite connection, for one thread at a time. Values are always bound, never spliced.
 * The first failure sticks and makes later calls do nothing, so a run of statements is checked
 * once, at its end. */
#pragma once

#include "base/error.h"

#include <sqlite3.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SQL_CACHED_STATEMENTS = 64
};

struct sql {
    sqlite3 *database;
    int failure; /* a primary SQLite result code; 0 for none */
    char message[160];
    sqlite3_stmt *statements[SQL_CACHED_STATEMENTS];
    int next_statement;
};

/* sql_close() is needed even after a failure. */
bool sql_open(struct sql *sql, const char *path, int flags);
void sql_close(struct sql *sql);

/* Runs statements that take no values. */
void sql_script(struct sql *sql, const char *script);

/* `types` has a letter for each value: i int, l int64_t, d double, s text (NULL binds NULL),
 * b a pointer and a size_t, c a camera_set for SQL_CAMERAS (NULL binds NULL).
 * Text and bytes must stay valid until the last sql_row(). */
sqlite3_stmt *sql_query(struct sql *sql, const char *text, const char *types, ...);

/* The names in a set that is bound to `parameter`: "camera IN " SQL_CAMERAS("?5"). */
#define SQL_CAMERAS(parameter) "(SELECT value FROM json_each(" parameter "))"

/* Steps to the next row. False at the end and after a failure. */
bool sql_row(struct sql *sql, sqlite3_stmt *statement);

/* Steps to the end, and returns the first column of the first row, or 0. */
int64_t sql_finish(struct sql *sql, sqlite3_stmt *statement);

#define sql_run(sql, ...) sql_finish(sql, sql_query(sql, __VA_ARGS__))

/* Abandons unfinished statements and an open transaction, and forgets the failure. */
void sql_reset(struct sql *sql);

/* Whether the failure says that the file is damaged. */
bool sql_damaged(const struct sql *sql);

/* The column's text, which is empty for NULL. */
const char *sql_text(sqlite3_stmt *statement, int column);

/* Copies as much of a column's bytes as fits, and returns how many that were. */
size_t sql_bytes(sqlite3_stmt *statement, int column, void *out, size_t capacity);
