#include "api/http/cache.h"

#include "base/clock.h"

#include <stdlib.h>
#include <string.h>

/* Past this a reply is still made and shared with those who wait, but not kept. */
static const size_t cache_max_bytes = 128 << 20;

struct cache_entry {
    struct cache_entry *next;
    struct variant variant;
    struct rendering *rendering; /* NULL after a failure */
    struct error failure;
    pthread_cond_t finished;
    uint64_t attempts; /* finished ones */
    bool making;
    int users;
    double used_s;
};

void rendering_release(void *rendering)
{
    struct rendering *shared = rendering;
    if (shared && atomic_fetch_sub(&shared->references, 1) == 1) {
        free(shared->file.bytes);
        free(shared);
    }
}

static struct cache_entry *find_or_add(struct cache *cache, const struct variant *variant)
{
    uint32_t hash = variant->product + 7 * variant->width + 8191 * variant->layers;
    for (const char *letter = variant->camera; *letter; letter++)
        hash = hash * 31 + *letter;
    struct cache_entry **link = &cache->buckets[hash % CACHE_BUCKETS];
    while (*link && memcmp(&(*link)->variant, variant, sizeof *variant) != 0)
        link = &(*link)->next;
    if (!*link && (*link = malloc(sizeof **link)))
        **link = (struct cache_entry){.variant = *variant, .finished = PTHREAD_COND_INITIALIZER};
    return *link;
}

/* Returns the reference that the entry held. */
static struct rendering *exchange(struct cache *cache, struct cache_entry *entry,
                                  struct rendering *rendering)
{
    cache->bytes -= entry->rendering ? entry->rendering->file.size : 0;
    cache->bytes += rendering ? rendering->file.size : 0;
    struct rendering *before = entry->rendering;
    entry->rendering = rendering;
    return before;
}

/* Called and returns with the lock held, but works without it. */
static void make(struct cache *cache, struct cache_entry *entry,
                 const struct cache_request *request)
{
    entry->making = true;
    pthread_mutex_unlock(&cache->mutex);
    struct error failure = {0};
    struct rendering *rendering = calloc(1, sizeof *rendering);
    if (!rendering)
        error_no_memory(&failure);
    if (rendering && request->make(request, rendering, &failure)) {
        rendering->references = 1;
    } else {
        free(rendering);
        rendering = NULL;
    }
    pthread_mutex_lock(&cache->mutex);
    rendering_release(exchange(cache, entry, rendering));
    entry->failure = failure;
    entry->making = false;
    entry->attempts++;
    pthread_cond_broadcast(&entry->finished);
}

/* Both must hold: frames start again with a camera, and the wall clock may step back. */
static bool is_fresh(const struct rendering *rendering, const struct tracks *newest)
{
    return rendering && rendering->frame >= newest->frame && rendering->time >= newest->time;
}

static bool refresh(struct cache *cache, struct cache_entry *entry,
                    const struct cache_request *request, struct error *error)
{
    if (is_fresh(entry->rendering, request->newest)) {
        cache->hits++;
    } else if (entry->making) {
        cache->hits++;
        for (uint64_t attempts = entry->attempts; entry->attempts == attempts;)
            if (!clock_wait_until(&entry->finished, &cache->mutex, request->deadline_s))
                return error_set(error, ERROR_UNAVAILABLE, "the picture took too long; try again");
    } else {
        cache->misses++;
        make(cache, entry, request);
    }
    if (!entry->rendering)
        *error = entry->failure;
    return entry->rendering != NULL;
}

struct rendering *cache_get(struct cache *cache, const struct cache_request *request,
                            struct error *error)
{
    struct rendering *rendering = NULL, *surplus = NULL;
    double now_s = clock_monotonic_s();
    pthread_mutex_lock(&cache->mutex);
    struct cache_entry *entry = find_or_add(cache, &request->variant);
    if (entry) {
        entry->used_s = now_s;
        entry->users++;
        if (refresh(cache, entry, request, error)) {
            rendering = entry->rendering;
            rendering->references++;
        }
        if (--entry->users == 0 && cache->bytes > cache_max_bytes)
            surplus = exchange(cache, entry, NULL);
    } else {
        error_no_memory(error);
    }
    pthread_mutex_unlock(&cache->mutex);
    rendering_release(surplus);
    return rendering; // NOLINT(clang-analyzer-unix.Malloc): the caller's reference keeps it alive
}

void cache_sweep(struct cache *cache, double before_s)
{
    pthread_mutex_lock(&cache->mutex);
    for (int i = 0; i < CACHE_BUCKETS; i++) {
        for (struct cache_entry **link = &cache->buckets[i], *entry; (entry = *link);) {
            if (entry->users || entry->used_s >= before_s) {
                link = &entry->next;
                continue;
            }
            *link = entry->next;
            rendering_release(exchange(cache, entry, NULL));
            free(entry);
        }
    }
    pthread_mutex_unlock(&cache->mutex);
}
