#include "daemon/ingest/sleep/keyframe.h"

#include "daemon/ingest/input/nal.h"

enum {
    H264_SLICE = 1,
    H264_IDR = 5,
    HEVC_FIRST_RANDOM_ACCESS = 16,
    HEVC_CRA = 21,
    HEVC_LAST_SLICE = 31,
};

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
    while ((unit = nal_next_unit(&rest, end, nal_size_bytes(keyframe->format)))) {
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

bool keyframe_is_intact_idr(const struct queued_packet *keyframe)
{
    return keyframe_kind_of(keyframe) == KEYFRAME_CLOSED &&
           !(keyframe->packet->flags & AV_PKT_FLAG_CORRUPT);
}
