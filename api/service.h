/* What the API needs from the daemon, as two tables of functions: the camera_service
 * below, and the history_service of base/history.h.
 *
 * Each function gets its table's `context` first and may be called from many threads at once.
 * One that fails returns false or NULL and fills `error`, whose kind becomes the HTTP status and
 * whose message the client reads. Names and values have been checked for form, not for existence:
 * an unknown camera, rule or event is ERROR_NOT_FOUND. Outputs are zeroed before the call.
 * server_stop() waits for calls in progress, so none may block without a bound. */
#pragma once

#include "api/image/image.h"
#include "base/preview.h"
#include "base/status.h"
#include "config/settings.h"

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
struct camera_view {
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
    enum arming_mode (*mode)(void *context);
    /* ERROR_UNAVAILABLE while the daemon is stuck, and should be restarted. */
    bool (*health)(void *context, struct error *error);
    /* Sorted by name; the caller frees `*out` with free(). */
    bool (*list_cameras)(void *context, struct camera_status **out, int *count,
                         struct error *error);
    bool (*camera)(void *context, const char *name, struct camera_status *out, struct error *error);
    /* Of any name, known or not; and of every camera of every shard, for the caller to free(). */
    void (*place)(void *context, const char *name, struct camera_place *out);
    bool (*list_places)(void *context, struct camera_place **out, int *count, struct error *error);
    /* A reference to the newest result, which never changes and outlives its camera. With no
     * current picture: ERROR_UNAVAILABLE and the reason. `frame` and `time` identify it. */
    const struct tracks *(*acquire_tracks)(void *context, const char *name, struct error *error);
    void (*release_tracks)(void *context, const struct tracks *tracks);
    /* Somebody is watching live, so the camera must not sleep. Repeat it every second or two. */
    void (*watch)(void *context, const char *name);
    /* The rules in force; the caller frees `*out` with free(). */
    bool (*list_rules)(void *context, const char *name, struct rule **out, int *count,
                       struct error *error);
    /* The camera's file, which the API edits through config/files/rule_edit.h before it calls
     * reload(). ERROR_CONFLICT for a camera that has none. */
    bool (*camera_file)(void *context, const char *name, char path[CONFIG_PATH_SIZE],
                        struct error *error);

    /* These may wait for the camera, up to the request's timeout. The API bounds how many run at
     * once. After a failure `out` holds nothing. */
    bool (*read_view)(void *context, const char *name, const struct view_request *request,
                      struct camera_view *out, struct error *error);
    bool (*segment)(void *context, const char *name, const struct segment_request *request,
                    struct segment_result *out, struct error *error);
    /* The stored frame of a Unix time, as IMAGE_YUV420, also of a camera that is off or gone. The
     * caller frees `out`, after a failure too. */
    bool (*read_recorded)(void *context, const char *name, double time, int max_width,
                          struct image *out, struct error *error);

    /* Tries a rule on the stored paths of preview->period, with the camera's settings in force. */
    bool (*preview)(void *context, const struct rule *rule, struct preview *preview,
                    struct error *error);

    /* Returns once it is on disk. ERROR_UNAVAILABLE says whether it is in force all the same. */
    bool (*set_mode)(void *context, enum arming_mode mode, const struct actor *actor,
                     struct error *error);
    /* Forgets the background model and the objects. */
    bool (*reset)(void *context, const char *name, struct error *error);
    /* Reads the configuration again and returns once list_rules() shows it. If a file is broken
     * the rest still applies, and the call fails with ERROR_INVALID and that file's message. */
    bool (*reload)(void *context, struct error *error);
    /* ERROR_CONFLICT when a target is told of a rule's events under its name, and would not be
     * under the new one. */
    bool (*check_alerts_follow)(void *context, const char *camera, const char *rule,
                                const char *new_name, struct error *error);
    /* After a rule was written: the same, but no camera is made to connect again. */
    void (*apply_edits)(void *context);
    /* Around a request that writes a rule, so that the audit log names who did. One at a time gets
     * past the first. */
    void (*begin_edit)(void *context, const struct actor *actor, const char *camera,
                       const char *rule);
    void (*end_edit)(void *context);
};
