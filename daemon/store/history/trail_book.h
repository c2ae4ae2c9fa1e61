/* Turns one camera's frames into pieces of trail. One thread at a time. */
#pragma once

#include "daemon/store/history/trail.h"

struct open_trail {
    struct trail_piece piece;
    bool unsaved;   /* seen since the last piece was stored */
    struct box box; /* where it was last seen */
    double time;    /* and when */
    struct trail_note note;
    uint64_t cells; /* all that it has touched; see trail_cells() */
};

/* Ready when zeroed and given its store, camera and run. */
struct trail_book {
    struct store *store;
    const char *camera;
    int64_t run;       /* when the camera started, in Unix microseconds */
    double frame_time; /* of the last frame */
    int count;
    struct open_trail trails[2 * TRACKS_MAX_OBJECTS];
};

/* Whether the next frame might not fit before trail_book_forget(). */
bool trail_book_is_full(const struct trail_book *book);

void trail_book_observe(struct trail_book *book, const struct tracks *tracks);

/* The cells that the event's objects have touched. */
uint64_t trail_book_cells(const struct trail_book *book, const struct event *event);

/* Stores what is new in the trails of an event's objects, or with NULL in every trail. */
void trail_book_save(struct trail_book *book, const struct event *event);

/* Drops the objects that were not in the frame of this time. Save them first. */
void trail_book_forget(struct trail_book *book, double time);
