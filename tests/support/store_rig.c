#include "tests/support/store_rig.h"

#include "base/clock.h"
#include "daemon/store/state.h"

#include <libavutil/avstring.h>
#include <sqlite3.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int store_rig_setup(void **state)
{
    struct store_rig *rig = *state = calloc(1, sizeof *rig);
    assert_non_null(rig);
    assert_int_equal(scratch_setup(state), 0);
    rig->settings = (struct storage_settings){.keep_s = 86400, .max_size_bytes = 1 << 30};
    snprintf(rig->settings.directory, CONFIG_PATH_SIZE, "%s", scratch_path("."));
    camera_settings_init(&rig->camera_settings);
    snprintf(rig->camera_settings.name, NAME_SIZE, "gate");
    rig_open(rig);
    return 0;
}

int store_rig_teardown(void **state)
{
    struct store_rig *rig = *state;
    rig_close(rig);
    free(rig);
    return scratch_teardown(state);
}

void rig_configure(struct store_rig *rig)
{
    store_configure(rig->store, &rig->settings, NULL, 0);
}

void rig_open(struct store_rig *rig)
{
    /* After a slow close the last store is still at work, and holds the lock. */
    assert_eventually((rig->store = store_open(&rig->settings, NULL)));
    rig_configure(rig);
    rig->history = store_history(rig->store);
    assert_non_null(rig->camera = open_events_create(rig->store, &rig->camera_settings, NULL));
    assert_true(open_events_start_video(rig->camera, &rig->camera_settings, NULL));
}

void rig_close(struct store_rig *rig)
{
    open_events_destroy(rig->camera);
    if (rig->store)
        rig_flush(rig);
    store_close(rig->store);
    rig->camera = NULL;
    rig->store = NULL;
}

void rig_flush(struct store_rig *rig)
{
    assert_true(store_flush(rig->store, clock_monotonic_s() + 60));
}

static int take_value(void *value, int count, char **columns, char **names)
{
    (void)count, (void)names;
    *(int64_t *)value = columns[0] ? strtoll(columns[0], NULL, 10) : 0;
    return 0;
}

int64_t rig_sql(const char *script)
{
    sqlite3 *database;
    int64_t value = 0;
    assert_int_equal(sqlite3_open(scratch_path("vigil.db"), &database), SQLITE_OK);
    sqlite3_busy_timeout(database, 30000);
    assert_int_equal(sqlite3_exec(database, script, take_value, &value, NULL), SQLITE_OK);
    sqlite3_close(database);
    return value;
}

void rig_change(struct store_rig *rig, enum event_phase phase, uint64_t key, struct event event)
{
    struct event_change change = {.phase = phase, .key = key, .event = event};
    rig->last_box = event.box;
    open_events_update(rig->camera, NULL, &change, 1);
}

uint64_t rig_start(struct store_rig *rig, struct event event)
{
    rig_change(rig, EVENT_STARTED, ++rig->last_key, event);
    return rig->last_key;
}

uint64_t rig_event(struct store_rig *rig, struct event event)
{
    rig_change(rig, EVENT_ENDED, rig_start(rig, event), event);
    return rig->last_key;
}

void rig_snapshot(struct store_rig *rig, const uint8_t *jpeg, size_t size)
{
    store_save_snapshot(rig->store, rig->store->last_token, rig->last_box, jpeg, size);
}

void rig_walk(struct store_rig *rig, double time, const struct point *route, int count)
{
    struct tracked_object object = {.id = (uint32_t)++rig->last_key};
    struct tracks tracks = {.object_count = 1, .objects = &object};
    struct event_change change = {
        .key = rig->last_key,
        .event = {.start_time = time, .object_count = 1, .objects = {object.id}}};
    for (int frame = 0; frame <= 20 * (count - 1); frame++) {
        struct point from = route[frame / 20], to = route[(frame + 19) / 20];
        float share = (float)(frame % 20) / 20;
        object.box = (struct box){from.x + (to.x - from.x) * share,
                                  from.y + (to.y - from.y) * share, 0.1f, 0.1f};
        change.event.box = frame ? box_union(change.event.box, object.box) : object.box;
        change.event.end_time = tracks.time = time + frame / 10.0;
        change.phase = frame ? EVENT_UPDATED : EVENT_STARTED;
        open_events_update(rig->camera, &tracks, &change, 1);
    }
    rig_change(rig, EVENT_ENDED, change.key, change.event);
}

struct event_query rig_any_event(void)
{
    return (struct event_query){.since = -INFINITY, .until = INFINITY, .limit = 50};
}

const char *rig_ids(struct store_rig *rig, struct event_query query)
{
    static char text[1024];
    struct event events[50];
    int count = 0;
    assert_true(rig->history.list_events(rig->store, &query, events, &count, NULL));
    text[0] = '\0';
    for (int i = 0; i < count; i++)
        av_strlcatf(text, sizeof text, "%s%lld", i ? " " : "", (long long)events[i].id);
    return text;
}

struct event rig_read(struct store_rig *rig, int64_t id)
{
    struct event event;
    assert_true(rig->history.event(rig->store, id, &event, NULL));
    return event;
}

struct storage_status rig_status(struct store_rig *rig)
{
    struct storage_status status;
    rig->history.status(rig->store, &status);
    return status;
}

void rig_pause(void)
{
    usleep(10000);
}
