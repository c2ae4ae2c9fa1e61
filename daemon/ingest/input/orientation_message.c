#include "daemon/ingest/input/orientation_message.h"

#include "daemon/ingest/input/nal.h"

enum {
    H264_LAST_SLICE = 5,
    H264_SEI = 6,
    HEVC_LAST_SLICE = 31,
    HEVC_PREFIX_SEI = 39,
    DISPLAY_ORIENTATION = 47,
    TRAILING_BITS = 0x80,
};

/* A message's type or size. */
static size_t read_sum(struct nal_bits *bits)
{
    size_t sum = 0;
    for (unsigned byte = UINT8_MAX; byte == UINT8_MAX; sum += byte)
        byte = nal_read_bits(bits, 8);
    return sum;
}

/* H.264, D.2.27: the picture is flipped, and then turned anticlockwise. */
static struct vision_orientation read_orientation(struct nal_bits *bits)
{
    bool is_cancelled = nal_read_bits(bits, 1);
    struct vision_orientation orientation = {0};
    orientation.flipped_x = nal_read_bits(bits, 1);
    orientation.flipped_y = nal_read_bits(bits, 1);
    for (unsigned turns = (nal_read_bits(bits, 16) + (1 << 13)) >> 14; turns > 0; turns--)
        orientation = orientation_then(orientation, orientation_inverse(QUARTER_TURN));
    return is_cancelled || bits->broken ? (struct vision_orientation){0} : orientation;
}

/* Leaves `bits` at the payload, if the unit has such a message. */
static bool find_message(struct nal_bits *bits)
{
    for (size_t type; (type = read_sum(bits)) != TRAILING_BITS && !bits->broken;) {
        size_t size = read_sum(bits);
        if (type == DISPLAY_ORIENTATION)
            return true;
        for (; size > 0 && !bits->broken; size--)
            nal_read_bits(bits, 8);
    }
    return false;
}

struct vision_orientation orientation_message_read(const AVCodecParameters *format,
                                                   const AVPacket *packet)
{
    bool h264 = format->codec_id == AV_CODEC_ID_H264;
    if ((!h264 && format->codec_id != AV_CODEC_ID_HEVC) || packet->size == 0)
        return (struct vision_orientation){0};
    int size_bytes = nal_size_bytes(format);
    const uint8_t *rest = packet->data, *end = rest + packet->size, *unit;
    while ((unit = nal_next_unit(&rest, end, size_bytes))) {
        int type = h264 ? unit[0] & 31 : unit[0] >> 1 & 63;
        if (type <= (h264 ? H264_LAST_SLICE : HEVC_LAST_SLICE))
            break;
        if (type != (h264 ? H264_SEI : HEVC_PREFIX_SEI))
            continue;
        /* Cameras' own messages may state a wrong size, so the next unit bounds this one. */
        const uint8_t *ahead = rest, *next = nal_next_unit(&ahead, end, size_bytes);
        const uint8_t *payload = unit + (h264 ? 1 : 2);
        struct nal_bits bits = {payload, next ? FFMAX(next, payload) : end,
                                .recent_bytes = UINT32_MAX};
        if (find_message(&bits))
            return read_orientation(&bits);
    }
    return (struct vision_orientation){0};
}
