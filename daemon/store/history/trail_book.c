#include "daemon/store/history/trail_book.h"

/* A sample is taken when an object has gone this far, and no more often than this. */
static const float SAMPLE_DISTANCE = 0.01f;
static const double SAMPLE_INTERVAL_S = 0.19;
/* Up to this age, the start of an object's path is taken for where it appeared. */
static const double YOUNG_S = 3;

bool trail_book_is_full(const struct trail_book *book)
{
    return book->count > TRACKS_MAX_OBJECTS;
}

static void begin_piece(struct open_trail *trail)
{
    trail->piece.time = trail->time;
    trail->piece.samples[0] = trail_sample(trail->box, 0);
    trail->piece.count = 1;
}

static void save(struct trail_book *book, struct open_trail *trail)
{
    if (!trail->unsaved)
        return;
    struct trail_piece *piece = &trail->piece;
    struct trail_sample last = trail_sample(trail->box, trail->time - piece->time);
    if (last.offset_ms > piece->samples[piece->count - 1].offset_ms)
        piece->samples[piece->count++] = last;
    trail_submit(book->store, book->camera, piece);
    trail->unsaved = false;
    begin_piece(trail);
}

static void extend(struct trail_book *book, struct open_trail *trail, struct box box, double time)
{
    struct trail_piece *piece = &trail->piece;
    if (piece->count == TRAIL_MAX_SAMPLES - 1 || time < trail->time ||
        time - piece->time > TRAIL_MAX_SPAN_S)
        save(book, trail);
    /* A new object, a long absence or a step of the clock: nothing leads here. */
    bool joined = piece->count && time >= trail->time && time - piece->time <= TRAIL_MAX_SPAN_S;
    trail->box = box;
    trail->time = time;
    trail->unsaved = true;
    if (!joined)
        begin_piece(trail);

    struct trail_sample last = piece->samples[piece->count - 1];
    struct box before = trail_box(last);
    trail->cells |= trail_cells(box_union(before, box));
    if (time - piece->time - last.offset_ms / 1000.0 >= SAMPLE_INTERVAL_S &&
        point_distance(box_foot(before), box_foot(box)) >= SAMPLE_DISTANCE)
        piece->samples[piece->count++] = trail_sample(box, time - piece->time);
}

/* An object is reported only once it is confirmed, but its path says where it appeared. */
static void begin_trail(struct trail_book *book, const struct tracked_object *object, double time)
{
    struct open_trail *trail = &book->trails[book->count++];
    *trail = (struct open_trail){.piece.object = object->id};
    if (object->path_length && object->age_s > 0 && object->age_s < YOUNG_S) {
        struct box first = object->box;
        first.x = object->path[0].x - first.width / 2;
        first.y = object->path[0].y - first.height;
        extend(book, trail, first, time - object->age_s);
    }
}

void trail_book_observe(struct trail_book *book, const struct tracks *tracks)
{
    for (int i = 0; i < tracks->object_count; i++) {
        const struct tracked_object *object = &tracks->objects[i];
        int index = 0;
        while (index < book->count && book->trails[index].piece.object != object->id)
            index++;
        if (index == book->count)
            begin_trail(book, object, tracks->time);
        extend(book, &book->trails[index], object->box, tracks->time);
    }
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

void trail_book_save(struct trail_book *book)
{
    for (int i = 0; i < book->count; i++)
        save(book, &book->trails[i]);
}

void trail_book_forget(struct trail_book *book, double time)
{
    for (int i = book->count - 1; i >= 0; i--) {
        if (book->trails[i].time != time)
            book->trails[i] = book->trails[--book->count];
    }
}
