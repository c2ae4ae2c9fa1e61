#include "daemon/camera/open_events.h"

#include "base/clock.h"
#include "daemon/camera/view_check.h"
#include "daemon/store/history/rejections.h"
#include "daemon/store/history/trail_book.h"

#include <libavutil/mem.h>

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Open events and trails are saved this often, which bounds what a crash takes from them. */
static const double SAVE_INTERVAL_S = 2;
/* An approaching person looks better in every frame; this bounds the writing of snapshots. */
static const double SNAPSHOT_INTERVAL_S = 5;
/* An event that has not held for this long is likely to end, and its last snapshot from
 * `record_url` should be stored by then. */
static const double LAPSE_S = 0.5;
static const double CLIP_LIMIT_S = 900;
/* How far before its discovery an event's clip may start, on video that is already stored. */
static const double BACKDATING_LIMIT_S = 600;
/* The scene's keys count up from 1. */
static const uint64_t OUTAGE_KEY = 0;
/* With this many ends that the store has no room for, new events are dropped and counted. */
static const int MAX_UNSAVED_ENDS = 512;

static atomic_uint version;

/* It stays past its end until the store has taken that, and its picture. */
struct open_event {
    uint64_t key;
    double began_s, noticed_s; /* monotonic */
    bool unsaved;
    bool wants_picture;     /* of the last update's frame */
    struct encoded picture; /* of the event's box, while the store has an older one */
    struct box large_box;   /* of the last snapshot that was ordered from `record_url` */
    double picture_s, held_s, snapshot_due_s; /* monotonic */
    struct event_record record;
};

struct open_events {
    struct store *store;
    char camera[NAME_SIZE];
    struct footage footage;
    struct snapshot_client snapshots;
    struct view_check view_check;
    bool checks_view; /* with the last update's frame */
    atomic_bool clips;
    _Atomic double pre_roll_s;
    /* At the first event: earlier ones number their objects alike, and may show what is now
     * hidden. */
    bool parts_incidents;
    int unsaved_ends; /* before this frame */
    double next_save; /* Unix time, as the frames are dated */
    struct trail_book trails;
    struct rejection_book rejections;

    pthread_mutex_t lock; /* held to change the list or an event, and by other threads to read */
    int count;
    unsigned list_bytes;
    struct open_event *list; /* oldest first */
};

struct open_events *open_events_create(struct store *store, const struct camera_settings *settings,
                                       struct error *error)
{
    struct open_events *events = calloc(1, sizeof *events);
    if (!events) {
        error_no_memory(error);
        return NULL;
    }
    events->store = events->trails.store = store;
    events->trails.camera = memcpy(events->camera, settings->name, NAME_SIZE);
    events->trails.run = (int64_t)(clock_wall_s() * 1e6);
    events->parts_incidents = true;
    pthread_mutex_init(&events->lock, NULL);
    return events;
}

bool open_events_start_video(struct open_events *events, const struct camera_settings *settings,
                             struct error *error)
{
    if (!footage_start(&events->footage, events->store, settings))
        return error_no_memory(error);
    events->snapshots.store = events->store;
    events->snapshots.recorder = events->footage.recorders[STREAM_RECORDED];
    open_events_configure(events, settings);
    return true;
}

void open_events_configure(struct open_events *events, const struct camera_settings *settings)
{
    events->clips = settings->clips;
    events->pre_roll_s = settings->pre_roll_s;
    footage_configure(&events->footage, settings);
}

struct packet_tap open_events_tap(struct open_events *events, enum stream_role role)
{
    return (struct packet_tap){recorder_receive, events->footage.recorders[role]};
}

struct snapshot_client *open_events_snapshots(struct open_events *events)
{
    return &events->snapshots;
}

void open_events_note_view(struct open_events *events, struct decoded_view view)
{
    footage_note_view(&events->footage, view);
}

void open_events_describe_record_url(struct open_events *events, struct record_status *out)
{
    out->in_use = footage_has_recorded_stream(&events->footage, DBL_MAX, clock_monotonic_s());
    out->snapshots_missed = events->snapshots.fallbacks;
    const char *objection = view_check_objection(&events->view_check);
    if (objection && !out->error[0])
        snprintf(out->error, sizeof out->error, "%s", objection);
}

/* Keeps the recording going for an event that holds now, and returns where its clip would end. */
static double record_video(struct open_events *events, const struct open_event *open)
{
    const struct event_record *record = &open->record;
    if (!events->clips || !record->event.open || record->event.type == EVENT_OFFLINE)
        return record->video_end_s;
    double now_s = clock_monotonic_s(), until_s = now_s + POST_ROLL_S;
    if (until_s > record->video_start_s + CLIP_LIMIT_S)
        return record->video_start_s + CLIP_LIMIT_S;
    footage_want(&events->footage, (struct time_span){record->video_start_s, until_s},
                 open->began_s, now_s);
    return until_s;
}

static struct open_event *find_event(struct open_events *events, uint64_t key)
{
    for (int i = 0; i < events->count; i++) {
        if (events->list[i].key == key && events->list[i].record.event.open)
            return &events->list[i];
    }
    return NULL;
}

