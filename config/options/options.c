#include "config/options/options.h"

const char *const section_names[SECTION_COUNT] = {
    "daemon", "http",   "storage", "classifier", "mqtt",   "webhook",
    "email",  "camera", "zone",    "line",       "ignore",
};

static const char *const backends[] = {"auto", "cuda", "cpu"};
static const char *const log_levels[] = {"error", "warning", "info", "debug"};
static const char *const transports[] = {"tcp", "udp"};
static const char *const decoders[] = {"auto", "nvdec", "software"};
static const char *const decode_modes[] = {"always", "on_activity"};
static const char *const stereo_layouts[] = {"off", "side_by_side"};
static const char *const headings[] = {"any",  "up",        "up_right", "right",  "down_right",
                                       "down", "down_left", "left",     "up_left"};
static const char *const line_directions[] = {"both", "left_to_right", "right_to_left"};
static const char *const camera_schemes[] = {"rtsp://", "rtsps://", "http://", "https://"};
static const char *const mqtt_schemes[] = {"mqtt://", "mqtts://"};
static const char *const web_schemes[] = {"http://", "https://"};
static const char *const mail_schemes[] = {"smtp://", "smtps://"};
static const char *const formats[] = {"json", "ntfy", "template"};
static const char *const send_choices[] = {"auto", "visits", "starts", "all"};
static const char *const starttls_choices[] = {"auto", "on", "off"};

enum {
    MINUTE = 60,
    HOUR = 60 * MINUTE,
    DAY = 24 * HOUR
};

// clang-format off
#define FIELD(type, member) offsetof(type, member), sizeof(((type *)NULL)->member)
#define DAEMON(section, key, member) key, FIELD(struct daemon_settings, member), 1 << (section)
#define CAMERA(key, member) key, FIELD(struct camera_settings, member), IN_CAMERA
#define RULE(sections, key, member) key, FIELD(struct rule, member), sections
#define TARGET(sections, key, member) key, FIELD(struct target_settings, member), sections
#define CHOICES(names) .choices = (names), .choice_count = COUNT_OF(names)
#define RANGE(from, to) .low = (from), .high = (to)

