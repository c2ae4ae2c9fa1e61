/* What went wrong with a connection, and what to do. docs/troubleshooting.md quotes these texts. */
#include "daemon/ingest/input/ffmpeg_log.h"
#include "daemon/ingest/input/network_input.h"

static bool interruption_error(const struct network_input *input, struct error *error)
{
    const char *peer = input->address->peer;
    if (input->interruption == INTERRUPTION_CANCELLED)
        return error_set(error, ERROR_UNAVAILABLE, "the connection to %s was ended", peer);
    if (input->interruption == INTERRUPTION_REDIRECT)
        return error_set(error, ERROR_INVALID,
                         "%s redirects to another server (%s), which would get the login; if you "
                         "trust it, put its address in url",
                         peer, input->redirected_to);
    if (input->interruption == INTERRUPTION_REDIRECT_LOOP)
        return error_set(error, ERROR_INVALID, "%s redirects in a circle; check the path in url",
                         peer);
    if (input->interruption == INTERRUPTION_TOO_LARGE)
        return error_set(error, ERROR_TOO_LARGE, "%s sent over %d MB without ending a picture; %s",
                         peer, NETWORK_MAX_PICTURE_BYTES >> 20,
                         input->http ? "check the path in url"
                                     : "restart it, or choose another of its streams");
    if (!input->playing)
        return error_set(error, ERROR_UNAVAILABLE,
                         "%s did not answer within %d s; check the address and port in url, and "
                         "the camera's power and network",
                         peer, NETWORK_TIMEOUT_S);
    bool udp = input->address->kind == ADDRESS_RTSP && input->address->transport == TRANSPORT_UDP;
    return error_set(
        error, ERROR_UNAVAILABLE, "%s sent no video for %d s; %s", peer, NETWORK_TIMEOUT_S,
        udp && !input->had_video ? "a firewall may be blocking UDP: try transport = tcp"
                                 : "check its power and network, or restart it");
}

static const char *describe_content(const struct network_input *input)
{
    if (input->had_video)
        return "closed the connection; if this repeats, check its network and its limit on viewers";
    if (input->http)
        return "does not send an MJPEG stream at this path; url may be that of a web page or of a "
               "single snapshot";
    if (input->playing)
        return "closed the connection before any video; check its limit on viewers";
    return "hung up or speaks another protocol; check the scheme and the port in url";
}

static const char *describe_status(const struct network_input *input, int status)
{
    switch (status) {
    case AVERROR_HTTP_UNAUTHORIZED:
        return input->address->has_login
                   ? "refused the username or password; correct them and reload (vigil waits "
                     "minutes between attempts, so that the camera does not lock the account)"
                   : "needs a login; set username and password, and reload";
    case AVERROR_HTTP_FORBIDDEN:
        return "forbids access; check that the account may view video and is not locked, and "
               "reload";
    case AVERROR_HTTP_NOT_FOUND:
        return "has no stream at this path; look up the path for url in the camera's manual";
    case AVERROR_HTTP_BAD_REQUEST:
    case AVERROR_HTTP_OTHER_4XX:
        return "rejected the request; check the path in url and its limit on viewers";
    case AVERROR_HTTP_SERVER_ERROR:
        return "reports a fault of its own; it may be starting, or have too many viewers";
    case AVERROR(ECONNREFUSED):
        return "refused the connection; check the port in url, and that streaming is turned on "
               "in the camera";
    case AVERROR(ETIMEDOUT):
    case AVERROR(EHOSTUNREACH):
    case AVERROR(ENETUNREACH):
        return "cannot be reached; check the address in url, and the camera's power and network";
    case AVERROR(EPROTONOSUPPORT):
        return input->address->transport == TRANSPORT_UDP
                   ? "does not offer this transport; try transport = tcp"
                   : "does not offer this transport; try transport = udp";
    case AVERROR_STREAM_NOT_FOUND:
        return "offers no video at this path; check the path in url";
    case AVERROR_DECODER_NOT_FOUND:
        return "uses a video format that cannot be decoded; set it to H.264, H.265 or MJPEG";
    case AVERROR_EOF:
    case AVERROR_INVALIDDATA:
    case AVERROR(EIO):
    case AVERROR(EPIPE):
    case AVERROR(ECONNRESET):
        return describe_content(input);
    default:
        return NULL;
    }
}

bool network_error(struct network_input *input, int status, struct error *error)
{
    unsigned signs = ffmpeg_log_take_signs();
    const char *description = describe_status(input, status);
    if (signs & FFMPEG_SIGN_UNKNOWN_HOST)
        description = "is not a known host name; check its spelling in url, or use the IP address";
    else if (signs & FFMPEG_SIGN_CERTIFICATE)
        description = "has a certificate that is not trusted; set ca_file to it or to its issuer, "
                      "and use a host name that it lists, or set tls_verify = off";
    else if (input->interruption)
        return interruption_error(input, error);
    else if (status == AVERROR(ENOMEM))
        return error_no_memory(error);
    input->login_refused = status == AVERROR_HTTP_UNAUTHORIZED || status == AVERROR_HTTP_FORBIDDEN;
    if (description)
        return error_set(error, ERROR_UNAVAILABLE, "%s %s", input->address->peer, description);
    return error_set(error, ERROR_UNAVAILABLE, "the connection to %s failed: %s",
                     input->address->peer, av_err2str(status));
}
