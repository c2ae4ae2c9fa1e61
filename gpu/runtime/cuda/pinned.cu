#include "gpu/runtime/cuda/pinned.h"

#include <pthread.h>
#include <stdint.h>

#include "gpu/runtime/cuda/queue.h"

enum : size_t {
    HEADER_BYTES = 256,
    SMALLEST_SLAB_BYTES = 2 << 20,
    LARGEST_SLAB_BYTES = 128 << 20,
    LARGEST_BLOCK_BYTES = (size_t)1 << 36,
    CLASSES = 128,
};

/* Both stand before the memory that they describe. */
struct pinned_slab {
    struct pinned_slab *next;
    uint8_t *unused, *end;
};
struct block {
    struct block *next; /* while it is free */
    int size_class;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct pinned_slab *slabs; /* only ever added to, so it can be read without the mutex */
static size_t slab_bytes_total;
static struct block *free_blocks[CLASSES];

/* Four sizes to each doubling. */
static size_t class_bytes(int size_class)
{
    return (4 + (size_t)size_class % 4) * HEADER_BYTES << size_class / 4;
}

static cudaError_t add_slab(size_t block_bytes)
{
    size_t usual = min(max(slab_bytes_total / 2, SMALLEST_SLAB_BYTES), LARGEST_SLAB_BYTES);
    size_t bytes = max(usual, HEADER_BYTES + block_bytes);
    uint8_t *memory;
    exclusive_scope exclusive;
    cudaError_t error = cudaHostAlloc((void **)&memory, bytes, cudaHostAllocPortable);
    if (error != cudaSuccess)
        return error;
    *(struct pinned_slab *)memory = {slabs, memory + HEADER_BYTES, memory + bytes};
    __atomic_store_n(&slabs, (struct pinned_slab *)memory, __ATOMIC_RELEASE);
    slab_bytes_total += bytes;
    return cudaSuccess;
}

static cudaError_t add_block(int size_class)
{
    size_t bytes = class_bytes(size_class);
    struct pinned_slab *slab = slabs;
    while (slab && (size_t)(slab->end - slab->unused) < bytes)
        slab = slab->next;
    cudaError_t error = slab ? cudaSuccess : add_slab(bytes);
    if (error != cudaSuccess)
        return error;
    slab = slab ? slab : slabs;
    *(free_blocks[size_class] = (struct block *)slab->unused) = {NULL, size_class};
    slab->unused += bytes;
    return cudaSuccess;
}

cudaError_t pinned_allocate(size_t bytes, void **out)
{
    if (bytes > LARGEST_BLOCK_BYTES)
        return cudaErrorMemoryAllocation;
    int size_class = 0;
    while (class_bytes(size_class) < HEADER_BYTES + bytes)
        size_class++;
    pthread_mutex_lock(&mutex);
    cudaError_t error = free_blocks[size_class] ? cudaSuccess : add_block(size_class);
    if (error == cudaSuccess) {
        *out = (uint8_t *)free_blocks[size_class] + HEADER_BYTES;
        free_blocks[size_class] = free_blocks[size_class]->next;
    }
    pthread_mutex_unlock(&mutex);
    return error;
}

void pinned_release(void *memory)
{
    if (!memory)
        return;
    struct block *block = (struct block *)((uint8_t *)memory - HEADER_BYTES);
    pthread_mutex_lock(&mutex);
    block->next = free_blocks[block->size_class];
    free_blocks[block->size_class] = block;
    pthread_mutex_unlock(&mutex);
}

bool pinned_contains(const void *start, size_t bytes)
{
    for (const struct pinned_slab *slab = __atomic_load_n(&slabs, __ATOMIC_ACQUIRE); slab;
         slab = slab->next)
        if ((uintptr_t)start >= (uintptr_t)slab && (uintptr_t)start + bytes <= (uintptr_t)slab->end)
            return true;
    return false;
}
