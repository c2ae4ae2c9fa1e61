#include "daemon/camera/evidence.h"

#include "api/image/codec.h"
#include "api/image/overlay.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* An approaching person looks better in every frame; this bounds the writing. */
static const double STORE_INTERVAL_S = 5;

struct open_event {
    uint64_t key;
    double stored_s;
    struct encoded unstored; /* better than what the store has */
};

struct evidence {
    struct store_camera *store;
    int count;
    struct open_event events[EVENT_BOOK_MAX_CHANGES];
};

struct evidence *evidence_create(struct store_camera *store)
{
    struct evidence *evidence = calloc(1, sizeof *evidence);
    if (evidence)
        evidence->store = store;
    return evidence;
}

void evidence_destroy(struct evidence *evidence)
{
    for (int i = 0; evidence && i < evidence->count; i++)
        free(evidence->events[i].unstored.bytes);
    free(evidence);
}

bool evidence_wants_picture(const struct scene_output *output)
{
    for (int i = 0; i < output->change_count; i++)
        if (output->changes[i].best_picture)
            return true;
    return false;
}

static struct open_event *find_or_add(struct evidence *evidence, uint64_t key)
{
    for (int i = 0; i < evidence->count; i++)
        if (evidence->events[i].key == key)
            return &evidence->events[i];
    struct open_event *event = &evidence->events[evidence->count++];
    *event = (struct open_event){.key = key, .stored_s = -INFINITY};
    return event;
}

/* The last best is dropped even when this one could not be made, as the box has moved on. */
static void keep_picture(struct open_event *event, const struct encoded *jpeg)
{
    free(event->unstored.bytes);
    event->unstored = (struct encoded){0};
    uint8_t *bytes = jpeg->bytes ? malloc(jpeg->size) : NULL;
    if (bytes)
        event->unstored = (struct encoded){memcpy(bytes, jpeg->bytes, jpeg->size), jpeg->size};
}

static void store_picture(struct evidence *evidence, struct open_event *event)
{
    store_camera_snapshot(evidence->store, event->key, event->unstored.bytes, event->unstored.size);
    free(event->unstored.bytes);
    event->unstored = (struct encoded){0};
}

void evidence_store_ending(struct evidence *evidence, const struct scene_output *output)
{
    for (int i = 0; i < output->change_count; i++) {
        if (output->changes[i].phase != EVENT_ENDED)
            continue;
        struct open_event *event = find_or_add(evidence, output->changes[i].key);
        if (event->unstored.bytes)
            store_picture(evidence, event);
    }
}

void evidence_update(struct evidence *evidence, const struct scene_output *output,
                     struct image *picture, double now_s)
{
    struct encoded jpeg = {0};
    if (picture) {
        overlay_draw(picture, &(struct overlay){OVERLAY_OBJECTS, &output->tracks, NULL, NULL, 0});
        jpeg_encode(picture, &jpeg, NULL);
    }
    for (int i = 0; i < output->change_count; i++) {
        const struct event_change *change = &output->changes[i];
        struct open_event *event = find_or_add(evidence, change->key);
        bool ended = change->phase == EVENT_ENDED;
        if (change->best_picture)
            keep_picture(event, &jpeg);
        if (event->unstored.bytes && (ended || now_s >= event->stored_s + STORE_INTERVAL_S)) {
            store_picture(evidence, event);
            event->stored_s = now_s;
        }
        if (ended)
            *event = evidence->events[--evidence->count];
    }
    free(jpeg.bytes);
}
