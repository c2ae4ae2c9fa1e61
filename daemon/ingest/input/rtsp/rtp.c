#include "daemon/ingest/input/rtsp/rtp.h"

#include <libavutil/intreadwrite.h>

#include <string.h>

enum {
    HEADER_BYTES = 12,
    FIRST_RTCP_TYPE = 192,
    RTCP_BYE = 203,
    LAST_RTCP_TYPE = 210,
    HEVC_FRAGMENT = 49,
    FRAGMENT_HEAD_BYTES = 3,
    H264_FRAGMENT = 28,
    H264_FRAGMENT_HEAD_BYTES = 2,
    FIRST_FRAGMENT = 0x80,
    LAST_FRAGMENT = 0x40,
    HAS_PADDING = 0x20,
};

bool rtp_read(struct span bytes, struct rtp_packet *out)
{
    const uint8_t *head = (const uint8_t *)bytes.start;
    size_t size = span_length(bytes);
    if (size < HEADER_BYTES || head[0] >> 6 != 2 ||
        (head[1] >= FIRST_RTCP_TYPE && head[1] <= LAST_RTCP_TYPE))
        return false;
    size_t header_bytes = HEADER_BYTES + 4 * (size_t)(head[0] & 15);
    bool extended = head[0] & 0x10;
    if (extended)
        header_bytes += 4;
    if (extended && header_bytes <= size)
        header_bytes += 4 * (size_t)AV_RB16(head + header_bytes - 2);
    if (header_bytes > size)
        return false;
    const char *payload = bytes.start + header_bytes;
    *out = (struct rtp_packet){head[1] & 127, {bytes.start, payload}, {payload, bytes.end}};
    return true;
}

bool rtp_ends_picture(const uint8_t *packet)
{
    return packet[1] >> 7;
}

bool rtcp_says_goodbye(struct span bytes)
{
    const uint8_t *all = (const uint8_t *)bytes.start;
    for (size_t at = 0; at + 4 <= span_length(bytes) && all[at] >> 6 == 2;
         at += 4 + 4 * (size_t)AV_RB16(all + at + 2))
        if (all[at + 1] == RTCP_BYE)
            return true;
    return false;
}

struct span rtp_without_start_code(struct span payload)
{
    const char *one = payload.start;
    while (one < payload.end && *one == 0)
        one++;
    if (one - payload.start >= 2 && one < payload.end && *one == 1)
        payload.start = one + 1;
    return payload;
}

size_t rtp_mend_hevc_fragment(uint8_t *payload, size_t size)
{
    if (size <= FRAGMENT_HEAD_BYTES || payload[0] != HEVC_FRAGMENT << 1 || payload[1] != 0)
        return size;
    payload[1] = 1; /* the lowest temporal layer; only the first fragment's counts */
    size_t one = FRAGMENT_HEAD_BYTES + (payload[FRAGMENT_HEAD_BYTES] == 0);
    size_t rest = one + 3; /* past the true header */
    if (payload[2] != FIRST_FRAGMENT || rest > size || payload[one] != 1)
        return size;
    payload[1] = payload[one + 2];
    payload[2] |= payload[one + 1] >> 1 & 63;
    memmove(payload + FRAGMENT_HEAD_BYTES, payload + rest, size - rest);
    return FRAGMENT_HEAD_BYTES + size - rest;
}

static bool read_h264_fragment(struct span bytes, struct rtp_packet *out)
{
    return rtp_read(bytes, out) && !(*bytes.start & HAS_PADDING) &&
           span_length(out->payload) > H264_FRAGMENT_HEAD_BYTES &&
           (*out->payload.start & 31) == H264_FRAGMENT;
}

bool rtp_join_fragments(uint8_t *joined, size_t *size, size_t capacity, struct span next)
{
    struct rtp_packet first, second;
    if (!read_h264_fragment((struct span){(char *)joined, (char *)joined + *size}, &first) ||
        !read_h264_fragment(next, &second))
        return false;
    uint8_t *marks = joined + span_length(first.header) + 1;
    uint8_t next_marks = (uint8_t)second.payload.start[1];
    size_t added = span_length(second.payload) - H264_FRAGMENT_HEAD_BYTES;
    bool follows = first.payload_type == second.payload_type &&
                   (uint16_t)(AV_RB16(joined + 2) + 1) == AV_RB16(next.start + 2) &&
                   AV_RB32(joined + 4) == AV_RB32(next.start + 4);
    if (!follows || (*marks & LAST_FRAGMENT) || (next_marks & FIRST_FRAGMENT) ||
        added > capacity - *size)
        return false;
    memcpy(joined + 1, next.start + 1, 3); /* the marker and the number */
    *marks |= next_marks & LAST_FRAGMENT;
    memcpy(joined + *size, second.payload.start + H264_FRAGMENT_HEAD_BYTES, added);
    *size += added;
    return true;
}

bool rtp_has_hevc_header(struct span payload)
{
    /* After the type come layer 0 and a temporal layer, which counts from 1. */
    const uint8_t *head = (const uint8_t *)payload.start;
    return span_length(payload) >= 2 && !(head[0] & 0x81) && head[1] >= 1 && head[1] <= 7;
}

enum AVCodecID rtp_guess_codec(struct span payload)
{
    /* NAL unit types: slices, parameter sets, delimiters and SEI, then aggregates and fragments. */
    static const uint8_t h264_types[] = {1, 5, 7, 8, 9, 6, 24, 28};
    static const uint8_t hevc_types[] = {1, 19, 20, 21, 32, 33, 34, 35, 39, 48, 49};
    payload = rtp_without_start_code(payload);
    const uint8_t *head = (const uint8_t *)payload.start;
    if (span_length(payload) < 2 || head[0] >> 7)
        return AV_CODEC_ID_NONE;
    bool may_be_hevc =
        rtp_has_hevc_header(payload) && memchr(hevc_types, head[0] >> 1, sizeof hevc_types);
    bool may_be_h264 = memchr(h264_types, head[0] & 31, sizeof h264_types);
    if (may_be_hevc == may_be_h264)
        return AV_CODEC_ID_NONE;
    return may_be_hevc ? AV_CODEC_ID_HEVC : AV_CODEC_ID_H264;
}
