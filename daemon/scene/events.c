#include "daemon/scene/events.h"

#include "daemon/scene/boxes.h"

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A picture costs a download and an encoding, so a new best must be better by this factor. An
 * object's prominence is a length: the picture that is kept lacks at most 6% of the best area. */
static const float BETTER_PICTURE = 1.03f;
/* The labels and the monotonic clock drift apart by more than this only when the clock is set. */
static const double CLOCK_STEP_S = 1;

struct book_entry {
    struct event event;
    uint64_t key;
    uint32_t subject;
    bool announced; /* its STARTED has been reported */
    bool continues; /* another event, so its start is fixed */
    bool sighted;   /* in this frame */
    bool closing;   /* it takes no more sightings, and ends with this frame */
    double started_s, sighted_s;
    double label_offset_s; /* the label minus the monotonic time, at its start */
    float hold_s, lead_s;
    float best_prominence;
    float frame_prominence;
    struct box frame_box;
    bool renamed; /* its classes changed in this frame */
    uint8_t object_classes[EVENT_MAX_OBJECTS];
};

struct event_book {
    struct scene_time now;
    double read_s;
    double previous_s; /* the last frame */
    uint64_t last_key;
    int count, capacity;
    struct book_entry *entries;   /* oldest first */
    struct event_change *changes; /* two for each entry, which may start and end in one frame */
};

struct event_book *event_book_create(void)
{
    return calloc(1, sizeof(struct event_book));
}

void event_book_destroy(struct event_book *book)
{
    if (!book)
        return;
    free(book->entries);
    free(book->changes);
    free(book);
}

void event_book_begin_frame(struct event_book *book, struct scene_time now, double read_s)
{
    book->read_s = read_s;
    book->previous_s = book->now.monotonic_s;
    book->now = now;
    for (int i = 0; i < book->count; i++)
        book->entries[i].sighted = book->entries[i].renamed = false;
}

static const char *rule_of(const struct sighting *sighting)
{
    return sighting->rule ? sighting->rule : "";
}

static struct book_entry *find_open(struct event_book *book, const struct sighting *sighting)
{
    for (int i = 0; i < book->count; i++) {
        struct book_entry *entry = &book->entries[i];
        if (!entry->closing && entry->event.type == sighting->type &&
            entry->subject == sighting->subject &&
            strcmp(entry->event.rule, rule_of(sighting)) == 0)
            return entry;
    }
    return NULL;
}

static bool can_single_out(const struct event_book *book)
{
    int count = 0;
    for (int i = 0; i < book->count; i++) {
        const struct book_entry *entry = &book->entries[i];
        count += !entry->closing && entry->subject && entry->event.object_count;
    }
    return count < EVENT_BOOK_MAX_SINGLED_OUT;
}

/* An event is large, and most cameras never have more than a few at once. */
static bool grow(struct event_book *book)
{
    size_t capacity = 2 * (size_t)book->capacity + 2;
    struct book_entry *entries = reallocarray(book->entries, capacity, sizeof *entries);
    if (!entries)
        return false;
    book->entries = entries;
    struct event_change *changes = reallocarray(book->changes, 2 * capacity, sizeof *changes);
    if (!changes)
        return false;
    book->changes = changes;
    book->capacity = (int)capacity;
    return true;
}

static struct book_entry *start(struct event_book *book, const struct sighting *sighting,
                                float since_s)
{
    if (book->count == book->capacity && !grow(book))
        return NULL;
    struct book_entry *entry = &book->entries[book->count++];
    *entry = (struct book_entry){
        .event = {.type = sighting->type,
                  .start_time = book->now.label - since_s,
                  .end_time = book->now.label,
                  .delay_s = book->read_s - (book->now.monotonic_s - since_s),
                  .open = true},
        .key = ++book->last_key,
        .subject = sighting->subject,
        .started_s = book->now.monotonic_s - since_s,
        .label_offset_s = book->now.label - book->now.monotonic_s,
        .lead_s = sighting->lead_s,
    };
    snprintf(entry->event.rule, sizeof entry->event.rule, "%s", rule_of(sighting));
    return entry;
}

static bool lacks_object(const struct event *event, uint32_t object)
{
    return object != 0 && event_object_index(event, object) < 0;
}

/* A class replaces the object's earlier one, so `unknown` goes once the object has a name. */
static void name_object(struct book_entry *entry, uint32_t object, enum object_class class)
{
    struct event *event = &entry->event;
    int at = event->object_count - 1;
    while (at >= 0 && event->objects[at] != object)
        at--;
    if (at < 0 || class == CLASS_NONE || entry->object_classes[at] == class)
        return;
    entry->object_classes[at] = class;
    unsigned classes = 0;
    for (int i = 0; i < event->object_count; i++)
        classes |= entry->object_classes[i] ? 1U << entry->object_classes[i] : 0;
    entry->renamed |= classes != event->classes;
    event->classes = classes;
}

void event_book_name_object(struct event_book *book, uint32_t object, enum object_class class)
{
    for (int i = 0; class != CLASS_NONE && i < book->count; i++)
        name_object(&book->entries[i], object, class);
}

