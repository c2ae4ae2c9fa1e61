/* Each camera's last picture, retained: the snapshot of the newest event that was announced. */
#pragma once

#include "daemon/notify/mqtt_topics.h"

/* Starts zeroed, and outlives connections. */
struct mqtt_pictures {
    json_t *shown;       /* camera -> [the event's id, the picture's checksum, the event's start] */
    json_t *due;         /* those of them that this connection has yet to send */
    int awaited_id;      /* of the last picture that was sent, until the broker answers; else 0 */
    size_t awaited_size; /* its bytes */
    size_t refused_size; /* 0, or the bytes from which pictures are held back */
};

void mqtt_pictures_free(struct mqtt_pictures *pictures);

/* Sends the event's snapshot, unless the broker has that or a newer event's. */
void mqtt_pictures_show(struct mqtt_pictures *pictures, struct mqtt_topics *topics,
                        const struct event *event);

/* A broker that restarted may have lost them. Call the first for a new connection. The second sends
 * one picture, so that a thousand of them do not hold up an event. */
void mqtt_pictures_reconnect(struct mqtt_pictures *pictures);
void mqtt_pictures_catch_up(struct mqtt_pictures *pictures, struct mqtt_topics *topics);

/* The broker has answered a message. */
void mqtt_pictures_answer(struct mqtt_pictures *pictures, int id);

/* The connection ended with a protocol error. Mosquitto answers a message over its
 * message_size_limit in a way that its own newer library takes for one, and sending the picture
 * again would break every connection. */
void mqtt_pictures_blame(struct mqtt_pictures *pictures);
