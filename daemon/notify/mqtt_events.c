#include "daemon/notify/mqtt_events.h"

#include "base/clock.h"
#include "config/values/values.h"
#include "daemon/log.h"

#include <mqtt_protocol.h>

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool awaits_picture(const struct mqtt_events *events, const struct log_entry *entry)
{
    return events->topics->settings->pictures && !entry->event.has_snapshot &&
           entry->event.type != EVENT_OFFLINE &&
           fabs(clock_wall_s() - entry->time) < SNAPSHOT_WAIT_S &&
           !channel_stopping(events->channel);
}

/* Takes over `json`. */
static int publish_json(const struct mqtt_events *events, const char *topic, json_t *json, int *id)
{
    char *text = json_print(json);
    int result = text ? mosquitto_publish(events->topics->client, id, topic, (int)strlen(text),
                                          text, 1, false)
                      : MOSQ_ERR_NOMEM;
    free(text);
    return result;
}

static int publish_entry(struct mqtt_events *events, const struct log_entry *entry, int *id)
{
    const struct channel *channel = events->channel;
    json_t *document =
        outlet_document(entry, channel->outlet->shard, channel->settings.http.public_url);
    char topic[TOPIC_SIZE];
    bool is_new = entry->sequence > events->last_shown;
    if (is_new) {
        events->last_shown = entry->sequence;
        mqtt_pictures_show(events->pictures, events->topics, &entry->event);
    }
    if (is_new && !entry->ended && mqtt_topics_event(events->topics, entry->event.camera, topic)) {
        json_t *copy = json_copy(document);
        json_put(&copy, "event_type", json_string(event_type_names[entry->event.type]));
        publish_json(events, topic, copy, NULL);
    }
    snprintf(topic, sizeof topic, "%s/events", channel->settings.mqtt.topic_prefix);
    return publish_json(events, topic, document, id);
}

static void give_up(struct mqtt_events *events, int64_t sequence)
{
    log_warning("mqtt: gave up message %" PRId64 ", which is too large for the broker", sequence);
    events->channel->outlet->missed++;
    outlet_delivered(events->channel->outlet, sequence);
}

int mqtt_events_publish(struct mqtt_events *events)
{
    if (!mqtt_events_idle(events) || clock_monotonic_s() < events->retry_due_s)
        return MOSQ_ERR_SUCCESS;
    struct outlet *outlet = events->channel->outlet;
    struct log_entry entries[MQTT_EVENTS_IN_FLIGHT];
    int count = outlet_read(outlet, 0, entries, events->refusals ? 1 : MQTT_EVENTS_IN_FLIGHT);
    events->sent = events->answered = 0;
    events->held = false;
    for (const struct log_entry *entry = entries; entry < entries + count; entry++) {
        bool wanted = set_has(events->topics->settings->armed, entry->mode);
        if (wanted && awaits_picture(events, entry))
            break;
        int result = wanted ? publish_entry(events, entry, &events->message_ids[events->sent])
                            : MOSQ_ERR_SUCCESS;
        if (result && result != MOSQ_ERR_OVERSIZE_PACKET)
            return result;
        if (wanted && !result)
            events->sequences[events->sent++] = entry->sequence;
        else if (events->sent > 0)
            break; /* the cursor must not pass those that are unanswered */
        else if (wanted)
            give_up(events, entry->sequence);
        else
            outlet_delivered(outlet, entry->sequence);
    }
    return MOSQ_ERR_SUCCESS;
}

static void hold(struct mqtt_events *events, int reason)
{
    char text[OUTLET_PROBLEM_SIZE];
    snprintf(text, sizeof text, "the broker refuses %.100s/events (%s); events wait",
             events->topics->settings->topic_prefix, mosquitto_reason_string(reason));
    outlet_problem(events->channel->outlet, text);
    events->held = true;
    events->retry_due_s = clock_monotonic_s() + channel_retry_s(events->refusals++);
}

bool mqtt_events_answer(struct mqtt_events *events, int id, int reason)
{
    if (mqtt_events_idle(events) || id != events->message_ids[events->answered])
        return false;
    int64_t sequence = events->sequences[events->answered++];
    if (events->held)
        return true;
    if (reason == MQTT_RC_PACKET_TOO_LARGE) {
        give_up(events, sequence);
    } else if (reason >= MQTT_RC_UNSPECIFIED) {
        hold(events, reason);
    } else {
        outlet_delivered(events->channel->outlet, sequence);
        outlet_problem(events->channel->outlet, "");
        events->refusals = 0;
    }
    return true;
}
