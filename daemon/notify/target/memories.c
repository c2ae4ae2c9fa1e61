#include "daemon/notify/target/memories.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

struct remembered_camera *memories_recall(struct memories *memories, const char *camera)
{
    struct remembered_camera *found = memories->first;
    while (found && strcmp(found->name, camera) != 0)
        found = found->next;
    if (found || !(found = calloc(1, sizeof *found)))
        return found;
    av_strlcpy(found->name, camera, sizeof found->name);
    struct outlet *outlet = memories->outlet;
    store_read_memory(outlet->store, outlet->name, camera, &found->memory, sizeof found->memory);
    if (found->memory.held_count < 0 || found->memory.held_count > MEMORY_HELD_EVENTS)
        found->memory.held_count = 0;
    found->next = memories->first;
    return memories->first = found;
}

void memories_note(struct memories *memories, struct remembered_camera *camera,
                   const struct log_entry *entry, enum filter_verdict verdict)
{
    uint8_t before[sizeof camera->memory];
    memcpy(before, &camera->memory, sizeof before);
    filter_remember(memories->target, &camera->memory, entry, verdict);
    /* What was told is written at once, so that a crash seldom repeats a message to a person. */
    if (memcmp(before, (const uint8_t *)&camera->memory, sizeof before) != 0)
        store_save_memory(memories->outlet->store, memories->outlet->name, camera->name,
                          &camera->memory, sizeof camera->memory,
                          verdict == FILTER_TELL ? JOB_ESSENTIAL : JOB_ROUTINE);
}

void memories_free(struct memories *memories)
{
    for (struct remembered_camera *next; memories->first; memories->first = next) {
        next = memories->first->next;
        free(memories->first);
    }
}
