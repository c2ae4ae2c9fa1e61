#include "daemon/ingest/sleep/keyframe.h"

#include <string.h>

enum {
    H264_SLICE = 1,
    H264_IDR = 5,
    HEVC_FIRST_RANDOM_ACCESS = 16,
    HEVC_CRA = 21,
    HEVC_LAST_SLICE = 31,
};

/* How many bytes give the size of each unit, as in MP4; 0 where start codes part them. */
static int size_bytes_of(const AVCodecParameters *format)
{
    int at = format->codec_id == AV_CODEC_ID_H264 ? 4 : 21;
    return format->extradata_size > at && format->extradata[0] ? 1 + (format->extradata[at] & 3)
                                                               : 0;
}

/* The next NAL unit, of which two bytes may be read, or NULL. */
static const uint8_t *next_unit(const uint8_t **rest, const uint8_t *end, int size_bytes)
{
    const uint8_t *prefix = size_bytes ? *rest : memmem(*rest, (size_t)(end - *rest), "\0\0\1", 3);
    int prefix_bytes = size_bytes ? size_bytes : 3;
    if (!prefix || end - prefix < prefix_bytes + 2)
        return NULL;
    const uint8_t *unit = prefix + prefix_bytes;
    ptrdiff_t size = 0;
    for (int i = 0; i < size_bytes; i++)
        size = size << 8 | prefix[i];
    *rest = size < end - unit ? unit + size : end;
    return unit;
}

/* Exp-Golomb codes: 1 for a picture's first slice, then 011 or 0001000 for an intra slice. */
static bool begins_predicted_picture(uint8_t header)
{
    return header >> 7 && header >> 4 != 0xb && header != 0x88;
}

enum keyframe_kind keyframe_kind_of(const struct queued_packet *keyframe)
{
    bool h264 = keyframe->format->codec_id == AV_CODEC_ID_H264;
    if (!h264 && keyframe->format->codec_id != AV_CODEC_ID_HEVC)
        return KEYFRAME_CLOSED;
    if (keyframe->packet->size == 0)
        return KEYFRAME_OPEN;
    const uint8_t *rest = keyframe->packet->data, *end = rest + keyframe->packet->size, *unit;
    while ((unit = next_unit(&rest, end, size_bytes_of(keyframe->format)))) {
        int type = h264 ? unit[0] & 31 : unit[0] >> 1 & 63;
        if (h264 && type == H264_IDR)
            return KEYFRAME_CLOSED;
        if (h264 && type == H264_SLICE)
            return begins_predicted_picture(unit[1]) ? KEYFRAME_GRADUAL : KEYFRAME_OPEN;
        if (!h264 && type < HEVC_FIRST_RANDOM_ACCESS)
            return KEYFRAME_GRADUAL;
        if (!h264 && type <= HEVC_LAST_SLICE)
            return type < HEVC_CRA ? KEYFRAME_CLOSED : KEYFRAME_OPEN;
    }
    return KEYFRAME_OPEN;
}
