#include "daemon/roster.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* An entry begins with its name. */
static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

static struct roster_entry *find(const struct roster *roster, const char *name)
{
    return roster->count ? bsearch(name, roster->entries, roster->count, sizeof *roster->entries,
                                   compare_names)
                         : NULL;
}

/* Needs the mutex. `merged` has room for both lists. */
static void merge(struct roster *roster, const struct roster_entry *listed, int count,
                  struct roster_entry *merged)
{
    for (int i = 0; i < roster->count; i++)
        roster->entries[i].removed = true;
    for (int i = 0; i < count; i++) {
        struct roster_entry *known = find(roster, listed[i].name);
        if (known)
            known->removed = false;
        merged[i] = known && listed[i].unsure ? *known : listed[i];
    }
    for (int i = 0; i < roster->count && count < 2 * CONFIG_MAX_CAMERAS; i++)
        if (roster->entries[i].removed)
            merged[count++] = roster->entries[i];
    qsort(merged, count, sizeof *merged, compare_names);
    free(roster->entries);
    roster->entries = merged;
    roster->count = count;
}

bool roster_update(struct roster *roster, const struct roster_entry *listed, int count,
                   struct error *error)
{
    pthread_mutex_lock(&roster->mutex);
    struct roster_entry *merged = calloc(roster->count + count + 1, sizeof *merged);
    if (merged)
        merge(roster, listed, count, merged);
    pthread_mutex_unlock(&roster->mutex);
    return merged || error_no_memory(error);
}

bool roster_takes(struct roster *roster, const char *name)
{
    pthread_mutex_lock(&roster->mutex);
    const struct roster_entry *entry = find(roster, name);
    int shard = entry ? entry->shard : shard_of(name, SHARD_AUTO, roster->shard.count);
    pthread_mutex_unlock(&roster->mutex);
    return shard == roster->shard.index;
}

static struct camera_place place_of(const struct roster *roster, const struct roster_entry *entry)
{
    struct camera_place place = {
        .shard = entry->shard, .elsewhere = !entry->removed && entry->shard != roster->shard.index};
    memcpy(place.name, entry->name, sizeof place.name);
    memcpy(place.tags, entry->tags, sizeof place.tags);
    return place;
}

void roster_place(struct roster *roster, const char *name, struct camera_place *out)
{
    pthread_mutex_lock(&roster->mutex);
    const struct roster_entry *entry = find(roster, name);
    *out = entry ? place_of(roster, entry) : (struct camera_place){0};
    pthread_mutex_unlock(&roster->mutex);
    snprintf(out->name, sizeof out->name, "%s", name);
}

bool roster_list(struct roster *roster, struct camera_place **out, int *count, struct error *error)
{
    pthread_mutex_lock(&roster->mutex);
    *out = malloc((roster->count + 1) * sizeof **out);
    *count = *out ? roster->count : 0;
    for (int i = 0; i < *count; i++)
        (*out)[i] = place_of(roster, &roster->entries[i]);
    pthread_mutex_unlock(&roster->mutex);
    return *out || error_no_memory(error);
}
