#include "daemon/notify/mqtt_topics.h"

#include "api/json/values.h"
#include "daemon/log.h"

#include <libavutil/avstring.h>

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A state topic, and how Home Assistant shows it. */
struct entity {
    const char *path; /* after PREFIX/CAMERA/ */
    const char *component, *label, *device_class;
    bool needs_picture; /* unavailable while the camera is not online */
};

static const struct entity MOTION = {"motion", "binary_sensor", "Motion", "motion", true};
static const struct entity TAMPER = {"tamper", "binary_sensor", "Tamper", "tamper", true};
static const struct entity STATUS = {"status", "sensor", "Status", NULL, false};
static const struct entity ENABLED = {"enabled/state", "switch", "Enabled", NULL, false};
static const struct entity PICTURE = {"snapshot", "image", "Last picture", NULL, false};
static const struct entity EVENT = {"event", "event", "Event", NULL, false};
static const struct entity CLASSES[CLASS_COUNT] = {
    [CLASS_PERSON] = {"person", "binary_sensor", "Person", "occupancy", true},
    [CLASS_VEHICLE] = {"vehicle", "binary_sensor", "Vehicle", "occupancy", true},
    [CLASS_ANIMAL] = {"animal", "binary_sensor", "Animal", "occupancy", true},
};

static const char MODE_COMPONENT[] = "alarm_control_panel";

/* What is the daemon's own has a level for its shard. */
static void daemon_topic(const struct mqtt_topics *topics, int shard_index, const char *path,
                         char out[TOPIC_SIZE])
{
    if (topics->outlet->shard.count)
        snprintf(out, TOPIC_SIZE, "%s/shard-%d/%s", topics->settings->topic_prefix, shard_index,
                 path);
    else
        snprintf(out, TOPIC_SIZE, "%s/%s", topics->settings->topic_prefix, path);
}

void mqtt_topics_init(struct mqtt_topics *topics, const struct mqtt_settings *settings,
                      struct outlet *outlet)
{
    *topics = (struct mqtt_topics){.settings = settings, .outlet = outlet};
    daemon_topic(topics, outlet->shard.index, "available", topics->availability);
    daemon_topic(topics, outlet->shard.index, "mode/state", topics->mode_state);
    snprintf(topics->mode_command, TOPIC_SIZE, "%s/mode/set", settings->topic_prefix);
    /* Without the shard, so that a camera keeps its entities when it moves to another. */
    for (int i = 0; settings->client_id[i]; i++) {
        char letter = settings->client_id[i];
        topics->node[i] = isalnum((unsigned char)letter) || letter == '-' ? letter : '_';
    }
}

void mqtt_topics_free(struct mqtt_topics *topics)
{
    json_decref(topics->retained);
    topics->retained = NULL;
}

static void camera_topic(const struct mqtt_topics *topics, const char *camera, const char *path,
                         char out[TOPIC_SIZE])
{
    snprintf(out, TOPIC_SIZE, "%s/%s/%s", topics->settings->topic_prefix, camera, path);
}

bool mqtt_topics_camera(const struct mqtt_topics *topics, const char *topic, char out[NAME_SIZE])
{
    const char *rest;
    if (!topic || !av_strstart(topic, topics->settings->topic_prefix, &rest) || *rest++ != '/')
        return false;
    size_t length = strcspn(rest, "/");
    snprintf(out, NAME_SIZE, "%.*s", (int)length, rest);
    return length < NAME_SIZE && rest[length] == '/';
}

bool mqtt_topics_picture(const struct mqtt_topics *topics, const char *camera, double start_time,
                         char out[TOPIC_SIZE])
{
    camera_topic(topics, camera, PICTURE.path, out);
    const char *since = json_string_value(json_object_get(topics->retained, out));
    return since && start_time >= strtod(since, NULL);
}

bool mqtt_topics_event(const struct mqtt_topics *topics, const char *camera, char out[TOPIC_SIZE])
{
    camera_topic(topics, camera, EVENT.path, out);
    return topics->settings->discovery;
}

void mqtt_topics_note_refusal(struct mqtt_topics *topics, const char *reason)
{
    if (!topics->refusal_noted)
        log_warning("mqtt: the broker does not take all of vigil's topics (%s)", reason);
    topics->refusal_noted = true;
}

/* Quality of service 0 is enough, because a new connection sends everything again. */
static void send_retained(struct mqtt_topics *topics, const char *topic, const char *payload)
{
    mosquitto_publish(topics->client, NULL, topic, (int)strlen(payload), payload, 0, true);
}

