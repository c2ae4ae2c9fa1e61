/* Cuts what an RTSP camera sends into messages, and the RTP packets between them. */
#pragma once

#include "base/text.h"

#include <stdint.h>

enum {
    RTSP_MAX_HEAD_BYTES = 16 << 10,
    RTSP_MAX_BODY_BYTES = 64 << 10,
};

enum rtsp_kind {
    RTSP_INCOMPLETE, /* more bytes are needed */
    RTSP_PACKET,
    RTSP_REPLY,
    RTSP_REQUEST,
    RTSP_NOISE, /* none of those, or too long */
};

/* Points into the bytes that it was read from. */
struct rtsp_message {
    enum rtsp_kind kind;
    size_t size;         /* of all of it; 0 only when incomplete */
    int channel;         /* of a packet */
    int status;          /* of a reply */
    struct span method;  /* of a request */
    struct span headers; /* of either */
    struct span body;    /* or the packet */
};

/* The first one in `bytes`. */
struct rtsp_message rtsp_message_read(struct span bytes);
