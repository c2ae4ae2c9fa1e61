/* Stored events and their evidence, as readers see them. The store implements the table below and
 * the API calls it, on the terms of api/service.h. */
#pragma once

#include "base/audit.h"
#include "base/error.h"
#include "base/incidents.h"

#include <stddef.h>

enum {
    SHORTFALL_SIZE = 512,
    /* A start is announced while its snapshot is being made. That takes milliseconds as a rule, and
     * up to this long while a camera's two streams are lined up. */
    SNAPSHOT_WAIT_S = 4,
};

struct storage_status {
    char problem[512];              /* what is degraded, as a sentence; empty for nothing */
    char shortfall[SHORTFALL_SIZE]; /* why the history is shorter than `keep`; empty if it is not */
    uint64_t used_bytes, max_bytes;
    double keep_s;
    double clip_hours; /* how many hours of clips fit in max_bytes; 0 while unknown */
    uint64_t queued_writes, dropped_writes;
    uint64_t events_started[EVENT_TYPE_COUNT]; /* since this process began */
};

struct event_query {
    const struct camera_set *cameras; /* one that no longer exists may still have events */
    const char *rule;                 /* NULL: any */
    unsigned types;                   /* bit i: enum event_type i; 0: any */
    unsigned classes;                 /* events with one of these; 0: any */
    double since, until;              /* events that overlap this span; infinite when not given */
    bool has_region;
    struct box region;           /* an object's path passed through it */
    int64_t after_id, before_id; /* both exclusive; 0 when not given */
    bool oldest_first;           /* by id; the limit keeps the first ones in this order */
    int limit;                   /* at least 1 */
    /* For a caller that reads every page, and needs no `incident`, `has_snapshot` or `has_clip`. */
    bool in_bulk;
};

/* Incidents that overlap the period and have an event that passes all the other filters. The ids
 * of the page are those of incidents. */
struct incident_query {
    struct event_query events;
    unsigned verdicts; /* bit i: enum verdict i; 0: any */
    bool has_lock, locked;
};

struct camera_period {
    const char *camera;
    double since, until; /* finite */
};

struct path_sample {
    double time;
    struct box box;
};

struct object_path {
    uint32_t object;
    int length;
    struct path_sample *samples; /* oldest first */
};

void object_paths_free(struct object_path *paths, int count);

/* An incident with what it is made of, as of one moment. */
struct incident_parts {
    struct event *events; /* the caller's; gets the oldest, first */
    int event_capacity;

    struct incident incident;
    int event_count, path_count;
    struct object_path *paths; /* for object_paths_free(), after a failure too */
};

/* A stretch of an MP4 file: `bytes` if not NULL, otherwise the open `file` from `offset`. */
struct clip_part {
    const uint8_t *bytes;
    int file;
    uint64_t offset, size;
};

/* From `clip_s` on, a clip shows what happened from the Unix `time` on. */
struct clip_span {
    double time, clip_s, duration_s;
};

/* The parts, in order, make one MP4 file. They stay readable until close_clip(). */
struct clip {
    int frame_count, part_count, span_count;
    struct clip_part *parts;
    struct clip_span *spans; /* at least one; another follows each gap in the video */
    bool is_incomplete;      /* there is more video of the period after its end */
    void *owner;             /* for the implementation */
};

/* With an earlier `frame_count` as `max_frames`, a clip that has grown is that file again. */
typedef bool clip_opener(void *context, int64_t id, int max_frames, struct clip *out,
                         struct error *error);

/* Bucket i holds the events that start in [edges[i], edges[i + 1]). */
struct count_query {
    struct event_query events; /* only its cameras, rule, types and classes */
    int bucket_count;
    const double *edges;
};

/* The events that agree in all of these. Each event is in one series. */
struct count_series {
    const char *camera;
    char rule[NAME_SIZE];
    enum event_type type;
    enum crossing direction;
    unsigned classes;
    uint32_t total;
    uint32_t *counts; /* for each bucket */
};

/* The series is valid during the call only. */
typedef void count_visitor(void *state, const struct count_series *series);

/* How much objects were seen in each cell of the picture, in any unit, row by row. */
struct heat_grid {
    int width, height;
    float *cells;
};

