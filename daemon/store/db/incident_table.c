#include "daemon/store/db/incident_table.h"

#include "daemon/store/db/event_table.h"

#include <inttypes.h>
#include <math.h>

/* An event that starts this soon after an incident's end is part of it. */
static const double NEAR_S = 10;
/* No event joins this long after an incident's start, or a busy scene would have only one. */
static const double JOINING_S = 300;
/* Going on for this long after it was marked is new activity, even without a new object. */
static const double UNSEEN_S = 30;

int64_t incident_of_event(struct sql *sql, const char *camera, int64_t event)
{
    return sql_run(sql,
                   "SELECT iif(last_event >= ?2, id, 0) FROM incidents"
                   " WHERE camera = ?1 AND id <= ?2 ORDER BY id DESC LIMIT 1",
                   "sl", camera, event);
}

/* An outage has no pictures and may last for days, so it is an incident by itself. The test
 * against the incident's start parts the two sides of a clock that was set back. */
static int64_t find_incident_to_join(struct sql *sql, const struct incident_member *member)
{
    const struct event *event = member->event;
    if (event->type == EVENT_OFFLINE || member->begins_incident)
        return 0;
    return sql_run(sql,
                   "SELECT iif(NOT types & ?2 AND (open OR ?3 <= end_time + ?4)"
                   " AND ?3 >= start_time - ?4 AND ?3 < start_time + ?5, id, 0)"
                   " FROM incidents WHERE camera = ?1 ORDER BY id DESC LIMIT 1",
                   "siddd", event->camera, 1 << EVENT_OFFLINE, event->start_time, NEAR_S,
                   JOINING_S);
}

void incident_table_note(struct sql *sql, const struct incident_member *member)
{
    const struct event *event = member->event;
    int64_t id = member->is_new ? find_incident_to_join(sql, member)
                                : incident_of_event(sql, event->camera, member->id);
    bool has_video = member->video_end_s > member->video_start_s;
    /* An outage's end is known only when it is over, and is no news. */
    double seen_until = event->type == EVENT_OFFLINE ? -INFINITY : event->end_time - UNSEEN_S;
    sql_run(sql,
            "INSERT INTO incidents AS i(id, camera, last_event, start_time, end_time, open, types,"
            " classes, cells, video_start, video_end) VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
            " ON CONFLICT DO UPDATE SET last_event = max(last_event, ?3),"
            " start_time = min(start_time, ?4), end_time = max(end_time, ?5),"
            " open = CASE WHEN ?6 THEN 1 WHEN open THEN EXISTS (SELECT 1 FROM events e"
            "  INDEXED BY events_by_camera WHERE " EVENT_IS_IN_INCIDENT " AND e.open) ELSE 0 END,"
            " types = types | ?7, classes = classes | ?8, cells = cells | ?9,"
            " video_start = min(video_start, ?10), video_end = max(video_end, ?11),"
            " revision = revision + (?12 OR ?8 & ~classes"
            "  OR (marked_revision IS revision AND marked_end < ?13))",
            "lslddiiilddid", id ? id : member->id, event->camera, member->id, event->start_time,
            event->end_time, event->open, 1 << event->type, (int)event->classes,
            (int64_t)member->cells, has_video ? member->video_start_s : INFINITY,
            has_video ? member->video_end_s : -INFINITY, member->is_new || member->has_new_objects,
            seen_until);
}

void incident_table_close(struct sql *sql, const char *camera, int64_t event, double end_time)
{
    sql_run(sql, "UPDATE incidents SET open = 0, end_time = max(end_time, ?) WHERE id = ?", "dl",
            end_time, incident_of_event(sql, camera, event));
}

void incident_table_fill(struct sql *sql)
{
    sqlite3_stmt *row = sql_query(
        sql, "SELECT " EVENT_COLUMNS ", cells, video_start, video_end FROM events e ORDER BY id",
        "");
    for (struct event event; sql_row(sql, row);) {
        event_from_row(row, &event);
        incident_table_note(sql,
                            &(struct incident_member){
                                .event = &event,
                                .id = event.id,
                                .cells = (uint64_t)sqlite3_column_int64(row, EVENT_COLUMN_COUNT),
                                .video_start_s = sqlite3_column_double(row, EVENT_COLUMN_COUNT + 1),
                                .video_end_s = sqlite3_column_double(row, EVENT_COLUMN_COUNT + 2),
                                .is_new = true});
    }
}

sqlite3_stmt *incident_table_events(struct sql *sql, int64_t incident, const char *rule)
{
    return sql_query(sql,
                     "SELECT " EVENT_COLUMNS " FROM incidents i CROSS JOIN events e"
                     " INDEXED BY events_by_camera WHERE i.id = ?1 AND " EVENT_IS_IN_INCIDENT
                     " AND (?2 IS NULL OR e.rule = ?2) ORDER BY e.id",
                     "ls", incident, rule);
}

bool incident_is_unknown(int64_t id, struct error *error)
{
    return error_set(error, ERROR_NOT_FOUND, "there is no incident %" PRId64, id);
}
