#include "daemon/store/preview/preview.h"

#include "daemon/store/db/event_table.h"
#include "daemon/store/db/incident_table.h"
#include "daemon/store/db/reader.h"
#include "daemon/store/db/recording_table.h"
#include "daemon/store/history/search.h"
#include "daemon/store/preview/trial.h"

#include <libavutil/avstring.h>

#include <stdlib.h>
#include <string.h>

enum {
    /* Each is up to 2 s of one object. */
    MAX_PIECES = 200000,
};

/* The replay begins this much sooner, so that the period finds the rule as it would have been. */
static const double RUN_UP_S = 60;
/* And ends this much later, because events are dated back. */
static const double RUN_OUT_S = 5;

bool trial_add_event(struct trial *trial, const struct event *event, uint32_t run)
{
    struct preview *preview = trial->preview;
    if (event->end_time < preview->period.since || event->start_time > preview->period.until)
        return false;
    struct preview_event *kept = &preview->events[preview->total++ % preview->capacity];
    kept->run = run;
    memcpy(&kept->event, event, event_size(event));
    return true;
}

static void limit_period(struct sql *sql, struct preview *preview)
{
    struct camera_period *period = &preview->period;
    int64_t since =
        sql_run(sql,
                "SELECT time + 1 FROM trails WHERE camera = ? AND time >= ? AND time < ?"
                " ORDER BY time DESC LIMIT 1 OFFSET ?",
                "sddi", period->camera, period->since, period->until, MAX_PIECES);
    preview->is_shortened = since;
    if (since)
        period->since = (double)since;
}

static bool has_bare_paths(struct sql *sql, const struct camera_period *period)
{
    return sql_run(sql,
                   "SELECT details IS NULL FROM trails WHERE camera = ? AND time >= ? AND time < ?"
                   " ORDER BY time LIMIT 1",
                   "sdd", period->camera, period->since, period->until);
}

static void illustrate_stored(struct sql *sql, struct preview_event *found)
{
    event_find_evidence(sql, &found->event);
    found->picture_event = found->event.has_snapshot ? found->event.id : 0;
}

/* With the recorded frame in which it is raised, or else the snapshot of an event of its object. */
static void illustrate_raised(struct sql *sql, const char *camera, struct preview_event *found)
{
    struct event *event = &found->event;
    av_strlcpy(event->camera, camera, sizeof event->camera);
    struct moment moment = event_moment(event);
    /* A crossing is dated back from the frame of its box. */
    double time = event->type == EVENT_LINE ? event->end_time : event->start_time;
    struct camera_period instant = {camera, time, time};
    if (recording_table_any(sql, recording_table_query_period(sql, &instant)))
        found->picture_time = time;
    sqlite3_stmt *row = search_instant(sql, camera, time);
    for (struct event stored; sql_row(sql, row);) {
        event_from_row(row, &stored);
        if (event_object_index(&stored, moment.object) < 0 ||
            trail_event_span(sql, &stored).run != found->run)
            continue;
        event->incident = incident_of_event(sql, camera, stored.id);
        if (found->picture_time)
            break;
        if (event_has_snapshot(sql, stored.id)) {
            found->picture_event = stored.id;
            event->box = stored.box;
            break;
        }
    }
}

static int compare_newest_first(const void *a, const void *b)
{
    const struct preview_event *first = a, *second = b;
    return FFDIFFSIGN(second->event.start_time, first->event.start_time);
}

static bool run(struct trial *trial, float aspect)
{
    struct preview *preview = trial->preview;
    limit_period(trial->sql, preview);
    preview->has_bare_paths = has_bare_paths(trial->sql, &preview->period);
    bool prevents = rule_kind_masks(trial->rule->kind);
    /* A stored event is judged by all of its length. */
    double overhang_s = prevents ? trial->settings->event_max_length_s : 0;
    struct camera_period played = preview->period;
    played.since -= RUN_UP_S + trial->rule->loiter_s + overhang_s;
    played.until += RUN_OUT_S + overhang_s;
    replay_begin(&trial->replay, trial->sql, &played, aspect);
    if (!(prevents ? trial_prevent_events(trial) : trial_raise_events(trial)))
        return false;
    preview->count = FFMIN(preview->total, preview->capacity);
    qsort(preview->events, preview->count, sizeof *preview->events, compare_newest_first);
    for (int i = 0; i < preview->count; i++) {
        if (prevents)
            illustrate_stored(trial->sql, &preview->events[i]);
        else
            illustrate_raised(trial->sql, preview->period.camera, &preview->events[i]);
    }
    return true;
}

bool preview_run(struct store *store, struct camera_settings *settings, float aspect,
                 const struct rule *rule, struct preview *preview, struct error *error)
{
    struct trial *trial = calloc(1, sizeof *trial);
    if (!trial)
        return error_no_memory(error);
    struct read_connection reader;
    trial->sql = reader_begin(store, &reader);
    trial->settings = settings;
    trial->rule = rule;
    trial->preview = preview;
    bool done = run(trial, aspect) || error_no_memory(error);
    free(trial);
    return reader_end(store, &reader, error) && done;
}
