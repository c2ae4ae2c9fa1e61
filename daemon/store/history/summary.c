#include "daemon/store/history/summary.h"

#include "base/clock.h"
#include "daemon/store/history/incidents.h"
#include "daemon/store/history/search.h"

#include <libavutil/common.h>

static int bucket_of(const struct summary *summary, const struct event_query *query, double time)
{
    double share = time > query->since ? (time - query->since) / (query->until - query->since) : 0;
    return (int)FFMIN(share * summary->bucket_count, summary->bucket_count - 1);
}

static bool count_match(struct summary *summary, const char *camera, struct error *error)
{
    summary->total++;
    return camera_set_has(&summary->cameras, camera) ||
           camera_set_add(&summary->cameras, camera, error);
}

bool summary_of_events(struct sql *sql, const struct event_query *query, struct summary *out,
                       struct error *error)
{
    struct event_cursor cursor = search_begin(sql, query);
    double now = clock_wall_s();
    for (struct event_match match; search_next(&cursor, &match);) {
        if (!count_match(out, match.camera, error))
            return false;
        int first = bucket_of(out, query, match.start_time);
        int last = bucket_of(out, query, match.open ? now : match.end_time);
        for (int bucket = first; bucket <= FFMAX(first, last); bucket++)
            out->counts[match.type][bucket]++;
    }
    return true;
}

bool summary_of_incidents(struct sql *sql, const struct incident_query *query, struct summary *out,
                          struct error *error)
{
    struct incident_cursor cursor = incident_search(sql, query);
    for (struct incident incident; incident_next(&cursor, &incident);) {
        if (!count_match(out, incident.camera, error))
            return false;
        out->counts[incident.verdict][bucket_of(out, &query->events, incident.start_time)]++;
    }
    return true;
}
