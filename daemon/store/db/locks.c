#include "daemon/store/db/locks.h"

#include "daemon/store/db/incident_table.h"

#include <libavutil/bprint.h>
#include <libavutil/common.h>

#include <inttypes.h>

/* `more` is a JSON list of ids. Incidents may share a file, which counts once. No file is as long
 * as the hour that bounds the search for them. */
static int64_t count_bytes(struct sql *sql, const char *camera, const char *more)
{
    return sql_run(
        sql,
        "WITH held AS (SELECT * FROM incidents INDEXED BY incidents_locked WHERE locked"
        " AND ifnull(camera = ?1, 1) UNION ALL SELECT incidents.* FROM json_each(?2) CROSS JOIN"
        " incidents WHERE incidents.id = value AND NOT locked)"
        " SELECT (SELECT total(bytes) FROM segments WHERE rowid IN (SELECT s.rowid FROM held i"
        "  CROSS JOIN segments s WHERE s.camera = i.camera AND s.start < i.video_end"
        "  AND s.end BETWEEN i.video_start AND i.video_end + 3600))"
        " + (SELECT total(bytes) FROM held i CROSS JOIN events e INDEXED BY events_by_camera"
        "  CROSS JOIN snapshot_sizes WHERE " EVENT_IS_IN_INCIDENT " AND event = e.id)",
        "ss", camera, more);
}

int64_t locks_bytes(struct sql *sql, const char *camera)
{
    bool any = !camera || sql_run(sql, LOCKS_OF("?") " LIMIT 1", "s", camera);
    return any ? count_bytes(sql, camera, "[]") : 0;
}

int64_t locks_bytes_with(struct sql *sql, const struct incident_version *incidents, int count)
{
    AVBPrint list;
    av_bprint_init(&list, 0, AV_BPRINT_SIZE_UNLIMITED);
    av_bprintf(&list, "[0");
    for (int i = 0; i < count; i++)
        av_bprintf(&list, ",%" PRId64, incidents[i].id);
    av_bprintf(&list, "]");
    int64_t bytes = count_bytes(sql, NULL, list.str);
    av_bprint_finalize(&list, NULL);
    return bytes;
}

int64_t locks_limit_bytes(struct store *store)
{
    pthread_mutex_lock(&store->mutex);
    int64_t bytes =
        store->disk_bytes ? FFMIN(store->max_bytes, store->disk_bytes) : store->max_bytes;
    pthread_mutex_unlock(&store->mutex);
    return bytes / 2;
}
