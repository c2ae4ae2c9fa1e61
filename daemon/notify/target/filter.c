#include "daemon/notify/target/filter.h"

#include "config/values/lists.h"
#include "config/values/values.h"

#include <math.h>
#include <string.h>

/* Motion in a zone this soon after the message of motion that goes on is the same visit, even if
 * the tracker has given the visitor a new id. Any later, it may be somebody else. */
static const double SAME_VISIT_S = 30;

enum seriousness seriousness_of(enum event_type type)
{
    switch (type) {
    case EVENT_SCENE_CHANGE:
        return SERIOUS_SCENE;
    case EVENT_MOTION:
        return SERIOUS_MOTION;
    case EVENT_LOITER:
        return SERIOUS_LOITERING;
    case EVENT_OBJECT_LEFT:
    case EVENT_OBJECT_REMOVED:
        return SERIOUS_OBJECT;
    case EVENT_OFFLINE:
        return SERIOUS_OFFLINE;
    case EVENT_TAMPER:
        return SERIOUS_TAMPERING;
    default:
        return SERIOUS_ENTRY;
    }
}

bool filter_passes(const struct filter_settings *filter, const struct log_entry *entry,
                   const char *camera_tags, const struct location *location)
{
    const struct event *event = &entry->event;
    struct tm local;
    return set_has(filter->armed, entry->mode) && set_has(filter->types, event->type) &&
           cameras_match(filter->cameras, event->camera, camera_tags) &&
           patterns_match(filter->rules, event->rule) &&
           (!localtime_r(&(time_t){(time_t)event->start_time}, &local) ||
            schedule_holds(&filter->schedule, &local, location));
}

const struct held_event *filter_find_held(const struct camera_memory *memory, int64_t id)
{
    for (int i = 0; i < memory->held_count; i++)
        if (memory->held[i].id == id)
            return &memory->held[i];
    return NULL;
}

/* An event without objects, such as tampering, has no class to lack. */
static bool lacks_class(unsigned wanted, const struct event *event, enum class_outlook outlook)
{
    if (!wanted || event->object_count == 0)
        return false;
    if (!event->classes)
        return outlook == CLASSES_COMING;
    /* Of several objects, one may have been named before the classifier failed. */
    return !(event->classes & wanted) &&
           (outlook != CLASSES_UNAVAILABLE || event->object_count == 1);
}

/* Whether it says no more than that somebody is there. */
static bool is_presence(const struct event *event)
{
    enum seriousness seriousness = seriousness_of(event->type);
    return seriousness == SERIOUS_MOTION || seriousness == SERIOUS_ENTRY;
}

/* The wall clock may have been set back in between. */
static bool told_within(const struct camera_memory *memory, enum seriousness seriousness,
                        double time, double span_s)
{
    return fabs(time - memory->told_times[seriousness]) < span_s;
}

/* Only an event's first object counts: the others depend on when the log is read. */
static bool continues_visit(const struct camera_memory *memory, const struct log_entry *entry)
{
    const struct event *event = &entry->event;
    if (!is_presence(event))
        return false;
    for (int i = 0; i < MEMORY_OBJECTS && event->object_count && entry->run == memory->run; i++)
        if (memory->told_objects[i] == event->objects[0])
            return true;
    return event->type == EVENT_MOTION && memory->open_motion &&
           told_within(memory, SERIOUS_MOTION, entry->time, SAME_VISIT_S);
}

/* A camera's outage hides no intruder who comes after it. */
static bool cools_down(const struct camera_memory *memory, const struct log_entry *entry,
                       double cooldown_s)
{
    enum seriousness own = seriousness_of(entry->event.type);
    enum seriousness end = own < SERIOUS_OFFLINE ? SERIOUS_OFFLINE : SERIOUS_COUNT;
    for (enum seriousness told = own; told < end; told++)
        if (told_within(memory, told, entry->time, cooldown_s))
            return true;
    return false;
}

enum filter_verdict filter_judge(const struct target_settings *target,
                                 const struct camera_memory *memory, const struct log_entry *entry,
                                 enum class_outlook outlook)
{
    enum send_choice send = target_sends(target);
    bool held = filter_find_held(memory, entry->event.id);
    if (entry->ended)
        return send == SEND_ALL && !held ? FILTER_TELL : FILTER_SKIP;
    /* With no room to watch it, it is told: a missed person costs more than a false alarm. */
    if (lacks_class(target->filter.classes, &entry->event, outlook) &&
        (held || memory->held_count < MEMORY_HELD_EVENTS))
        return FILTER_WAIT;
    if ((send == SEND_VISITS && continues_visit(memory, entry)) ||
        cools_down(memory, entry, target->filter.cooldown_s))
        return FILTER_HIDE;
    return FILTER_TELL;
}

static void remember_visit(struct camera_memory *memory, const struct log_entry *entry)
{
    const struct event *event = &entry->event;
    if (event->type == EVENT_MOTION)
        memory->open_motion = event->id;
    if (entry->run != memory->run)
        memset(memory->told_objects, 0, sizeof memory->told_objects);
    memory->run = entry->run;
    if (event->object_count)
        memory->told_objects[memory->told_object_count++ % MEMORY_OBJECTS] = event->objects[0];
}

void filter_remember(const struct target_settings *target, struct camera_memory *memory,
                     const struct log_entry *entry, enum filter_verdict verdict)
{
    const struct event *event = &entry->event;
    enum send_choice send = target_sends(target);
    const struct held_event *held = filter_find_held(memory, event->id);
    if (held && verdict == FILTER_WAIT)
        return;
    if (held)
        memory->held[held - memory->held] = memory->held[--memory->held_count];
    if (entry->ended) {
        if (memory->open_motion == event->id)
            memory->open_motion = 0;
    } else if (verdict == FILTER_TELL) {
        if (send == SEND_VISITS || target->filter.cooldown_s > 0)
            memory->told_times[seriousness_of(event->type)] = entry->time;
        if (send == SEND_VISITS && is_presence(event))
            remember_visit(memory, entry);
    } else if ((verdict == FILTER_WAIT || (verdict == FILTER_HIDE && send == SEND_ALL)) &&
               memory->held_count < MEMORY_HELD_EVENTS) {
        memory->held[memory->held_count++] = (struct held_event){
            event->id, entry->sequence, entry->run, entry->time, entry->mode, verdict};
    }
}
