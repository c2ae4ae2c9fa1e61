#include "daemon/ingest/input/rtsp/udp_ports.h"

#include <libavutil/error.h>

#include <errno.h>
#include <poll.h>
#include <unistd.h>

enum {
    RTP,
    RTCP,
    ATTEMPTS = 200,
    BUFFER_BYTES = 4 << 20, /* a keyframe arrives all at once */
};

static in_port_t *port_of(union socket_address *address)
{
    return address->any.sa_family == AF_INET ? &address->v4.sin_port : &address->v6.sin6_port;
}

/* The socket, or FFmpeg's error. A port of 0 is replaced by the one that the system chose. */
static int open_port(union socket_address address, int *port)
{
    int descriptor = socket(address.any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (descriptor < 0)
        return AVERROR(errno);
    *port_of(&address) = htons((uint16_t)*port);
    socklen_t size = sizeof address;
    if (bind(descriptor, &address.any, size) != 0 ||
        getsockname(descriptor, &address.any, &size) != 0) {
        int status = AVERROR(errno);
        close(descriptor);
        return status;
    }
    *port = ntohs(*port_of(&address));
    return descriptor;
}

int udp_ports_open(struct udp_ports *ports, int control)
{
    union socket_address local = {0};
    if (getsockname(control, &local.any, &(socklen_t){sizeof local}) != 0 ||
        getpeername(control, &ports->camera.any, &(socklen_t){sizeof local}) != 0)
        return AVERROR(errno);
    int second = AVERROR(EADDRINUSE);
    for (int i = 0; i < ATTEMPTS && second == AVERROR(EADDRINUSE); i++) {
        /* RTP's port is the even one of the pair. */
        int port = 0, first = open_port(local, &port);
        if (first < 0)
            return first;
        if ((second = open_port(local, &(int){port ^ 1})) < 0) {
            close(first);
            continue;
        }
        ports->sockets[port & 1] = first;
        ports->sockets[!(port & 1)] = second;
        ports->port = port & ~1;
        setsockopt(ports->sockets[RTP], SOL_SOCKET, SO_RCVBUF, &(int){BUFFER_BYTES}, sizeof(int));
        return 0;
    }
    return second;
}

static void send_from(struct udp_ports *ports, int which, const void *bytes, size_t size)
{
    if (ports->camera_port <= 0)
        return;
    *port_of(&ports->camera) = htons((uint16_t)(ports->camera_port + which));
    sendto(ports->sockets[which], bytes, size, 0, &ports->camera.any, sizeof ports->camera);
}

void udp_ports_greet(struct udp_ports *ports, int camera_port)
{
    static const uint8_t empty_packet[12] = {0x80}, empty_report[8] = {0x80, 201, 0, 1};
    ports->camera_port = camera_port;
    send_from(ports, RTP, empty_packet, sizeof empty_packet);
    send_from(ports, RTCP, empty_report, sizeof empty_report);
}

int udp_ports_receive(struct udp_ports *ports, int control, char *out, size_t size, double wait_s)
{
    struct pollfd waits[] = {
        {ports->sockets[RTP], POLLIN, 0}, {ports->sockets[RTCP], POLLIN, 0}, {control, POLLIN, 0}};
    if (poll(waits, COUNT_OF(waits), (int)(wait_s * 1000)) < 0)
        return AVERROR(errno == EINTR ? EAGAIN : errno);
    for (int which = RTP; which <= RTCP; which++) {
        ssize_t count = waits[which].revents ? recv(waits[which].fd, out, size, 0) : 0;
        if (count > 0)
            return (int)count;
    }
    return waits[2].revents ? 0 : AVERROR(EAGAIN);
}

void udp_ports_report(struct udp_ports *ports, const void *report, size_t size)
{
    send_from(ports, RTCP, report, size);
}

void udp_ports_close(struct udp_ports *ports)
{
    for (int which = RTP; ports->port && which <= RTCP; which++)
        close(ports->sockets[which]);
    *ports = (struct udp_ports){0};
}
