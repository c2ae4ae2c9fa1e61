#include <stdlib.h>
#include <sys/param.h>

#include "gpu/runtime/runtime.h"

enum memory_kind {
    MEMORY_DEVICE,
    MEMORY_LASTING,
    MEMORY_PINNED,
};

struct arena_block {
    struct arena_block *next;
    void *memory;
    enum memory_kind kind;
};

static const struct backend *backend_of(const struct vision_stream *stream)
{
    return stream->device->backend;
}

enum vision_status vision_stream_create(struct vision_device *device, struct vision_stream **out)
{
    struct vision_stream *stream = *out = malloc(sizeof *stream);
    if (!stream)
        return vision_fail(VISION_NO_MEMORY, "out of memory for a stream");
    *stream =
        (struct vision_stream){.device = device,
                               .target = device->target,
                               .staging = {{.stream = stream}, arena_pinned},
                               .uploaded = {{.stream = stream, .lasting = true}, arena_device},
                               .picture = {{.stream = stream}, arena_pinned}};
    enum vision_status status = VISION_OK;
    if (device->backend->create_stream)
        status = device->backend->create_stream(stream);
    if (status != VISION_OK) {
        vision_stream_destroy(stream);
        *out = NULL;
    }
    return status;
}

void *vision_stream_cuda(const struct vision_stream *stream)
{
    return stream->cuda_stream;
}

void vision_stream_destroy(struct vision_stream *stream)
{
    if (!stream)
        return;
    arena_release(&stream->staging.arena);
    arena_release(&stream->uploaded.arena);
    arena_release(&stream->picture.arena);
    if (backend_of(stream)->destroy_stream)
        backend_of(stream)->destroy_stream(stream);
    free(stream);
}

static enum vision_status block_allocate(struct vision_stream *stream, struct arena_block *block,
                                         size_t bytes)
{
    if (block->kind == MEMORY_PINNED)
        return backend_of(stream)->allocate_pinned(stream->device, bytes, &block->memory);
    enum vision_status status =
        block->kind == MEMORY_LASTING
            ? vision_memory_allocate(stream->device, bytes, &block->memory)
            : backend_of(stream)->allocate_device(stream, bytes, &block->memory);
    if (status == VISION_OK)
        backend_of(stream)->fill(stream, block->memory, 0, bytes);
    return status;
}

static void *arena_allocate(struct arena *arena, size_t bytes, enum memory_kind kind)
{
    if (arena->status != VISION_OK)
        return NULL;
    struct arena_block *block = malloc(sizeof *block);
    if (!block) {
        arena->status = vision_fail(VISION_NO_MEMORY, "out of memory");
        return NULL;
    }
    *block = (struct arena_block){.next = arena->blocks, .kind = kind};
    arena->status = block_allocate(arena->stream, block, bytes);
    if (arena->status != VISION_OK) {
        free(block);
        return NULL;
    }
    arena->blocks = block;
    return block->memory;
}

/* Lasting memory comes in large units, so small allocations share one. */
static void *arena_share(struct arena *arena, size_t bytes)
{
    const size_t page_bytes = 2 << 20;
    uint8_t *memory = arena->spare;
    size_t room = arena->spare_bytes;
    if (bytes > room || arena->status != VISION_OK) {
        room = ROUND_UP(MAX(bytes, arena->shared_bytes / 8), page_bytes);
        if (!(memory = arena_allocate(arena, room, MEMORY_LASTING)))
            return NULL;
        arena->shared_bytes += room;
        if (room - bytes <= arena->spare_bytes)
            return memory;
    }
    arena->spare = memory + bytes;
    arena->spare_bytes = room - bytes;
    return memory;
}

void *arena_device(struct arena *arena, size_t bytes)
{
    if (!backend_of(arena->stream)->allocate_device)
        return arena_pinned(arena, bytes);
    bytes += ARENA_SLACK_BYTES;
    if (arena->lasting && many_streams_expected)
        return arena_share(arena, ROUND_UP(bytes, 256));
    return arena_allocate(arena, bytes, MEMORY_DEVICE);
}

void *arena_pinned(struct arena *arena, size_t bytes)
{
    return arena_allocate(arena, bytes + ARENA_SLACK_BYTES, MEMORY_PINNED);
}

void arena_release(struct arena *arena)
{
    if (arena->blocks && backend_of(arena->stream)->wait)
        backend_of(arena->stream)->wait(arena->stream);
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;
        arena->blocks = block->next;
        const struct backend *backend = backend_of(arena->stream);
        if (block->kind == MEMORY_PINNED)
            backend->release_pinned(block->memory);
        else if (block->kind == MEMORY_LASTING)
            vision_memory_release(arena->stream->device, block->memory);
        else
            backend->release_device(arena->stream, block->memory);
        free(block);
    }
    *arena = (struct arena){.stream = arena->stream, .lasting = arena->lasting};
}

enum vision_status stream_buffer_reserve(struct stream_buffer *buffer, size_t bytes)
{
    struct arena *arena = &buffer->arena;
    if (buffer->bytes >= bytes)
        return VISION_OK;
    arena_release(arena);
    buffer->data = buffer->allocate(arena, bytes);
    buffer->bytes = arena->status == VISION_OK ? bytes : 0;
    return arena->status;
}

bool stream_reads_directly(const struct vision_stream *stream, const void *host, size_t bytes)
{
    return backend_of(stream)->is_pinned && backend_of(stream)->is_pinned(host, bytes);
}

void stream_copy_rows(struct vision_stream *stream, void *to, size_t to_stride_bytes,
                      const void *from, size_t from_stride_bytes, size_t row_bytes, int rows)
{
    struct row_copy copy = {to, from, to_stride_bytes, from_stride_bytes, row_bytes, rows};
    if (stream->status == VISION_OK && row_bytes > 0)
        backend_of(stream)->copy(stream, &copy);
}

void stream_copy(struct vision_stream *stream, void *to, const void *from, size_t bytes)
{
    stream_copy_rows(stream, to, bytes, from, bytes, bytes, 1);
}

void stream_fill(struct vision_stream *stream, void *device, uint8_t value, size_t bytes)
{
    if (stream->status == VISION_OK)
        backend_of(stream)->fill(stream, device, value, bytes);
}

void stream_download(struct vision_stream *stream, void *pinned, const void *device, size_t bytes)
{
    struct row_copy copy = {.to = pinned, .from = device, .row_bytes = bytes, .rows = 1};
    backend_of(stream)->download(stream, &copy);
}

void stream_batch(struct vision_stream *stream)
{
    if (backend_of(stream)->batch)
        backend_of(stream)->batch(stream, true);
}

void stream_send(struct vision_stream *stream)
{
    if (backend_of(stream)->batch)
        backend_of(stream)->batch(stream, false);
}

static enum vision_status take_status(struct vision_stream *stream)
{
    enum vision_status status = stream->status;
    stream->status = VISION_OK;
    return status;
}

enum vision_status stream_wait(struct vision_stream *stream)
{
    if (backend_of(stream)->wait)
        backend_of(stream)->wait(stream);
    stream->staging_in_flight = false;
    return take_status(stream);
}

void vision_stream_copy(struct vision_stream *stream, void *to, const void *from, size_t bytes)
{
    stream_copy(stream, to, from, bytes);
}

enum vision_status vision_stream_precede(struct vision_stream *stream, struct vision_stream *next)
{
    if (backend_of(stream)->precede)
        backend_of(stream)->precede(stream, next);
    return take_status(stream);
}

enum vision_status vision_stream_wait(struct vision_stream *stream)
{
    return stream_wait(stream);
}
