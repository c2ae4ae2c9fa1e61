#include "daemon/notify/mqtt_topics.h"

#include "api/json/values.h"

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
static const struct entity CLASSES[CLASS_COUNT] = {
    [CLASS_PERSON] = {"person", "binary_sensor", "Person", "occupancy", true},
    [CLASS_VEHICLE] = {"vehicle", "binary_sensor", "Vehicle", "occupancy", true},
    [CLASS_ANIMAL] = {"animal", "binary_sensor", "Animal", "occupancy", true},
};

void mqtt_topics_init(struct mqtt_topics *topics, const struct mqtt_settings *settings,
                      struct outlet *outlet)
{
    *topics = (struct mqtt_topics){.settings = settings, .outlet = outlet};
    if (outlet->shard.count)
        snprintf(topics->availability, TOPIC_SIZE, "%s/shard-%d/available", settings->topic_prefix,
                 outlet->shard.index);
    else
        snprintf(topics->availability, TOPIC_SIZE, "%s/available", settings->topic_prefix);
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

static char *describe(const struct mqtt_topics *topics, const char *camera,
                      const struct entity *entity, const char *object_id)
{
    char topic[TOPIC_SIZE];
    json_t *availability = json_pack("[{ss}]", "topic", topics->availability);
    camera_topic(topics, camera, STATUS.path, topic);
    if (entity->needs_picture)
        json_push(&availability, json_pack("{ss ss}", "topic", topic, "value_template",
                                           "{{ 'online' if value == 'online' else 'offline' }}"));
    camera_topic(topics, camera, entity->path, topic);
    json_t *json = json_pack(
        "{ss ss++ ss ss* so ss s{s[s++] ss ss ss} s{ss ss}}", "name", entity->label, "unique_id",
        topics->node, "/", object_id, "state_topic", topic, "device_class", entity->device_class,
        "availability", availability, "availability_mode", "all", "device", "identifiers",
        topics->node, "/", camera, "name", camera, "manufacturer", "vigil", "sw_version",
        VIGIL_VERSION, "origin", "name", "vigil", "sw_version", VIGIL_VERSION);
    camera_topic(topics, camera, "enabled/set", topic);
    if (entity == &ENABLED)
        json_put(&json, "command_topic", json_string(topic));
    if (entity == &STATUS)
        json_put(&json, "entity_category", json_string("diagnostic"));
    return json_print(json);
}

/* A discovery message depends on its topic alone, so it is built only when it has to be sent. */
static bool announce(struct mqtt_topics *topics, const char *camera, const struct entity *entity,
                     bool everything)
{
    char object_id[TOPIC_SIZE], topic[TOPIC_SIZE];
    make_object_id(camera, entity->path, object_id);
    snprintf(topic, sizeof topic, "%s/%s/%s/%s/config", topics->settings->discovery_prefix,
             entity->component, topics->node, object_id);
    if (everything || !json_object_get(topics->retained, topic)) {
        char *payload = describe(topics, camera, entity, object_id);
        if (!payload)
            return false;
        send_retained(topics, topic, payload);
        free(payload);
    }
    return json_object_set_new(topics->wanted, topic, json_true()) == 0;
}

/* With a NULL `state`, it is ON while an event of that topic is open. */
static bool publish_entity(struct mqtt_topics *topics, const char *camera,
                           const struct entity *entity, const char *state, bool everything)
{
    if (topics->settings->discovery && !announce(topics, camera, entity, everything))
        return false;
    char topic[TOPIC_SIZE];
    camera_topic(topics, camera, entity->path, topic);
    if (!state)
        state = json_object_get(topics->active, topic) ? "ON" : "OFF";
    const char *sent = json_string_value(json_object_get(topics->retained, topic));
    if (everything || !sent || strcmp(sent, state) != 0)
        send_retained(topics, topic, state);
    return json_object_set_new(topics->wanted, topic, json_string(state)) == 0;
}

static bool publish_camera(struct mqtt_topics *topics, const struct camera_status *camera,
                           bool everything)
{
    const char *name = camera->name;
    struct rule *rules = NULL;
    int count = 0;
    struct error error;
    bool ok = supervisor_rules(topics->outlet->supervisor, name, &rules, &count, &error) ||
              error.kind != ERROR_UNAVAILABLE;
    ok = ok &&
         publish_entity(topics, name, &STATUS, camera_state_names[camera->state], everything) &&
         publish_entity(topics, name, &ENABLED, camera->state == CAMERA_DISABLED ? "OFF" : "ON",
                        everything) &&
         publish_entity(topics, name, &MOTION, NULL, everything) &&
         publish_entity(topics, name, &TAMPER, NULL, everything);
    for (int class = CLASS_PERSON; ok && camera->has_model && class < CLASS_COUNT; class ++)
        ok = publish_entity(topics, name, &CLASSES[class],
                            camera->classes >> class & 1 ? "ON" : "OFF", everything);
    for (int i = 0; ok && i < count; i++) {
        char path[TOPIC_SIZE];
        snprintf(path, sizeof path, "zone/%s", rules[i].name);
        struct entity zone = {path, MOTION.component, rules[i].name, MOTION.device_class, true};
        if (rules[i].kind == RULE_ZONE && rules[i].motion)
            ok = publish_entity(topics, name, &zone, NULL, everything);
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

bool mqtt_topics_publish(struct mqtt_topics *topics, bool everything)
{
    struct camera_status *cameras = NULL;
    int count = 0;
    topics->wanted = json_object();
    topics->active = json_object();
    supervisor_visit_events(topics->outlet->supervisor, note_active, topics);
    bool ok = topics->wanted && topics->active &&
              supervisor_list(topics->outlet->supervisor, &cameras, &count, NULL);
    for (int i = 0; ok && i < count; i++)
        ok = publish_camera(topics, &cameras[i], everything);
    free(cameras);
    json_decref(topics->active);

    json_t *old = topics->retained;
    for (void *item = json_object_iter(old); ok && item; item = json_object_iter_next(old, item)) {
        if (!json_object_get(topics->wanted, json_object_iter_key(item)))
            send_retained(topics, json_object_iter_key(item), "");
    }
    json_decref(old);
    topics->retained = topics->wanted;
    return ok;
}

void mqtt_topics_clear_stale(struct mqtt_topics *topics, const struct mosquitto_message *message)
{
    if (json_object_get(topics->retained, message->topic))
        return;
    json_t *json = json_loadb(message->payload, (size_t)message->payloadlen, 0, NULL);
    const char *state_topic = json_string_value(json_object_get(json, "state_topic"));
    char name[NAME_SIZE];
    struct camera_status camera;
    /* Another shard answers for its own cameras, and a broken file only hides its zones. */
    if (mqtt_topics_camera(topics, state_topic, name) && shard_takes(topics->outlet->shard, name) &&
        !(supervisor_camera_status(topics->outlet->supervisor, name, &camera, NULL) &&
          camera.config_error[0])) {
        send_retained(topics, message->topic, "");
        if (!json_object_get(topics->retained, state_topic))
            send_retained(topics, state_topic, "");
    }
    json_decref(json);
}
