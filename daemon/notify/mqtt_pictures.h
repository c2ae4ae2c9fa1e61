/* Each camera's last picture, retained: the snapshot of the newest event that was announced. */
#pragma once

#include "daemon/notify/mqtt_topics.h"

/* Starts zeroed, and outlives connections. */
struct mqtt_pictures {
    json_t *shown; /* camera -> [the event's id, the picture's checksum] */
    json_t *due;   /* those of them that this connection has yet to send */
};

void mqtt_pictures_free(struct mqtt_pictures *pictures);

/* Sends the event's snapshot, unless the broker has that or a newer event's. */
void mqtt_pictures_show(struct mqtt_pictures *pictures, struct mqtt_topics *topics,
                        const struct event *event);

/* A broker that restarted may have lost them. Call the first for a new connection. The second sends
 * one picture, so that a thousand of them do not hold up an event. */
void mqtt_pictures_reconnect(struct mqtt_pictures *pictures);
void mqtt_pictures_catch_up(struct mqtt_pictures *pictures, struct mqtt_topics *topics);
