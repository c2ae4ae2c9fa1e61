/* What vigil reports, as plain data. The daemon fills these in, and api/json/ puts them on the
 * wire. Times are Unix seconds, or seconds from the start of the file in `vigil analyze`. */
#pragma once

#include "base/geometry.h"
#include "base/names.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    TRACKS_MAX_OBJECTS = 384, /* as many as are tracked, so that rules see them all */
    TRACKS_MAX_REJECTED = 64,
    OBJECT_MAX_PATH = 32,
    EVENT_CAUSE_SIZE = 512,
    EVENT_MAX_OBJECTS = 1024, /* a full event ends, and a new one continues it */
};

enum rejection {
    REJECTED_LIGHT,
    REJECTED_BRIEF,
    REJECTED_INCOHERENT,
    REJECTED_SWAY,
    REJECTED_SHAKE,
    REJECTED_SMALL,
    REJECTED_DAMAGED,
    REJECTION_COUNT,
};

/* A set of classes is a mask with bit `1u << class`. Masks are stored, so add only at the end. */
enum object_class {
    CLASS_NONE, /* no model is working: null on the wire */
    CLASS_UNKNOWN,
    CLASS_PERSON,
    CLASS_VEHICLE,
    CLASS_ANIMAL,
    CLASS_COUNT,
};

/* How long anything waits for an object's class. */
enum {
    CLASS_WAIT_S = 2
};

/* What rules go by, besides the box. Sets of these are stored, so add only at the end. */
enum object_state {
    OBJECT_HIDDEN = 1,  /* behind something, so its box is a guess */
    OBJECT_RESTING = 2, /* it does not count as motion */
    OBJECT_STILL = 4,   /* it stays in one place */
    OBJECT_PARKED = 8,  /* it is known by its class, and has not been seen to travel */
    OBJECT_CLASS_PENDING = 16,
};

struct tracked_object {
    uint32_t id; /* from 1, never reused by a running camera */
    struct box box;
    struct point velocity; /* pictures per second */
    float age_s;
    unsigned state; /* a set of enum object_state */
    enum object_class class;
    float confidence;  /* in `class`, 0..1 */
    float distance_m;  /* 0 when unknown */
    const char *label; /* a literal such as "bicycle"; NULL unless a network has named it */
    uint64_t zones;    /* bit i: inside rule i of tracks.rule_names */
    int path_length;
    struct point path[OBJECT_MAX_PATH]; /* bottom centres, oldest first */
};

struct rejected_candidate {
    struct box box;
    enum rejection reason;
};

struct tracked_point {
    uint32_t id;
    uint32_t object; /* 0: on no object */
    float x, y;
    float dx, dy; /* since the previous frame */
    float error;
    float min_eigenvalue;
};

struct zone_flow {
    int rule;              /* index into tracks.rule_names */
    struct point velocity; /* mean of the moving pixels, in pictures per second */
    float moving_share;
    float heading_share; /* of the moving pixels: those that go the zone's `direction` */
};

/* One frame's result. The arrays belong to whoever made it. */
struct tracks {
    char camera[NAME_SIZE];
    uint64_t frame; /* from 1 */
    double time;
    int width, height; /* the analysed size */
    uint32_t privacy;  /* camera_settings_privacy() of the frame's camera */
    int object_count, rejected_count, point_count, flow_count, rule_count;
    /* For the stored paths: this many more follow the objects. Rules still judge them, but they
     * have been hidden for too long to be shown. */
    int unshown_count;
    const struct tracked_object *objects;
    const struct rejected_candidate *rejected;
    const struct tracked_point *points;
    const struct zone_flow *flows;
    const char (*rule_names)[NAME_SIZE];
};

enum event_type {
    EVENT_MOTION,
    EVENT_LINE,
    EVENT_ENTER,
    EVENT_LOITER,
    EVENT_OBJECT_LEFT,
    EVENT_OBJECT_REMOVED,
    EVENT_TAMPER,
    EVENT_SCENE_CHANGE,
    EVENT_OFFLINE,
    EVENT_TYPE_COUNT,
};

