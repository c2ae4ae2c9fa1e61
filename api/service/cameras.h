/* The live half of the service: the daemon, its cameras and their newest frames. */
#pragma once

#include "api/image/image.h"
#include "api/records.h"
#include "config/settings.h"

enum {
    STATUS_TEXT_SIZE = 512,
    STATUS_MAX_GPUS = 16,
    STATUS_MAX_PROBLEMS = 16,
    STATUS_MAX_QUEUES = 8,
    LATENCY_BUCKETS = 20,
};

struct gpu_status {
    char name[128];
    uint64_t memory_bytes, free_bytes;
    int cameras;
    int nvdec_cameras;
    float nvdec_load; /* the estimated share of its decoders' throughput in use, 0..1 */
};

struct queue_status {
    const char *name; /* a literal, such as "webhooks" */
    uint64_t length, dropped;
};

/* From packet to published result, over every frame since the start. */
struct latency_histogram {
    double limits_s[LATENCY_BUCKETS];
    uint64_t frames[LATENCY_BUCKETS + 1]; /* up to that limit, past the one before; then the rest */
    double sum_s;
};

struct daemon_status {
    double uptime_s;
    const char *backend;          /* a literal: "cuda" or "cpu" */
    bool backend_fallback;        /* CUDA was expected and is unusable; `problems` says why */
    int shard_index, shard_count; /* a count of 0: not sharded */
    float cpu_cores;
    float cpu_load, dropped_share; /* of those cores and of all frames, over a few seconds */
    struct latency_histogram latency;
    int gpu_count, queue_count, problem_count;
    struct gpu_status gpus[STATUS_MAX_GPUS];
    struct queue_status queues[STATUS_MAX_QUEUES];
    char problems[STATUS_MAX_PROBLEMS][STATUS_TEXT_SIZE]; /* what is degraded, a sentence each */
};

struct camera_status {
    char name[NAME_SIZE];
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
    int gpu; /* read only when `backend` is "cuda" */
    bool stereo;
    bool measures_distance; /* camera_settings_measure_distance() */
    bool motion;            /* a motion event is open */
    int object_count;
    enum tamper_kind tamper; /* of the open tamper event */
    double last_frame_time;  /* 0 before the first frame */
    uint64_t frames_analyzed, frames_dropped, frames_damaged, reconnects;
    uint64_t rejections[REJECTION_COUNT];
    float latency_median_s, latency_p99_s; /* from packet to published result, recent frames */
    int queued_packets;
    struct sleep_status sleep;
};

enum view_kind {
    VIEW_FRAME,      /* IMAGE_YUV420 */
    VIEW_BACKGROUND, /* IMAGE_YUV420 */
    VIEW_MASK,       /* IMAGE_GREY8: 255 moving, 0 not */
    VIEW_FLOW,       /* IMAGE_FLOW: from the frame before to this one, in pixels */
    VIEW_DISPARITY,  /* IMAGE_GREY16: pixels x 256; ERROR_CONFLICT without stereo */
    VIEW_KIND_COUNT,
};

struct view_request {
    enum view_kind kind;
    int width, height; /* frame, background, flow: at most the analysed size. The other
                        * kinds come at the size that the daemon has them in. */
    bool with_mask;    /* frame: fill view.mask too */
    double timeout_s;  /* then fail with ERROR_UNAVAILABLE */
};

/* Everything in it belongs to one frame. The caller frees the images and releases the tracks. */
struct view {
    struct image image;
    struct image mask; /* at the analysed size */
    const struct tracks *tracks;
};

/* A click when it has one point. */
struct stroke {
    bool object; /* or background */
    int point_count;
    const struct point *points; /* inside the picture */
};

struct segment_request {
    enum view_kind source; /* VIEW_BACKGROUND or VIEW_FRAME */
    int stroke_count;      /* there is an object stroke, or a start mask */
    const struct stroke *strokes;
    const struct image *start_mask; /* NULL, or IMAGE_GREY8 of any size: refuse a wrong one */
    float sigma;                    /* 0 for the default */
    double timeout_s;
};

/* The caller frees the images with image_free() and the arrays with free(). */
struct segment_result {
    struct image mask;    /* IMAGE_GREY8: 255 selected */
    struct image picture; /* IMAGE_YUV420: the source as it was; the API draws the highlight */
    int polygon_count;    /* simplified outlines, largest first, each valid as a zone */
    int *polygon_lengths;
    struct point *points; /* one polygon after another */
};

struct camera_service {
    void *context;

    /* These answer from memory and never wait for a camera. */
    void (*status)(void *context, struct daemon_status *out);
    /* ERROR_UNAVAILABLE while the daemon is stuck, and should be restarted. */
    bool (*health)(void *context, struct error *error);
    /* Sorted by name; the caller frees `*out` with free(). */
    bool (*list_cameras)(void *context, struct camera_status **out, int *count,
                         struct error *error);
    bool (*camera)(void *context, const char *name, struct camera_status *out, struct error *error);
    /* A reference to the newest result, which never changes and outlives its camera. With no
     * current picture: ERROR_UNAVAILABLE and the reason. `frame` and `time` identify it. */
    const struct tracks *(*acquire_tracks)(void *context, const char *name, struct error *error);
    void (*release_tracks)(void *context, const struct tracks *tracks);
    /* Somebody is watching live, so the camera must not sleep. Repeat it every second or two. */
    void (*watch)(void *context, const char *name);
    /* The rules in force; the caller frees `*out` with free(). */
    bool (*list_rules)(void *context, const char *name, struct rule **out, int *count,
                       struct error *error);
    /* The camera's file, which the API edits through config/rule_edit.h before it calls reload().
     * ERROR_CONFLICT for a camera that has none. */
    bool (*camera_file)(void *context, const char *name, char path[CONFIG_PATH_SIZE],
                        struct error *error);

    /* These may wait for the camera, up to the request's timeout. The API bounds how many run at
     * once. After a failure `out` holds nothing. */
    bool (*read_view)(void *context, const char *name, const struct view_request *request,
                      struct view *out, struct error *error);
    bool (*segment)(void *context, const char *name, const struct segment_request *request,
                    struct segment_result *out, struct error *error);

    /* Forgets the background model and the objects. */
    bool (*reset)(void *context, const char *name, struct error *error);
    /* Reads the configuration again and returns once list_rules() shows it. If a file is broken
     * the rest still applies, and the call fails with ERROR_INVALID and that file's message. */
    bool (*reload)(void *context, struct error *error);
    /* After a rule was written: the same, but no camera is made to connect again. */
    void (*apply_edits)(void *context);
};
