/* How the daemon and its cameras are doing, as plain data. */
#pragma once

#include "base/records.h"

enum {
    STATUS_TEXT_SIZE = 512,
    STATUS_MAX_GPUS = 16,
    STATUS_MAX_PROBLEMS = 16,
    STATUS_MAX_TARGETS = TARGETS_MAX + 1, /* with MQTT */
    STATUS_LATE_S = 10,                   /* a message that has waited longer is late */
    LATENCY_BUCKETS = 20,
};

struct gpu_status {
    char name[128];
    uint64_t memory_bytes, free_bytes;
    int cameras;
    int nvdec_cameras;
    float nvdec_load; /* the estimated share of its decoders' throughput in use, 0..1 */
};

/* Of a webhook, a mail target or MQTT. */
struct target_status {
    char name[TARGET_NAME_SIZE];
    bool ok;                   /* otherwise `problems` says why */
    uint64_t waiting, dropped; /* entries of the log */
    double lag_s;              /* how long the oldest of them has waited */
};

extern const double latency_limits_s[LATENCY_BUCKETS];

/* Since the start. */
struct latency_histogram {
    uint64_t counts[LATENCY_BUCKETS + 1]; /* up to that limit, past the one before; then the rest */
    double sum_s;
};

int latency_bucket(double latency_s);

enum classifier_state {
    CLASSIFIER_OFF, /* no model is set */
    CLASSIFIER_OK,
    CLASSIFIER_BEHIND,
    CLASSIFIER_DOWN, /* the model cannot be loaded, or fails */
    CLASSIFIER_STATE_COUNT,
};

extern const char *const classifier_state_names[CLASSIFIER_STATE_COUNT];

struct classifier_status {
    enum classifier_state state;
    char problem[STATUS_TEXT_SIZE]; /* a sentence; empty for none */
    const char *layout, *provider;  /* literals; NULL without a model */
    int width, height;              /* of a look */
    uint64_t queued;
    uint64_t looks, failed, dropped;
    double inference_s;                   /* of CPU time */
    struct latency_histogram first_looks; /* from asking to the camera having the answer */
};

struct daemon_status {
    double uptime_s;
    enum arming_mode mode;
    const char *backend;          /* a literal: "cuda" or "cpu" */
    bool backend_fallback;        /* CUDA was expected and is unusable; `problems` says why */
    int shard_index, shard_count; /* a count of 0: not sharded */
    float cpu_cores;
    float cpu_load, dropped_share;    /* of those cores and of all frames, over a few seconds */
    struct latency_histogram latency; /* from packet to published result */
    struct classifier_status classifier;
    int gpu_count, target_count, problem_count;
    struct gpu_status gpus[STATUS_MAX_GPUS];
    struct target_status targets[STATUS_MAX_TARGETS];
    char problems[STATUS_MAX_PROBLEMS][STATUS_TEXT_SIZE]; /* what is degraded, a sentence each */
};

/* Of a camera's `record_url`. */
struct record_status {
    bool is_set;
    bool in_use; /* otherwise clips and snapshots come from `url` */
    enum camera_state state;
    char error[STATUS_TEXT_SIZE]; /* why it is not used; empty for none; no secrets */
    const char *codec;            /* a literal; NULL before the first keyframe */
    int width, height;
    float fps;
    uint64_t reconnects;
    uint64_t snapshots_missed; /* that came from `url` although this stream worked */
};

/* Of any camera in the configuration, whichever shard runs it. */
struct camera_place {
    char name[NAME_SIZE];
    char tags[TAGS_SIZE];
    int shard;
    bool elsewhere; /* that is another daemon */
};

struct camera_status {
    char name[NAME_SIZE];
    char display_name[DISPLAY_NAME_SIZE]; /* `name` if it has none */
    char tags[TAGS_SIZE];
    enum camera_state state;
    char error[STATUS_TEXT_SIZE];        /* why it is not online; empty for none; no secrets */
    char config_error[STATUS_TEXT_SIZE]; /* why its file was refused; empty for none */
    char decoder_note[160];              /* why NVDEC was wanted and is not in use; may be empty */
    bool cannot_analyze;                 /* `error` is this machine's fault, not the camera's */
    int width, height;                   /* the analysed size; 0 before the first frame */
    int source_width, source_height;
    float fps;
    const char *backend; /* literals: "cuda" or "cpu"; "nvdec" or "software"; "h264". NULL: */
    const char *decoder; /* not known yet */
    const char *codec;
    int gpu;              /* read only when `backend` is "cuda" */
    uint32_t privacy;     /* camera_settings_privacy() */
    double privacy_since; /* Unix time; its events from then on are known to hide these areas */
    bool stereo;
    bool measures_distance; /* camera_settings_measure_distance() */
    bool has_location;      /* its schedules can go by the sun */
    bool reports_motion;    /* of the whole picture */
    bool motion;            /* a motion event is open */
    int object_count;
    bool has_model;          /* the classifier has one */
    unsigned classes;        /* of the objects that were there in the last few seconds */
    enum tamper_kind tamper; /* of the open tamper event */
    double last_frame_time;  /* 0 before the first frame */
    uint64_t frames_analyzed, frames_dropped, frames_damaged, reconnects;
    uint64_t rejections[REJECTION_COUNT];
    float latency_median_s, latency_p99_s; /* from packet to published result, recent frames */
    int queued_packets;
    struct sleep_status sleep;
    struct record_status record;
};
