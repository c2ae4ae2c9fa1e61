/* What retention decides when room runs out: whether something must go, and whose. Plain data in,
 * a decision out; eviction.c measures and deletes. Evidence is video files and snapshots alike. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum limit {
    LIMIT_NONE,
    LIMIT_MAX_SIZE,
    LIMIT_DISK,
};

/* Sizes of the whole store. */
struct budget {
    int64_t max_bytes;         /* what max_size allows */
    int64_t undeletable_bytes; /* on top of that, or newer evidence would go in their place */
    int64_t room_bytes;        /* what the disk allows */
    int64_t floor_bytes;       /* the disk does not push it below this; see policy_floor() */
};

/* One camera's evidence. */
struct holding {
    int64_t bytes;   /* without what cannot be deleted */
    double oldest_s; /* when its oldest piece that may go was stored; INFINITY for none */
};

/* The next floor. It stays a tenth below the most that was stored, so another program that fills
 * the disk takes that tenth once, however slowly it grows. At the floor, new replaces old. */
int64_t policy_floor(int64_t floor_bytes, int64_t used_bytes);

/* The limit that asks for a piece of this size to be deleted, if any does. */
enum limit policy_limit(const struct budget *budget, int64_t used_bytes, int64_t piece_bytes);

/* The camera whose oldest piece goes next, or -1 when nothing may go. The oldest goes first, but
 * cameras that hold less than an equal share come after all others. */
int policy_choose(const struct holding *holdings, int count);
