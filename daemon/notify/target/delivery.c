/* A target's thread: goes through the log in order, and delivers what the filters let pass. */
#include "base/clock.h"
#include "config/values/values.h"
#include "daemon/notify/target/courier.h"
#include "daemon/notify/target/memories.h"

#include <math.h>

static const double POLL_S = 0.05, REVIEW_INTERVAL_S = 0.2;

struct delivery {
    struct channel *channel;
    struct memories memories;
    struct courier courier;
    double review_due_s;
};

static enum filter_verdict judge(struct delivery *delivery, const struct remembered_camera *camera,
                                 const struct log_entry *entry, bool event_ended)
{
    const struct target_settings *settings = &delivery->channel->target;
    struct camera_place place;
    roster_place(delivery->channel->outlet->roster, entry->event.camera, &place);
    if (!filter_passes(&settings->filter, entry, place.tags, &delivery->channel->settings.location))
        return FILTER_SKIP;
    bool overdue = event_ended || fabs(clock_wall_s() - entry->time) > CLASS_WAIT_S;
    enum class_outlook outlook = overdue ? CLASSES_OVERDUE : CLASSES_COMING;
    if (settings->filter.classes && !supervisor_classifies(delivery->channel->outlet->supervisor))
        outlook = CLASSES_UNAVAILABLE;
    return filter_judge(settings, &camera->memory, entry, outlook);
}

static bool would_tell(void *context, const struct log_entry *later)
{
    struct delivery *delivery = context;
    const struct remembered_camera *camera =
        memories_recall(&delivery->memories, later->event.camera);
    return camera && judge(delivery, camera, later, false) == FILTER_TELL;
}

/* False when stopping. A message that was given up stands for no other. */
static bool carry_out(struct delivery *delivery, struct remembered_camera *camera,
                      const struct log_entry *entry, enum filter_verdict verdict)
{
    if (verdict == FILTER_TELL) {
        enum outcome outcome = courier_deliver(&delivery->courier, entry);
        if (outcome == OUTCOME_STOPPED)
            return false;
        verdict = outcome == OUTCOME_TAKEN ? FILTER_TELL : FILTER_SKIP;
    }
    memories_note(&delivery->memories, camera, entry, verdict);
    return true;
}

/* Judges a start that waits for a class again, as a person may join the cat that began an event.
 * False when stopping. */
static bool review(struct delivery *delivery, struct remembered_camera *camera,
                   struct held_event held)
{
    const struct outlet *outlet = delivery->channel->outlet;
    struct log_entry start = {
        .sequence = held.sequence, .time = held.time, .mode = held.mode, .run = held.run};
    struct error error;
    if (!outlet->history.event(outlet->store, held.id, &start.event, &error)) {
        start.event.id = held.id;
        return error.kind != ERROR_NOT_FOUND || carry_out(delivery, camera, &start, FILTER_SKIP);
    }
    /* It is as late as the class that it has waited for, which came at the latest just now. */
    if (start.event.classes)
        start.time = fmax(held.time, start.event.end_time);
    enum filter_verdict verdict = judge(delivery, camera, &start, !start.event.open);
    /* Whoever joins it from now on comes in a mode of which the target is not told. */
    if (verdict == FILTER_WAIT && start.event.classes &&
        !set_has(delivery->channel->target.filter.armed, store_mode(outlet->store)))
        verdict = FILTER_HIDE;
    return carry_out(delivery, camera, &start, verdict);
}

static bool review_all(struct delivery *delivery)
{
    if (clock_monotonic_s() < delivery->review_due_s)
        return true;
    delivery->review_due_s = clock_monotonic_s() + REVIEW_INTERVAL_S;
    for (struct remembered_camera *camera = delivery->memories.first; camera;
         camera = camera->next) {
        /* Backwards, as the last takes the place of one that is settled. */
        for (int i = camera->memory.held_count - 1; i >= 0; i--)
            if (camera->memory.held[i].verdict == FILTER_WAIT &&
                !review(delivery, camera, camera->memory.held[i]))
                return false;
    }
    return true;
}

/* False when stopping. */
static bool attend(struct delivery *delivery, const struct log_entry *entry)
{
    struct remembered_camera *camera = memories_recall(&delivery->memories, entry->event.camera);
    if (!camera)
        return channel_back_off(delivery->channel, 0);
    const struct held_event *held = filter_find_held(&camera->memory, entry->event.id);
    if (entry->ended && held && held->verdict == FILTER_WAIT && !review(delivery, camera, *held))
        return false;
    if (!carry_out(delivery, camera, entry, judge(delivery, camera, entry, false)))
        return false;
    outlet_delivered(delivery->channel->outlet, entry->sequence);
    return true;
}

void target_run(struct channel *channel)
{
    struct delivery delivery = {
        .channel = channel,
        .memories = {.outlet = channel->outlet, .target = &channel->target},
        .courier = {.channel = channel, .would_tell = would_tell, .context = &delivery},
    };
    for (bool going = true; going && !channel_out_of_time(channel) && review_all(&delivery);) {
        struct log_entry entry;
        bool stopping = channel_stopping(channel);
        going = outlet_read(channel->outlet, stopping ? 0 : POLL_S, &entry, 1)
                    ? attend(&delivery, &entry)
                    : !stopping;
    }
    courier_close(&delivery.courier);
    memories_free(&delivery.memories);
}
