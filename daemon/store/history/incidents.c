#include "daemon/store/history/incidents.h"

#include "daemon/store/db/event_table.h"
#include "daemon/store/db/incident_table.h"
#include "daemon/store/db/recording_table.h"
#include "daemon/store/history/search.h"

#include <libavutil/avstring.h>

#include <stdio.h>
#include <string.h>

#define INCIDENT_COLUMNS                                                                       \
    "id, camera, start_time, end_time, open, types, revision, verdict, marked_revision, note," \
    " locked"

static void incident_from_row(sqlite3_stmt *row, struct incident *out)
{
    out->id = sqlite3_column_int64(row, 0);
    av_strlcpy(out->camera, sql_text(row, 1), sizeof out->camera);
    out->start_time = sqlite3_column_double(row, 2);
    out->end_time = sqlite3_column_double(row, 3);
    out->open = sqlite3_column_int(row, 4);
    out->types = sqlite3_column_int(row, 5);
    out->revision = sqlite3_column_int64(row, 6);
    enum verdict verdict = name_index(row, 7, verdict_names, VERDICT_COUNT);
    bool holds = sqlite3_column_int64(row, 8) == out->revision;
    out->verdict = holds ? verdict : VERDICT_NONE;
    out->earlier_verdict = holds ? VERDICT_NONE : verdict;
    av_strlcpy(out->note, sql_text(row, 9), sizeof out->note);
    out->locked = sqlite3_column_int(row, 10);
    out->moment_event = 0;
}

/* An incident of the period may have begun with an event before the period's first. */
static struct id_range incident_ids(struct sql *sql, const struct event_query *query)
{
    struct id_range ids = search_ids_of_period(sql, query->since, query->until);
    if (ids.first)
        ids.first = sql_run(sql,
                            "SELECT ifnull(min(id), ?1) FROM cameras CROSS JOIN incidents"
                            " WHERE id = (SELECT max(id) FROM incidents WHERE camera = name"
                            " AND id < ?1) AND last_event >= ?1",
                            "l", ids.first);
    return search_ids_of_page(ids, query);
}

/* An incident's `types`, `classes` and `cells` are those of all its events together. */
struct incident_cursor incident_search(struct sql *sql, const struct incident_query *query)
{
    const struct event_query *events = &query->events;
    const struct camera_set *cameras = events->cameras;
    bool one_camera = cameras && cameras->count == 1;
    char text[1024];
    snprintf(text, sizeof text,
             "SELECT " INCIDENT_COLUMNS " FROM incidents %s WHERE id BETWEEN ?1 AND ?2"
             " AND (end_time >= ?3 OR open) AND start_time <= ?4 AND (NOT ?6 OR types & ?6)"
             " AND (NOT ?7 OR classes & ?7) AND (NOT ?8 OR cells & ?8) AND locked != ?9"
             " AND ?10 >> iif(marked_revision IS revision, 1 + (verdict = 'false'), 0) & 1"
             "%s ORDER BY id %s",
             one_camera ? "INDEXED BY incidents_by_camera" : "NOT INDEXED",
             search_camera_condition(cameras), events->oldest_first ? "ASC" : "DESC");
    struct id_range ids = incident_ids(sql, events);
    sqlite3_stmt *row = sql_query(sql, text, "llddciilii", ids.first, ids.last, events->since,
                                  events->until, cameras, (int)events->types, (int)events->classes,
                                  events->has_region ? (int64_t)trail_cells(events->region) : 0,
                                  query->has_lock ? !query->locked : -1,
                                  query->verdicts ? (int)query->verdicts : ~0);
    return (struct incident_cursor){sql, query, row, {.box = events->region}};
}

/* Takes the moment of the first event that passes all filters, if one does. */
static bool find_match(struct incident_cursor *cursor, struct incident *incident)
{
    const struct event_query *query = &cursor->query->events;
    struct sql *sql = cursor->sql;
    sqlite3_stmt *row = incident_table_events(sql, incident->id, query->rule);
    for (struct event event; sql_row(sql, row);) {
        event_from_row(row, &event);
        if ((query->types && !(query->types >> event.type & 1)) ||
            (query->classes && !(query->classes & event.classes)))
            continue;
        if (query->has_region &&
            !(region_may_match(&cursor->region, sql, event.camera, event.type,
                               trail_period(event.start_time, event.end_time)) &&
              region_matches(&cursor->region, sql, &event)))
            continue;
        incident->moment_event = event.id;
        incident->moment = event_moment(&event);
        sqlite3_reset(row);
        return true;
    }
    return false;
}

