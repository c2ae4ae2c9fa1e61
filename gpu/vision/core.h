/* Devices, streams and frames. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum vision_status {
    VISION_OK,
    VISION_INVALID,     /* an argument is out of range, or sizes differ */
    VISION_NO_MEMORY,   /* only the failed call is affected */
    VISION_NO_DEVICE,   /* no usable driver or GPU, or built without CUDA */
    VISION_DEVICE_LOST, /* the context is poisoned: the process must restart */
};

enum vision_backend {
    VISION_CPU,
    VISION_CUDA,
};

enum vision_isa {
    VISION_ISA_BEST,
    VISION_ISA_BASELINE, /* SSE2 or NEON */
    VISION_ISA_AVX2,
    VISION_ISA_AVX512,
};

enum {
    VISION_MIN_SIDE = 16,
    VISION_MAX_SIDE = 8192,
};

/* Why the calling thread's last failed call failed, as a sentence for a person. */
const char *vision_error(void);

/* Makes many streams run faster side by side and keeps their memory compact; opening a GPU then
 * takes about a second longer. Call it
 * before anything else here, and before other threads start. */
void vision_expect_many_streams(void);

/* Counts the usable GPUs. With none it fails, and vision_error() names the cause. */
enum vision_status vision_gpu_count(int *count);

struct vision_device; /* one GPU or the CPU; any thread may use it */

struct vision_device_params {
    enum vision_backend backend;
    int gpu;                 /* CUDA: which one */
    enum vision_isa max_isa; /* CPU: use nothing wider */
};

struct vision_device_info {
    enum vision_backend backend;
    char name[128];      /* "NVIDIA H100 80GB HBM3", "avx2" */
    size_t memory_bytes; /* 0 on the CPU */
    void *cuda_context;  /* the CUcontext to share with a decoder, or NULL */
};

enum vision_status vision_device_open(const struct vision_device_params *params,
                                      struct vision_device **out);
void vision_device_describe(const struct vision_device *device, struct vision_device_info *out);
/* Asks the driver, which can take long while it is busy. 0 on the CPU. */
size_t vision_device_free_bytes(const struct vision_device *device);
/* Waits for what another library has queued on CUDA's default stream. Streams made here are not
 * ordered with that one, and are not waited for. */
enum vision_status vision_device_wait_default(const struct vision_device *device);
void vision_device_close(struct vision_device *device);

/* Zeroed host memory, aligned to 256 bytes. A frame that lies in one such block goes to the GPU
 * without being copied first. On the CPU it is ordinary memory. NULL when there is none;
 * releasing ignores that. The device must outlive it. */
void *vision_pinned_allocate(const struct vision_device *device, size_t bytes);
void vision_pinned_release(const struct vision_device *device, void *memory);

/* Memory on a GPU, aligned to 256 bytes and not cleared. No queued work may still use it when it is
 * released. */
enum vision_status vision_memory_allocate(const struct vision_device *device, size_t bytes,
                                          void **out);
void vision_memory_release(const struct vision_device *device, void *memory);

/* Put these around another library's call that needs the driver to itself, such as opening a
 * decoder. Once it has lasted 2 s, other threads queue no work until it ends, or for a
 * second. One thread calls both. */
struct vision_exclusive_call {
    struct vision_exclusive_call *next;
    double due_s;
};
void vision_exclusive_begin(struct vision_exclusive_call *call);
void vision_exclusive_end(struct vision_exclusive_call *call);

struct vision_stream; /* an ordered queue of work; each camera has its own */

enum vision_status vision_stream_create(struct vision_device *device, struct vision_stream **out);
/* The CUstream to share with a decoder, or NULL on the CPU. */
void *vision_stream_cuda(const struct vision_stream *stream);
/* Waits for all that is queued on it, by a decoder too. */
enum vision_status vision_stream_wait(struct vision_stream *stream);
/* Queues a copy within the stream's GPU, or from there to the host. */
void vision_stream_copy(struct vision_stream *stream, void *to, const void *from, size_t bytes);
/* Makes what is queued on `next` from now on wait for all that `stream` has queued, and returns at
 * once. Another thread may be using `next`. */
enum vision_status vision_stream_precede(struct vision_stream *stream, struct vision_stream *next);
void vision_stream_destroy(struct vision_stream *stream);

/* One channel of 8-bit samples. The step describes planar, NV12, packed RGB and, by pointing at
 * the high byte, 16-bit layouts alike. */
struct vision_plane {
    const uint8_t *data;
    int width, height;
    int stride_bytes; /* from row to row */
    int step_bytes;   /* from sample to sample */
};

/* Borrowed pixels. The first plane gives the size; the others may be subsampled. */
struct vision_frame {
    struct vision_plane planes[3];
    int channels;       /* 1 or 3; video is Y, U, V */
    bool on_device;     /* the pointers are into the stream's GPU */
    bool limited_range; /* Y spans 16..235 */
};

struct vision_box {
    int x, y, width, height;
};

/* The part of `frame` in `box`, which must lie inside it. No pixel is copied. */
struct vision_frame vision_frame_crop(const struct vision_frame *frame, struct vision_box box);

/* Host memory for a picture that people will see: full-range YUV 4:2:0 in three tight planes,
 * chroma sides rounded up. The caller chooses the size and owns the planes. */
struct vision_picture {
    int width, height;
    uint8_t *planes[3];
};

/* Scales `frame` into `out`, averaging when it shrinks. */
enum vision_status vision_picture_read(struct vision_stream *stream,
                                       const struct vision_frame *frame,
                                       const struct vision_picture *out);
