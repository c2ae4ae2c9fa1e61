/* Where objects went. An object's trail is stored in pieces of a few seconds, once per camera
 * however many events it is part of. Paths, region search and heat maps all read these pieces. */
#pragma once

#include "daemon/store/state.h"

enum {
    TRAIL_MAX_SAMPLES = 32,
    TRAIL_MAX_SPAN_S = 10,
};

/* As stored, in little-endian order. The box is in 65535ths of the picture. */
struct trail_sample {
    uint16_t offset_ms;
    uint16_t left, top, right, bottom;
};

/* What holds from a sample to the next. */
struct trail_note {
    uint8_t state; /* a set of enum object_state, and of the two below */
    uint8_t class;
};

enum {
    TRAIL_ARRIVES = 64,      /* the rules did not see it in the frame before */
    TRAIL_UNCONFIRMED = 128, /* this is where it appeared, before it was an object */
};

/* Whose piece it is, and what a replay of the rules needs besides the boxes. As stored, without the
 * unused notes; all zero for a piece of format 1. */
struct trail_details {
    uint32_t run;         /* the low bits of that of its events; see struct log_entry */
    struct point origin;  /* where its path began; unrounded, as it may lie right on a line */
    uint16_t distance_cm; /* the latest; 0 when unknown */
    struct trail_note notes[TRAIL_MAX_SAMPLES];
};

/* A piece begins with the last sample of the one before. */
struct trail_piece {
    double time;
    uint32_t object;
    int count;
    struct trail_sample samples[TRAIL_MAX_SAMPLES];
    struct trail_details details;
};

static inline double trail_time(const struct trail_piece *piece, int sample)
{
    return piece->time + piece->samples[sample].offset_ms / 1000.0;
}

/* Cuts the box to the picture. */
struct trail_sample trail_sample(struct box box, double offset_s);
struct box trail_box(struct trail_sample sample);

/* A bit for each cell of an 8 x 8 grid that the box touches: a cheap first test for searches. */
uint64_t trail_cells(struct box box);

/* At what share of its way a box that glides from one place to another first touches `region`.
 * Negative if it never does. */
float trail_first_touch(struct box from, struct box to, struct box region);

void trail_submit(struct store *store, const char *camera, const struct trail_piece *piece);

/* Together they list a camera's pieces that begin in [since, until), oldest first. */
sqlite3_stmt *trail_query(struct sql *sql, const char *camera, double since, double until);
bool trail_next(struct sql *sql, sqlite3_stmt *query, struct trail_piece *out);

/* Where the trails of an event that starts and ends at these times begin: in [since, until). */
struct trail_period {
    double since, until;
};
struct trail_period trail_period(double start_time, double end_time);

/* The samples that belong to a stored event. Each run of a camera numbers its objects from 1, and
 * times cannot tell two runs apart: a stream's time may be ahead of the clock. */
struct trail_span {
    uint32_t run;
    double since, until;
};
struct trail_span trail_event_span(struct sql *sql, const struct event *event);

/* Drops the samples after the span, or all those of another run. Returns the first that is not
 * before the span. */
int trail_cut(struct trail_piece *piece, struct trail_span span);

/* As history_service.paths; the caller frees the result after a failure too. */
bool trail_event_paths(struct sql *sql, const struct event *event, struct object_path **out,
                       int *count, struct error *error);
