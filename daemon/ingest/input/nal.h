/* Reads the NAL units of H.264 and H.265. */
#pragma once

#include <libavcodec/codec_par.h>

#include <stdbool.h>

/* How many bytes give the size of each unit, as in MP4; 0 where start codes part them. */
int nal_size_bytes(const AVCodecParameters *format);

/* The next unit, of which two bytes may be read, or NULL. */
const uint8_t *nal_next_unit(const uint8_t **rest, const uint8_t *end, int size_bytes);

/* Starts with `recent_bytes` at UINT32_MAX. */
struct nal_bits {
    const uint8_t *next, *end;
    uint32_t recent_bytes;
    int left;    /* bits of the last byte */
    bool broken; /* every bit then reads as 0 */
};

/* Passes over the bytes that prevent start codes. */
unsigned nal_read_bits(struct nal_bits *bits, int count);
