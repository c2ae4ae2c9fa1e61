/* Validated settings, as plain data that may be copied. docs/configuration.md explains each.
 * Text that was not set is empty. Paths are already resolved against the file that named them,
 * and a `password_file` has already been read into `password`. */
#pragma once

#include "base/geometry.h"
#include "base/names.h"
#include "base/records.h"
#include "config/values/schedule.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    CONFIG_URL_SIZE = 2048,
    CONFIG_PATH_SIZE = 1024,
    CONFIG_TEXT_SIZE = 256,
    CONFIG_MAX_CAMERAS = 2048,
    CLASSIFIER_MAX_WORKERS = 64,
};

enum rule_kind {
    RULE_ZONE,
    RULE_LINE,
    RULE_IGNORE,
    RULE_PRIVACY,
    RULE_KIND_COUNT,
};

/* As in the section headers. */
extern const char *const rule_kind_names[RULE_KIND_COUNT];

/* Whether it takes an area out of the analysis, rather than raising events. */
static inline bool rule_kind_masks(enum rule_kind kind)
{
    return kind == RULE_IGNORE || kind == RULE_PRIVACY;
}

/* Directions on the screen, clockwise in steps of 45 degrees. */
enum heading {
    HEADING_ANY,
    HEADING_UP,
    HEADING_UP_RIGHT,
    HEADING_RIGHT,
    HEADING_DOWN_RIGHT,
    HEADING_DOWN,
    HEADING_DOWN_LEFT,
    HEADING_LEFT,
    HEADING_UP_LEFT,
};

enum line_direction {
    LINE_BOTH,
    LINE_LEFT_TO_RIGHT,
    LINE_RIGHT_TO_LEFT,
};

struct rule {
    char name[NAME_SIZE]; /* unique in its camera, across kinds */
    enum rule_kind kind;
    struct polygon shape; /* a line has two points */

    /* Zones and lines. */
    double min_size, max_size;             /* area of the object's box, as a share of the picture */
    double min_distance_m, max_distance_m; /* 0: no limit */
    unsigned classes;                      /* a set of enum object_class; 0: any */
    struct schedule schedule;

    /* Lines. */
    enum line_direction crossing;
    char crossing_name[DIRECTION_NAME_SIZE]; /* if it was given by name; check_rule() looks it up */
    char left_to_right_name[DIRECTION_NAME_SIZE], right_to_left_name[DIRECTION_NAME_SIZE];

    /* Zones. A time of 0 turns its event off. */
    bool motion;
    bool enter;
    bool flow; /* measure dense flow here, and judge `heading` from it */
    enum heading heading;
    double heading_tolerance_degrees;
    double loiter_s, object_left_s, object_removed_s;
};

enum transport_choice {
    TRANSPORT_TCP,
    TRANSPORT_UDP,
};

enum decoder_choice {
    DECODER_AUTO,
    DECODER_NVDEC,
    DECODER_SOFTWARE,
};

enum decode_mode {
    DECODE_ALWAYS,
    DECODE_ON_ACTIVITY,
};

/* Clockwise. */
enum rotation {
    ROTATE_AUTO, /* as the stream signals */
    ROTATE_0,
    ROTATE_90,
    ROTATE_180,
    ROTATE_270,
};

enum stereo_layout {
    STEREO_OFF,
    STEREO_SIDE_BY_SIDE,
};

enum {
    GPU_AUTO = -1,
    SHARD_AUTO = -1,
    SHARD_MAX_COUNT = 1024,
};

struct camera_settings {
    char name[NAME_SIZE];
    char display_name[DISPLAY_NAME_SIZE]; /* UTF-8 */
    struct location location;             /* the daemon's, for the rules' schedules */
    bool enabled;
    char tags[TAGS_SIZE]; /* a list, as config/values/lists.h leaves it */
    int shard;            /* or SHARD_AUTO */

    /* The source. `url` is rtsp, rtsps, http or https with the scheme in lower case, or else the
     * path of a file. It may hold secrets. */
    char url[CONFIG_URL_SIZE];
    char record_url[CONFIG_URL_SIZE]; /* likewise; empty: clips and snapshots come from `url` */
    char username[CONFIG_TEXT_SIZE];
    char password[CONFIG_TEXT_SIZE];
    enum transport_choice transport;
    bool tls_verify;
    char ca_file[CONFIG_PATH_SIZE]; /* empty: the system's authorities */
    enum decoder_choice decoder;
    enum decode_mode decode;
    int gpu; /* or GPU_AUTO */

    double aspect, record_aspect; /* width over height, before `rotate`; negative: as signalled */
    enum rotation rotate;

