/* One camera's handle: follows its open events, and decides what is written when. */
#include "base/clock.h"
#include "daemon/ingest/sleep/policy.h"
#include "daemon/store/db/event_table.h"
#include "daemon/store/history/trail_book.h"
#include "daemon/store/video/recorder.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* The scene's events, and room for the camera's own, such as being offline. */
    MAX_OPEN_EVENTS = EVENT_BOOK_MAX_OPEN + 8
};

/* Open events and trails are saved this often, which bounds what a crash takes from them. */
static const double SAVE_INTERVAL_S = 2;
static const double POST_ROLL_S = 2;
static const double CLIP_LIMIT_S = 900;
/* How far before its discovery an event's clip may start, on video that is already stored. */
static const double BACKDATING_LIMIT_S = 600;

struct open_event {
    struct event_record record;
    bool unsaved;
};

struct store_camera {
    struct store *store;
    char name[NAME_SIZE];
    unsigned serial;
    struct recorder *recorder;
    atomic_bool clips;
    _Atomic double pre_roll_s;
    double next_save; /* Unix time, as the frames are dated */
    int open_count, open_capacity;
    struct open_event *open;
    struct trail_book trails;
};

struct store_camera *store_camera_open(struct store *store, const struct camera_settings *settings,
                                       struct error *error)
{
    struct store_camera *camera = calloc(1, sizeof *camera);
    if (!camera || !(camera->recorder = recorder_start(store, settings->name))) {
        free(camera);
        error_set(error, ERROR_UNAVAILABLE, "cannot start a thread: out of memory or of threads");
        return NULL;
    }
    camera->store = camera->trails.store = store;
    camera->trails.camera = camera->name;
    camera->serial = ++store->camera_serial;
    snprintf(camera->name, sizeof camera->name, "%s", settings->name);
    store_camera_configure(camera, settings);
    return camera;
}

void store_camera_configure(struct store_camera *camera, const struct camera_settings *settings)
{
    camera->clips = settings->clips;
    camera->pre_roll_s = settings->pre_roll_s;
    /* A sleeping camera learns of an event that much later. */
    double late_s = settings->decode == DECODE_ON_ACTIVITY ? SLEEP_MAX_INTERVAL_S : 0;
    recorder_configure(camera->recorder, settings->clips, settings->pre_roll_s + late_s);
}

struct packet_tap store_camera_tap(struct store_camera *camera)
{
    return (struct packet_tap){recorder_receive, camera->recorder};
}

/* Keeps the recorder going for an event that holds now, and returns where its clip would end. */
static double record_video(struct store_camera *camera, const struct event_record *record)
{
    if (!camera->clips || !record->event.open || record->event.type == EVENT_OFFLINE)
        return record->video_end_s;
    double until_s = clock_monotonic_s() + POST_ROLL_S;
    if (until_s > record->video_start_s + CLIP_LIMIT_S)
        return record->video_start_s + CLIP_LIMIT_S;
    recorder_want(camera->recorder, record->video_start_s, until_s);
    return until_s;
}

static struct open_event *find_event(struct store_camera *camera, uint64_t key)
{
    for (int i = 0; i < camera->open_count; i++) {
        if (camera->open[i].record.token.key == key)
            return &camera->open[i];
    }
    return NULL;
}

static bool make_room(struct store_camera *camera)
{
    if (camera->open_count < camera->open_capacity)
        return camera->open_count < MAX_OPEN_EVENTS;
    int capacity = 2 * camera->open_capacity + 2;
    struct open_event *open = reallocarray(camera->open, (size_t)capacity, sizeof *open);
    if (!open)
        return false;
    camera->open = open;
    camera->open_capacity = capacity;
    return true;
}

static struct open_event *begin_event(struct store_camera *camera,
                                      const struct event_change *change)
{
    if (!make_room(camera)) {
        queue_count_drop(&camera->store->queue);
        return NULL;
    }
    double age_s = fmin(fmax(clock_wall_s() - change->event.start_time, 0), BACKDATING_LIMIT_S);
    /* The clip of a bag should show who left it. A motion event has recorded that. */
    if (age_s + change->lead_s <= BACKDATING_LIMIT_S)
        age_s += change->lead_s;
    double start_s = clock_monotonic_s() - age_s - camera->pre_roll_s;
    struct open_event *open = &camera->open[camera->open_count++];
    open->record = (struct event_record){
        .token = {camera->serial, change->key}, .video_start_s = start_s, .video_end_s = start_s};
    camera->store->events_started[change->event.type]++;
    return open;
}

