#include "daemon/store/history/trail_book.h"

#include <math.h>

/* A sample is taken when an object has gone this far, and no more often than this. */
static const float SAMPLE_DISTANCE = 0.01f;
static const double SAMPLE_INTERVAL_S = 0.19;
/* So is one at a turn that takes it this far off the straight way, which may be into a zone or
 * across a line. */
static const float TURN_DISTANCE = 0.002f;
static const double TURN_INTERVAL_S = 0.07;
/* Up to this age, the start of an object's path is taken for where it appeared. */
static const double YOUNG_S = 3;

bool trail_book_is_full(const struct trail_book *book)
{
    return book->count > TRACKS_MAX_OBJECTS;
}

/* Takes the place where it was last seen, unless that is the last sample already. */
static void take_sample(struct open_trail *trail)
{
    struct trail_piece *piece = &trail->piece;
    struct trail_sample sample = trail_sample(trail->box, trail->time - piece->time);
    if (piece->count && sample.offset_ms <= piece->samples[piece->count - 1].offset_ms)
        return;
    piece->details.notes[piece->count] = trail->note;
    piece->samples[piece->count++] = sample;
}

static void begin_piece(struct open_trail *trail)
{
    trail->piece.time = trail->time;
    trail->piece.count = 0;
    take_sample(trail);
}

static void save(struct trail_book *book, struct open_trail *trail)
{
    if (!trail->unsaved)
        return;
    take_sample(trail);
    trail_submit(book->store, book->camera, &trail->piece);
    trail->unsaved = false;
    begin_piece(trail);
}

/* Whether it was last seen off the way from its last sample to `box`. */
static bool has_turned(const struct open_trail *trail, struct box box, double time)
{
    const struct trail_piece *piece = &trail->piece;
    double since = trail_time(piece, piece->count - 1);
    if (trail->time - since < TURN_INTERVAL_S)
        return false;
    struct box expected = box_between(trail_box(piece->samples[piece->count - 1]), box,
                                      (float)((trail->time - since) / (time - since)));
    return point_distance(box_foot(expected), box_foot(trail->box)) > TURN_DISTANCE;
}

static void extend(struct trail_book *book, struct open_trail *trail, struct box box, double time,
                   struct trail_note note)
{
    struct trail_piece *piece = &trail->piece;
    /* Room for two samples here, and for one when it is saved. */
    if (piece->count > TRAIL_MAX_SAMPLES - 3 || time < trail->time ||
        time - piece->time > TRAIL_MAX_SPAN_S)
        save(book, trail);
    /* A new object, a long absence or a step of the clock: nothing leads here. */
    bool joined = piece->count && time >= trail->time && time - piece->time <= TRAIL_MAX_SPAN_S;
    if (joined && (note.state & TRAIL_ARRIVES || has_turned(trail, box, time)))
        take_sample(trail);
    bool changed =
        note.class != trail->note.class || note.state != (trail->note.state & ~TRAIL_ARRIVES);
    trail->box = box;
    trail->time = time;
    trail->note = note;
    trail->unsaved = true;
    if (!joined)
        begin_piece(trail);

    struct box before = trail_box(piece->samples[piece->count - 1]);
    trail->cells |= trail_cells(box_union(before, box));
    if (changed || (time - trail_time(piece, piece->count - 1) >= SAMPLE_INTERVAL_S &&
                    point_distance(box_foot(before), box_foot(box)) >= SAMPLE_DISTANCE))
        take_sample(trail);
}

/* An object is reported only once it is confirmed, but its path says where it appeared. */
static void begin_trail(struct trail_book *book, const struct tracked_object *object, double time)
{
    struct open_trail *trail = &book->trails[book->count++];
    *trail =
        (struct open_trail){.piece = {.object = object->id, .details.run = (uint32_t)book->run}};
    if (object->path_length && object->age_s > 0 && object->age_s < YOUNG_S) {
        struct box first = object->box;
        first.x = object->path[0].x - first.width / 2;
        first.y = object->path[0].y - first.height;
        extend(book, trail, first, time - object->age_s,
               (struct trail_note){.state = TRAIL_UNCONFIRMED});
    }
}

static void note_details(struct trail_details *details, const struct tracked_object *object)
{
    details->origin = object->path_length ? object->path[0] : box_foot(object->box);
    details->distance_cm = (uint16_t)fminf(ceilf(object->distance_m * 100), UINT16_MAX);
}

void trail_book_observe(struct trail_book *book, const struct tracks *tracks)
{
    for (int i = 0; i < tracks->object_count + tracks->unshown_count; i++) {
        const struct tracked_object *object = &tracks->objects[i];
        struct open_trail *trail = book->trails;
        while (trail < book->trails + book->count && trail->piece.object != object->id)
            trail++;
        bool is_new = trail == book->trails + book->count;
        if (is_new)
            begin_trail(book, object, tracks->time);
        struct trail_note note = {object->state, object->class};
        if (is_new || trail->time != book->frame_time)
            note.state |= TRAIL_ARRIVES;
        extend(book, trail, object->box, tracks->time, note);
        note_details(&trail->piece.details, object);
    }
    book->frame_time = tracks->time;
}

uint64_t trail_book_cells(const struct trail_book *book, const struct event *event)
{
    uint64_t cells = 0;
    for (int i = 0; i < book->count; i++) {
        if (event_object_index(event, book->trails[i].piece.object) >= 0)
            cells |= book->trails[i].cells;
    }
    return cells;
}

void trail_book_save(struct trail_book *book, const struct event *event)
{
    for (int i = 0; i < book->count; i++)
        if (!event || event_object_index(event, book->trails[i].piece.object) >= 0)
            save(book, &book->trails[i]);
}

void trail_book_forget(struct trail_book *book, double time)
{
    for (int i = book->count - 1; i >= 0; i--) {
        if (book->trails[i].time != time)
            book->trails[i] = book->trails[--book->count];
    }
}
