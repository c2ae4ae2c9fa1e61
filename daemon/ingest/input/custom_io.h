/* Bytes from anywhere, in the form that FFmpeg's demuxers read. */
#pragma once

#include <libavformat/avformat.h>

#if LIBAVFORMAT_VERSION_MAJOR < 61
typedef uint8_t written_byte;
#else
typedef const uint8_t written_byte;
#endif

/* `write` may be NULL. NULL without memory. */
AVIOContext *custom_io_open(void *context, int (*read)(void *, uint8_t *, int),
                            int (*write)(void *, written_byte *, int));

/* Reads a copy of `bytes`. Relative URLs in them start from `location`. NULL without memory. */
AVIOContext *custom_io_open_bytes(const void *bytes, size_t size, const char *location);

/* For either kind. NULL is ignored. */
void custom_io_close(AVIOContext **io);