/* Underscores in the camera's name are doubled, or camera "a" with zone "b_motion" would have the
 * same id as the motion of camera "a_zone_b". */
static void make_object_id(const char *camera, const char *path, char out[TOPIC_SIZE])
{
    for (; *camera; camera++) {
        *out++ = *camera;
        if (*camera == '_')
            *out++ = '_';
    }
    for (*out++ = '_'; *path; path++)
        *out++ = *path == '/' ? '_' : *path;
    *out = '\0';
}

/* What every discovery message has. `device` tells the devices of one node apart. */
static json_t *describe(const struct mqtt_topics *topics, const char *object_id, const char *label,
                        const char *device, const char *device_name)
{
    return json_pack("{ss ss++ s[{ss}] ss s{s[s++] ss ss ss} s{ss ss}}", "name", label, "unique_id",
                     topics->node, "/", object_id, "availability", "topic", topics->availability,
                     "availability_mode", "all", "device", "identifiers", topics->node, "/", device,
                     "name", device_name, "manufacturer", "vigil", "sw_version", VIGIL_VERSION,
                     "origin", "name", "vigil", "sw_version", VIGIL_VERSION);
}

static json_t *describe_entity(const struct mqtt_topics *topics, const struct camera_status *camera,
                               const struct entity *entity, const char *object_id)
{
    json_t *json = describe(topics, object_id, entity->label, camera->name, camera->display_name);
    char topic[TOPIC_SIZE];
    camera_topic(topics, camera->name, entity->path, topic);
    json_put(&json, entity == &PICTURE ? "image_topic" : "state_topic", json_string(topic));
    if (entity->device_class)
        json_put(&json, "device_class", json_string(entity->device_class));
    if (entity->needs_picture) {
        json_t *availability = json_copy(json_object_get(json, "availability"));
        camera_topic(topics, camera->name, STATUS.path, topic);
        json_push(&availability, json_pack("{ss ss}", "topic", topic, "value_template",
                                           "{{ 'online' if value == 'online' else 'offline' }}"));
        json_put(&json, "availability", availability);
    }
    camera_topic(topics, camera->name, "enabled/set", topic);
    if (entity == &ENABLED)
        json_put(&json, "command_topic", json_string(topic));
    if (entity == &STATUS)
        json_put(&json, "entity_category", json_string("diagnostic"));
    if (entity == &EVENT) {
        json_t *types = json_array();
        for (int type = 0; type < EVENT_TYPE_COUNT; type++)
            json_push(&types, json_string(event_type_names[type]));
        json_put(&json, "event_types", types);
    }
    return json;
}

/* Home Assistant's alarm panel has the same four modes. */
static json_t *describe_mode(const struct mqtt_topics *topics, const char *object_id,
                             const char *device_name)
{
    /* No camera's name has a '/'. */
    char device[NAME_SIZE + 1];
    snprintf(device, sizeof device, "/%s", object_id);
    json_t *json = describe(topics, object_id, "Mode", device, device_name);
    json_t *panel =
        json_pack("{ss ss ss ss ss ss ss s[sss] sb}", "state_topic", topics->mode_state,
                  "command_topic", topics->mode_command, "value_template",
                  "{{ 'armed_' ~ value if value in ('home', 'away', 'night') else value }}",
                  "payload_disarm", arming_mode_names[MODE_DISARMED], "payload_arm_home",
                  arming_mode_names[MODE_HOME], "payload_arm_away", arming_mode_names[MODE_AWAY],
                  "payload_arm_night", arming_mode_names[MODE_NIGHT], "supported_features",
                  "arm_home", "arm_away", "arm_night", "code_arm_required", false);
    if (json_object_update_new(json, panel) == 0)
        return json;
    json_decref(json);
    return NULL;
}

/* Notes that the topic should stay, and returns whether `value` is news for it. */
static bool keep(struct mqtt_topics *topics, const char *topic, const char *value, bool everything)
{
    const char *sent = json_string_value(json_object_get(topics->retained, topic));
    json_put(&topics->wanted, topic, json_string(value));
    return everything || !sent || strcmp(sent, value) != 0;
}

/* A discovery message depends on its topic and its device's name alone, so it is built only when
 * this says that it has to be sent. */
static bool must_announce(struct mqtt_topics *topics, const char *component, const char *object_id,
                          const char *device_name, bool everything, char topic[TOPIC_SIZE])
{
    snprintf(topic, TOPIC_SIZE, "%s/%s/%s/%s/config", topics->settings->discovery_prefix, component,
             topics->node, object_id);
    return topics->settings->discovery && keep(topics, topic, device_name, everything);
}

