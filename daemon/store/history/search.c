#include "daemon/store/history/search.h"

#include "daemon/store/db/event_table.h"
#include "daemon/store/db/incident_table.h"

#include <libavutil/avstring.h>
#include <libavutil/common.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MANY_CAMERAS = 32
};

struct id_range search_ids_of_period(struct sql *sql, double since, double until)
{
    struct id_range range = {0, INT64_MAX};
    if (isfinite(since))
        range.first =
            sql_run(sql,
                    "SELECT ifnull(min(id), ?2) FROM (SELECT min(first_id) AS id FROM spans"
                    " WHERE hour > ?1 UNION ALL SELECT min(id) FROM events"
                    " INDEXED BY events_open WHERE open)",
                    "dl", since / 3600 - 1, INT64_MAX);
    if (isfinite(until))
        range.last =
            sql_run(sql, "SELECT max(last_id) FROM spans WHERE hour <= ?", "d", until / 3600);
    return range;
}

struct id_range search_ids_of_page(struct id_range ids, const struct event_query *query)
{
    if (query->after_id == INT64_MAX)
        return (struct id_range){1, 0};
    ids.first = FFMAX(ids.first, query->after_id + 1);
    if (query->before_id)
        ids.last = FFMIN(ids.last, query->before_id - 1);
    return ids;
}

/* With one camera, the index has the events in order, and nothing needs sorting. */
const char *search_camera_condition(const struct camera_set *cameras)
{
    if (!cameras)
        return "";
    return cameras->count == 1 ? " AND camera = " SQL_CAMERAS("?5")
                               : " AND camera IN " SQL_CAMERAS("?5");
}

/* Only constants go into the text. The index is named because the planner has no statistics. */
static void build_list_query(const struct event_query *query, char *text, size_t size)
{
    /* The index by camera would read a page's worth of each camera for every page. */
    bool by_camera = query->cameras && !(query->in_bulk && query->cameras->count > MANY_CAMERAS);
    const char *index = by_camera                               ? "INDEXED BY events_by_camera"
                        : __builtin_popcount(query->types) == 1 ? "INDEXED BY events_by_type"
                                                                : "NOT INDEXED";
    snprintf(text, size,
             "SELECT id, camera, type, start_time, end_time, open FROM events %s"
             " WHERE id BETWEEN ?1 AND ?2%s AND (end_time >= ?3 OR open) AND start_time <= ?4%s%s"
             " AND (NOT ?8 OR classes & ?8)",
             index, query->has_region ? " AND cells & ?7" : "",
             search_camera_condition(query->cameras), query->rule ? " AND rule = ?6" : "");
    const char *separator = " AND type IN (";
    for (int type = 0; type < EVENT_TYPE_COUNT; type++) {
        if (query->types >> type & 1) {
            av_strlcatf(text, size, "%s'%s'", separator, event_type_names[type]);
            separator = ", ";
        }
    }
    av_strlcatf(text, size, "%s ORDER BY id %s LIMIT ?9", query->types ? ")" : "",
                query->oldest_first ? "ASC" : "DESC");
}

static struct event_cursor begin(struct sql *sql, const struct event_query *query, int limit)
{
    struct id_range ids =
        search_ids_of_page(search_ids_of_period(sql, query->since, query->until), query);
    char text[1024];
    build_list_query(query, text, sizeof text);
    sqlite3_stmt *row =
        sql_query(sql, text, "llddcslii", ids.first, ids.last, query->since, query->until,
                  query->cameras, query->rule, (int64_t)trail_cells(query->region),
                  (int)query->classes, query->has_region ? -1 : limit);
    return (struct event_cursor){sql, query, row, {.box = query->region}};
}

struct event_cursor search_begin(struct sql *sql, const struct event_query *query)
{
    return begin(sql, query, -1);
}

static bool touches_region(struct event_cursor *cursor, struct event_match *match)
{
    struct event event;
    bool touches = region_may_match(&cursor->region, cursor->sql, match->camera, match->type,
                                    trail_period(match->start_time, match->end_time)) &&
                   event_read(cursor->sql, match->id, &event, NULL) &&
                   region_matches(&cursor->region, cursor->sql, &event);
    if (touches)
        match->hit = event.hit;
    return touches;
}

bool search_next(struct event_cursor *cursor, struct event_match *out)
{
    for (sqlite3_stmt *row = cursor->row; sql_row(cursor->sql, row);) {
        *out = (struct event_match){.id = sqlite3_column_int64(row, 0),
                                    .camera = sql_text(row, 1),
                                    .type = name_index(row, 2, event_type_names, EVENT_TYPE_COUNT),
                                    .start_time = sqlite3_column_double(row, 3),
                                    .end_time = sqlite3_column_double(row, 4),
                                    .open = sqlite3_column_int(row, 5)};
        if (!cursor->query->has_region || touches_region(cursor, out))
            return true;
    }
    return false;
}

int search_events(struct sql *sql, const struct event_query *query, struct event *out)
{
    struct event_cursor cursor = begin(sql, query, query->limit);
    int count = 0;
    for (struct event_match match; count < query->limit && search_next(&cursor, &match) &&
                                   event_read(sql, match.id, &out[count], NULL);
         count++) {
        out[count].hit = match.hit;
        if (!query->in_bulk)
            event_find_evidence(sql, &out[count]);
    }
    return count;
}

sqlite3_stmt *search_camera(struct sql *sql, const char *camera, double since, double until)
{
    struct id_range ids = search_ids_of_period(sql, since, until);
    return sql_query(sql,
                     "SELECT " EVENT_COLUMNS " FROM events e INDEXED BY events_by_camera"
                     " WHERE camera = ? AND id BETWEEN ? AND ? AND (end_time >= ? OR open)"
                     " AND start_time <= ? ORDER BY id",
                     "slldd", camera, ids.first, ids.last, since, until);
}

/* Through the few incidents that can hold them, as an hour's events may be thousands. */
sqlite3_stmt *search_instant(struct sql *sql, const char *camera, double time)
{
    return sql_query(sql,
                     "SELECT " EVENT_COLUMNS " FROM (SELECT * FROM incidents WHERE camera = ?1"
                     " AND id <= ?2 AND start_time <= ?3 ORDER BY id DESC LIMIT 4) i"
                     " CROSS JOIN events e INDEXED BY events_by_camera"
                     " WHERE (i.end_time >= ?3 OR i.open) AND " EVENT_IS_IN_INCIDENT
                     " AND (e.end_time >= ?3 OR e.open) AND e.start_time <= ?3",
                     "sld", camera, search_ids_of_period(sql, -INFINITY, time).last, time);
}
