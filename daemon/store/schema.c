/* Each script turns the format before it into its own. A new database runs them all, so it equals
 * an upgraded one. Never edit the script of a released format: add to the next. */
#include "daemon/store/schema.h"

#include <stdio.h>

static const char FORMAT_1[] =
    "CREATE TABLE state(clock REAL, wall REAL, clip_bytes INTEGER, clip_seconds REAL);"
    "CREATE TABLE cursors(name TEXT PRIMARY KEY, sequence INTEGER);"

    /* `cells` has a bit for each cell of an 8 x 8 grid that an object touched. The video columns
     * are on the store's clock. */
    "CREATE TABLE events(id INTEGER PRIMARY KEY AUTOINCREMENT, camera TEXT, type TEXT, rule TEXT,"
    " start_time REAL, end_time REAL, open INTEGER, objects BLOB, x REAL, y REAL, width REAL,"
    " height REAL, direction TEXT, kind TEXT, shift_x REAL, shift_y REAL, cells INTEGER,"
    " video_start REAL, video_end REAL, written REAL);"
    /* Every filter on one camera is answered from this index alone, in the order of the ids. */
    "CREATE INDEX events_by_camera"
    " ON events(camera, id, start_time, end_time, open, type, rule, direction, cells);"
    "CREATE INDEX events_by_type ON events(type);"
    "CREATE INDEX events_open ON events(open) WHERE open;"
    /* The ids of the events that start or end in each hour: turns times into a range of ids. */
    "CREATE TABLE spans(hour INTEGER PRIMARY KEY, first_id INTEGER, last_id INTEGER);"
    "CREATE TABLE log(sequence INTEGER PRIMARY KEY AUTOINCREMENT, event INTEGER, ended INTEGER);"
    "CREATE INDEX log_by_event ON log(event);"
    "CREATE TABLE snapshots(event INTEGER PRIMARY KEY, jpeg BLOB);"
    "CREATE TRIGGER event_deleted AFTER DELETE ON events BEGIN"
    " DELETE FROM log WHERE event = old.id; DELETE FROM snapshots WHERE event = old.id; END;"

    "CREATE TABLE trails(camera TEXT, time REAL, object INTEGER, samples BLOB,"
    " PRIMARY KEY(camera, time, object)) WITHOUT ROWID;"
    /* An hour of fewer than 64 pieces is as quick to read as its sum, and smaller. */
    "CREATE TABLE hours(camera TEXT, hour INTEGER, unsummed INTEGER, written REAL, heat BLOB,"
    " UNIQUE(camera, hour));"
    "CREATE INDEX hours_by_age ON hours(written);"
    "CREATE INDEX hours_to_sum ON hours(hour) WHERE unsummed >= 64;"

    "CREATE TABLE segments(camera TEXT, name TEXT, start REAL, end REAL, bytes INTEGER,"
    " open INTEGER, UNIQUE(camera, name));"
    "CREATE INDEX segments_by_camera ON segments(camera, end, start);"
    "CREATE INDEX segments_by_age ON segments(end);"
    "CREATE TRIGGER segment_added AFTER INSERT ON segments BEGIN UPDATE state SET"
    " clip_bytes = clip_bytes + new.bytes, clip_seconds = clip_seconds + new.end - new.start; END;"
    "CREATE TRIGGER segment_grown AFTER UPDATE ON segments BEGIN UPDATE state SET"
    " clip_bytes = clip_bytes + new.bytes - old.bytes,"
    " clip_seconds = clip_seconds + new.end - old.end; END;"
    "CREATE TRIGGER segment_deleted AFTER DELETE ON segments BEGIN UPDATE state SET"
    " clip_bytes = clip_bytes - old.bytes, clip_seconds = clip_seconds - old.end + old.start; END;";

static const char FORMAT_2[] =
    /* Why an offline event began, and what ended it. */
    "ALTER TABLE events ADD COLUMN cause TEXT;"
    "ALTER TABLE events ADD COLUMN ended_by TEXT;";

void schema_migrate(struct sql *sql, int version)
{
    static const char *const scripts[SCHEMA_VERSION] = {FORMAT_1, FORMAT_2};
    for (; version < SCHEMA_VERSION; version++) {
        char stamp[48];
        snprintf(stamp, sizeof stamp, "PRAGMA user_version = %d", version + 1);
        sql_script(sql, scripts[version]);
        sql_script(sql, stamp);
    }
}