/* Takes over `json`. */
static bool send_json(struct mqtt_topics *topics, const char *topic, json_t *json)
{
    char *payload = json_print(json);
    if (!payload)
        return false;
    send_retained(topics, topic, payload);
    free(payload);
    return true;
}

static bool announce(struct mqtt_topics *topics, const struct camera_status *camera,
                     const struct entity *entity, bool everything)
{
    char object_id[TOPIC_SIZE], topic[TOPIC_SIZE];
    make_object_id(camera->name, entity->path, object_id);
    return !must_announce(topics, entity->component, object_id, camera->display_name, everything,
                          topic) ||
           send_json(topics, topic, describe_entity(topics, camera, entity, object_id));
}

/* With a NULL `state`, it is ON while an event of that topic is open. */
static bool publish_entity(struct mqtt_topics *topics, const struct camera_status *camera,
                           const struct entity *entity, const char *state, bool everything)
{
    if (!announce(topics, camera, entity, everything))
        return false;
    char topic[TOPIC_SIZE];
    camera_topic(topics, camera->name, entity->path, topic);
    if (!state)
        state = json_object_get(topics->active, topic) ? "ON" : "OFF";
    if (keep(topics, topic, state, everything))
        send_retained(topics, topic, state);
    return true;
}

/* The picture itself comes with an event. Keeping its topic has it cleared with the camera, and
 * what is kept is the time before which pictures may show a privacy area. */
static bool offer_picture(struct mqtt_topics *topics, const struct camera_status *camera,
                          bool everything)
{
    char topic[TOPIC_SIZE];
    camera_topic(topics, camera->name, PICTURE.path, topic);
    char since[32];
    snprintf(since, sizeof since, "%.3f", camera->privacy_since);
    /* With the quality of service of the pictures, so that it overtakes none. */
    if (keep(topics, topic, since, false) && camera->privacy)
        mosquitto_publish(topics->client, NULL, topic, 0, "", 1, true);
    return announce(topics, camera, &PICTURE, everything);
}

static bool publish_mode(struct mqtt_topics *topics, bool everything)
{
    struct shard shard = topics->outlet->shard;
    char object_id[NAME_SIZE] = "mode", device_name[2 * NAME_SIZE], topic[TOPIC_SIZE];
    av_strlcpy(device_name, topics->settings->client_id, sizeof device_name);
    if (shard.count) {
        av_strlcatf(object_id, sizeof object_id, "-%d", shard.index);
        av_strlcatf(device_name, sizeof device_name, " shard %d", shard.index);
    }
    if (must_announce(topics, MODE_COMPONENT, object_id, device_name, everything, topic) &&
        !send_json(topics, topic, describe_mode(topics, object_id, device_name)))
        return false;
    const char *mode = arming_mode_names[store_mode(topics->outlet->store)];
    if (keep(topics, topics->mode_state, mode, everything))
        send_retained(topics, topics->mode_state, mode);
    return true;
}

static bool publish_camera(struct mqtt_topics *topics, const struct camera_status *camera,
                           bool everything)
{
    struct rule *rules = NULL;
    int count = 0;
    struct error error;
    bool ok = supervisor_rules(topics->outlet->supervisor, camera->name, &rules, &count, &error) ||
              error.kind != ERROR_UNAVAILABLE;
    ok = ok &&
         publish_entity(topics, camera, &STATUS, camera_state_names[camera->state], everything) &&
         publish_entity(topics, camera, &ENABLED, camera->state == CAMERA_DISABLED ? "OFF" : "ON",
                        everything) &&
         (!camera->reports_motion || publish_entity(topics, camera, &MOTION, NULL, everything)) &&
         announce(topics, camera, &EVENT, everything) &&
         (!topics->settings->pictures || offer_picture(topics, camera, everything)) &&
         publish_entity(topics, camera, &TAMPER, NULL, everything);
    for (int class = CLASS_PERSON; ok && camera->has_model && class < CLASS_COUNT; class ++)
        ok = publish_entity(topics, camera, &CLASSES[class],
                            camera->classes >> class & 1 ? "ON" : "OFF", everything);
    for (int i = 0; ok && i < count; i++) {
        char path[TOPIC_SIZE];
        snprintf(path, sizeof path, "zone/%s", rules[i].name);
        struct entity zone = {path, MOTION.component, rules[i].name, MOTION.device_class, true};
        if (rules[i].kind == RULE_ZONE && rules[i].motion)
            ok = publish_entity(topics, camera, &zone, NULL, everything);
    }
    free(rules);
    return ok;
}

