/* The conversation with an RTSP camera, which yields the RTP and RTCP packets of its video.
 *
 * FFmpeg's own client makes six system calls for each packet and two for each byte of a reply, and
 * knows no digest but MD5. Failures are FFmpeg's error codes, or those of network_input.h. */
#pragma once

#include "daemon/ingest/input/rtsp/description.h"
#include "daemon/ingest/input/rtsp/udp_ports.h"
#include "daemon/ingest/input/rtsp/wire.h"

enum {
    RTSP_BUFFER_BYTES = 256 << 10,
    RTSP_MAX_PACKET_BYTES = 1 << 16,
};

/* Starts zeroed. */
struct rtsp_session {
    struct description description;
    struct udp_ports udp;

    struct network_input *input;
    struct wire wire;
    char id[512];
    int sequence;
    int channel; /* RTP's on the wire, with RTCP's above it */
    const char *keepalive_method;
    double keepalive_s, requested_s;
    struct span unread; /* in `buffer` */
    char *buffer;       /* and after it, room for one UDP packet */
};

/* Up to the camera's consent to PLAY. Close it whatever the outcome. */
int rtsp_session_open(struct rtsp_session *session, struct network_input *input);

/* `packet` lasts until the next call. When none has been read ahead, the next read is made no
 * sooner than `spacing_s` after the last. Over UDP a pause gives AVERROR(EAGAIN). */
int rtsp_session_receive(struct rtsp_session *session, double spacing_s, struct span *packet);

/* The same if the next packet has been read ahead, as happens over TCP; otherwise false. */
bool rtsp_session_take(struct rtsp_session *session, struct span *packet);

void rtsp_session_close(struct rtsp_session *session);
