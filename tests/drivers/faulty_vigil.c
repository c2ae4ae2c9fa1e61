/* The daemon on a machine that fails on demand. The linker puts these functions in place of the
 * real ones, so the shipped program has no hooks.
 *
 * $VIGIL_FAULTS names a file with one byte for each fault: the percentage of calls that fail. A
 * test may change it at any time. */
#include "base/clock.h"
#include "daemon/camera/camera.h"
#include "gpu/runtime/runtime.h"
#include "tests/support/wrap.h"

#include <jansson.h>
#include <microhttpd.h>

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum fault {
    DEVICE_FULL,
    NO_STREAM,
    DEVICE_LOST,
    DRIVER_MISMATCH,
    NO_MEMORY,
    NO_THREAD,
    DEVICE_HANGS,
    FAULT_COUNT
};

extern const struct backend real_backend __asm__("__real_cpu_backend");
struct backend faulty_backend __asm__("__wrap_cpu_backend");

static const atomic_uchar *percentages;

static bool strikes(enum fault fault)
{
    static atomic_uint calls;
    return percentages && percentages[fault] &&
           (++calls * 2654435761U >> 8) % 100 < percentages[fault];
}

static bool memory_is_short(void)
{
    if (!strikes(NO_MEMORY))
        return false;
    errno = ENOMEM;
    return true;
}

WRAP(void *, malloc, size_t size)
{
    return memory_is_short() ? NULL : real_malloc(size);
}

WRAP(void *, calloc, size_t count, size_t size)
{
    return memory_is_short() ? NULL : real_calloc(count, size);
}

WRAP(void *, realloc, void *memory, size_t size)
{
    return memory_is_short() ? NULL : real_realloc(memory, size);
}

WRAP(char *, strdup, const char *text)
{
    return memory_is_short() ? NULL : real_strdup(text);
}

WRAP(enum MHD_Result, MHD_add_response_header, struct MHD_Response *response, const char *name,
     const char *value)
{
    return memory_is_short() ? MHD_NO : real_MHD_add_response_header(response, name, value);
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
     void *argument)
{
    return strikes(NO_THREAD) ? EAGAIN : real_pthread_create(thread, attributes, run, argument);
}

WRAP(int, access, const char *path, int mode)
{
    if (strikes(DRIVER_MISMATCH) && strcmp(path, "/proc/driver/nvidia") == 0)
        return 0;
    return real_access(path, mode);
}

#ifdef VIGIL_HAS_CUDA
WRAP(int, cudaGetDeviceCount, int *count)
{
    return strikes(DRIVER_MISMATCH) ? 803 : real_cudaGetDeviceCount(count);
}
#endif

/* With the toolkit, the words must come from the CUDA back end. */
WRAP(enum vision_status, vision_gpu_count, int *count)
{
#ifndef VIGIL_HAS_CUDA
    if (strikes(DRIVER_MISMATCH))
        return vision_fail(VISION_NO_DEVICE, "the NVIDIA driver was upgraded while loaded; reboot "
                                             "(CUDA error 803)");
#endif
    return real_vision_gpu_count(count);
}

static enum vision_status poison(void)
{
    return strikes(DEVICE_LOST) ? vision_fail(VISION_DEVICE_LOST, "an illegal memory access")
                                : VISION_OK;
}

static enum vision_status create_stream(struct vision_stream *stream)
{
    (void)stream;
    return strikes(NO_STREAM) ? vision_fail(VISION_NO_MEMORY, "the GPU is out of memory")
                              : poison();
}

static enum vision_status allocate(const struct vision_device *device, size_t bytes, void **out)
{
    return strikes(DEVICE_FULL) ? vision_fail(VISION_NO_MEMORY, "the GPU is out of memory")
                                : real_backend.allocate_pinned(device, bytes, out);
}

/* A hang ages thirty times too fast, so that no test waits a minute for it to count. */
WRAP(double, camera_last_progress_s, const struct camera *camera)
{
    double progress_s = real_camera_last_progress_s(camera);
    return strikes(DEVICE_HANGS) ? progress_s - 29 * (clock_monotonic_s() - progress_s)
                                 : progress_s;
}

static void finish(struct vision_stream *stream)
{
    while (strikes(DEVICE_HANGS))
        usleep(10000);
    if (stream->status == VISION_OK)
        stream->status = poison();
}

__attribute__((constructor)) static void install(void)
{
    faulty_backend = real_backend;
    faulty_backend.create_stream = create_stream;
    faulty_backend.allocate_pinned = allocate;
    faulty_backend.wait = finish;
    json_set_alloc_funcs(wrap_malloc, free);

    const char *path = getenv("VIGIL_FAULTS");
    int file = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    percentages = mmap(NULL, FAULT_COUNT, PROT_READ, MAP_SHARED, file, 0);
    if (percentages == MAP_FAILED)
        abort();
    close(file);
}
