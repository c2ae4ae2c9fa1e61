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

const struct network_protocol rtmp_protocol = {open_rtmp, close_rtmp};
