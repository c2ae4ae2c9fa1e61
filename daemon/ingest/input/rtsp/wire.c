#include "daemon/ingest/input/rtsp/wire.h"

#include "base/clock.h"

#include <math.h>
#include <netdb.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

static const double OTHER_ADDRESS_S = 2; /* for one of a name's addresses, when more follow */

enum {
    WINDOW_BYTES = 1 << 20
};

static void set_option(int socket, int name, const void *value, socklen_t size)
{
    setsockopt(socket, SOL_SOCKET, name, value, size);
}

static int connect_to(struct wire *wire, const struct addrinfo *peer)
{
    wire->socket = socket(peer->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    wire->has_socket = wire->socket >= 0;
    if (!wire->has_socket)
        return AVERROR(errno);
    struct timeval wait = {.tv_usec = lround(NETWORK_WAIT_S * 1e6)};
    set_option(wire->socket, SO_RCVTIMEO, &wait, sizeof wait);
    set_option(wire->socket, SO_SNDTIMEO, &wait, sizeof wait);

    double deadline_s = peer->ai_next ? clock_monotonic_s() + OTHER_ADDRESS_S : INFINITY;
    while (connect(wire->socket, peer->ai_addr, peer->ai_addrlen) != 0 && errno != EISCONN) {
        if (errno != EINPROGRESS && errno != EALREADY && errno != EINTR)
            return AVERROR(errno);
        if (network_interrupted(wire->input) || clock_monotonic_s() > deadline_s)
            return AVERROR(ETIMEDOUT);
    }
    /* A keyframe must fit while we are not reading, or a camera with a small buffer drops frames.
     * Linux makes room for the low-water mark and leaves it there. SO_RCVBUF is capped lower. */
    set_option(wire->socket, SO_RCVLOWAT, &(int){WINDOW_BYTES}, sizeof(int));
    set_option(wire->socket, SO_RCVLOWAT, &(int){1}, sizeof(int));
    return 0;
}

static int open_socket(struct wire *wire)
{
    const struct address *address = wire->input->address;
    char port[16];
    snprintf(port, sizeof port, "%d", address->port);
    struct addrinfo *peers;
    if (getaddrinfo(address->host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &peers))
        return NETWORK_UNKNOWN_HOST;
    int status = NETWORK_UNKNOWN_HOST;
    for (const struct addrinfo *peer = peers; peer && status < 0; peer = peer->ai_next) {
        if (wire->has_socket)
            close(wire->socket);
        status = connect_to(wire, peer);
    }
    freeaddrinfo(peers);
    return status;
}

int wire_open(struct wire *wire, struct network_input *input)
{
    wire->input = input;
    if (!input->address->tls)
        return open_socket(wire);
    char url[sizeof input->address->peer + 8];
    snprintf(url, sizeof url, "tls://%s", input->address->peer);
    return network_open_url(input, url, "tls,tcp", AVIO_FLAG_READ_WRITE, &wire->tls);
}

int wire_read(struct wire *wire, uint8_t *out, int size, double spacing_s)
{
    if (wire->tls)
        return avio_read_partial(wire->tls, out, size);
    double rest_s = wire->read_s + fmin(spacing_s, NETWORK_WAIT_S) - clock_monotonic_s();
    if (wire->drained && rest_s > 0) {
        usleep((useconds_t)(rest_s * 1e6));
        if (network_interrupted(wire->input))
            return AVERROR_EXIT;
    }
    ssize_t count = recv(wire->socket, out, (size_t)size, 0);
    if (count <= 0)
        return count == 0 ? AVERROR_EOF : AVERROR(errno == EINTR ? EAGAIN : errno);
    wire->drained = count < size;
    wire->read_s = clock_monotonic_s();
    return (int)count;
}

int wire_write(struct wire *wire, const char *bytes, size_t size)
{
    if (wire->tls) {
        avio_write(wire->tls, (const uint8_t *)bytes, (int)size);
        avio_flush(wire->tls);
        return wire->tls->error;
    }
    while (size > 0) {
        ssize_t count = send(wire->socket, bytes, size, MSG_NOSIGNAL);
        if (count < 0 && errno != EAGAIN && errno != EINTR)
            return AVERROR(errno);
        if (count < 0 && network_interrupted(wire->input))
            return AVERROR_EXIT;
        bytes += FFMAX(count, 0);
        size -= (size_t)FFMAX(count, 0);
    }
    return 0;
}

void wire_close(struct wire *wire)
{
    avio_closep(&wire->tls);
    if (wire->has_socket)
        close(wire->socket);
    *wire = (struct wire){0};
}