/* One announcement. Sequence numbers start from 1, rise, and survive a restart. */
struct log_entry {
    int64_t sequence;
    double time; /* Unix: when vigil noticed it, which the event's own times may predate */
    int64_t run; /* differs between two entries whose objects were numbered anew */
    enum arming_mode mode; /* at the event's start */
    bool ended;            /* or started */
    struct event event;
};

struct history_service {
    void *context;

    /* From memory. */
    void (*status)(void *context, struct storage_status *out);

    /* `out` has room for query->limit events. */
    bool (*list_events)(void *context, const struct event_query *query, struct event *out,
                        int *count, struct error *error);
    bool (*event)(void *context, int64_t id, struct event *out, struct error *error);
    /* The caller frees them with object_paths_free(). */
    bool (*paths)(void *context, int64_t id, struct object_path **out, int *count,
                  struct error *error);
    /* As it was stored, for the caller to free with free(); see snapshot_read(). */
    bool (*snapshot)(void *context, int64_t id, uint8_t **bytes, size_t *size, struct error *error);
    clip_opener *open_clip, *open_incident_clip;
    /* It ends early, and is incomplete, at a change of the video's format and at 1 GB. */
    bool (*open_export)(void *context, const struct camera_period *period, int max_frames,
                        struct clip *out, struct error *error);
    void (*close_clip)(void *context, struct clip *clip);

    /* `out` has room for query->events.limit incidents. */
    bool (*list_incidents)(void *context, const struct incident_query *query, struct incident *out,
                           int *count, struct error *error);
    bool (*incident)(void *context, int64_t id, struct incident *out, struct error *error);
    bool (*incident_parts)(void *context, int64_t id, struct incident_parts *parts,
                           struct error *error);
    /* The period is finite, and the page does not matter. An event counts in each bucket that it
     * overlaps, and an incident in the first. The caller frees out->cameras.names with free(). */
    bool (*summarize_events)(void *context, const struct event_query *query, struct summary *out,
                             struct error *error);
    bool (*summarize_incidents)(void *context, const struct incident_query *query,
                                struct summary *out, struct error *error);
    /* The largest first. `kept_since` is about when the camera's oldest was seen, or 0. */
    bool (*rejections)(void *context, const struct camera_period *period,
                       struct rejection_record *out, int capacity, int *count, double *kept_since,
                       struct error *error);
    /* Those with the most incidents first. */
    bool (*suggestions)(void *context, const struct camera_period *period, struct suggestion *out,
                        int capacity, int *count, struct error *error);

    /* These three return once the change is on disk, or else with ERROR_DELAYED while it waits in
     * memory. Incidents that are gone are skipped. Locking
     * fails with ERROR_CONFLICT, and changes nothing, when the locks would hold too much. */
    bool (*change_incidents)(void *context, const struct incident_change *change,
                             const struct incident_version *incidents, int count,
                             struct error *error);
    /* ERROR_CONFLICT while it is locked, open or still being recorded. */
    bool (*delete_incident)(void *context, int64_t id, struct error *error);
    /* Gives the camera's stored events of one rule another rule's name. */
    bool (*rename_rule)(void *context, const char *camera, const char *old_name,
                        const char *new_name, struct error *error);

    /* Visits each series that has events, in the order of its fields. */
    bool (*counts)(void *context, const struct count_query *query, count_visitor *visit,
                   void *state, struct error *error);
    /* `since` and `until` are finite; the caller frees out->cells with free(). */
    bool (*heat)(void *context, const char *camera, double since, double until,
                 struct heat_grid *out, struct error *error);

    /* Copies and queues the entry. A failure is logged. */
    void (*write_audit)(void *context, const struct audit_entry *entry);
    /* Waits up to 2 s until those written so far are on disk. */
    void (*await_audit)(void *context);
    /* Newest first. */
    bool (*read_audit)(void *context, const struct audit_query *query, audit_visitor *visit,
                       void *state, struct error *error);

    /* The newest sequence number, or 0. */
    int64_t (*log_end)(void *context);
    /* The entries after sequence `after`, oldest first. If there is none it waits up to `wait_s`
     * for one, and may then succeed with a count of 0. Every open event stream calls this several
     * times a second, so that case should not touch the disk. */
    bool (*read_log)(void *context, int64_t after, double wait_s, struct log_entry *out,
                     int capacity, int *count, struct error *error);
};
