#include "daemon/store/history/trail.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* An event's paths begin this long before it, so that a line crossing shows the approach. */
static const double APPROACH_S = 3;
/* Covers the rounding of sample times. */
static const double ROUNDING_S = 0.002;

static uint16_t quantize(float value)
{
    return (uint16_t)lrintf(fminf(fmaxf(value, 0), 1) * 65535);
}

struct trail_sample trail_sample(struct box box, double offset_s)
{
    return (struct trail_sample){(uint16_t)lround(offset_s * 1000), quantize(box.x),
                                 quantize(box.y), quantize(box.x + box.width),
                                 quantize(box.y + box.height)};
}

struct box trail_box(struct trail_sample sample)
{
    const float unit = 1.0f / 65535;
    return (struct box){sample.left * unit, sample.top * unit, (sample.right - sample.left) * unit,
                        (sample.bottom - sample.top) * unit};
}

uint64_t trail_cells(struct box box)
{
    struct trail_sample edges = trail_sample(box, 0);
    uint64_t row = (2U << (edges.right >> 13)) - (1U << (edges.left >> 13));
    uint64_t cells = 0;
    for (int y = edges.top >> 13; y <= edges.bottom >> 13; y++)
        cells |= row << (8 * y);
    return cells;
}

float trail_first_touch(struct box from, struct box to, struct box region)
{
    /* The boxes touch while all four of these gaps are not negative. Each gap changes linearly
     * along the way, so it rules out one end of the way. */
    float right = region.x + region.width, bottom = region.y + region.height;
    const float gaps[4][2] = {
        {right - from.x, right - to.x},
        {bottom - from.y, bottom - to.y},
        {from.x + from.width - region.x, to.x + to.width - region.x},
        {from.y + from.height - region.y, to.y + to.height - region.y},
    };
    float enter = 0, leave = 1;
    for (int i = 0; i < 4; i++) {
        float first = gaps[i][0], last = gaps[i][1];
        if (first < 0 && last < 0)
            return -1;
        if (first < 0)
            enter = fmaxf(enter, first / (first - last));
        else if (last < 0)
            leave = fminf(leave, first / (first - last));
    }
    return enter <= leave ? enter : -1;
}

struct piece_head {
    char camera[NAME_SIZE];
    double time;
    uint32_t object;
    int count;
    struct trail_details details;
};

static void write_piece(struct store *store, const void *payload, size_t size)
{
    const struct piece_head *head = payload;
    sql_run(&store->sql, "REPLACE INTO trails VALUES(?, ?, ?, ?, ?)", "sdlbb", head->camera,
            head->time, (int64_t)head->object, head + 1, size - sizeof *head, &head->details,
            offsetof(struct trail_details, notes) + head->count * sizeof *head->details.notes);
    sql_run(&store->sql,
            "INSERT INTO hours VALUES(?1, ?2, 1, ?3, NULL) ON CONFLICT DO UPDATE"
            " SET unsummed = unsummed + iif(heat IS NULL, 1, 64), written = ?3, heat = NULL",
            "sld", head->camera, (int64_t)floor(head->time / 3600), store_clock_s(store));
}

void trail_submit(struct store *store, const char *camera, const struct trail_piece *piece)
{
    struct piece_head head = {.time = piece->time,
                              .object = piece->object,
                              .count = piece->count,
                              .details = piece->details};
    snprintf(head.camera, sizeof head.camera, "%s", camera);
    queue_submit(&store->queue, JOB_ROUTINE, write_piece, &head, sizeof head, piece->samples,
                 (size_t)piece->count * sizeof *piece->samples);
}

sqlite3_stmt *trail_query(struct sql *sql, const char *camera, double since, double until)
{
    return sql_query(sql,
                     "SELECT time, object, samples, details FROM trails"
                     " WHERE camera = ? AND time >= ? AND time < ? ORDER BY time",
                     "sdd", camera, since, until);
}

bool trail_next(struct sql *sql, sqlite3_stmt *query, struct trail_piece *out)
{
    if (!sql_row(sql, query))
        return false;
    out->time = sqlite3_column_double(query, 0);
    out->object = (uint32_t)sqlite3_column_int64(query, 1);
    out->count =
        (int)(sql_bytes(query, 2, out->samples, sizeof out->samples) / sizeof *out->samples);
    out->details = (struct trail_details){0};
    sql_bytes(query, 3, &out->details, sizeof out->details);
    return true;
}

struct trail_period trail_period(double start_time, double end_time)
{
    return (struct trail_period){start_time - APPROACH_S - TRAIL_MAX_SPAN_S, end_time + ROUNDING_S};
}

struct trail_span trail_event_span(struct sql *sql, const struct event *event)
{
    int64_t run = sql_run(sql, "SELECT run FROM log WHERE event = ? LIMIT 1", "l", event->id);
    return (struct trail_span){(uint32_t)run, event->start_time - APPROACH_S,
                               event->end_time + ROUNDING_S};
}

int trail_cut(struct trail_piece *piece, struct trail_span span)
{
    if (piece->details.run != span.run)
        piece->count = 0;
    double since_ms = (span.since - piece->time) * 1000;
    double until_ms = (span.until - piece->time) * 1000;
    int first = 0;
    while (first < piece->count && piece->samples[first].offset_ms < since_ms)
        first++;
    while (piece->count > first && piece->samples[piece->count - 1].offset_ms > until_ms)
        piece->count--;
    return first;
}

static bool same_foot(struct box a, struct box b)
{
    return point_distance(box_foot(a), box_foot(b)) == 0;
}

/* A rest keeps its first sample and its last, so that times between samples can be interpolated. */
static bool extend_path(struct object_path *path, const struct trail_piece *piece, int first)
{
    size_t capacity = (size_t)path->length + TRAIL_MAX_SAMPLES;
    struct path_sample *samples = reallocarray(path->samples, capacity, sizeof *samples);
    if (!samples)
        return false;
    path->samples = samples;
    for (int i = first; i < piece->count; i++) {
        struct path_sample next = {trail_time(piece, i), trail_box(piece->samples[i])};
        const struct path_sample *end = samples + path->length;
        if (path->length && next.time < end[-1].time + ROUNDING_S)
            continue;
        if (path->length > 1 && same_foot(end[-2].box, end[-1].box) &&
            same_foot(end[-1].box, next.box))
            path->length--;
        samples[path->length++] = next;
    }
    return true;
}

bool trail_event_paths(struct sql *sql, const struct event *event, struct object_path **out,
                       int *count, struct error *error)
{
    struct object_path *paths = *out = calloc((size_t)event->object_count + 1, sizeof *paths);
    if (!paths)
        return error_no_memory(error);
    *count = event->object_count;
    for (int i = 0; i < event->object_count; i++)
        paths[i].object = event->objects[i];
    struct trail_piece piece;
    struct trail_period period = trail_period(event->start_time, event->end_time);
    struct trail_span span = trail_event_span(sql, event);
    sqlite3_stmt *query = trail_query(sql, event->camera, period.since, period.until);
    while (trail_next(sql, query, &piece)) {
        int first = trail_cut(&piece, span), index = event_object_index(event, piece.object);
        if (index >= 0 && !extend_path(&paths[index], &piece, first))
            return error_no_memory(error);
    }
    return true;
}
