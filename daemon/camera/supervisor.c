/* Starts, changes and stops cameras. */
#include "daemon/camera/slots.h"

#include "base/clock.h"
#include "daemon/log.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct supervisor *supervisor_create(const struct devices *devices, struct classifier *classifier,
                                     struct store *store, const char *storage, struct error *error)
{
    struct supervisor *supervisor = calloc(1, sizeof *supervisor);
    if (!supervisor) {
        error_no_memory(error);
        return NULL;
    }
    supervisor->devices = devices;
    supervisor->store = store;
    supervisor->classifier = classifier;
    supervisor->storage = storage;
    pthread_mutex_init(&supervisor->changing, NULL);
    pthread_mutex_init(&supervisor->start_gate, NULL);
    pthread_mutex_init(&supervisor->lock, NULL);
    pthread_cond_init(&supervisor->loan_returned, NULL);
    return supervisor;
}

/* The pinned GPU, or the one with the least to analyse. A camera's picture size is unknown until it
 * connects, so its analysis height stands for its load. */
static bool choose_device(const struct supervisor *supervisor, const struct slot *slot, int *out,
                          struct error *error)
{
    const struct devices *devices = supervisor->devices;
    if (devices->backend == VISION_CUDA && slot->settings.gpu != GPU_AUTO) {
        *out = slot->settings.gpu;
        return *out < devices->count ||
               error_set(error, ERROR_INVALID, "gpu = %d, but this machine's GPUs are 0 to %d",
                         *out, devices->count - 1);
    }
    double loads[STATUS_MAX_GPUS] = {0};
    for (int i = 0; i < supervisor->count; i++) {
        const struct slot *other = supervisor->slots[i];
        if (other->camera)
            loads[other->device] +=
                other->settings.analysis_height * other->settings.analysis_height;
    }
    *out = 0;
    for (int i = 1; i < devices->count; i++)
        if (loads[i] < loads[*out])
            *out = i;
    return true;
}

static void start(struct supervisor *supervisor, struct slot *slot)
{
    struct error error = {0};
    struct camera *camera = NULL;
    int device = 0;
    double now = clock_wall_s();
    struct open_events *events =
        slot->outage ? slot->outage
                     : open_events_create(supervisor->store, &slot->settings, &error);
    if (events && choose_device(supervisor, slot, &device, &error)) {
        struct camera_params params = {
            .settings = &slot->settings,
            .device = supervisor->devices->list[device],
            .events = events,
            .classifier = supervisor->classifier,
            .storage = supervisor->storage,
            .start_gate = &supervisor->start_gate,
        };
        camera = camera_start(&params, &error);
    }
    if (!camera && strcmp(error.message, slot->start_error.message) != 0)
        log_error("%s: cannot start: %s", slot->name, error.message);

    pthread_mutex_lock(&supervisor->lock);
    slot->camera = camera;
    slot->outage = camera ? NULL : events;
    slot->device = camera ? device : 0;
    slot->start_error = error;
    slot->new_source = false;
    slot->privacy_since = fmin(slot->privacy_since, now);
    pthread_mutex_unlock(&supervisor->lock);
    if (slot->outage)
        open_events_begin_outage(slot->outage, error.message);
}

/* For a camera that never started, and is no longer to. */
static void give_up(struct supervisor *supervisor, struct slot *slot)
{
    struct open_events *outage = slot->outage;
    if (!outage)
        return;
    open_events_end_outage(outage, ENDED_BY_STOP);
    pthread_mutex_lock(&supervisor->lock);
    slot->outage = NULL;
    pthread_mutex_unlock(&supervisor->lock);
    open_events_destroy(outage);
}

/* Takes the cameras that must go out of reach, and waits until their events have ended. */
static void retire(struct supervisor *supervisor)
{
    pthread_mutex_lock(&supervisor->lock);
    for (int i = 0; i < supervisor->count; i++) {
        struct slot *slot = supervisor->slots[i];
        if (slot->camera && (slot->new_source || slot_idle_reason(slot))) {
            camera_stop(slot->camera);
            slot->retiring = slot->camera;
            slot->camera = NULL;
        }
    }
    pthread_mutex_unlock(&supervisor->lock);

    for (int i = 0; i < supervisor->count; i++) {
        struct slot *slot = supervisor->slots[i];
        if (slot->new_source || slot_idle_reason(slot))
            give_up(supervisor, slot);
        if (!slot->retiring)
            continue;
        camera_join(slot->retiring);
        pthread_mutex_lock(&supervisor->lock);
        while (slot->loans > 0)
            pthread_cond_wait(&supervisor->loan_returned, &supervisor->lock);
        struct camera *camera = slot->retiring;
        slot->retiring = NULL;
        pthread_mutex_unlock(&supervisor->lock);
        camera_destroy(camera);
    }
}

