/* GPU memory that lasts, cut from few large allocations. Each call to the driver for memory waits
 * until no other thread is in it, which beside hundreds of running cameras can take seconds. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>

#include "gpu/runtime/runtime.h"

enum {
    UNIT_BYTES = 256 << 10,
    PAGE_UNITS = 8, /* of the GPU */
    LARGEST_SLAB_UNITS = 4096,
    GROWTH_DIVISOR = 4, /* a new slab adds this share to what the device has */
};

struct slab {
    struct slab *next;
    const struct vision_device *device;
    uint8_t *memory;
    size_t units, free_units;
    size_t lengths[]; /* of the block that starts at each unit, or 0 */
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct slab *slabs; /* oldest first, so that the newest are the first to fall empty */

static void *take_from(struct slab *slab, size_t units)
{
    size_t start = 0;
    for (size_t at = 0; slab->free_units >= units && at < slab->units;) {
        if (slab->lengths[at]) {
            start = at += slab->lengths[at];
        } else if (++at - start == units) {
            slab->lengths[start] = units;
            slab->free_units -= units;
            return slab->memory + start * UNIT_BYTES;
        }
    }
    return NULL;
}

static enum vision_status add_slab(const struct vision_device *device, size_t units,
                                   struct slab **end)
{
    void *memory;
    units = ROUND_UP(units, PAGE_UNITS);
    enum vision_status status = device->backend->allocate_slab(device, units * UNIT_BYTES, &memory);
    if (status != VISION_OK)
        return status;
    if (!(*end = calloc(1, sizeof **end + units * sizeof *(*end)->lengths))) {
        device->backend->release_slab(device, memory);
        return vision_fail(VISION_NO_MEMORY, "out of memory");
    }
    **end = (struct slab){.device = device, .memory = memory, .units = units, .free_units = units};
    return VISION_OK;
}

enum vision_status vision_memory_allocate(const struct vision_device *device, size_t bytes,
                                          void **out)
{
    size_t units = DIVIDE_UP(bytes, UNIT_BYTES), device_units = 0;
    enum vision_status status = VISION_OK;
    *out = NULL;
    pthread_mutex_lock(&mutex);
    struct slab **link = &slabs;
    for (; *link && !*out; link = &(*link)->next) {
        if ((*link)->device == device) {
            *out = take_from(*link, units);
            device_units += (*link)->units;
        }
    }
    if (!*out) {
        size_t ample_units = MIN(device_units / GROWTH_DIVISOR, LARGEST_SLAB_UNITS);
        status = add_slab(device, MAX(units, ample_units), link);
        if (status == VISION_NO_MEMORY && ample_units > units)
            status = add_slab(device, units, link);
        if (status == VISION_OK)
            *out = take_from(*link, units);
    }
    pthread_mutex_unlock(&mutex);
    return status;
}

void vision_memory_release(const struct vision_device *device, void *memory)
{
    pthread_mutex_lock(&mutex);
    struct slab **link = &slabs;
    while ((uintptr_t)memory - (uintptr_t)(*link)->memory >= (*link)->units * UNIT_BYTES)
        link = &(*link)->next;
    struct slab *slab = *link;
    size_t *length = &slab->lengths[((uint8_t *)memory - slab->memory) / UNIT_BYTES];
    slab->free_units += *length;
    *length = 0;
    bool empty = slab->free_units == slab->units;
    if (empty)
        *link = slab->next;
    pthread_mutex_unlock(&mutex);
    if (empty) {
        device->backend->release_slab(device, slab->memory);
        free(slab);
    }
}
