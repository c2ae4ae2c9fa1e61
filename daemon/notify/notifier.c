#include "daemon/notify/notifier.h"

#include "config/values/lists.h"
#include "daemon/notify/channel.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char MQTT[] = "mqtt";

/* An outlet that is turned on. */
struct feed {
    struct feed *next;
    struct outlet outlet;
    struct channel *channel; /* NULL while it is restarted, or when it could not be started */
};

struct notifier {
    struct store *store;
    struct supervisor *supervisor;
    struct roster *roster;
    int64_t first_cursor; /* the log's end before the cameras started */
    bool configured;

    pthread_mutex_t mutex; /* held to change what follows, and by other threads to read it */
    struct feed *feeds;
    bool incomplete; /* memory was short for a feed */
};

struct notifier *notifier_create(struct store *store, struct supervisor *supervisor,
                                 struct roster *roster, struct error *error)
{
    struct notifier *notifier = malloc(sizeof *notifier);
    if (!notifier) {
        error_no_memory(error);
        return NULL;
    }
    *notifier = (struct notifier){.store = store,
                                  .supervisor = supervisor,
                                  .roster = roster,
                                  .first_cursor = store_history(store).log_end(store),
                                  .mutex = PTHREAD_MUTEX_INITIALIZER};
    return notifier;
}

static bool is_wanted(const char *name, const struct daemon_settings *settings,
                      const struct target_list *targets)
{
    const struct target_settings *target = target_list_find(targets, name);
    return target ? target->url[0] : strcmp(name, MQTT) == 0 && settings->mqtt.url[0];
}

/* Whether it runs with the settings that matter to it. */
static bool is_current(const struct feed *feed, const struct daemon_settings *settings,
                       const struct target_list *targets)
{
    const struct channel *channel = feed->channel;
    if (!channel || !is_wanted(feed->outlet.name, settings, targets))
        return false;
    const struct target_settings *target = target_list_find(targets, feed->outlet.name);
    struct daemon_settings mixed = channel->settings;
    memcpy(mixed.http.public_url, settings->http.public_url, sizeof mixed.http.public_url);
    if (target)
        mixed.location = settings->location;
    else
        mixed.mqtt = settings->mqtt;
    return daemon_settings_equal(&channel->settings, &mixed) &&
           (!target || target_settings_equal(&channel->target, target));
}

/* All are asked before any is waited for, so that their times to finish overlap. */
static void stop_outdated(struct notifier *notifier, const struct daemon_settings *settings,
                          const struct target_list *targets)
{
    for (struct feed *feed = notifier->feeds; feed; feed = feed->next)
        if (!is_current(feed, settings, targets))
            channel_ask_stop(feed->channel);
    for (struct feed **link = &notifier->feeds, *feed; (feed = *link);) {
        if (!is_current(feed, settings, targets)) {
            channel_release(feed->channel);
            feed->channel = NULL;
        }
        if (is_wanted(feed->outlet.name, settings, targets)) {
            link = &feed->next;
            continue;
        }
        pthread_mutex_lock(&notifier->mutex);
        *link = feed->next;
        pthread_mutex_unlock(&notifier->mutex);
        free(feed);
    }
}

static struct feed *create_feed(const struct notifier *notifier, const char *name, bool mqtt)
{
    struct feed *feed = calloc(1, sizeof *feed);
    if (!feed)
        return NULL;
    struct outlet *outlet = &feed->outlet;
    /* One that is added while the daemon runs has no saved place. */
    *outlet = (struct outlet){.run = mqtt ? mqtt_run : target_run,
                              .store = notifier->store,
                              .history = store_history(notifier->store),
                              .supervisor = notifier->supervisor,
                              .roster = notifier->roster,
                              .shard = notifier->roster->shard,
                              .resumed = notifier->configured && !notifier->incomplete,
                              .mutex = PTHREAD_MUTEX_INITIALIZER};
    snprintf(outlet->name, sizeof outlet->name, "%s", name);
    outlet->cursor =
        notifier->configured ? outlet->history.log_end(outlet->store) : notifier->first_cursor;
    return feed;
}

/* Starts MQTT when `target` is NULL. False when out of memory. */
static bool start(struct notifier *notifier, const struct daemon_settings *settings,
                  const struct target_settings *target)
{
    const char *name = target ? target->name : MQTT;
    struct feed **link = &notifier->feeds;
    while (*link && strcmp((*link)->outlet.name, name) != 0)
        link = &(*link)->next;
    struct feed *feed = *link ? *link : create_feed(notifier, name, !target);
    if (!feed)
        return false;
    pthread_mutex_lock(&notifier->mutex);
    *link = feed;
    pthread_mutex_unlock(&notifier->mutex);
    if (!feed->channel) {
        outlet_problem(&feed->outlet, "");
        feed->channel = channel_start(&feed->outlet, settings, target);
    }
    return true;
}

void notifier_configure(struct notifier *notifier, const struct daemon_settings *settings,
                        const struct target_list *targets)
{
    stop_outdated(notifier, settings, targets);
    const char *names[TARGETS_MAX + 1] = {MQTT};
    int count = settings->mqtt.url[0] != '\0';
    bool complete = !count || start(notifier, settings, NULL);
    for (int i = 0; i < targets->count; i++) {
        if (targets->items[i].url[0]) {
            names[count++] = targets->items[i].name;
            complete &= start(notifier, settings, &targets->items[i]);
        }
    }
    /* Otherwise a target that comes back some day would be sent everything since now. */
    store_forget_other_readers(notifier->store, names, count);
    notifier->configured = true;
    pthread_mutex_lock(&notifier->mutex);
    notifier->incomplete = !complete;
    pthread_mutex_unlock(&notifier->mutex);
}

const char *notifier_target_losing(const struct notifier *notifier,
                                   const struct camera_status *camera, const char *rule,
                                   const char *new_name)
{
    for (const struct feed *feed = notifier->feeds; feed; feed = feed->next) {
        if (!feed->channel || strcmp(feed->outlet.name, MQTT) == 0)
            continue;
        const struct filter_settings *filter = &feed->channel->target.filter;
        if (cameras_match(filter->cameras, camera->name, camera->tags) &&
            patterns_match(filter->rules, rule) && !patterns_match(filter->rules, new_name))
            return feed->outlet.name;
    }
    return NULL;
}

static void add_problem(struct daemon_status *out, const char *name, const char *text)
{
    if (text[0] && out->problem_count < STATUS_MAX_PROBLEMS)
        snprintf(out->problems[out->problem_count++], STATUS_TEXT_SIZE, "%s: %s", name, text);
}

void notifier_status(struct notifier *notifier, struct daemon_status *out)
{
    pthread_mutex_lock(&notifier->mutex);
    if (notifier->incomplete)
        add_problem(out, "alerts", "out of memory; reload to try again");
    for (struct feed *feed = notifier->feeds; feed && out->target_count < STATUS_MAX_TARGETS;
         feed = feed->next) {
        char problem[sizeof feed->outlet.problem];
        outlet_status(&feed->outlet, &out->targets[out->target_count++], problem);
        add_problem(out, feed->outlet.name, problem);
    }
    pthread_mutex_unlock(&notifier->mutex);
}

void notifier_destroy(struct notifier *notifier)
{
    static const struct daemon_settings nothing;
    if (notifier)
        stop_outdated(notifier, &nothing, &(struct target_list){0});
    free(notifier);
}