/* Adds the event's state topic to those that are ON. */
static void note_active(void *context, const struct event *event)
{
    struct mqtt_topics *topics = context;
    char path[TOPIC_SIZE], topic[TOPIC_SIZE];
    if (event->type == EVENT_MOTION && event->rule[0])
        snprintf(path, sizeof path, "zone/%s", event->rule);
    else
        snprintf(path, sizeof path, "%s", event_type_names[event->type]);
    camera_topic(topics, event->camera, path, topic);
    json_put(&topics->active, topic, json_true());
}

/* Undoes make_object_id(), for the camera's name in a discovery topic. */
static bool announced_camera(const char *topic, char out[NAME_SIZE])
{
    const char *end = strrchr(topic, '/'), *at = memrchr(topic, '/', end - topic);
    if (!at || strcmp(end, "/config") != 0)
        return false;
    int length = 0;
    for (at++; at < end && length < NAME_SIZE - 1 && (*at != '_' || *++at == '_'); at++)
        out[length++] = *at;
    out[length] = '\0';
    return true;
}

static bool is_elsewhere(const struct mqtt_topics *topics, const char *camera)
{
    struct camera_place place;
    roster_place(topics->outlet->roster, camera, &place);
    return place.elsewhere;
}

/* The topics of a camera that has moved are now its new shard's. */
static void withdraw(struct mqtt_topics *topics, const char *topic)
{
    char camera[NAME_SIZE];
    bool of_camera = announced_camera(topic, camera) || mqtt_topics_camera(topics, topic, camera);
    if (!of_camera || !is_elsewhere(topics, camera))
        send_retained(topics, topic, "");
}

bool mqtt_topics_publish(struct mqtt_topics *topics, bool everything)
{
    struct camera_status *cameras = NULL;
    int count = 0;
    topics->wanted = json_object();
    topics->active = json_object();
    supervisor_visit_events(topics->outlet->supervisor, note_active, topics);
    bool ok = topics->active && publish_mode(topics, everything) &&
              supervisor_list(topics->outlet->supervisor, &cameras, &count, NULL);
    for (int i = 0; ok && i < count; i++)
        ok = is_elsewhere(topics, cameras[i].name) ||
             publish_camera(topics, &cameras[i], everything);
    free(cameras);
    json_decref(topics->active);
    ok = ok && topics->wanted;

    json_t *old = topics->retained;
    for (void *item = json_object_iter(old); ok && item; item = json_object_iter_next(old, item)) {
        if (!json_object_get(topics->wanted, json_object_iter_key(item)))
            withdraw(topics, json_object_iter_key(item));
    }
    json_decref(old);
    topics->retained = topics->wanted;
    return ok;
}

/* Another shard answers for its own cameras, and a broken file only hides its zones. */
static bool entity_is_gone(const struct mqtt_topics *topics, const char *state_topic)
{
    char name[NAME_SIZE];
    struct camera_status camera;
    return mqtt_topics_camera(topics, state_topic, name) &&
           roster_takes(topics->outlet->roster, name) &&
           !(supervisor_camera_status(topics->outlet->supervisor, name, &camera, NULL) &&
             camera.config_error[0]);
}

static bool shard_is_gone(const struct mqtt_topics *topics, const char *mode_state)
{
    char topic[TOPIC_SIZE];
    for (int i = 0; i < topics->outlet->shard.count; i++) {
        daemon_topic(topics, i, "mode/state", topic);
        if (strcmp(topic, mode_state) == 0)
            return false;
    }
    return mqtt_topics_camera(topics, mode_state, topic);
}

void mqtt_topics_clear_stale(struct mqtt_topics *topics, const struct mosquitto_message *message)
{
    if (json_object_get(topics->retained, message->topic))
        return;
    json_t *json = json_loadb(message->payload, (size_t)message->payloadlen, 0, NULL);
    const char *state_topic = json_string_value(json_object_get(json, "state_topic"));
    if (!state_topic)
        state_topic = json_string_value(json_object_get(json, "image_topic"));
    bool is_mode = json_object_get(json, "payload_disarm");
    if (state_topic &&
        (is_mode ? shard_is_gone(topics, state_topic) : entity_is_gone(topics, state_topic))) {
        send_retained(topics, message->topic, "");
        if (!json_object_get(topics->retained, state_topic))
            send_retained(topics, state_topic, "");
    }
    json_decref(json);
}