const struct config_option config_options[] = {
    {DAEMON(SECTION_DAEMON, "backend", backend), OPTION_CHOICE, CHOICES(backends),
     .initial = "auto", .help = "Where analysis runs. `auto` takes CUDA when a GPU works."},
    {DAEMON(SECTION_DAEMON, "log_level", log_level), OPTION_CHOICE, CHOICES(log_levels),
     .initial = "info", .help = "How much is logged."},
    {DAEMON(SECTION_DAEMON, "location", location), OPTION_LOCATION,
     .help = "Where the cameras are, in degrees, for `sunrise` and `sunset` in schedules."},

    {DAEMON(SECTION_HTTP, "listen", http.listen), OPTION_LISTEN, .initial = "127.0.0.1:8470",
     .help = "Where the API and the page are served. Port 0 takes any free port."},
    {DAEMON(SECTION_HTTP, "tls_certificate", http.tls_certificate), OPTION_PATH,
     .help = "A PEM certificate chain. With `tls_key`, it turns on HTTPS."},
    {DAEMON(SECTION_HTTP, "tls_key", http.tls_key), OPTION_PATH,
     .help = "The certificate's PEM private key."},
    {DAEMON(SECTION_HTTP, "allow_plain_http", http.allow_plain_http), OPTION_SWITCH,
     .initial = "off",
     .help = "Serve without TLS on an address other than loopback. Tokens and pictures then "
             "cross the network unencrypted."},
    {DAEMON(SECTION_HTTP, "public_url", http.public_url), OPTION_BASE_URL, CHOICES(web_schemes),
     .help = "Where people open the page. With it, alerts link to their event."},

    {DAEMON(SECTION_STORAGE, "directory", storage.directory), OPTION_PATH,
     .initial = "/var/lib/vigil", .help = "Holds events, clips, checkpoints and tokens."},
    {DAEMON(SECTION_STORAGE, "keep", storage.keep_s), OPTION_DURATION, OPTION_NEEDS_UNIT,
     RANGE(1, 36500.0 * DAY), .initial = "30d", .help = "How long events and their evidence are kept."},
    {DAEMON(SECTION_STORAGE, "max_size", storage.max_size_bytes), OPTION_SIZE, RANGE(1e5, 1e15),
     .initial = "20GB", .help = "Past this size the oldest clips and snapshots are deleted."},

    {DAEMON(SECTION_CLASSIFIER, "model", classifier.model), OPTION_PATH,
     .help = "An ONNX detector that names people, vehicles and animals. Without it, objects have no class."},
    {DAEMON(SECTION_CLASSIFIER, "provider", classifier.provider), OPTION_CHOICE,
     CHOICES(provider_names), .initial = "auto",
     .help = "Where the model runs. `auto` takes the first of these that ONNX Runtime offers."},
    {DAEMON(SECTION_CLASSIFIER, "workers", classifier.workers), OPTION_INTEGER, OPTION_AUTO,
     RANGE(1, CLASSIFIER_MAX_WORKERS), .initial = "auto",
     .help = "How many looks run at once. `auto` is half the cores, up to 8."},

    {DAEMON(SECTION_MQTT, "url", mqtt.url), OPTION_URL, CHOICES(mqtt_schemes),
     .help = "The broker. Without it, MQTT is off."},
    {DAEMON(SECTION_MQTT, "username", mqtt.username), OPTION_TEXT, .help = "The broker's login."},
    {DAEMON(SECTION_MQTT, "password", mqtt.password), OPTION_SECRET, .help = "Its password."},
    {DAEMON(SECTION_MQTT, "password_file", mqtt.password), OPTION_SECRET_FILE,
     .help = "A file that holds the password."},
    {DAEMON(SECTION_MQTT, "ca_file", mqtt.ca_file), OPTION_PATH,
     .help = "PEM authorities for `mqtts://`, in place of the system's."},
    {DAEMON(SECTION_MQTT, "client_id", mqtt.client_id), OPTION_TOPIC, .initial = "vigil",
     .help = "Must differ between daemons on one broker."},
    {DAEMON(SECTION_MQTT, "topic_prefix", mqtt.topic_prefix), OPTION_TOPIC, .initial = "vigil",
     .help = "The start of every topic."},
    {DAEMON(SECTION_MQTT, "discovery", mqtt.discovery), OPTION_SWITCH, .initial = "on",
     .help = "Announce cameras and zones to Home Assistant."},
    {DAEMON(SECTION_MQTT, "discovery_prefix", mqtt.discovery_prefix), OPTION_TOPIC,
     .initial = "homeassistant", .help = "Where Home Assistant looks for announcements."},

    {TARGET(IN_WEBHOOK, "url", url), OPTION_URL, CHOICES(web_schemes),
     .help = "Receives events as POST requests. Required, but a `[webhook]` with no name is off without it."},
    {TARGET(IN_WEBHOOK, "format", format), OPTION_CHOICE, CHOICES(formats), .initial = "json",
     .help = "The event as JSON, a message for an ntfy topic, or your own `template`."},
    {TARGET(IN_WEBHOOK, "template", template), OPTION_TEMPLATE,
     .help = "A file with the request's body, in which `{{title}}` and the like stand for values."},
    {TARGET(IN_WEBHOOK, "content_type", content_type), OPTION_TEXT,
     .help = "The template's type, such as `application/json`. It decides how values are escaped."},
    {TARGET(IN_WEBHOOK, "header", headers), OPTION_HEADER,
     .help = "One more HTTP header. May be repeated."},
    {TARGET(IN_WEBHOOK, "header_file", headers), OPTION_HEADER_FILE,
     .help = "A file that holds one such header. May be repeated."},
    {TARGET(IN_WEBHOOK, "secret", secret), OPTION_SECRET,
     .help = "The key that signs each request."},
    {TARGET(IN_WEBHOOK, "secret_file", secret), OPTION_SECRET_FILE,
     .help = "A file that holds the key."},

    {TARGET(IN_EMAIL, "url", url), OPTION_URL, CHOICES(mail_schemes),
     .help = "The mail server; required. Usually `smtp://HOST:587` or `smtps://HOST:465`."},
    {TARGET(IN_EMAIL, "from", from), OPTION_MAILBOXES, .help = "The one sender; required."},
    {TARGET(IN_EMAIL, "to", to), OPTION_MAILBOXES, .help = "The recipients; required."},
    {TARGET(IN_EMAIL, "username", username), OPTION_TEXT, .help = "The server's login."},
    {TARGET(IN_EMAIL, "password", password), OPTION_SECRET, .help = "Its password."},
    {TARGET(IN_EMAIL, "password_file", password), OPTION_SECRET_FILE,
     .help = "A file that holds the password."},
    {TARGET(IN_EMAIL, "starttls", starttls), OPTION_CHOICE, CHOICES(starttls_choices),
     .initial = "auto",
     .help = "Whether `smtp://` must change to TLS. `auto` insists unless the server is on loopback."},

    {TARGET(IN_TARGETS, "ca_file", ca_file), OPTION_PATH,
     .help = "PEM authorities for the server's certificate, in place of the system's."},
    {TARGET(IN_TARGETS, "picture", picture), OPTION_SWITCH, .initial = "on",
     .help = "Attach the event's snapshot, in every format but `json`."},
    {TARGET(IN_TARGETS, "send", filter.send), OPTION_CHOICE, CHOICES(send_choices),
     .initial = "auto",
     .help = "One message per visit, per event, or per start and end. `auto` is `visits` for ntfy and mail, and otherwise `all`."},
    {TARGET(IN_TARGETS, "cameras", filter.cameras), OPTION_PATTERNS,
     .help = "Only events of these cameras."},
    {TARGET(IN_TARGETS, "rules", filter.rules), OPTION_PATTERNS,
     .help = "Only events of these zones and lines."},
    {TARGET(IN_TARGETS, "types", filter.types), OPTION_SET, CHOICES(event_type_names), .all = "any",
     .initial = "any", .help = "Only events of these types."},
    {TARGET(IN_TARGETS, "classes", filter.classes), OPTION_SET, CHOICES(class_names), .all = "any",
     .initial = "any", .help = "Only events with such an object. Without a working classifier, all."},
    {TARGET(IN_TARGETS, "schedule", filter.schedule), OPTION_SCHEDULE, .initial = "always",
     .help = "Only events that start then, in local time."},
    {TARGET(IN_TARGETS, "armed", filter.armed), OPTION_SET, CHOICES(arming_mode_names),
     .all = "always", .initial = "home, away, night", .help = "Only events that start in these modes."},
    {TARGET(IN_TARGETS, "cooldown", filter.cooldown_s), OPTION_DURATION, OPTION_OFF, RANGE(1, DAY),
     .initial = "off",
     .help = "After a message, a camera reports only more serious events for this long."},

    {CAMERA("url", url), OPTION_URL, OPTION_SOURCE | OPTION_OR_FILE, CHOICES(camera_schemes),
     .help = "The stream; required. A file loops in real time."},
    {CAMERA("username", username), OPTION_TEXT, OPTION_SOURCE, .help = "The camera's login."},
    {CAMERA("password", password), OPTION_SECRET, OPTION_SOURCE, .help = "Its password."},
    {CAMERA("password_file", password), OPTION_SECRET_FILE, OPTION_SOURCE,
     .help = "A file that holds the password."},
    {CAMERA("name", display_name), OPTION_LABEL,
     .help = "What the page, alerts and Home Assistant call it. Addresses and topics keep the file's name."},
    {CAMERA("enabled", enabled), OPTION_SWITCH, .initial = "on",
     .help = "A camera that is off stays listed, but is not connected."},
    {CAMERA("transport", transport), OPTION_CHOICE, OPTION_SOURCE, CHOICES(transports),
     .initial = "tcp", .help = "How RTSP carries video. UDP loses packets on a busy network."},
    {CAMERA("tls_verify", tls_verify), OPTION_SWITCH, OPTION_SOURCE, .initial = "on",
     .help = "Check the camera's certificate. When off, an impostor can get the password."},
    {CAMERA("ca_file", ca_file), OPTION_PATH, OPTION_SOURCE,
     .help = "PEM authorities for the camera's certificate, in place of the system's."},
    {CAMERA("decoder", decoder), OPTION_CHOICE, OPTION_SOURCE, CHOICES(decoders),
     .initial = "auto", .help = "`auto` takes NVDEC while it has room, then software."},
    {CAMERA("decode", decode), OPTION_CHOICE, OPTION_SOURCE, CHOICES(decode_modes),
     .initial = "always",
     .help = "`on_activity` decodes only the keyframes of a quiet camera. It can miss something small and brief."},
    {CAMERA("gpu", gpu), OPTION_INTEGER, OPTION_SOURCE | OPTION_AUTO, RANGE(0, 63),
     .initial = "auto", .help = "Pins the camera to one GPU. `auto` places it by load."},
    {CAMERA("analysis_height", analysis_height), OPTION_INTEGER, RANGE(32, 4320),
     .initial = "720", .help = "Taller pictures are scaled down to this. None is scaled up."},
    {CAMERA("sensitivity", sensitivity), OPTION_NUMBER, RANGE(1, 10), .initial = "5",
     .help = "Higher finds smaller and fainter objects."},
    {CAMERA("color", color), OPTION_SWITCH, .initial = "on",
     .help = "Model colour as well as brightness. Grey is faster and misses more."},
    {CAMERA("modes", modes), OPTION_INTEGER, RANGE(1, 8), .initial = "3",
     .help = "How many appearances each pixel's background may have."},
    {CAMERA("memory", memory_s), OPTION_DURATION, RANGE(1, HOUR), .initial = "60s",
     .help = "How far back the background remembers. An object that stands still joins it after five times as long."},
    {CAMERA("pixel_aspect", pixel_aspect), OPTION_NUMBER, OPTION_AUTO, RANGE(0.25, 4),
     .initial = "auto",
     .help = "For classes: a pixel's true width over its height; 2 if people look half as wide as they are."},
    {CAMERA("event_hold", event_hold_s), OPTION_DURATION, RANGE(0, HOUR), .initial = "5s",
     .help = "A motion event ends after this long without motion."},
    {CAMERA("event_max_length", event_max_length_s), OPTION_DURATION, RANGE(1, DAY),
     .initial = "10min", .help = "A longer event is ended, and a new one continues it."},
    {CAMERA("motion", motion), OPTION_SWITCH, .initial = "on",
     .help = "Raise `motion` events for the whole picture. Zones and lines work either way."},
    {CAMERA("tamper", tamper), OPTION_SWITCH, .initial = "on",
     .help = "Report a covered, defocused, moved or frozen camera."},
    {CAMERA("clips", clips), OPTION_SWITCH, .initial = "on", .help = "Store video of each event."},
    {CAMERA("pre_roll", pre_roll_s), OPTION_DURATION, RANGE(0, MINUTE), .initial = "5s",
     .help = "How long before its event a clip starts."},
    {CAMERA("keep", keep_s), OPTION_DURATION, OPTION_NEEDS_UNIT | OPTION_AUTO,
     RANGE(1, 36500.0 * DAY), .initial = "auto",
     .help = "How long this camera's history is kept. `auto` follows `[storage]`."},
    {CAMERA("stereo", stereo), OPTION_CHOICE, CHOICES(stereo_layouts), .initial = "off",
     .help = "The picture holds a rectified pair. Motion analysis uses the left view."},
    {CAMERA("focal_length", focal_length), OPTION_NUMBER, OPTION_OFF, RANGE(0.05, 50),
     .initial = "off",
     .help = "For distances: the focal length in pixels, divided by the width of one view."},
    {CAMERA("baseline", baseline_m), OPTION_LENGTH, OPTION_OFF, RANGE(0.001, 10),
     .initial = "off", .help = "For distances: how far apart the two lenses are."},
    {CAMERA("disparities", disparities), OPTION_INTEGER, RANGE(8, 256), .initial = "64",
     .help = "How many shifts between the views are tried. Near objects need more."},

    {RULE(IN_RULES, "points", shape), OPTION_POINTS,
     .help = "Required: the two ends of a line, or the corners of an area in order."},
    {RULE(IN_ZONE, "motion", motion), OPTION_SWITCH, .initial = "on",
     .help = "Raise `motion` events for this zone."},
    {RULE(IN_ZONE, "enter", enter), OPTION_SWITCH, .initial = "off",
     .help = "Raise `enter` for each object that comes into the zone."},
    {RULE(IN_ZONE, "direction", heading), OPTION_CHOICE, CHOICES(headings), .initial = "any",
     .help = "Only movement this way on the screen raises `motion` and `enter`."},
    {RULE(IN_ZONE, "direction_tolerance", heading_tolerance_degrees), OPTION_NUMBER,
     RANGE(5, 175), .initial = "60", .help = "Degrees to either side of `direction`."},
    {RULE(IN_ZONE, "flow", flow), OPTION_SWITCH, .initial = "off",
     .help = "Measure dense flow in the zone, and judge `direction` by it. For crowds."},
    {RULE(IN_ZONE, "loiter", loiter_s), OPTION_DURATION, OPTION_OFF, RANGE(0.1, DAY),
     .initial = "off", .when_on = "30s",
     .help = "Raise `loiter` when an object has been in the zone this long."},
    {RULE(IN_ZONE, "object_left", object_left_s), OPTION_DURATION, OPTION_OFF, RANGE(0.1, DAY),
     .initial = "off", .when_on = "10s",
     .help = "Raise `object_left` when something put down has lain this long."},
    {RULE(IN_ZONE, "object_removed", object_removed_s), OPTION_DURATION, OPTION_OFF,
     RANGE(0.1, DAY), .initial = "off", .when_on = "5s",
     .help = "Raise `object_removed` when something has been gone this long."},
    {RULE(IN_LINE, "direction", crossing), OPTION_CHOICE, CHOICES(line_directions),
     .initial = "both", .help = "Which crossings count, looking from the first point to the second."},
    {RULE(IN_ZONE | IN_LINE, "classes", classes), OPTION_SET, CHOICES(class_names), .all = "any", .initial = "any",
     .help = "Leave out objects of other classes. Include `unknown`: networks miss people in infrared and from above."},
    {RULE(IN_ZONE | IN_LINE, "min_size", min_size), OPTION_SHARE, .initial = "0",
     .help = "Leave out objects whose box covers less of the picture's area."},
    {RULE(IN_ZONE | IN_LINE, "max_size", max_size), OPTION_SHARE, .initial = "1",
     .help = "Leave out objects whose box covers more."},
    {RULE(IN_ZONE | IN_LINE, "min_distance", min_distance_m), OPTION_LENGTH, OPTION_OFF,
     RANGE(0.01, 10000), .initial = "off", .help = "Stereo: leave out nearer objects."},
    {RULE(IN_ZONE | IN_LINE, "max_distance", max_distance_m), OPTION_LENGTH, OPTION_OFF,
     RANGE(0.01, 10000), .initial = "off", .help = "Stereo: leave out farther objects."},
    {RULE(IN_ZONE | IN_LINE, "schedule", schedule), OPTION_SCHEDULE, .initial = "always",
     .help = "When the rule raises events, in local time."},
    {0},
};
// clang-format on

_Static_assert(COUNT_OF(config_options) <= OPTIONS_MAX, "raise OPTIONS_MAX");
