#include "daemon/notify/notifier.h"

#include "daemon/notify/channel.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MQTT,
    WEBHOOK,
    OUTLET_COUNT,
};

struct notifier {
    struct outlet outlets[OUTLET_COUNT];
    struct channel *channels[OUTLET_COUNT]; /* NULL when off */
    bool configured;
    struct daemon_settings settings;
};

struct notifier *notifier_create(struct store *store, struct supervisor *supervisor,
                                 struct shard shard, struct error *error)
{
    struct notifier *notifier = calloc(1, sizeof *notifier);
    if (!notifier) {
        error_no_memory(error);
        return NULL;
    }
    for (int i = 0; i < OUTLET_COUNT; i++) {
        struct outlet *outlet = &notifier->outlets[i];
        *outlet = (struct outlet){.name = i == MQTT ? "mqtt" : "webhook",
                                  .run = i == MQTT ? mqtt_run : webhook_run,
                                  .store = store,
                                  .history = store_history(store),
                                  .supervisor = supervisor,
                                  .shard = shard,
                                  .mutex = PTHREAD_MUTEX_INITIALIZER};
        outlet->cursor = outlet->history.log_end(store);
    }
    return notifier;
}

static bool has_changed(int which, const struct daemon_settings *old,
                        const struct daemon_settings *new)
{
    struct daemon_settings mixed = *old;
    if (which == MQTT)
        mixed.mqtt = new->mqtt;
    else
        mixed.webhook = new->webhook;
    return !daemon_settings_equal(old, &mixed);
}

void notifier_configure(struct notifier *notifier, const struct daemon_settings *settings)
{
    for (int i = 0; i < OUTLET_COUNT; i++) {
        struct outlet *outlet = &notifier->outlets[i];
        bool wanted = (i == MQTT ? settings->mqtt.url : settings->webhook.url)[0];
        if (notifier->configured && wanted == (notifier->channels[i] != NULL) &&
            !has_changed(i, &notifier->settings, settings))
            continue;
        if (notifier->configured && !outlet->on)
            outlet->cursor = outlet->history.log_end(outlet->store);
        channel_ask_stop(notifier->channels[i]);
        channel_release(notifier->channels[i]);
        outlet->on = wanted;
        outlet_problem(outlet, "");
        notifier->channels[i] = wanted ? channel_start(outlet, settings) : NULL;
        if (!wanted) {
            /* Otherwise turning it on later would send everything since now. */
            store_save_cursor(outlet->store, outlet->name, STORE_NO_CURSOR);
            outlet->resumed = true;
        }
    }
    notifier->configured = true;
    notifier->settings = *settings;
}

void notifier_status(struct notifier *notifier, struct daemon_status *out)
{
    for (int i = 0; i < OUTLET_COUNT; i++) {
        struct outlet *outlet = &notifier->outlets[i];
        if (outlet->on && out->queue_count < STATUS_MAX_QUEUES)
            out->queues[out->queue_count++] =
                (struct queue_status){outlet->name, outlet_backlog(outlet), outlet->missed};
        pthread_mutex_lock(&outlet->mutex);
        if (outlet->problem[0] && out->problem_count < STATUS_MAX_PROBLEMS)
            snprintf(out->problems[out->problem_count++], STATUS_TEXT_SIZE, "%s: %s", outlet->name,
                     outlet->problem);
        pthread_mutex_unlock(&outlet->mutex);
    }
}

void notifier_destroy(struct notifier *notifier)
{
    if (!notifier)
        return;
    for (int i = 0; i < OUTLET_COUNT; i++)
        channel_ask_stop(notifier->channels[i]);
    for (int i = 0; i < OUTLET_COUNT; i++)
        channel_release(notifier->channels[i]);
    free(notifier);
}
