#include "daemon/ingest/input/custom_io.h"

#include <libavutil/opt.h>

#include <string.h>

enum {
    BUFFER_BYTES = 32 << 10
};

struct held_bytes {
    const AVClass *class;
    char *location;
    size_t size, taken;
    uint8_t bytes[];
};

AVIOContext *custom_io_open(void *context, int (*read)(void *, uint8_t *, int),
                            int (*write)(void *, written_byte *, int))
{
    uint8_t *buffer = av_malloc(BUFFER_BYTES);
    AVIOContext *io =
        buffer ? avio_alloc_context(buffer, BUFFER_BYTES, write != NULL, context, read, write, NULL)
               : NULL;
    if (!io)
        av_free(buffer);
    return io;
}

static int read_held(void *context, uint8_t *out, int size)
{
    struct held_bytes *held = context;
    size_t count = FFMIN((size_t)size, held->size - held->taken);
    memcpy(out, held->bytes + held->taken, count);
    held->taken += count;
    return count ? (int)count : AVERROR_EOF;
}

static void *held_bytes_of(void *io, void *previous)
{
    return previous ? NULL : ((AVIOContext *)io)->opaque;
}

/* A demuxer learns where a redirect led from an option of the reader's child. */
static const AVOption held_options[] = {
    {"location", .offset = offsetof(struct held_bytes, location), .type = AV_OPT_TYPE_STRING}, {0}};
static const AVClass held_class = {"bytes", av_default_item_name, held_options,
                                   .version = LIBAVUTIL_VERSION_INT};
static const AVClass reader_class = {"reader", av_default_item_name,
                                     .version = LIBAVUTIL_VERSION_INT, .child_next = held_bytes_of};

AVIOContext *custom_io_open_bytes(const void *bytes, size_t size, const char *location)
{
    size_t location_size = strlen(location) + 1;
    struct held_bytes *held = av_malloc(sizeof *held + size + location_size);
    AVIOContext *io = held ? custom_io_open(held, read_held, NULL) : NULL;
    if (!io) {
        av_free(held);
        return NULL;
    }
    *held = (struct held_bytes){&held_class, .size = size};
    memcpy(held->bytes, bytes, size);
    held->location = memcpy(held->bytes + size, location, location_size);
    io->av_class = &reader_class;
    return io;
}

void custom_io_close(AVIOContext **io)
{
    if (!*io)
        return;
    if ((*io)->read_packet == read_held)
        av_free((*io)->opaque);
    av_free((*io)->buffer);
    avio_context_free(io);
}