bool incident_next(struct incident_cursor *cursor, struct incident *out)
{
    const struct event_query *query = &cursor->query->events;
    bool filters_events = query->types || query->classes || query->rule || query->has_region;
    while (sql_row(cursor->sql, cursor->row)) {
        incident_from_row(cursor->row, out);
        if (!filters_events || find_match(cursor, out))
            return true;
    }
    return false;
}

/* How much an event says about its incident, from 1. */
static int significance(const struct event *event)
{
    static const int by_type[EVENT_TYPE_COUNT] = {
        [EVENT_OFFLINE] = 1, [EVENT_SCENE_CHANGE] = 1, [EVENT_MOTION] = 2,
        [EVENT_ENTER] = 4,   [EVENT_LINE] = 5,         [EVENT_LOITER] = 6,
        [EVENT_TAMPER] = 8,  [EVENT_OBJECT_LEFT] = 7,  [EVENT_OBJECT_REMOVED] = 7,
    };
    return by_type[event->type] + (event->type == EVENT_MOTION && event->rule[0]);
}

static void add_rule(struct incident *incident, const char *rule)
{
    for (int i = 0; i < incident->rule_count; i++)
        if (strcmp(incident->rules[i], rule) == 0)
            return;
    if (rule[0] && incident->rule_count < INCIDENT_MAX_RULES)
        av_strlcpy(incident->rules[incident->rule_count++], rule, NAME_SIZE);
}

void incident_describe(struct sql *sql, struct incident *incident)
{
    incident->event_count = incident->rule_count = 0;
    incident->types = incident->classes = 0;
    incident->picture_event = 0;
    int best_moment = incident->moment_event ? INT_MAX : 0, best_picture = 0;
    sqlite3_stmt *row = incident_table_events(sql, incident->id, NULL);
    for (struct event event; sql_row(sql, row); incident->event_count++) {
        event_from_row(row, &event);
        incident->types |= 1U << event.type;
        incident->classes |= event.classes;
        add_rule(incident, event.rule);
        int rank = significance(&event);
        if (rank > best_moment) {
            best_moment = rank;
            incident->moment_event = event.id;
            incident->moment = event_moment(&event);
        }
        if (rank > best_picture && event_has_snapshot(sql, event.id)) {
            best_picture = rank;
            incident->picture_event = event.id;
        }
        if (!incident->event_count || incident->picture_event == event.id)
            incident->box = event.box;
    }
    incident->has_clip =
        recording_table_any(sql, recording_table_query_incident(sql, incident->id));
}

bool incident_read(struct sql *sql, int64_t id, struct incident *out, struct error *error)
{
    sqlite3_stmt *row =
        sql_query(sql, "SELECT " INCIDENT_COLUMNS " FROM incidents WHERE id = ?", "l", id);
    if (!sql_row(sql, row))
        return incident_is_unknown(id, error);
    incident_from_row(row, out);
    sqlite3_reset(row);
    incident_describe(sql, out);
    return true;
}

int incident_read_events(struct sql *sql, int64_t id, struct event *out, int capacity)
{
    sqlite3_stmt *row = incident_table_events(sql, id, NULL);
    int count = 0;
    for (; count < capacity && sql_row(sql, row); count++) {
        event_from_row(row, &out[count]);
        event_find_evidence(sql, &out[count]);
    }
    return count;
}

bool incident_paths(struct sql *sql, const struct incident *incident, struct object_path **out,
                    int *count, struct error *error)
{
    struct event whole = {.start_time = incident->start_time, .end_time = incident->end_time};
    memcpy(whole.camera, incident->camera, NAME_SIZE);
    sqlite3_stmt *row = incident_table_events(sql, incident->id, NULL);
    for (struct event event; sql_row(sql, row);) {
        event_from_row(row, &event);
        whole.id = event.id; /* all are of one run */
        for (int i = 0; i < event.object_count && whole.object_count < EVENT_MAX_OBJECTS; i++)
            if (event_object_index(&whole, event.objects[i]) < 0)
                whole.objects[whole.object_count++] = event.objects[i];
    }
    return trail_event_paths(sql, &whole, out, count, error);
}