static struct open_event *begin_event(struct open_events *events, const struct event_change *change)
{
    struct open_event *list = NULL;
    if (events->unsaved_ends < MAX_UNSAVED_ENDS)
        list =
            av_fast_realloc(events->list, &events->list_bytes, (events->count + 1) * sizeof *list);
    if (!list) {
        store_count_drop(events->store);
        return NULL;
    }
    events->list = list;
    double age_s = fmin(fmax(clock_wall_s() - change->event.start_time, 0), BACKDATING_LIMIT_S);
    /* The clip of a bag should show who left it. A motion event has recorded that. */
    if (age_s + change->lead_s <= BACKDATING_LIMIT_S)
        age_s += change->lead_s;
    double now_s = clock_monotonic_s(), start_s = now_s - age_s - events->pre_roll_s;
    const struct recorder *recorder = events->footage.recorders[STREAM_ANALYSED];
    if (recorder)
        start_s = fmax(start_s, recorder_earliest_s(recorder));
    list[events->count] = (struct open_event){
        .key = change->key,
        .began_s = now_s - age_s,
        .noticed_s = now_s,
        .snapshot_due_s = -INFINITY,
        .record = {.token = store_begin_event(events->store, change->event.type),
                   .run = events->trails.run,
                   .video_start_s = start_s,
                   .video_end_s = start_s,
                   .begins_incident = events->parts_incidents},
    };
    events->parts_incidents = false;
    return &list[events->count++];
}

static void save_event(struct open_events *events, struct open_event *open, enum job_class class)
{
    struct event_record *record = &open->record;
    record->cells |= trail_book_cells(&events->trails, &record->event);
    if (box_area(record->event.box) > 0)
        record->cells |= trail_cells(record->event.box);
    open->unsaved = !store_save_event(events->store, record, class);
}

/* Whether a better picture shows the same objects whole, and hardly larger. */
static bool adds_little(struct box better, struct box stored)
{
    const float margin = 0.02F, most_growth = 1.25F;
    bool is_whole = stored.x > margin && stored.x + stored.width < 1 - margin &&
                    stored.y > margin && stored.y + stored.height < 1 - margin;
    return is_whole && box_area(better) >= box_area(stored) &&
           box_area(better) < most_growth * box_area(stored);
}

static void save_picture(struct open_events *events, struct open_event *open)
{
    const struct event_record *record = &open->record;
    struct box box = record->event.box;
    if (!open->picture.bytes)
        return;
    if (!footage_has_recorded_stream(&events->footage, open->picture_s, clock_monotonic_s())) {
        store_save_snapshot(events->store, record->token, box, open->picture.bytes,
                            open->picture.size);
        open->large_box = (struct box){0};
    } else if (!adds_little(box, open->large_box)) { /* each costs a GOP of decoding */
        snapshot_pool_order(&events->snapshots,
                            &(struct snapshot_order){record->token, box, open->picture_s,
                                                     .snapshot = open->picture});
        open->large_box = box;
    }
    av_freep(&open->picture.bytes);
}

static void end_event(struct open_events *events, struct open_event *open)
{
    /* These first, so that whoever hears of the end finds the final snapshot and the whole path. */
    save_picture(events, open);
    trail_book_save(&events->trails, &open->record.event);
    open->record.event.open = false;
    save_event(events, open, JOB_ESSENTIAL);
}

static void apply_change(struct open_events *events, const struct event_change *change)
{
    struct open_event *open = change->phase == EVENT_STARTED ? begin_event(events, change)
                                                             : find_event(events, change->key);
    if (!open)
        return;
    struct event_record *record = &open->record;
    /* An alert may be waiting for this class. */
    bool new_class = change->event.classes & ~record->event.classes;
    record->event = change->event;
    record->event.open = true;
    /* The wall clock may have stepped back. */
    record->event.end_time = fmax(change->event.end_time, change->event.start_time);
    memcpy(record->event.camera, events->camera, NAME_SIZE);
    open->unsaved = true;
    open->held_s = clock_monotonic_s();
    if (change->best_picture) {
        av_freep(&open->picture.bytes); /* it shows the old box */
        open->wants_picture = true;
    }
    /* An end comes after the hold time, so it does not lengthen the clip. */
    if (change->phase == EVENT_ENDED)
        end_event(events, open);
    else
        record->video_end_s = record_video(events, open);
    if (change->phase == EVENT_STARTED || (change->phase == EVENT_UPDATED && new_class))
        save_event(events, open, JOB_ESSENTIAL);
    if (change->phase != EVENT_UPDATED)
        version++;
}

/* Also tries again the ends that found no room in the queue, or they would wait for a restart. */
static void save_progress(struct open_events *events, double time)
{
    trail_book_save(&events->trails, NULL);
    for (int i = 0; i < events->count; i++) {
        struct open_event *open = &events->list[i];
        if (open->unsaved)
            save_event(events, open, open->record.event.open ? JOB_ROUTINE : JOB_ESSENTIAL);
    }
    trail_book_forget(&events->trails, time);
    events->next_save = time + SAVE_INTERVAL_S;
}

