/* The pair of ports on which RTP and RTCP arrive with `transport = udp`. */
#pragma once

#include "base/text.h"

#include <netinet/in.h>

union socket_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* Starts zeroed. */
struct udp_ports {
    int port; /* RTP's, with RTCP's above it; 0 until they are open */

    int sockets[2];
    union socket_address camera;
    int camera_port;
};

/* On the address that the connected socket `control` has here. Returns 0 or FFmpeg's error. */
int udp_ports_open(struct udp_ports *ports, int control);

/* Sends the camera's two ports a packet each, which opens the way back through a firewall. */
void udp_ports_greet(struct udp_ports *ports, int camera_port);

/* The size of the next packet; 0 when `control` can be read instead; or FFmpeg's error, which is
 * AVERROR(EAGAIN) after `wait_s` without either. */
int udp_ports_receive(struct udp_ports *ports, int control, char *out, size_t size, double wait_s);

/* To the camera's RTCP port. */
void udp_ports_report(struct udp_ports *ports, const void *report, size_t size);

/* Leaves it zeroed. */
void udp_ports_close(struct udp_ports *ports);
