/* Each script turns the format before it into its own. A new database runs them all, so it equals
 * an upgraded one. Never edit the script of a released format: add to the next. */
#include "daemon/store/db/schema.h"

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

/* Within a trigger: adds a recording's row to the totals, or takes it out. */
#define COUNT_SEGMENT(sign, row)                                                         \
    " UPDATE cameras SET bytes = bytes " sign row ".bytes WHERE name = " row ".camera;"  \
    " UPDATE state SET clip_bytes = clip_bytes " sign row                                \
    ".bytes, clip_seconds = clip_seconds " sign " iif(" row ".bytes, " row ".end - " row \
    ".start, 0); "

static const char FORMAT_2[] =
    /* Why an offline event began, and what ended it. */
    "ALTER TABLE events ADD COLUMN cause TEXT;"
    "ALTER TABLE events ADD COLUMN ended_by TEXT;"

    "ALTER TABLE events ADD COLUMN direction_name TEXT;"

    /* A mask of enum object_class. */
    "ALTER TABLE events ADD COLUMN classes INTEGER DEFAULT 0;"
    "DROP INDEX events_by_camera;"
    "CREATE INDEX events_by_camera"
    " ON events(camera, id, start_time, end_time, open, type, rule, direction, cells, classes);"

    /* For alerts. An entry's `mode` and `run` are those of its event's start. */
    "ALTER TABLE state ADD COLUMN mode TEXT DEFAULT 'away';"
    "ALTER TABLE log ADD COLUMN mode TEXT;"
    "ALTER TABLE log ADD COLUMN run INTEGER;"
    "ALTER TABLE log ADD COLUMN time REAL;"
    "CREATE TABLE target_memories(target TEXT, camera TEXT, memory BLOB, UNIQUE(target, camera));"

    "CREATE TABLE switched_off(camera TEXT PRIMARY KEY) WITHOUT ROWID;"

    /* `number` counts the entries of one action. `audited_files` holds the settings that the next
     * edit is compared with. */
    "CREATE TABLE audit(id INTEGER PRIMARY KEY, time REAL, action TEXT, number INTEGER, via TEXT,"
    " user TEXT, address TEXT, camera TEXT, subject TEXT, before TEXT, after TEXT);"
    "CREATE INDEX audit_by_action ON audit(action, number);"
    "CREATE TABLE audited_files(file TEXT PRIMARY KEY, settings TEXT);"

    /* For retention. `keep` is NULL where [storage] decides. `bytes` counts video and snapshots.
     * `evicted` is when the youngest evidence that a limit took had been stored. */
    "CREATE TABLE cameras(name TEXT PRIMARY KEY, keep REAL, bytes INTEGER DEFAULT 0, evicted REAL,"
    " evicted_for_disk INTEGER) WITHOUT ROWID;"
    "INSERT INTO cameras(name, bytes) SELECT camera, sum(bytes) FROM (SELECT camera, bytes"
    " FROM segments UNION ALL SELECT DISTINCT camera, 0 FROM events"
    " UNION ALL SELECT DISTINCT camera, 0 FROM hours) GROUP BY camera;"
    "CREATE TRIGGER event_added AFTER INSERT ON events BEGIN"
    " INSERT INTO cameras(name) VALUES(new.camera) ON CONFLICT DO NOTHING; END;"
    "CREATE TRIGGER hour_added AFTER INSERT ON hours BEGIN"
    " INSERT INTO cameras(name) VALUES(new.camera) ON CONFLICT DO NOTHING; END;"
    "CREATE INDEX events_by_age ON events(camera, written) WHERE NOT open;"
    "DROP INDEX hours_by_age;"
    "CREATE INDEX hours_by_age ON hours(camera, written);"
    "ALTER TABLE state ADD COLUMN floor_bytes INTEGER DEFAULT 0;"

    /* See incident_table.h. `types`, `classes` and `cells` are masks, of all its events. A verdict
     * holds while `marked_revision` is the `revision`. */
    "CREATE TABLE incidents(id INTEGER PRIMARY KEY, camera TEXT, last_event INTEGER,"
    " start_time REAL, end_time REAL, open INTEGER, types INTEGER, classes INTEGER, cells INTEGER,"
    " video_start REAL, video_end REAL, revision INTEGER DEFAULT 1, locked INTEGER DEFAULT 0,"
    " verdict TEXT, marked_revision INTEGER, marked_end REAL, note TEXT);"
    "CREATE INDEX incidents_by_camera ON incidents(camera, id);"
    "CREATE INDEX incidents_locked ON incidents(camera, id) WHERE locked;"
    "CREATE TRIGGER incident_emptied AFTER DELETE ON events BEGIN DELETE FROM incidents"
    " WHERE id = (SELECT max(id) FROM incidents WHERE camera = old.camera AND id <= old.id)"
    " AND NOT EXISTS (SELECT 1 FROM events e WHERE e.camera = old.camera"
    " AND e.id BETWEEN incidents.id AND last_event); END;"

    /* A struct trail_details. */
    "ALTER TABLE trails ADD COLUMN details BLOB;"

    "CREATE TABLE rejections(camera TEXT, minute INTEGER, slot INTEGER, start_time REAL,"
    " end_time REAL, time REAL, x REAL, y REAL, width REAL, height REAL, reason TEXT, written REAL,"
    " PRIMARY KEY(camera, minute, slot)) WITHOUT ROWID;"
    "CREATE INDEX rejections_by_age ON rejections(camera, written);"

    /* Sequence numbers that were skipped; see numbering.h. */
    "CREATE TABLE leaps(first_skipped INTEGER PRIMARY KEY, last_skipped INTEGER);"

    /* Not columns of `snapshots`, because filling those would rewrite every picture. */
    "CREATE TABLE snapshot_sizes(event INTEGER PRIMARY KEY, camera TEXT, written REAL,"
    " bytes INTEGER);"
    "CREATE INDEX snapshots_by_age ON snapshot_sizes(camera, written);"
    "CREATE TRIGGER snapshot_counted AFTER INSERT ON snapshot_sizes BEGIN"
    " UPDATE cameras SET bytes = bytes + new.bytes WHERE name = new.camera; END;"
    "CREATE TRIGGER snapshot_uncounted AFTER DELETE ON snapshot_sizes BEGIN"
    " UPDATE cameras SET bytes = bytes - old.bytes WHERE name = old.camera; END;"
    "INSERT INTO snapshot_sizes SELECT id, camera, written, length(jpeg)"
    " FROM snapshots CROSS JOIN events ON id = event;"
    "CREATE TRIGGER snapshot_added AFTER INSERT ON snapshots BEGIN"
    " DELETE FROM snapshot_sizes WHERE event = new.event; INSERT INTO snapshot_sizes"
    " SELECT id, camera, written, length(new.jpeg) FROM events WHERE id = new.event; END;"
    "CREATE TRIGGER snapshot_deleted AFTER DELETE ON snapshots BEGIN"
    " DELETE FROM snapshot_sizes WHERE event = old.event; END;"

    /* A recording whose file is missing keeps its row, with 0 bytes, in case the file comes back.
     */
    "DROP INDEX segments_by_age;"
    "CREATE INDEX segments_missing ON segments(bytes) WHERE bytes = 0;"
    "DROP TRIGGER segment_added; DROP TRIGGER segment_grown; DROP TRIGGER segment_deleted;"
    "CREATE TRIGGER segment_added AFTER INSERT ON segments BEGIN"
    " INSERT INTO cameras(name) VALUES(new.camera) ON CONFLICT DO NOTHING;" COUNT_SEGMENT(
        "+", "new") "END;"
                    "CREATE TRIGGER segment_changed AFTER UPDATE ON segments BEGIN" COUNT_SEGMENT(
                        "-", "old")
                        COUNT_SEGMENT("+", "new") "END;"
                                                  "CREATE TRIGGER segment_deleted AFTER DELETE ON "
                                                  "segments BEGIN" COUNT_SEGMENT("-", "old") "END;";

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