static void extend(struct book_entry *entry, const struct sighting *sighting, struct scene_time now)
{
    entry->frame_box = entry->sighted ? box_union(entry->frame_box, sighting->box) : sighting->box;
    entry->frame_prominence = (entry->sighted ? entry->frame_prominence : 0) + sighting->prominence;
    entry->sighted = true;
    entry->closing = sighting->instant;
    entry->sighted_s = now.monotonic_s;
    entry->hold_s = sighting->hold_s;
    entry->event.end_time = fmax(entry->event.end_time, now.label);
    entry->event.detail = sighting->detail;
    if (lacks_object(&entry->event, sighting->object))
        entry->event.objects[entry->event.object_count++] = sighting->object;
    if (!sighting->class_pending)
        name_object(entry, sighting->object, sighting->class);
}

/* The present by the clock that dated the event's start. */
static double unstepped_label(const struct book_entry *entry, struct scene_time now)
{
    return now.monotonic_s + entry->label_offset_s;
}

static bool clock_has_stepped(const struct book_entry *entry, struct scene_time now)
{
    return fabs(now.label - unstepped_label(entry, now)) > CLOCK_STEP_S;
}

/* No pair of dates fits an event across a step of the clock, and its paths are found by date. */
static bool can_extend(const struct book_entry *entry, const struct sighting *sighting,
                       struct scene_time now)
{
    bool too_long =
        sighting->max_length_s > 0 && now.monotonic_s - entry->started_s >= sighting->max_length_s;
    bool full = entry->event.object_count == EVENT_MAX_OBJECTS &&
                lacks_object(&entry->event, sighting->object);
    return !too_long && !full && !clock_has_stepped(entry, now);
}

/* Ends an event, and starts the one that continues it. */
static struct book_entry *hand_over(struct event_book *book, struct book_entry *entry,
                                    const struct sighting *sighting)
{
    struct scene_time now = book->now;
    /* After a pause it ends where it last held, or it would run over by up to its hold. */
    bool paused = entry->sighted_s < book->previous_s;
    double pause_s = paused ? now.monotonic_s - entry->sighted_s : 0;
    double label = clock_has_stepped(entry, now) ? unstepped_label(entry, now) : now.label;
    if (!paused)
        entry->event.end_time = fmax(entry->event.end_time, label);
    entry->closing = true;
    struct book_entry *next = start(book, sighting, fmin(sighting->since_s, pause_s));
    if (next)
        next->continues = true;
    return next;
}

/* Of the sightings that start an event together, the one that began first dates it. */
static void date_back(struct book_entry *entry, const struct sighting *sighting,
                      struct scene_time now)
{
    entry->started_s = fmin(entry->started_s, now.monotonic_s - sighting->since_s);
    entry->event.start_time = fmin(entry->event.start_time, now.label - sighting->since_s);
}

void event_book_hold(struct event_book *book, const struct sighting *sighting)
{
    struct book_entry *entry = sighting->instant ? NULL : find_open(book, sighting);
    struct sighting shared = *sighting;
    if (!entry && !sighting->instant && sighting->subject && sighting->object &&
        !can_single_out(book)) {
        shared.subject = 0;
        sighting = &shared;
        entry = find_open(book, sighting);
    }
    if (!entry)
        entry = start(book, sighting, sighting->since_s);
    else if (!can_extend(entry, sighting, book->now))
        entry = hand_over(book, entry, sighting);
    else if (!entry->announced && !entry->continues)
        date_back(entry, sighting, book->now);
    if (entry)
        extend(entry, sighting, book->now);
}

void event_book_close(struct event_book *book, const char *rule)
{
    for (int i = 0; i < book->count; i++) {
        if (!rule || strcmp(book->entries[i].event.rule, rule) == 0)
            book->entries[i].closing = true;
    }
}

static bool take_best_picture(struct book_entry *entry)
{
    if (entry->announced && entry->frame_prominence <= entry->best_prominence * BETTER_PICTURE)
        return false;
    entry->best_prominence = entry->frame_prominence;
    entry->event.box = entry->frame_box;
    return true;
}

/* Most of an event is unused room for objects, which is not copied. */
static void describe_change(const struct book_entry *entry, enum event_phase phase, bool best,
                            struct event_change *out)
{
    out->phase = phase;
    out->key = entry->key;
    out->best_picture = best;
    out->lead_s = phase == EVENT_ENDED ? 0 : entry->lead_s;
    memcpy(&out->event, &entry->event, event_size(&entry->event));
}

int event_book_end_frame(struct event_book *book, const struct event_change **changes)
{
    int count = 0, kept = 0;
    for (int i = 0; i < book->count; i++) {
        struct book_entry *entry = &book->entries[i];
        bool ends = entry->closing || book->now.monotonic_s - entry->sighted_s > entry->hold_s;
        if (!entry->announced || ((entry->sighted || entry->renamed) && !ends)) {
            bool best = take_best_picture(entry);
            describe_change(entry, entry->announced ? EVENT_UPDATED : EVENT_STARTED, best,
                            &book->changes[count++]);
            entry->announced = true;
        }
        if (ends) {
            entry->event.open = false;
            describe_change(entry, EVENT_ENDED, false, &book->changes[count++]);
        } else if (kept++ != i) {
            book->entries[kept - 1] = *entry;
        }
    }
    book->count = kept;
    *changes = book->changes;
    return count;
}

bool event_book_is_empty(const struct event_book *book)
{
    return book->count == 0;
}
