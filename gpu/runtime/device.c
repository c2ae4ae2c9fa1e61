#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "gpu/runtime/runtime.h"

bool many_streams_expected;
static _Thread_local char last_error[256];

const char *vision_error(void)
{
    return last_error;
}

enum vision_status vision_fail(enum vision_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(last_error, sizeof last_error, format, arguments);
    va_end(arguments);
    return status;
}

static const struct backend *find_backend(enum vision_backend kind)
{
    const struct backend *backend = kind == VISION_CPU ? &cpu_backend : IF_CUDA(&cuda_backend);
    if (!backend)
        vision_fail(VISION_NO_DEVICE, "this program was built without the CUDA Toolkit");
    return backend;
}

void vision_expect_many_streams(void)
{
    many_streams_expected = true;
    /* The driver feeds all streams through 8 hardware queues unless told otherwise, and cameras
     * that share one wait for each other. */
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);
}

enum vision_status vision_gpu_count(int *count)
{
    *count = 0;
    const struct backend *backend = find_backend(VISION_CUDA);
    return backend ? backend->count(count) : VISION_NO_DEVICE;
}

enum vision_status vision_device_open(const struct vision_device_params *params,
                                      struct vision_device **out)
{
    *out = NULL;
    const struct backend *backend = find_backend(params->backend);
    if (!backend)
        return VISION_NO_DEVICE;
    struct vision_device *device = malloc(sizeof *device);
    if (!device)
        return vision_fail(VISION_NO_MEMORY, "out of memory for a device");
    *device = (struct vision_device){.backend = backend, .info.backend = params->backend};
    enum vision_status status = backend->open(device, params);
    if (status == VISION_OK)
        *out = device;
    else
        free(device);
    return status;
}

void vision_device_describe(const struct vision_device *device, struct vision_device_info *out)
{
    *out = device->info;
}

size_t vision_device_free_bytes(const struct vision_device *device)
{
    return device->backend->free_bytes ? device->backend->free_bytes(device) : 0;
}

enum vision_status vision_device_wait_default(const struct vision_device *device)
{
    return device->backend->wait_default ? device->backend->wait_default(device) : VISION_OK;
}

void *vision_pinned_allocate(const struct vision_device *device, size_t bytes)
{
    void *memory;
    return device->backend->allocate_pinned(device, bytes, &memory) == VISION_OK ? memory : NULL;
}

void vision_pinned_release(const struct vision_device *device, void *memory)
{
    device->backend->release_pinned(memory);
}

void vision_device_close(struct vision_device *device)
{
    free(device);
}
