/* Adds up while it reads the index by camera. GROUP BY would sort the rows first, which takes
 * longer than reading them. */
#include "daemon/store/history/counts.h"

#include "config/values/values.h"
#include "daemon/store/db/event_table.h"
#include "daemon/store/history/search.h"

#include <libavutil/avstring.h>

#include <stdlib.h>
#include <string.h>

/* One camera's series. */
struct series_list {
    int count;
    struct count_series *items;
};

static int compare_series(const void *first, const void *second)
{
    const struct count_series *a = first, *b = second;
    int order = strcmp(a->rule, b->rule);
    order = order ? order : (int)a->type - (int)b->type;
    order = order ? order : (int)a->direction - (int)b->direction;
    return order ? order : (int)a->classes - (int)b->classes;
}

/* Adds it, in order, when it is new. NULL without memory. */
static struct count_series *find_series(struct series_list *list, const struct count_series *key,
                                        int bucket_count)
{
    struct count_series *found =
        list->count ? bsearch(key, list->items, list->count, sizeof *key, compare_series) : NULL;
    if (found)
        return found;
    struct count_series *items = reallocarray(list->items, list->count + 1, sizeof *key);
    if (items)
        list->items = items;
    uint32_t *counts = items ? calloc(bucket_count, sizeof *counts) : NULL;
    if (!counts)
        return NULL;
    found = &items[list->count++];
    for (; found > items && compare_series(found - 1, key) > 0; found--)
        *found = found[-1];
    *found = *key;
    found->counts = counts;
    return found;
}

static int bucket_of(const struct count_query *query, double time)
{
    int low = 0, high = query->bucket_count;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        *(time < query->edges[middle] ? &high : &low) = middle;
    }
    return low;
}

static bool count_camera(struct sql *sql, const struct count_query *query, const char *camera,
                         struct id_range ids, struct series_list *list)
{
    sqlite3_stmt *row = sql_query(
        sql,
        "SELECT type, rule, direction, classes, start_time FROM events INDEXED BY events_by_camera"
        " WHERE camera = ?1 AND id BETWEEN ?2 AND ?3 AND start_time >= ?4 AND start_time < ?5"
        " AND (?6 IS NULL OR rule = ?6) AND (NOT ?7 OR classes & ?7)",
        "sllddsi", camera, ids.first, ids.last, query->edges[0], query->edges[query->bucket_count],
        query->events.rule, (int)query->events.classes);
    struct count_series key = {.camera = camera};
    while (sql_row(sql, row)) {
        key.type = name_index(row, 0, event_type_names, EVENT_TYPE_COUNT);
        if (!set_has(query->events.types, key.type))
            continue;
        av_strlcpy(key.rule, sql_text(row, 1), sizeof key.rule);
        key.direction = name_index(row, 2, crossing_names, CROSSING_COUNT);
        key.classes = sqlite3_column_int(row, 3);
        struct count_series *series = find_series(list, &key, query->bucket_count);
        if (!series)
            return false;
        series->counts[bucket_of(query, sqlite3_column_double(row, 4))]++;
        series->total++;
    }
    return true;
}

bool counts_read(struct sql *sql, const struct count_query *query, count_visitor *visit,
                 void *state, struct error *error)
{
    struct id_range ids =
        search_ids_of_period(sql, query->edges[0], query->edges[query->bucket_count]);
    sqlite3_stmt *row = sql_query(sql, "SELECT name FROM cameras ORDER BY name", "");
    bool ok = true;
    while (ok && sql_row(sql, row)) {
        struct series_list list = {0};
        const char *camera = sql_text(row, 0);
        ok = !camera_set_has(query->events.cameras, camera) ||
             count_camera(sql, query, camera, ids, &list);
        for (int i = 0; i < list.count; i++) {
            visit(state, &list.items[i]);
            free(list.items[i].counts);
        }
        free(list.items);
    }
    return ok || error_no_memory(error);
}
