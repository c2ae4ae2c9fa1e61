/* The CPU as a device: work happens at once, and all memory is the same. */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "gpu/runtime/runtime.h"

/* Kernels sample rows all over a model, and would wait for a new small page at each. */
static const size_t HUGE_PAGE_BYTES = 2 << 20;

static enum kernel_target widest_target(void)
{
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2"))
        return TARGET_BASELINE;
    bool avx512 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                  __builtin_cpu_supports("avx512vl");
    return avx512 ? TARGET_AVX512 : TARGET_AVX2;
#else
    return TARGET_BASELINE;
#endif
}

static enum vision_status cpu_open(struct vision_device *device,
                                   const struct vision_device_params *params)
{
    static const char *const names[] = {"baseline", "avx2", "avx512"};
    static const enum kernel_target limits[] = {
        [VISION_ISA_BEST] = TARGET_AVX512,
        [VISION_ISA_BASELINE] = TARGET_BASELINE,
        [VISION_ISA_AVX2] = TARGET_AVX2,
        [VISION_ISA_AVX512] = TARGET_AVX512,
    };
    if ((unsigned)params->max_isa > VISION_ISA_AVX512)
        return vision_fail(VISION_INVALID, "unknown instruction set %d", params->max_isa);
    enum kernel_target widest = widest_target(), limit = limits[params->max_isa];
    device->target = widest < limit ? widest : limit;
    snprintf(device->info.name, sizeof device->info.name, "%s", names[device->target]);
    return VISION_OK;
}

/* Whole pages are handed back instead of written, so what a camera never uses takes no memory. */
static void clear(char *memory, size_t bytes)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), head = -(uintptr_t)memory % page;
    size_t middle = bytes > head ? (bytes - head) / page * page : 0;
    if (middle == 0 || madvise(memory + head, middle, MADV_DONTNEED) != 0)
        head = middle = 0;
    memset(memory, 0, head);
    memset(memory + head + middle, 0, bytes - head - middle);
}

static enum vision_status cpu_allocate_pinned(const struct vision_device *device, size_t bytes,
                                              void **out)
{
    (void)device;
    if (posix_memalign(out, bytes < HUGE_PAGE_BYTES ? 256 : HUGE_PAGE_BYTES, bytes) != 0)
        return vision_fail(VISION_NO_MEMORY, "out of memory for %zu bytes", bytes);
    if (bytes >= HUGE_PAGE_BYTES)
        madvise(*out, bytes / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES, MADV_HUGEPAGE);
    clear(*out, bytes);
    return VISION_OK;
}

/* The advice would outlast the block, and make small ones that come after it take whole pages. */
static void cpu_release_pinned(void *memory)
{
    size_t huge_bytes = malloc_usable_size(memory) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
    if (huge_bytes > 0)
        madvise(memory, huge_bytes, MADV_NOHUGEPAGE);
    free(memory);
}

static void cpu_copy(struct vision_stream *stream, const struct row_copy *copy)
{
    (void)stream;
    for (int row = 0; row < copy->rows; row++)
        memcpy((char *)copy->to + row * copy->to_stride_bytes,
               (const char *)copy->from + row * copy->from_stride_bytes, copy->row_bytes);
}

static void cpu_fill(struct vision_stream *stream, void *memory, uint8_t value, size_t bytes)
{
    (void)stream;
    if (value)
        memset(memory, value, bytes);
    else
        clear(memory, bytes);
}

const struct backend cpu_backend = {
    .open = cpu_open,
    .allocate_pinned = cpu_allocate_pinned,
    .release_pinned = cpu_release_pinned,
    .copy = cpu_copy,
    .fill = cpu_fill,
    .download = cpu_copy,
};
