/* What the front end needs from a back end: memory, copies, waiting, and tables of kernels.
 *
 * The front end, in plain C, validates and orders the work once for both back ends. Copies and
 * kernels only queue work (the CPU does it on the spot) and return nothing: the first failure
 * stays with the stream, later work is skipped, and stream_wait() reports it. */
#pragma once

/* CUDA files call functions of the front end only through this header. */
#ifdef __cplusplus
extern "C" {
#endif

#include "gpu/vision/core.h"

enum kernel_target {
    TARGET_BASELINE,
    TARGET_AVX2,
    TARGET_AVX512,
    TARGET_CUDA,
};

enum {
    FEW_STREAMS = 32, /* a GPU with more is waited for in another way */
};

struct vision_device {
    const struct backend *backend;
    enum kernel_target target;
    int gpu;
    int streams; /* that exist; counted atomically, on a GPU only */
    struct vision_device_info info;
};

/* Memory that is released together. Start with {.stream = stream}, allocate everything, then look
 * at `status` once: after a failure every allocation gives NULL. */
struct arena {
    struct vision_stream *stream;
    enum vision_status status;
    bool lasting; /* may be set at the start: it is kept for as long as a camera runs */
    struct arena_block *blocks;
    uint8_t *spare; /* what is left of a block that allocations share */
    size_t spare_bytes, shared_bytes;
};

/* Memory that a stream keeps between calls, and that grows when a call needs more. */
struct stream_buffer {
    struct arena arena;
    void *(*allocate)(struct arena *arena, size_t bytes);
    uint8_t *data;
    size_t bytes;
};

struct vision_stream {
    struct vision_device *device;
    enum kernel_target target;
    enum vision_status status; /* the first failure since the last wait */
    void *cuda_stream;
    struct cuda_queue *queue;
    struct stream_buffer staging;  /* pinned: host frames on their way to the GPU */
    struct stream_buffer uploaded; /* the same, arrived */
    struct stream_buffer picture;  /* pinned: pictures and masks, within one call */
    bool staging_in_flight;
};

/* Sets vision_error() and returns `status`. */
enum vision_status vision_fail(enum vision_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

enum {
    ARENA_SLACK_BYTES = 256,
};

/* Zeroed memory for kernels, aligned to 256 bytes, with ARENA_SLACK_BYTES after its end. */
void *arena_device(struct arena *arena, size_t bytes);
/* The same in host memory that copies do not block on. Kernels may address it too, slowly. */
void *arena_pinned(struct arena *arena, size_t bytes);
/* Waits for the stream's work, then frees. The arena can be used again. */
void arena_release(struct arena *arena);

/* Makes room for `bytes`. The contents may be lost. */
enum vision_status stream_buffer_reserve(struct stream_buffer *buffer, size_t bytes);

/* Whether that host memory is pinned for a GPU. */
bool stream_reads_directly(const struct vision_stream *stream, const void *host, size_t bytes);

/* Copies between any two of host, pinned and device memory. The host side must stay untouched
 * until stream_wait(). */
void stream_copy(struct vision_stream *stream, void *to, const void *from, size_t bytes);
void stream_copy_rows(struct vision_stream *stream, void *to, size_t to_stride_bytes,
                      const void *from, size_t from_stride_bytes, size_t row_bytes, int rows);
void stream_fill(struct vision_stream *stream, void *device, uint8_t value, size_t bytes);
/* Copies small results with a kernel, so a batch goes on. Both pointers are as an arena gave them.
 */
void stream_download(struct vision_stream *stream, void *pinned, const void *device, size_t bytes);

/* Says that the kernels from here to the next wait, copy or fill recur in the same order, so that
 * the GPU may replay them as one graph. Their arguments and grids may change freely. */
void stream_batch(struct vision_stream *stream);
/* Ends a batch and starts its work, without waiting. */
void stream_send(struct vision_stream *stream);

/* Call it before entering a GPU's driver. Waits while another thread's exclusive call is overdue.
 */
void exclusive_give_way(void);

/* Blocks until the queued work is done. Returns the first failure since the last wait. */
enum vision_status stream_wait(struct vision_stream *stream);

/* Kernel tables. A job's header declares its table and the plain structs that its kernels take:
 *
 *     struct blur_kernels { void (*rows)(struct vision_stream *, const struct blur_args *); };
 *     DECLARE_KERNELS(blur);
 *
 * one file in the job's cpu/ and one in its cuda/ each fill it in:
 *
 *     DEFINE_KERNELS(blur) = {.rows = blur_rows};
 *
 * and the front end calls KERNELS(stream, blur)->rows(stream, &args). Files in cpu/ are built
 * several times, so any other name they share must be spelled TARGETED(name). */
#define DECLARE_KERNELS(area)                                                        \
    extern const struct area##_kernels area##_kernels_baseline, area##_kernels_avx2, \
        area##_kernels_avx512, area##_kernels_cuda
#define DEFINE_KERNELS(area) const struct area##_kernels TARGETED(area##_kernels)
#define KERNELS(stream, area)                                                                   \
    ((const struct area##_kernels *const[]){                                                    \
        &area##_kernels_baseline, IF_X86(&area##_kernels_avx2), IF_X86(&area##_kernels_avx512), \
        IF_CUDA(&area##_kernels_cuda)}[(stream)->target])

#define TARGETED(name) JOIN_EXPANDED(name, KERNEL_TARGET)
#define JOIN_EXPANDED(first, second) JOIN_WORDS(first, second)
#define JOIN_WORDS(first, second) first##_##second
#ifdef __x86_64__
#define IF_X86(pointer) (pointer)
#else
#define IF_X86(pointer) NULL
#endif
#if defined(VIGIL_HAS_CUDA) || defined(__CUDACC__)
#define IF_CUDA(pointer) (pointer)
#else
#define IF_CUDA(pointer) NULL
#endif

/* For the front end and for launchers; `value` is not negative. */
#define DIVIDE_UP(value, step) (((value) + (step)-1) / (step))
#define ROUND_UP(value, step) (DIVIDE_UP(value, step) * (step))

#ifdef __cplusplus
}
#endif
