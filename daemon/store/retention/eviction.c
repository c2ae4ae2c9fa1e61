#include "daemon/store/db/database.h"
#include "daemon/store/db/recording_table.h"
#include "daemon/store/retention/retention.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    PIECES_PER_ROUND = 64
};

/* The evidence of a camera's latest event is new for this long, and no limit takes it. */
static const double NEW_S = 60;

/* A camera's oldest video file or snapshot. */
struct piece {
    char camera[NAME_SIZE];
    bool is_video;
    int64_t row, bytes;
};

/* Entry i of both arrays is of the same camera. */
struct candidates {
    int count;
    struct holding *holdings;
    struct piece *pieces;
};

static bool is_new(struct store *store, const char *camera, double stored_s)
{
    return stored_s > store_clock_s(store) - NEW_S &&
           sql_run(&store->sql,
                   "SELECT video_start <= ? FROM events WHERE camera = ? ORDER BY id DESC LIMIT 1",
                   "ds", stored_s, camera);
}

/* Fills both from the name in piece->camera. */
static void read_candidate(struct store *store, struct holding *holding, struct piece *piece)
{
    struct sql *sql = &store->sql;
    *holding = (struct holding){
        .bytes = sql_run(sql, "SELECT bytes FROM cameras WHERE name = ?", "s", piece->camera) -
                 recording_table_undeletable_bytes(sql, piece->camera) -
                 locks_bytes(sql, piece->camera),
        .oldest_s = INFINITY};
    sqlite3_stmt *row =
        sql_query(sql,
                  "SELECT * FROM (SELECT end AS stored, 1, rowid, bytes FROM segments s"
                  " WHERE camera = ?1 AND bytes > 0 AND " RECORDING_IS_DELETABLE
                  " ORDER BY end LIMIT 1) UNION ALL"
                  " SELECT * FROM (SELECT written, 0, event, bytes FROM snapshot_sizes"
                  " WHERE camera = ?1 AND NOT " EVENT_IS_LOCKED(
                      "?1", "event") " ORDER BY written LIMIT 1) ORDER BY stored LIMIT 1",
                  "s", piece->camera);
    while (sql_row(sql, row)) {
        double stored_s = sqlite3_column_double(row, 0);
        holding->oldest_s = is_new(store, piece->camera, stored_s) ? INFINITY : stored_s;
        piece->is_video = sqlite3_column_int(row, 1);
        piece->row = sqlite3_column_int64(row, 2);
        piece->bytes = sqlite3_column_int64(row, 3);
    }
}

/* Without memory there are none, and the next round tries again. */
static struct candidates read_candidates(struct store *store)
{
    struct sql *sql = &store->sql;
    size_t capacity = (size_t)sql_run(sql, "SELECT count(*) FROM cameras", "") + 1;
    struct candidates all = {.holdings = calloc(capacity, sizeof *all.holdings),
                             .pieces = calloc(capacity, sizeof *all.pieces)};
    if (!all.holdings || !all.pieces)
        return all;
    sqlite3_stmt *row = sql_query(sql, "SELECT name FROM cameras WHERE bytes > 0", "");
    for (; sql_row(sql, row); all.count++) {
        snprintf(all.pieces[all.count].camera, NAME_SIZE, "%s", sql_text(row, 0));
        read_candidate(store, &all.holdings[all.count], &all.pieces[all.count]);
    }
    return all;
}

/* False when the piece resists. */
static bool evict(struct store *store, const struct piece *piece, double stored_s, enum limit limit)
{
    if (!piece->is_video)
        sql_run(&store->sql, "DELETE FROM snapshots WHERE event = ?", "l", piece->row);
    else if (!recording_table_delete(store, piece->row))
        return false;
    sql_run(&store->sql,
            "UPDATE cameras SET evicted = max(ifnull(evicted, ?1), ?1), evicted_for_disk = ?2"
            " WHERE name = ?3",
            "dis", stored_s, limit == LIMIT_DISK, piece->camera);
    return true;
}

bool eviction_run(struct store *store, struct budget budget)
{
    budget.undeletable_bytes = recording_table_undeletable_bytes(&store->sql, NULL);
    bool done = policy_limit(&budget, database_used_bytes(&store->sql), 1) == LIMIT_NONE;
    bool exhausted = false;
    struct candidates all = done ? (struct candidates){0} : read_candidates(store);
    for (int count = 0; !done && count < PIECES_PER_ROUND && !store->sql.failure; count++) {
        int64_t used_bytes = database_used_bytes(&store->sql);
        int chosen = policy_choose(all.holdings, all.count);
        enum limit limit =
            chosen < 0 ? LIMIT_NONE : policy_limit(&budget, used_bytes, all.pieces[chosen].bytes);
        exhausted = chosen < 0 && policy_limit(&budget, used_bytes, 0) == LIMIT_MAX_SIZE;
        done = limit == LIMIT_NONE;
        if (!done) {
            if (!evict(store, &all.pieces[chosen], all.holdings[chosen].oldest_s, limit))
                budget.undeletable_bytes += all.pieces[chosen].bytes;
            read_candidate(store, &all.holdings[chosen], &all.pieces[chosen]);
        }
    }
    free(all.holdings);
    free(all.pieces);
    if (exhausted)
        store_problem(store, PROBLEM_SIZE,
                      "the events and their newest evidence alone exceed max_size; raise max_size "
                      "or lower keep");
    else if (done)
        store_problem_clear(store, PROBLEM_SIZE);
    return !done;
}