static void remove_unplanned(struct supervisor *supervisor)
{
    pthread_mutex_lock(&supervisor->lock);
    int kept = 0;
    for (int i = 0; i < supervisor->count; i++) {
        struct slot *slot = supervisor->slots[i];
        if (slot->planned)
            supervisor->slots[kept++] = slot;
        else
            free(slot);
    }
    supervisor->count = kept;
    pthread_mutex_unlock(&supervisor->lock);
}

static void reconcile(struct supervisor *supervisor)
{
    if (supervisor->stopped)
        return;
    retire(supervisor);
    remove_unplanned(supervisor);
    pthread_mutex_lock(&supervisor->start_gate);
    /* Pinned cameras first, so that the others spread around them. */
    for (int pinned = 1; pinned >= 0; pinned--) {
        for (int i = 0; i < supervisor->count; i++) {
            struct slot *slot = supervisor->slots[i];
            if (!slot->camera && !slot_idle_reason(slot) &&
                (slot->settings.gpu != GPU_AUTO) == pinned)
                start(supervisor, slot);
        }
    }
    pthread_mutex_unlock(&supervisor->start_gate);
}

/* Needs the lock. */
static struct slot *add_slot(struct supervisor *supervisor, const char *name, struct error *error)
{
    if (supervisor->count == CONFIG_MAX_CAMERAS) {
        error_set(error, ERROR_INVALID, "one daemon runs at most %d cameras", CONFIG_MAX_CAMERAS);
        return NULL;
    }
    struct slot *slot = calloc(1, sizeof *slot);
    if (!slot) {
        error_no_memory(error);
        return NULL;
    }
    snprintf(slot->name, sizeof slot->name, "%s", name);
    int position = slot_position(supervisor, name);
    for (int i = supervisor->count++; i > position; i--)
        supervisor->slots[i] = supervisor->slots[i - 1];
    return supervisor->slots[position] = slot;
}

/* A file that turns its camera off also undoes the switch: that is the way back without MQTT. */
static bool is_switched_off(struct supervisor *supervisor, const struct slot *slot,
                            const struct camera_plan *plan)
{
    bool off = slot && slot->switched_off;
    struct error error;
    if (!slot && !store_read_switch(supervisor->store, plan->name, &off, &error))
        log_warning("%s: starts without knowing whether it was switched off: %s", plan->name,
                    error.message);
    if (off && plan->settings && !plan->settings->enabled)
        return !store_save_switch(supervisor->store, plan->name, false);
    if (off && !slot)
        log_info("%s: stays off, as it was switched off over MQTT", plan->name);
    return off;
}

/* Whether the last good settings might show what a broken file is meant to hide. */
static bool would_expose(const struct slot *slot, const struct camera_plan *plan)
{
    return plan->spoils_privacy || (plan->privacy && plan->privacy != slot->privacy);
}

/* Needs the lock. */
static void take_settings(struct slot *slot, const struct camera_settings *settings)
{
    uint32_t privacy = camera_settings_privacy(settings);
    if (privacy != slot->privacy)
        slot->privacy_since = privacy ? INFINITY : 0; /* until it starts */
    slot->privacy = privacy;
    slot->settings = *settings;
    slot->has_settings = true;
}

static bool apply_plan(struct supervisor *supervisor, const struct camera_plan *plan,
                       struct error *error)
{
    struct slot *slot = slot_find(supervisor, plan->name, NULL);
    const struct camera_settings *settings = plan->settings;
    bool known = slot && slot->has_settings;
    bool changed = settings && !(known && camera_settings_equal(&slot->settings, settings));
    /* A new framing starts the camera anew, so that nothing it has learned or buffered is left. */
    bool new_source =
        changed && !(known && camera_settings_same_source(&slot->settings, settings) &&
                     camera_settings_same_framing(&slot->settings, settings));
    bool withheld = !settings && known && would_expose(slot, plan);
    if (changed && !new_source && slot->camera && !camera_configure(slot->camera, settings, error))
        return false;
    if (changed && known)
        log_info("%s: new settings applied", plan->name);
    if (withheld)
        log_error("%s: stops until its file is corrected, because its privacy areas are in doubt",
                  plan->name);
    else if (!settings && known && strcmp(slot->config_error, plan->problem) != 0)
        log_warning("%s: keeps running with its last good settings", plan->name);
    if (changed && !new_source && slot->camera)
        camera_retry(slot->camera);
    bool switched_off = is_switched_off(supervisor, slot, plan);