    int analysis_height;
    bool color;
    int modes;
    double sensitivity; /* 1..10 */
    double memory_s;

    double event_hold_s, event_max_length_s;
    bool motion; /* of the whole picture */
    bool tamper;
    bool clips;
    double pre_roll_s;
    double keep_s; /* negative: that of the storage settings */

    enum stereo_layout stereo;
    double focal_length; /* in widths of one view; 0 when unknown */
    double baseline_m;   /* 0 when unknown */
    int disparities;     /* at the analysed size */

    int rule_count;
    struct rule rules[RULES_PER_CAMERA];
};

struct listen_address {
    char host[48]; /* a numeric IPv4 or IPv6 address, without brackets */
    int port;      /* 0: any free port */
};

/* All three or none. */
struct sign_on_settings {
    char proxies[CONFIG_PATH_SIZE]; /* from parse_networks() */
    char user_header[NAME_SIZE], role_header[NAME_SIZE];
};

struct http_settings {
    struct listen_address listen;
    char tls_certificate[CONFIG_PATH_SIZE], tls_key[CONFIG_PATH_SIZE]; /* both or neither */
    bool allow_plain_http;                                             /* enforced by the loader */
    char public_url[CONFIG_URL_SIZE];                                  /* no slash at its end */
    struct sign_on_settings sign_on;
};

struct storage_settings {
    char directory[CONFIG_PATH_SIZE];
    double keep_s;
    int64_t max_size_bytes;
};

struct mqtt_settings {
    char url[CONFIG_URL_SIZE]; /* mqtt:// or mqtts://; empty: off */
    char username[CONFIG_TEXT_SIZE];
    char password[CONFIG_TEXT_SIZE];
    char ca_file[CONFIG_PATH_SIZE];
    char client_id[NAME_SIZE];
    char topic_prefix[CONFIG_TEXT_SIZE];
    unsigned armed; /* a set of modes; 0: all */
    bool pictures;
    bool discovery;
    char discovery_prefix[CONFIG_TEXT_SIZE];
};

/* In the order of preference. */
enum provider_choice {
    PROVIDER_AUTO,
    PROVIDER_CUDA,
    PROVIDER_OPENVINO,
    PROVIDER_CPU,
    PROVIDER_COUNT,
};

extern const char *const provider_names[PROVIDER_COUNT];

struct classifier_settings {
    char model[CONFIG_PATH_SIZE]; /* empty: no classes */
    enum provider_choice provider;
    int workers; /* negative: by the number of cores */
};

enum backend_choice {
    BACKEND_AUTO,
    BACKEND_CUDA,
    BACKEND_CPU,
};

enum verbosity {
    VERBOSITY_ERROR,
    VERBOSITY_WARNING,
    VERBOSITY_INFO,
    VERBOSITY_DEBUG,
};

struct daemon_settings {
    enum backend_choice backend;
    enum verbosity log_level;
    struct location location;
    struct http_settings http;
    struct storage_settings storage;
    struct classifier_settings classifier;
    struct mqtt_settings mqtt;
};

/* Every option at its default; no name, source or rules. */
void daemon_settings_init(struct daemon_settings *settings);
void camera_settings_init(struct camera_settings *settings);
/* Every option at its default; no points. */
void rule_init(struct rule *rule, enum rule_kind kind, const char *name);

bool daemon_settings_equal(const struct daemon_settings *a, const struct daemon_settings *b);
bool camera_settings_equal(const struct camera_settings *a, const struct camera_settings *b);
/* Whether a connection made with `a` also serves `b`: url, login, transport, TLS, decoder, gpu. */
bool camera_settings_same_source(const struct camera_settings *a, const struct camera_settings *b);
/* What people call that way across a line: its own name, or else the way on the screen, such as
 * "rightwards". */
const char *line_direction_name(const struct rule *line, enum crossing direction);
/* The reverse; LINE_BOTH if neither has that name. */
enum line_direction line_direction_named(const struct rule *line, const char *name);

/* Whether both give pictures the same shape, and hide the same parts of them. */
bool camera_settings_same_framing(const struct camera_settings *a, const struct camera_settings *b);
/* A fingerprint of what its privacy areas hide; 0 if it has none. */
uint32_t camera_settings_privacy(const struct camera_settings *settings);
bool rule_equal(const struct rule *a, const struct rule *b);

/* Whether it is a stereo camera with a focal length and a baseline. */
bool camera_settings_measure_distance(const struct camera_settings *settings);

/* Whether one of its rules has `classes`. */
bool camera_settings_filter_classes(const struct camera_settings *settings);

/* NULL when the camera has no rule of that name. */
const struct rule *camera_settings_rule(const struct camera_settings *settings, const char *name);