static void forget_last_frame(struct open_events *events)
{
    int kept = events->unsaved_ends = 0;
    for (int i = 0; i < events->count; i++) {
        struct open_event *open = &events->list[i];
        open->wants_picture = false;
        events->unsaved_ends += !open->record.event.open && open->unsaved;
        if (open->record.event.open || open->unsaved)
            memmove(&events->list[kept++], open, sizeof *open);
    }
    events->count = kept;
}

bool open_events_update(struct open_events *events, const struct tracks *tracks,
                        const struct event_change *changes, int change_count)
{
    if (tracks) {
        trail_book_observe(&events->trails, tracks);
        rejection_book_observe(&events->rejections, events->store, events->camera, tracks);
    }

    pthread_mutex_lock(&events->lock);
    forget_last_frame(events);
    for (int i = 0; i < change_count; i++)
        apply_change(events, &changes[i]);
    pthread_mutex_unlock(&events->lock);

    events->checks_view = tracks && events->footage.has_record_url &&
                          view_check_is_due(&events->view_check, &events->snapshots);
    bool wants_picture = events->checks_view;
    for (int i = 0; i < events->count; i++) {
        /* Recording goes on through the hold time, in case the event resumes. */
        record_video(events, &events->list[i]);
        wants_picture |= events->list[i].wants_picture;
    }
    footage_review(&events->footage, clock_monotonic_s());
    /* The second test notices a clock that stepped back. */
    if (tracks && (tracks->time >= events->next_save ||
                   tracks->time < events->next_save - 2 * SAVE_INTERVAL_S ||
                   trail_book_is_full(&events->trails)))
        save_progress(events, tracks->time);
    return wants_picture;
}

static bool is_picture_due(const struct open_events *events, const struct open_event *open,
                           double now_s)
{
    return !open->record.event.open || now_s >= open->snapshot_due_s ||
           (events->footage.has_record_url && clock_monotonic_s() >= open->held_s + LAPSE_S);
}

void open_events_offer_picture(struct open_events *events, const struct tracks *tracks,
                               const struct image *picture, double now_s)
{
    struct encoded jpeg = {0};
    if (picture->planes[0]) {
        struct object_marks marks;
        marks_from_tracks(tracks, &marks);
        snapshot_encode(picture, &marks, &jpeg, NULL);
    }
    /* After a relay's first burst, a stream's time is ahead of the clock for a while. */
    double moment_s = fmin(now_s, clock_monotonic_s());
    if (events->checks_view && jpeg.bytes)
        view_check_begin(&events->view_check, &events->snapshots, jpeg, moment_s);
    for (int i = 0; i < events->count; i++) {
        struct open_event *open = &events->list[i];
        if (open->wants_picture) {
            open->picture = (struct encoded){av_memdup(jpeg.bytes, jpeg.size), jpeg.size};
            open->picture_s = moment_s;
        }
        if (open->picture.bytes && is_picture_due(events, open, now_s)) {
            save_picture(events, open);
            open->snapshot_due_s = now_s + SNAPSHOT_INTERVAL_S;
        }
    }
    free(jpeg.bytes);
}

void open_events_begin_outage(struct open_events *events, const char *cause)
{
    if (find_event(events, OUTAGE_KEY))
        return;
    struct event_change change = {.phase = EVENT_STARTED,
                                  .key = OUTAGE_KEY,
                                  .event = {.type = EVENT_OFFLINE, .box = {0, 0, 1, 1}}};
    change.event.start_time = clock_wall_s();
    snprintf(change.event.cause, sizeof change.event.cause, "%s", cause);
    open_events_update(events, NULL, &change, 1);
}

void open_events_end_outage(struct open_events *events, enum outage_ending ended_by)
{
    const struct open_event *open = find_event(events, OUTAGE_KEY);
    if (!open)
        return;
    struct event_change change = {
        .phase = EVENT_ENDED, .key = OUTAGE_KEY, .event = open->record.event};
    /* The wall clock may have been set meanwhile. */
    change.event.end_time = change.event.start_time + (clock_monotonic_s() - open->noticed_s);
    change.event.detail.ended_by = ended_by;
    open_events_update(events, NULL, &change, 1);
}

void open_events_visit(struct open_events *events, event_visitor *visit, void *context)
{
    pthread_mutex_lock(&events->lock);
    for (int i = 0; i < events->count; i++) {
        if (events->list[i].record.event.open)
            visit(context, &events->list[i].record.event);
    }
    pthread_mutex_unlock(&events->lock);
}

unsigned open_events_version(void)
{
    return version;
}

void open_events_destroy(struct open_events *events)
{
    if (!events)
        return;
    trail_book_save(&events->trails, NULL);
    rejection_book_save(&events->rejections, events->store, events->camera);
    for (int i = 0; i < events->count; i++) {
        if (events->list[i].record.event.open || events->list[i].unsaved)
            end_event(events, &events->list[i]);
    }
    snapshot_pool_leave(&events->snapshots);
    footage_stop(&events->footage);
    pthread_mutex_destroy(&events->lock);
    av_free(events->list);
    free(events);
}
