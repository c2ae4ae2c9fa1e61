/* What a back end implements besides its kernels. Only this folder calls it. */
#pragma once

#include "gpu/runtime/backend.h"

#ifdef __cplusplus
extern "C" {
#endif

struct row_copy {
    void *to;
    const void *from;
    size_t to_stride_bytes, from_stride_bytes, row_bytes;
    int rows;
};

/* Operations that the CPU does not need are NULL there. Those that return nothing leave a failure
 * in the stream's status. */
struct backend {
    enum vision_status (*count)(int *count);
    enum vision_status (*open)(struct vision_device *device,
                               const struct vision_device_params *params);
    size_t (*free_bytes)(const struct vision_device *device);
    enum vision_status (*wait_default)(const struct vision_device *device);
    enum vision_status (*allocate_pinned)(const struct vision_device *device, size_t bytes,
                                          void **out);
    bool (*is_pinned)(const void *start, size_t bytes);
    void (*release_pinned)(void *memory);
    enum vision_status (*create_stream)(struct vision_stream *stream);
    void (*destroy_stream)(struct vision_stream *stream);
    /* Without these, kernels work in pinned memory. Slabs are slow to get and to give back, but
     * leave no holes, and are not cleared. */
    enum vision_status (*allocate_device)(struct vision_stream *stream, size_t bytes, void **out);
    void (*release_device)(struct vision_stream *stream, void *memory);
    enum vision_status (*allocate_slab)(const struct vision_device *device, size_t bytes,
                                        void **out);
    void (*release_slab)(const struct vision_device *device, void *memory);
    void (*copy)(struct vision_stream *stream, const struct row_copy *copy);
    void (*fill)(struct vision_stream *stream, void *memory, uint8_t value, size_t bytes);
    void (*download)(struct vision_stream *stream, const struct row_copy *copy);
    void (*batch)(struct vision_stream *stream, bool gather);
    void (*precede)(struct vision_stream *stream, const struct vision_stream *next);
    void (*wait)(struct vision_stream *stream);
};

extern bool many_streams_expected;
extern const struct backend cpu_backend, cuda_backend;

#ifdef __cplusplus
}
#endif