enum crossing {
    CROSSING_NONE,
    CROSSING_LEFT_TO_RIGHT,
    CROSSING_RIGHT_TO_LEFT,
    CROSSING_COUNT,
};

enum {
    DIRECTION_NAME_SIZE = 41
};

enum tamper_kind {
    TAMPER_NONE,
    TAMPER_COVERED,
    TAMPER_DEFOCUSED,
    TAMPER_MOVED,
    TAMPER_FROZEN,
    TAMPER_KIND_COUNT,
};

enum outage_ending {
    ENDED_BY_NONE,
    ENDED_BY_RECOVERY,
    ENDED_BY_STOP, /* of the daemon or the camera, which was still offline */
    ENDED_BY_CRASH,
    OUTAGE_ENDING_COUNT,
};

struct event_detail {
    enum crossing direction;                  /* line */
    char direction_name[DIRECTION_NAME_SIZE]; /* line: what the rule called it at the time */
    enum tamper_kind kind;                    /* tamper */
    struct point shift;                       /* tamper: moved */
    enum outage_ending ended_by;              /* offline */
};

/* What to look at: an object, or 0 for none, at a time. */
struct moment {
    uint32_t object;
    double time;
};

struct event {
    int64_t id;
    int64_t incident; /* 0 unless it was read from the store */
    char camera[NAME_SIZE];
    char rule[NAME_SIZE]; /* empty for the whole picture */
    bool open;
    enum event_type type;
    double start_time;
    double end_time; /* the last time it was known to hold; reported as null while open */
    double delay_s;  /* how far past its start the video had been read when it began; not stored */
    struct box box;
    unsigned classes; /* of those of its objects that the network has answered for */
    struct event_detail detail;
    char cause[EVENT_CAUSE_SIZE]; /* offline: the camera's error at the start */
    bool has_snapshot, has_clip;
    struct moment hit; /* after a search by region: the first touch. Otherwise zero. */
    int object_count;
    uint32_t objects[EVENT_MAX_OBJECTS]; /* last, so that a copy can leave out the unused ones */
};

/* Without the unused objects. */
static inline size_t event_size(const struct event *event)
{
    return offsetof(struct event, objects) + (size_t)event->object_count * sizeof *event->objects;
}

/* Where an object is in event->objects, or -1. */
int event_object_index(const struct event *event, uint32_t object);

/* Its `hit`, or else its start, with the object that raised it. */
struct moment event_moment(const struct event *event);

/* Which targets are told of an event depends on the mode in which it starts. */
enum arming_mode {
    MODE_DISARMED,
    MODE_HOME,
    MODE_AWAY,
    MODE_NIGHT,
    MODE_COUNT,
};

enum camera_state {
    CAMERA_CONNECTING,
    CAMERA_WAITING_KEYFRAME,
    CAMERA_ONLINE,
    CAMERA_OFFLINE,
    CAMERA_AUTH_FAILED,
    CAMERA_DISABLED,
    CAMERA_STATE_COUNT,
};

/* Of a camera with `decode = on_activity`. */
enum wakefulness {
    WAKEFULNESS_NONE,
    WAKEFULNESS_ASLEEP,
    WAKEFULNESS_CATCHING_UP,
    WAKEFULNESS_AWAKE,
    WAKEFULNESS_SHARING, /* more cameras are awake than the machine carries */
    WAKEFULNESS_COUNT,
};

struct sleep_status {
    enum wakefulness state;
    const char *awake_reason; /* a literal, or NULL */
    uint64_t wakes, frames_skipped;
};

/* The names used on the wire and in storage, indexed by their enum. The NONE values have NULL. */
extern const char *const rejection_names[REJECTION_COUNT];
extern const char *const class_names[CLASS_COUNT];
extern const char *const event_type_names[EVENT_TYPE_COUNT];
extern const char *const crossing_names[CROSSING_COUNT];
extern const char *const tamper_kind_names[TAMPER_KIND_COUNT];
extern const char *const outage_ending_names[OUTAGE_ENDING_COUNT];
extern const char *const arming_mode_names[MODE_COUNT];
extern const char *const camera_state_names[CAMERA_STATE_COUNT];
extern const char *const wakefulness_names[WAKEFULNESS_COUNT];
