/* The process's pinned host memory. Getting any from the driver, or giving it back, stalls every
 * stream, so it is taken in slabs and kept. Any thread. */
#pragma once

#include <cuda_runtime.h>

/* Aligned to 256 bytes, and not cleared. A GPU must be selected; all can use the memory. */
cudaError_t pinned_allocate(size_t bytes, void **out);
/* No queued work may use it any more. NULL is ignored. */
void pinned_release(void *memory);

/* Whether all of that lies in one slab. */
bool pinned_contains(const void *start, size_t bytes);
