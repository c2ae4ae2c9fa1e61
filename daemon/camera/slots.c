/* Finds cameras by name and answers questions about them. */
#include "daemon/camera/slots.h"

#include "base/clock.h"
#include "base/text.h"
#include "daemon/camera/state.h"

#include <libavformat/avformat.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int slot_position(const struct supervisor *supervisor, const char *name)
{
    int low = 0, high = supervisor->count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (strcmp(supervisor->slots[middle]->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct slot *slot_find(const struct supervisor *supervisor, const char *name, struct error *error)
{
    int position = slot_position(supervisor, name);
    if (position < supervisor->count && strcmp(supervisor->slots[position]->name, name) == 0)
        return supervisor->slots[position];
    error_set(error, ERROR_NOT_FOUND, "there is no camera named %s", name);
    return NULL;
}

const char *slot_idle_reason(const struct slot *slot)
{
    if (!slot->planned)
        return "it is being removed";
    if (!slot->has_settings)
        return slot->config_error;
    if (!slot->settings.enabled)
        return "its settings say enabled = off";
    return slot->switched_off ? "it was switched off over MQTT" : NULL;
}

static void describe(const struct supervisor *supervisor, const struct slot *slot,
                     struct camera_status *out)
{
    *out = (struct camera_status){
        .backend = devices_backend_name(supervisor->devices),
        .gpu = slot->device,
        .privacy = slot->privacy,
        .privacy_since = slot->privacy_since,
        .stereo = slot->settings.stereo != STEREO_OFF,
        .measures_distance = camera_settings_measure_distance(&slot->settings),
        .has_model = classifier_has_model(supervisor->classifier),
        .has_location = location_is_known(&slot->settings.location),
        .reports_motion = !slot->has_settings || slot->settings.motion,
    };
    memcpy(out->name, slot->name, sizeof out->name);
    av_strlcpy(out->display_name,
               slot->settings.display_name[0] ? slot->settings.display_name : slot->name,
               sizeof out->display_name);
    memcpy(out->tags, slot->settings.tags, sizeof out->tags);
    memcpy(out->config_error, slot->config_error, sizeof out->config_error);
    const char *idle_reason = slot_idle_reason(slot);
    if (slot->camera) {
        camera_status(slot->camera, out);
    } else if (idle_reason) {
        out->state = CAMERA_DISABLED;
        snprintf(out->error, sizeof out->error, "%s", idle_reason);
    } else {
        out->state = slot->start_error.kind == ERROR_NONE ? CAMERA_CONNECTING : CAMERA_OFFLINE;
        out->cannot_analyze = out->state == CAMERA_OFFLINE;
        snprintf(out->error, sizeof out->error, "%s", slot->start_error.message);
    }
}

bool supervisor_camera_status(struct supervisor *supervisor, const char *name,
                              struct camera_status *out, struct error *error)
{
    pthread_mutex_lock(&supervisor->lock);
    const struct slot *slot = slot_find(supervisor, name, error);
    if (slot)
        describe(supervisor, slot, out);
    pthread_mutex_unlock(&supervisor->lock);
    return slot != NULL;
}

bool supervisor_list(struct supervisor *supervisor, struct camera_status **out, int *count,
                     struct error *error)
{
    pthread_mutex_lock(&supervisor->lock);
    *out = malloc((supervisor->count + 1) * sizeof **out);
    *count = *out ? supervisor->count : 0;
    for (int i = 0; i < *count; i++)
        describe(supervisor, supervisor->slots[i], &(*out)[i]);
    pthread_mutex_unlock(&supervisor->lock);
    return *out || error_no_memory(error);
}

bool supervisor_file(struct supervisor *supervisor, const char *name, char path[CONFIG_PATH_SIZE],
                     struct error *error)
{
    pthread_mutex_lock(&supervisor->lock);
    const struct slot *slot = slot_find(supervisor, name, error);
    if (slot)
        memcpy(path, slot->path, CONFIG_PATH_SIZE);
    pthread_mutex_unlock(&supervisor->lock);
    return slot &&
           (path[0] || error_set(error, ERROR_CONFLICT,
                                 "camera %s comes from the command line, so it has no file to keep "
                                 "rules in; give it one in cameras.d",
                                 name));
}

bool supervisor_classifies(struct supervisor *supervisor)
{
    struct classifier_status status;
    classifier_status(supervisor->classifier, &status);
    return status.state == CLASSIFIER_OK;
}

void supervisor_host(struct supervisor *supervisor, const char *name, char host[CONFIG_TEXT_SIZE])
{
    host[0] = '\0';
    pthread_mutex_lock(&supervisor->lock);
    const struct slot *slot = slot_find(supervisor, name, NULL);
    if (slot && strstr(slot->settings.url, "://"))
        av_url_split(NULL, 0, NULL, 0, host, CONFIG_TEXT_SIZE, NULL, NULL, 0, slot->settings.url);
    pthread_mutex_unlock(&supervisor->lock);
}

bool supervisor_rules(struct supervisor *supervisor, const char *name, struct rule **out,
                      int *count, struct error *error)
{
    pthread_mutex_lock(&supervisor->lock);
    const struct slot *slot = slot_find(supervisor, name, error);
    *count = slot ? slot->settings.rule_count : 0;
    *out = slot ? malloc(*count * sizeof **out + 1) : NULL;
    if (*out)
        memcpy(*out, slot->settings.rules, *count * sizeof **out);
    pthread_mutex_unlock(&supervisor->lock);
    return slot && (*out || error_no_memory(error));
}

struct camera_settings *supervisor_settings(struct supervisor *supervisor, const char *name,
                                            struct error *error)
{
    pthread_mutex_lock(&supervisor->lock);
    const struct slot *slot = slot_find(supervisor, name, error);
    struct camera_settings *copy = slot ? malloc(sizeof *copy) : NULL;
    if (copy)
        *copy = slot->settings;
    else if (slot)
        error_no_memory(error);
    pthread_mutex_unlock(&supervisor->lock);
    return copy;
}

void supervisor_visit_events(struct supervisor *supervisor, event_visitor *visit, void *context)
{
    pthread_mutex_lock(&supervisor->lock);
    for (int i = 0; i < supervisor->count; i++) {
        const struct slot *slot = supervisor->slots[i];
        if (slot->camera || slot->outage)
            open_events_visit(slot->camera ? slot->camera->events : slot->outage, visit, context);
    }
    pthread_mutex_unlock(&supervisor->lock);
}

double supervisor_oldest_progress_s(struct supervisor *supervisor, char name[NAME_SIZE])
{
    double oldest_s = clock_monotonic_s();
    name[0] = '\0';
    pthread_mutex_lock(&supervisor->lock);
    for (int i = 0; i < supervisor->count; i++) {
        const struct slot *slot = supervisor->slots[i];
        if (slot->camera && camera_last_progress_s(slot->camera) < oldest_s) {
            oldest_s = camera_last_progress_s(slot->camera);
            memcpy(name, slot->name, NAME_SIZE);
        }
    }
    pthread_mutex_unlock(&supervisor->lock);
    return oldest_s;
}

bool supervisor_borrow(struct supervisor *supervisor, const char *name, struct camera_loan *out,
                       struct error *error)
{
    pthread_mutex_lock(&supervisor->lock);
    struct slot *slot = slot_find(supervisor, name, error);
    bool running = slot && slot->camera;
    if (running) {
        slot->loans++;
        *out = (struct camera_loan){slot->camera, supervisor->devices->list[slot->device], slot};
    } else if (slot) {
        struct camera_status status;
        describe(supervisor, slot, &status);
        camera_no_picture(name, status.state, status.error, error);
    }
    pthread_mutex_unlock(&supervisor->lock);
    return running;
}

void supervisor_return(struct supervisor *supervisor, const struct camera_loan *loan)
{
    pthread_mutex_lock(&supervisor->lock);
    if (--loan->slot->loans == 0 && loan->slot->retiring)
        pthread_cond_broadcast(&supervisor->loan_returned);
    pthread_mutex_unlock(&supervisor->lock);
}
