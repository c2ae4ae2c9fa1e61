#include "daemon/store/db/numbering.h"

#include "base/clock.h"
#include "daemon/log.h"

#include <libavutil/common.h>

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char NOTE_FILE[] = "last-sequence";
/* The note is not synced, so after a power cut it may lag, but by far less than this. */
static const int64_t LEAST_LEAP = 1000000;
/* A note whose file changed this long after its writing has itself come from a backup. */
static const double COPIED_S = 2;
static const int FIRST_FORMAT_WITH_NOTE = 2;

struct note {
    int64_t sequence;
    double time; /* Unix */
};

int64_t numbering_last(struct sql *sql)
{
    return sql_run(sql, "SELECT seq FROM sqlite_sequence WHERE name = 'log'", "");
}

void numbering_note(struct store *store, int64_t sequence)
{
    if (sequence == store->noted_sequence)
        return;
    /* Written in place, which works on a full disk too. After a failure the next commit retries. */
    int file = openat(store->folder, NOTE_FILE, O_WRONLY | O_CREAT | O_CLOEXEC, 0640);
    if (file < 0)
        return;
    struct note note = {sequence, clock_wall_s()};
    if (write(file, &note, sizeof note) == sizeof note)
        store->noted_sequence = sequence;
    close(file);
}

/* False when there is none. */
static bool read_note(const struct store *store, int64_t *sequence, bool *copied)
{
    int file = openat(store->folder, NOTE_FILE, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    struct note note;
    struct stat status;
    bool found = read(file, &note, sizeof note) == sizeof note && fstat(file, &status) == 0 &&
                 note.sequence >= 0 && note.sequence < (int64_t)1 << 53;
    close(file);
    if (found) {
        *sequence = note.sequence;
        *copied = fabs((double)status.st_ctime - note.time) > COPIED_S;
    }
    return found;
}

static void leap_if_forgetful(struct store *store, int version)
{
    struct sql *sql = &store->sql;
    int64_t last = numbering_last(sql), noted = 0;
    bool copied = false;
    bool moved = !read_note(store, &noted, &copied) && version >= FIRST_FORMAT_WITH_NOTE;
    bool follows_damage = !version && faccessat(store->folder, "damaged", F_OK, 0) == 0;
    store->noted_sequence = -1;
    if (noted <= last && !copied && !moved && !follows_damage)
        return;
    /* Where no note tells how many were given out, they were still fewer than one per ms. */
    int64_t now_ms = (int64_t)(clock_wall_s() * 1000);
    int64_t leap = FFMAX(FFMAX(last, noted) + LEAST_LEAP, now_ms);
    sql_script(sql, "DELETE FROM sqlite_sequence WHERE name IN ('events', 'log')");
    sql_run(sql, "INSERT INTO sqlite_sequence VALUES('events', ?1), ('log', ?1)", "l", leap);
    /* What a database that was replaced just now had logged is lost, not skipped. */
    sql_run(sql, "REPLACE INTO leaps VALUES(?, ?)", "ll", FFMAX(last, store->log_end) + 1, leap);
    if (!sql->failure)
        log_info("storage: the database was restored, moved or replaced, so ids and sequence "
                 "numbers go on from %" PRId64,
                 leap);
}

void numbering_resume(struct store *store, int version)
{
    leap_if_forgetful(store, version);
    struct leap leaps[KNOWN_LEAPS] = {0};
    sqlite3_stmt *row =
        sql_query(&store->sql, "SELECT * FROM leaps ORDER BY 1 DESC LIMIT ?", "i", KNOWN_LEAPS);
    for (int i = 0; sql_row(&store->sql, row); i++)
        leaps[i] = (struct leap){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1)};
    pthread_mutex_lock(&store->mutex);
    memcpy(store->leaps, leaps, sizeof leaps);
    pthread_mutex_unlock(&store->mutex);
}

uint64_t store_entries_between(struct store *store, int64_t after, int64_t last)
{
    int64_t count = last - after;
    pthread_mutex_lock(&store->mutex);
    for (const struct leap *leap = store->leaps; leap < store->leaps + KNOWN_LEAPS; leap++) {
        int64_t overlap = FFMIN(last, leap->last_skipped) - FFMAX(after, leap->first_skipped - 1);
        count -= leap->last_skipped ? FFMAX(overlap, 0) : 0;
    }
    pthread_mutex_unlock(&store->mutex);
    return (uint64_t)FFMAX(count, 0);
}
