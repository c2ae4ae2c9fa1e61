/* An RTMP camera, through FFmpeg, which follows no redirects there. */
#include "daemon/ingest/input/network_input.h"

static int open_rtmp(struct network_input *input)
{
    AVIOContext *connection = NULL;
    input->reached = true; /* FFmpeg does not tell, but gives up a connection attempt after 5 s */
    int status = network_open_url(input, input->address->url, "rtmp,rtmps,tcp,tls", AVIO_FLAG_READ,
                                  &connection);
    input->state = connection;
    if (status == AVERROR_UNKNOWN) /* the server said no */
        return NETWORK_REJECTED;
    return status < 0 ? status : network_open_demuxer(input, "flv", connection, "", "");
}

static void close_rtmp(struct network_input *input)
{
    avio_close(input->state);
}

/* The first half of the handshake, which comes before any name or login. */
static bool ping_rtmp(struct network_input *input)
{
    static const uint8_t greeting[1 + 1536] = {3}; /* the version, a time and filler */
    const struct address *address = input->address;
    char url[sizeof address->peer + 8];
    snprintf(url, sizeof url, "%s://%s", address->tls ? "tls" : "tcp", address->peer);
    AVIOContext *connection = NULL;
    if (network_open_url(input, url, "tcp,tls", AVIO_FLAG_READ_WRITE, &connection) < 0)
        return false;
    avio_write(connection, greeting, sizeof greeting);
    avio_flush(connection);
    uint8_t version;
    /* avio_read() never returns from a connection that is open for writing too. */
    bool answered = avio_read_partial(connection, &version, 1) == 1;
    avio_close(connection);
    return answered;
}

const struct network_protocol rtmp_protocol = {open_rtmp, close_rtmp, ping_rtmp};