    pthread_mutex_lock(&supervisor->lock);
    if (!slot)
        slot = add_slot(supervisor, plan->name, error);
    if (slot) {
        snprintf(slot->path, sizeof slot->path, "%s", plan->path);
        snprintf(slot->config_error, sizeof slot->config_error, "%s", plan->problem);
        slot->planned = true;
        slot->new_source |= new_source;
        slot->switched_off = switched_off;
        slot->has_settings &= !withheld;
        if (changed)
            take_settings(slot, settings);
    }
    pthread_mutex_unlock(&supervisor->lock);
    return slot != NULL;
}

static void mark_planned(struct supervisor *supervisor, const struct camera_plan *plans, int count)
{
    pthread_mutex_lock(&supervisor->lock);
    for (int i = 0; i < supervisor->count; i++)
        supervisor->slots[i]->planned = false;
    for (int i = 0; i < count; i++) {
        struct slot *slot = slot_find(supervisor, plans[i].name, NULL);
        if (slot)
            slot->planned = true;
    }
    pthread_mutex_unlock(&supervisor->lock);

    for (int i = 0; i < supervisor->count; i++)
        if (!supervisor->slots[i]->planned)
            log_info("%s: removed", supervisor->slots[i]->name);
}

bool supervisor_apply(struct supervisor *supervisor, const struct camera_plan *plans, int count,
                      struct error *error)
{
    pthread_mutex_lock(&supervisor->changing);
    mark_planned(supervisor, plans, count);
    bool ok = true;
    for (int i = 0; i < count; i++)
        ok = (plans[i].unsaved || apply_plan(supervisor, &plans[i], error)) && ok;
    reconcile(supervisor);
    pthread_mutex_unlock(&supervisor->changing);
    return ok;
}

void supervisor_retry(struct supervisor *supervisor, bool connect)
{
    pthread_mutex_lock(&supervisor->changing);
    for (int i = 0; connect && i < supervisor->count; i++)
        if (supervisor->slots[i]->camera)
            camera_retry(supervisor->slots[i]->camera);
    reconcile(supervisor);
    pthread_mutex_unlock(&supervisor->changing);
}

static bool save_switch(struct supervisor *supervisor, const struct slot *slot, bool on,
                        struct error *error)
{
    if (slot->has_settings ? !slot->settings.enabled : on)
        return error_set(error, ERROR_CONFLICT, "%s", slot_idle_reason(slot));
    return store_save_switch(supervisor->store, slot->name, !on) ||
           error_set(error, ERROR_UNAVAILABLE, "the database is too far behind to record it");
}

bool supervisor_switch(struct supervisor *supervisor, const char *name, bool on,
                       struct error *error)
{
    pthread_mutex_lock(&supervisor->changing);
    struct slot *slot = slot_find(supervisor, name, error);
    bool ok = slot && save_switch(supervisor, slot, on, error);
    if (ok) {
        pthread_mutex_lock(&supervisor->lock);
        slot->switched_off = !on;
        pthread_mutex_unlock(&supervisor->lock);
        reconcile(supervisor);
    }
    pthread_mutex_unlock(&supervisor->changing);
    return ok;
}

void supervisor_stop(struct supervisor *supervisor)
{
    pthread_mutex_lock(&supervisor->changing);
    supervisor->stopped = true;
    for (int i = 0; i < supervisor->count; i++)
        if (supervisor->slots[i]->camera)
            camera_stop(supervisor->slots[i]->camera);
    for (int i = 0; i < supervisor->count; i++) {
        if (supervisor->slots[i]->camera)
            camera_join(supervisor->slots[i]->camera);
        give_up(supervisor, supervisor->slots[i]);
    }
    pthread_mutex_unlock(&supervisor->changing);
}

void supervisor_close(struct supervisor *supervisor)
{
    for (int i = 0; supervisor && i < supervisor->count; i++)
        if (supervisor->slots[i]->camera)
            camera_close(supervisor->slots[i]->camera);
}

void supervisor_destroy(struct supervisor *supervisor)
{
    if (!supervisor)
        return;
    for (int i = 0; i < supervisor->count; i++) {
        if (supervisor->slots[i]->camera)
            camera_destroy(supervisor->slots[i]->camera);
        free(supervisor->slots[i]);
    }
    pthread_cond_destroy(&supervisor->loan_returned);
    pthread_mutex_destroy(&supervisor->lock);
    pthread_mutex_destroy(&supervisor->start_gate);
    pthread_mutex_destroy(&supervisor->changing);
    free(supervisor);
}