static void save_event(struct store_camera *camera, struct open_event *open, enum job_class class)
{
    struct event_record *record = &open->record;
    record->cells |= trail_book_cells(&camera->trails, &record->event);
    if (box_area(record->event.box) > 0)
        record->cells |= trail_cells(record->event.box);
    open->unsaved = !event_table_submit(camera->store, record, class);
}

/* An end that finds no room in the queue stays here, or its event would be open until a restart. */
static void save_end(struct store_camera *camera, struct open_event *open)
{
    save_event(camera, open, JOB_ESSENTIAL);
    if (!open->unsaved)
        *open = camera->open[--camera->open_count];
}

static void end_event(struct store_camera *camera, struct open_event *open)
{
    /* First, so that whoever hears of the end finds the whole path. */
    trail_book_save(&camera->trails);
    open->record.event.open = false;
    store_note_activity(camera->store, &open->record.event);
    save_end(camera, open);
}

static void apply_change(struct store_camera *camera, const struct event_change *change)
{
    struct open_event *open = change->phase == EVENT_STARTED ? begin_event(camera, change)
                                                             : find_event(camera, change->key);
    if (!open)
        return;
    struct event_record *record = &open->record;
    record->event = change->event;
    record->event.open = true;
    /* The wall clock may have stepped back. */
    record->event.end_time = fmax(change->event.end_time, change->event.start_time);
    memcpy(record->event.camera, camera->name, sizeof camera->name);
    open->unsaved = true;
    /* An end comes after the hold time, when nothing has happened for a while. */
    if (change->phase == EVENT_ENDED) {
        end_event(camera, open);
        return;
    }
    record->video_end_s = record_video(camera, record);
    if (change->phase == EVENT_STARTED) {
        store_note_activity(camera->store, &record->event);
        save_event(camera, open, JOB_ESSENTIAL);
    }
}

static void save_progress(struct store_camera *camera, double time)
{
    trail_book_save(&camera->trails);
    for (int i = camera->open_count - 1; i >= 0; i--) {
        if (!camera->open[i].record.event.open)
            save_end(camera, &camera->open[i]);
        else if (camera->open[i].unsaved)
            save_event(camera, &camera->open[i], JOB_ROUTINE);
    }
    trail_book_forget(&camera->trails, time);
    camera->next_save = time + SAVE_INTERVAL_S;
}

void store_camera_update(struct store_camera *camera, const struct tracks *tracks,
                         const struct event_change *changes, int change_count)
{
    if (tracks)
        trail_book_observe(&camera->trails, tracks);

    for (int i = 0; i < change_count; i++)
        apply_change(camera, &changes[i]);
    /* Recording goes on through the hold time, in case the event resumes. */
    for (int i = 0; i < camera->open_count; i++)
        record_video(camera, &camera->open[i].record);

    /* The second test notices a clock that stepped back. */
    if (tracks && (tracks->time >= camera->next_save ||
                   tracks->time < camera->next_save - 2 * SAVE_INTERVAL_S ||
                   trail_book_is_full(&camera->trails)))
        save_progress(camera, tracks->time);
}

void store_camera_snapshot(struct store_camera *camera, uint64_t key, const uint8_t *jpeg,
                           size_t size)
{
    const struct open_event *open = find_event(camera, key);
    event_table_submit_snapshot(camera->store, (struct event_token){camera->serial, key},
                                open ? &open->record.event.box : NULL, jpeg, size);
}

void store_camera_close(struct store_camera *camera)
{
    if (!camera)
        return;
    trail_book_save(&camera->trails);
    for (int i = camera->open_count - 1; i >= 0; i--) {
        if (camera->open[i].record.event.open)
            end_event(camera, &camera->open[i]);
        else
            save_end(camera, &camera->open[i]);
    }
    recorder_stop(camera->recorder);
    free(camera->open);
    free(camera);
}
