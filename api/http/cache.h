/* Encoded replies, each made at most once per frame however many clients ask. Any thread. */
#pragma once

#include "api/image/codec.h"
#include "base/records.h"

#include <pthread.h>
#include <stdatomic.h>

/* Compared as bytes, so the name is padded with zeros. */
struct variant {
    uint32_t privacy; /* of its frame: a reply from before an area was drawn is another variant */
    int32_t width;
    uint16_t layers;
    uint8_t product;
    char camera[NAME_SIZE];
};
_Static_assert(sizeof(struct variant) == NAME_SIZE + 11, "padding would be compared too");

/* Counted by reference, and never changed once it is shared. */
struct rendering {
    atomic_int references;
    uint64_t frame;
    double time;
    struct encoded file;
};

/* Takes a `struct rendering *` or NULL. */
void rendering_release(void *rendering);

enum {
    CACHE_BUCKETS = 1024
};

struct cache {
    pthread_mutex_t mutex;
    struct cache_entry *buckets[CACHE_BUCKETS];
    size_t bytes;
    atomic_uint_fast64_t hits, misses;
};

struct cache_request {
    struct variant variant;
    const struct tracks *newest; /* the reply must be of this frame or a later one */
    double deadline_s;           /* monotonic, for waiting on another thread's work */
    /* Fills in `frame`, `time` and `file`. */
    bool (*make)(const struct cache_request *request, struct rendering *out, struct error *error);
    void *context;
};

/* A new reference. While one thread makes a variant, the others wait and share its outcome. */
struct rendering *cache_get(struct cache *cache, const struct cache_request *request,
                            struct error *error);

/* Drops what was last asked for before the monotonic time `before_s`. */
void cache_sweep(struct cache *cache, double before_s);
