/* What people review. An incident is a run of one camera's events that overlap or nearly touch. */
#pragma once

#include "base/camera_set.h"
#include "base/records.h"

enum {
    INCIDENT_NOTE_SIZE = 1001,
    INCIDENT_MAX_RULES = 64,
    SUMMARY_MAX_BUCKETS = 1000,
};

enum verdict {
    VERDICT_NONE,
    VERDICT_REAL,
    VERDICT_FALSE,
    VERDICT_COUNT,
};

extern const char *const verdict_names[VERDICT_COUNT];

struct incident {
    int64_t id; /* that of its first event */
    double start_time, end_time;
    int event_count, rule_count;
    unsigned types, classes; /* sets */

    int64_t picture_event; /* whose snapshot shows it; 0 for none */
    struct box box;        /* in that picture */
    int64_t moment_event;
    struct moment moment;

    /* It rises with new activity. A verdict that was given for an earlier one no longer holds. */
    int64_t revision;
    enum verdict verdict, earlier_verdict;
    char note[INCIDENT_NOTE_SIZE];

    char camera[NAME_SIZE], rules[INCIDENT_MAX_RULES][NAME_SIZE];
    bool open, has_clip;
    bool locked; /* against retention */
};

struct incident_change {
    bool sets_verdict, sets_note, sets_lock;
    enum verdict verdict;
    bool locked;
    char note[INCIDENT_NOTE_SIZE];
};

struct incident_version {
    int64_t id;
    int64_t revision; /* that the reviewer saw */
};

/* How many events or incidents a search finds, in equal buckets of its period. */
struct summary {
    int bucket_count; /* the caller's; the rest starts zeroed */
    int total;
    /* By enum event_type for events, and by enum verdict for incidents. */
    uint32_t counts[EVENT_TYPE_COUNT][SUMMARY_MAX_BUCKETS];
    struct camera_set cameras; /* those with a match */
};

/* Where incidents that were marked false share a place. */
struct suggestion {
    struct box place;
    int64_t picture_event;
    int incident_count;
    int64_t incidents[32]; /* the newest */
};

/* A rejected candidate, over the frames in which it was seen. */
struct rejection_record {
    double start_time, end_time;
    double time; /* when its box was largest */
    struct box box;
    enum rejection reason;
};
