/* What vigil itself must know of an RTP packet (RFC 3550). FFmpeg does the unpacking. */
#pragma once

#include "base/text.h"

#include <libavcodec/codec_id.h>

#include <stdint.h>

enum {
    RTP_TYPE_JPEG = 26,
    RTP_TYPE_TRANSPORT_STREAM = 33,
    RTP_FIRST_DYNAMIC_TYPE = 96,
};

struct rtp_packet {
    int payload_type;
    struct span header, payload;
};

/* False for RTCP, and for what is no RTP. */
bool rtp_read(struct span bytes, struct rtp_packet *out);

/* Of a packet that rtp_read() accepts. */
bool rtp_ends_picture(const uint8_t *packet);

/* Whether these are RTCP packets, and one of them is a BYE. */
bool rtcp_says_goodbye(struct span bytes);

/* Some cameras leave the Annex B start code in front of an H.264 or H.265 payload. */
struct span rtp_without_start_code(struct span payload);

/* If such a camera cuts an H.265 unit into fragments, it takes the start code's zeros for the
 * unit's header. Puts that right in place, and returns the new size. */
size_t rtp_mend_hevc_fragment(uint8_t *payload, size_t size);

/* If the H.264 packet `next` goes on with the fragment in the packet of `*size` bytes at `joined`,
 * and fits in `capacity`, makes one packet of the two. That has the number of `next`. */
bool rtp_join_fragments(uint8_t *joined, size_t *size, size_t capacity, struct span next);

/* Of any type. H.264's SEI, for one, has such a header too. */
bool rtp_has_hevc_header(struct span payload);

/* H.264 or H.265 if the payload begins as only that one's usual units do; otherwise none. */
enum AVCodecID rtp_guess_codec(struct span payload);
