/* The retained topics of one connection: the mode, each camera's states, and Home Assistant's
 * discovery. What should be on the broker is worked out anew each time, and only the differences
 * are sent. */
#pragma once

#include "daemon/notify/outlet.h"

#include <jansson.h>
#include <mosquitto.h>

enum {
    TOPIC_SIZE = 1024
};

struct mqtt_topics {
    struct mosquitto *client;
    const struct mqtt_settings *settings;
    struct outlet *outlet;
    char availability[TOPIC_SIZE], mode_state[TOPIC_SIZE], mode_command[TOPIC_SIZE];
    char node[NAME_SIZE];    /* the level that marks this daemon's discovery topics */
    json_t *retained;        /* topic -> the state or the device's name that was sent */
    json_t *wanted, *active; /* only while publishing */
    bool refusal_noted;
};

/* `settings` and `outlet` must outlive it. It needs a `client` before it publishes. */
void mqtt_topics_init(struct mqtt_topics *topics, const struct mqtt_settings *settings,
                      struct outlet *outlet);
void mqtt_topics_free(struct mqtt_topics *topics);

/* Sends what has changed, or with `everything` all of it, and clears the topics of cameras and
 * zones that are gone. False when out of memory. */
bool mqtt_topics_publish(struct mqtt_topics *topics, bool everything);

/* Takes a retained discovery message of this node. If an earlier run left it there for a camera or
 * zone that is gone, clears it. */
void mqtt_topics_clear_stale(struct mqtt_topics *topics, const struct mosquitto_message *message);

/* Copies the CAMERA of "PREFIX/CAMERA/..."; false for any other topic. */
bool mqtt_topics_camera(const struct mqtt_topics *topics, const char *topic, char out[NAME_SIZE]);

/* These give a camera's topic. False when it has none: the camera is gone, or the option is off.
 * An event that started before the camera's privacy areas has none for its picture. */
bool mqtt_topics_picture(const struct mqtt_topics *topics, const char *camera, double start_time,
                         char out[TOPIC_SIZE]);
bool mqtt_topics_event(const struct mqtt_topics *topics, const char *camera, char out[TOPIC_SIZE]);

/* Logs, once a connection, that the broker did not take something other than an event. */
void mqtt_topics_note_refusal(struct mqtt_topics *topics, const char *reason);
