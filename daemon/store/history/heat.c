#include "daemon/store/history/heat.h"

#include "base/clock.h"
#include "daemon/store/history/trail.h"

#include <libavutil/common.h>

#include <math.h>
#include <stdlib.h>

enum {
    WIDTH = 64,
    HEIGHT = 48,
    CELLS = WIDTH * HEIGHT,
    HOURS_PER_ROUND = 16,
};

/* An hour's last pieces reach the writer this long after it ends. */
static const double LATE_S = 2 * TRAIL_MAX_SPAN_S;

/* A box is added at its four corners, in milliseconds. Running sums along both axes then fill it
 * in, so a box of any size costs the same, and cells that nothing touched stay exactly 0. */
struct corners {
    int64_t ms[HEIGHT + 1][WIDTH + 1];
};

/* An hour as stored: each cell in 65535ths of the fullest one. */
struct hour_sum {
    float unit_s;
    uint16_t cells[CELLS];
};

static void add_box(struct corners *corners, struct trail_sample box, int ms)
{
    int left = box.left * WIDTH >> 16, right = (box.right * WIDTH >> 16) + 1;
    int top = box.top * HEIGHT >> 16, bottom = (box.bottom * HEIGHT >> 16) + 1;
    corners->ms[top][left] += ms;
    corners->ms[top][right] -= ms;
    corners->ms[bottom][left] -= ms;
    corners->ms[bottom][right] += ms;
}

/* How many steps of a quarter of its size, but at least a cell, an edge takes to its next place. */
static int count_steps(int from, int to, int size)
{
    return abs(to - from) / FFMAX(size / 4, UINT16_MAX / WIDTH) + 1;
}

/* A quick object is far from its last sample, and would leave a row of spots. */
static void add_way(struct corners *corners, struct trail_sample from, struct trail_sample to)
{
    int steps = FFMAX(count_steps(from.left, to.left, from.right - from.left),
                      count_steps(from.top, to.top, from.bottom - from.top));
    int ms = to.offset_ms - from.offset_ms;
    float each = 1.0f / (float)steps;
    for (int i = 0, added_ms = 0; i < steps; i++) {
        float share = (float)i * each;
        struct trail_sample box = {.left = from.left + share * (to.left - from.left),
                                   .top = from.top + share * (to.top - from.top),
                                   .right = from.right + share * (to.right - from.right),
                                   .bottom = from.bottom + share * (to.bottom - from.bottom)};
        int done_ms = ms * (i + 1) / steps;
        add_box(corners, box, done_ms - added_ms);
        added_ms = done_ms;
    }
}

/* Adds the pieces that begin in [first, last), as far as they lie in [since, until). */
static void add_trails(struct sql *sql, const char *camera, double first, double last, double since,
                       double until, struct corners *corners)
{
    struct trail_piece piece;
    for (sqlite3_stmt *query = trail_query(sql, camera, first, last);
         trail_next(sql, query, &piece);) {
        double since_ms = (since - piece.time) * 1000, until_ms = (until - piece.time) * 1000;
        for (int i = 0; i + 1 < piece.count; i++) {
            struct trail_sample sample = piece.samples[i];
            if (sample.offset_ms >= since_ms && sample.offset_ms < until_ms)
                add_way(corners, sample, piece.samples[i + 1]);
        }
    }
}

static void fill_in(const struct corners *corners, float *cells)
{
    int64_t columns[WIDTH] = {0};
    for (int y = 0; y < HEIGHT; y++) {
        int64_t row = 0;
        for (int x = 0; x < WIDTH; x++) {
            row += corners->ms[y][x];
            columns[x] += row;
            cells[y * WIDTH + x] += (float)columns[x] / 1000;
        }
    }
}

static void add_hour(const struct hour_sum *restrict sum, float *restrict cells)
{
    for (int i = 0; i < CELLS; i++)
        cells[i] += sum->unit_s * sum->cells[i];
}

bool heat_read(struct sql *sql, const char *camera, double since, double until,
               struct heat_grid *out, struct error *error)
{
    *out = (struct heat_grid){WIDTH, HEIGHT, calloc(CELLS, sizeof *out->cells)};
    if (!out->cells)
        return error_no_memory(error);
    struct corners corners = {0};
    /* Trails are read in runs that reach from one kept hour to the next. */
    double done = since - TRAIL_MAX_SPAN_S;
    sqlite3_stmt *row = sql_query(sql,
                                  "SELECT hour, heat FROM hours WHERE camera = ? AND hour >= ?"
                                  " AND hour <= ? AND heat IS NOT NULL ORDER BY hour",
                                  "sdd", camera, since / 3600, until / 3600 - 1);
    while (sql_row(sql, row)) {
        struct hour_sum sum;
        if (sql_bytes(row, 1, &sum, sizeof sum) != sizeof sum)
            continue;
        add_hour(&sum, out->cells);
        double begin = sqlite3_column_double(row, 0) * 3600;
        if (begin > done)
            add_trails(sql, camera, done, begin, since, until, &corners);
        done = begin + 3600;
    }
    add_trails(sql, camera, done, until, since, until, &corners);
    fill_in(&corners, out->cells);
    return true;
}

static void sum_hour(struct sql *sql, const char *camera, double begin, struct hour_sum *sum)
{
    struct corners corners = {0};
    float cells[CELLS] = {0}, most = 1e-3f;
    add_trails(sql, camera, begin, begin + 3600, -INFINITY, INFINITY, &corners);
    fill_in(&corners, cells);
    for (int i = 0; i < CELLS; i++)
        most = fmaxf(most, cells[i]);
    sum->unit_s = most / 65535;
    for (int i = 0; i < CELLS; i++)
        sum->cells[i] = (uint16_t)lrintf(cells[i] / most * 65535);
}

bool heat_sum_hours(struct store *store)
{
    struct sql *sql = &store->sql;
    int count = 0;
    for (; count < HOURS_PER_ROUND; count++) {
        sqlite3_stmt *row = sql_query(sql,
                                      "SELECT rowid, camera, hour FROM hours"
                                      " WHERE unsummed >= 64 AND hour <= ? LIMIT 1",
                                      "d", (clock_wall_s() - LATE_S) / 3600 - 1);
        if (!sql_row(sql, row))
            break;
        struct hour_sum sum;
        int64_t id = sqlite3_column_int64(row, 0);
        sum_hour(sql, sql_text(row, 1), sqlite3_column_double(row, 2) * 3600, &sum);
        sqlite3_reset(row);
        sql_run(sql, "UPDATE hours SET unsummed = 0, heat = ? WHERE rowid = ?", "bl", &sum,
                sizeof sum, id);
    }
    return count > 0;
}
