/* The event log on one connection. Each entry goes to PREFIX/events, after its picture and its
 * message for Home Assistant, and counts as delivered once the broker has accepted it there. */
#pragma once

#include "daemon/notify/channel.h"
#include "daemon/notify/mqtt_pictures.h"

enum {
    MQTT_EVENTS_IN_FLIGHT = 16
};

/* Set the first three, and zero the rest. */
struct mqtt_events {
    struct channel *channel;
    struct mqtt_topics *topics;
    struct mqtt_pictures *pictures;

    /* The broker answers in order: `answered` of the `sent` entries so far. */
    int sent, answered;
    int message_ids[MQTT_EVENTS_IN_FLIGHT];
    int64_t sequences[MQTT_EVENTS_IN_FLIGHT];
    int64_t last_shown; /* the entry whose picture and message for Home Assistant went last */
    bool held;          /* one of those was refused, so the rest do not count */
    int refusals;       /* in a row */
    double retry_due_s;
};

/* Sends the next entries, once the last ones are answered. Returns a libmosquitto result. */
int mqtt_events_publish(struct mqtt_events *events);

/* Takes the broker's answer, an MQTT 5 reason code. False when `id` is not one of the entries. */
bool mqtt_events_answer(struct mqtt_events *events, int id, int reason);

static inline bool mqtt_events_idle(const struct mqtt_events *events)
{
    return events->answered == events->sent;
}
