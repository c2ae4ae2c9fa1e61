/* Event bookkeeping. Rules say, frame by frame, what holds now; this turns that into events that
 * start, grow and end. */
#pragma once

#include "base/records.h"

enum {
    /* Open events of one object each. The rules and the objects in view bound all the others. */
    EVENT_BOOK_MAX_SINGLED_OUT = 192,
};

struct scene_time {
    double monotonic_s; /* every duration is measured on this */
    double label;       /* what events are dated with: Unix time, or seconds into the file */
};

enum event_phase {
    EVENT_STARTED,
    EVENT_UPDATED, /* at most once a frame, when the event still holds or its classes change */
    EVENT_ENDED,
};

/* Every event gets one STARTED and, later in the same list or in a later one, one ENDED. */
struct event_change {
    enum event_phase phase;
    uint64_t key;       /* from 1; the same in every change of one event, and never reused */
    bool best_picture;  /* this frame shows the event better than any before; true at STARTED */
    struct event event; /* id, camera, has_snapshot and has_clip are left zero */
    float lead_s;       /* at STARTED: the sighting's */
};

struct rule;

/* Something that holds in this frame. Sightings with the same type, rule and subject make one
 * event; several in one frame are fine, and their boxes are joined. */
struct sighting {
    enum event_type type;
    const char *rule;   /* NULL or empty for the whole picture */
    uint32_t subject;   /* 0, or what tells simultaneous events of one rule apart: an object's id */
    uint32_t object;    /* added to the event's objects; 0 for none */
    struct box box;     /* the event's box is that of its best picture */
    float since_s;      /* a new event is dated back by this much */
    float lead_s;       /* what it reports happened this long before its start */
    float hold_s;       /* the event ends when it has had no sighting for longer than this */
    float max_length_s; /* it then ends, and a new one takes over; 0 for no limit */
    bool instant;       /* an event of its own that starts and ends now, such as a line crossing */
    float prominence;   /* summed over a frame; the frame with the most is the best picture */
    struct event_detail detail;
    enum object_class class; /* the object's */
    bool class_pending;
    const struct rule *filter; /* its rule, if that rule's `classes` are still to be applied */
};

struct event_book;

/* NULL when out of memory. */
struct event_book *event_book_create(void);
void event_book_destroy(struct event_book *book);

/* Forgets the last frame's changes. `read_s` is how far the video has been read, on the monotonic
 * scale; it gives the `delay_s` of events that start in this frame. */
void event_book_begin_frame(struct event_book *book, struct scene_time now, double read_s);

/* Starts or extends an event. One that is too long, has no room for the object or began before a
 * step of the clock ends, and a new one continues it. Objects beyond
 * EVENT_BOOK_MAX_SINGLED_OUT share one event for each rule. Out of memory, nothing starts. */
void event_book_hold(struct event_book *book, const struct sighting *sighting);

/* Gives the object's class to the open events that hold it, sighted in this frame or not. */
void event_book_name_object(struct event_book *book, uint32_t object, enum object_class class);

/* Ends the events of one rule, or with NULL all, without waiting for their hold time. Between
 * frames, they end with the next. */
void event_book_close(struct event_book *book, const char *rule);

/* Between frames. */
bool event_book_is_empty(const struct event_book *book);

/* Ends the events whose hold time is over, and returns this frame's changes in order.
 * They are valid until the next frame begins. */
int event_book_end_frame(struct event_book *book, const struct event_change **changes);
