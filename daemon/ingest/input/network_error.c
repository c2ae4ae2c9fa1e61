/* What went wrong with a connection, and what to do. docs/troubleshooting.md quotes these texts. */
#include "daemon/ingest/input/ffmpeg_log.h"
#include "daemon/ingest/input/network_input.h"
#include "daemon/ingest/input/stream_format.h"

int network_status_of(int reply_status)
{
    switch (reply_status) {
    case 401:
        return AVERROR_HTTP_UNAUTHORIZED;
    case 403:
        return AVERROR_HTTP_FORBIDDEN;
    case 404:
        return AVERROR_HTTP_NOT_FOUND;
    default:
        return reply_status >= 500   ? AVERROR_HTTP_SERVER_ERROR
               : reply_status >= 400 ? AVERROR_HTTP_OTHER_4XX
                                     : AVERROR_INVALIDDATA;
    }
}

bool network_lookup_error(const struct address *address, struct error *error)
{
    return error_set(error, ERROR_UNAVAILABLE,
                     "looking up %s takes too long; check the DNS server, or use the IP address",
                     address->peer);
}

/* The same words when the wait goes on and when it ends, so that the fault is logged once. */
static bool timeout_error(const struct network_input *input, struct error *error)
{
    const char *peer = input->address->peer;
    if (input->looking_up)
        return network_lookup_error(input->address, error);
    if (!input->playing)
        return error_set(error, ERROR_UNAVAILABLE, "%s did not answer within %d s; %s", peer,
                         NETWORK_TIMEOUT_S,
                         input->reached ? "it accepts connections, so it may only be slow to wake; "
                                          "if this lasts, check the scheme and the port in url"
                                        : "check the address and port in url, and the camera's "
                                          "power and network");
    if (input->had_content && !input->had_video && input->address->kind == ADDRESS_HTTP)
        return error_set(error, ERROR_INVALID, NOT_JPEG_MESSAGE);
    if (input->had_content && !input->had_video)
        return error_set(error, ERROR_INVALID,
                         "%s sends something other than the video that it announces; set its "
                         "codec to H.264, H.265 or MJPEG, and restart it",
                         peer);
    const char *advice = "it may be slow to wake; if this lasts, restart it";
    if (input->had_video)
        advice = "check its power and network, or restart it";
    else if (address_uses_udp(input->address))
        advice = "a firewall may be blocking UDP: try transport = tcp";
    return error_set(error, ERROR_UNAVAILABLE, "%s sent no video for %d s; %s", peer,
                     NETWORK_TIMEOUT_S + input->extra_wait_s, advice);
}

static bool unknown_login_error(const struct network_input *input, struct error *error)
{
    char method[sizeof input->login.unknown_method];
    av_strlcpy(method, input->login.unknown_method, sizeof method);
    address_scrub(input->address, method);
    return error_set(error, ERROR_INVALID,
                     "%s asks for a kind of login that vigil does not know (%s); in the camera, "
                     "set authentication to digest, with MD5 or SHA-256",
                     input->address->peer, method);
}

static const char *describe_content(const struct network_input *input)
{
    if (input->had_video)
        return "closed the connection; if this repeats, check its network and its limit on viewers";
    if (input->comes_in_segments)
        return "has a playlist without video that can be read; check the path in url";
    if (input->playing)
        return "closed the connection before any video; check its limit on viewers";
    return "hung up or speaks another protocol; check the scheme and the port in url";
}

static const char *describe_status(const struct network_input *input, int status)
{
    switch (status) {
    case AVERROR_HTTP_UNAUTHORIZED:
        return input->address->has_login || input->address->login_in_query
                   ? "refused the username or password; correct them and reload (vigil waits "
                     "minutes between attempts, so that the camera does not lock the account)"
                   : "needs a login; set username and password, and reload";
    case AVERROR_HTTP_FORBIDDEN:
        return "forbids access; check that the account may view video and is not locked, and "
               "reload";
    case AVERROR_HTTP_NOT_FOUND:
        return "has no stream at this path; look up the path for url in the camera's manual";
    case NETWORK_REJECTED:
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
    case NETWORK_NOT_VIDEO:
        return "sends neither MJPEG, a JPEG picture, FLV nor HLS at this path; url may be that of "
               "a web page";
    case NETWORK_PLAYLIST_LEAVES:
        return "has a playlist that leads to a file or to another server, which vigil does not "
               "follow; if you trust that server, put its playlist in url";
    case NETWORK_BAD_URL:
        return "is asked for an address that is not valid; check the path in url, and where the "
               "camera redirects it";
    case NETWORK_FORMAT_CHANGED:
        return "changed the format of its video; vigil connects again";
    case NETWORK_ONLY_UDP:
        return "offers UDP when it is asked for TCP; set transport = udp";
    case NETWORK_UNKNOWN_HOST:
        return "is not a known host name; check its spelling in url, or use the IP address";
    case NETWORK_UNTRUSTED:
        return "has a certificate that is not trusted; set ca_file to it or to its issuer, and use "
               "a host name that it lists, or set tls_verify = off";
    case NETWORK_REDIRECT_LOOP:
        return "redirects in a circle; check the path in url";
    case AVERROR_STREAM_NOT_FOUND:
        return "offers no video at this path; check the path in url";
    case AVERROR_DECODER_NOT_FOUND:
    case AVERROR_PATCHWELCOME:
        return "uses a video format that cannot be decoded; set it to H.264, H.265 or MJPEG";
    case AVERROR(EINVAL): /* a segment's format is not allowed */
        return input->comes_in_segments ? describe_content(input) : NULL;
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

/* FFmpeg's own code often says less than its log does, or than our reason for stopping it. */
static int find_cause(const struct network_input *input, int status)
{
    unsigned signs = ffmpeg_log_take_signs();
    if (signs & FFMPEG_SIGN_UNKNOWN_HOST)
        return NETWORK_UNKNOWN_HOST;
    if (signs & FFMPEG_SIGN_CERTIFICATE)
        return NETWORK_UNTRUSTED;
    if (signs & FFMPEG_SIGN_LOGIN)
        return AVERROR_HTTP_UNAUTHORIZED;
    return input->interruption ? input->interruption : status;
}

static enum refusal find_refusal(const struct network_input *input, int status)
{
    const struct address *address = input->address;
    if (status == AVERROR_HTTP_UNAUTHORIZED || status == AVERROR_HTTP_FORBIDDEN) {
        /* A camera without a login in its settings may still have one in its path. */
        bool withheld = address->has_login && !address->login_in_query &&
                        address->kind != ADDRESS_RTMP && !input->login.challenge.scheme;
        return withheld ? REFUSAL_OF_STRANGER : REFUSAL_OF_LOGIN;
    }
    bool turned_away = status == NETWORK_REJECTED || status == NETWORK_NOT_VIDEO ||
                       status == AVERROR_EOF || status == AVERROR(EIO) ||
                       status == AVERROR(ECONNRESET);
    bool unproven = address->login_in_query && address->kind != ADDRESS_RTSP &&
                    !input->has_worked && !input->had_video;
    return turned_away && unproven && input->reached ? REFUSAL_SUSPECTED : REFUSAL_NONE;
}

bool network_error(struct network_input *input, int status, struct error *error)
{
    const char *peer = input->address->peer;
    status = find_cause(input, status);
    if (status == AVERROR_HTTP_UNAUTHORIZED && input->login.unknown_method[0])
        return unknown_login_error(input, error);
    input->refusal = find_refusal(input, status);
    if (input->refusal == REFUSAL_SUSPECTED)
        return error_set(error, ERROR_UNAVAILABLE,
                         "%s gives no video, and may have refused the login in url; check that and "
                         "the path, and reload",
                         peer);
    switch (status) {
    case AVERROR(ENOMEM):
        return error_no_memory(error);
    case NETWORK_CANCELLED:
        return error_set(error, ERROR_UNAVAILABLE, "the connection to %s was ended", peer);
    case NETWORK_TIMED_OUT:
        return timeout_error(input, error);
    case NETWORK_REDIRECT:
        address_scrub(input->address, input->other_peer);
        return error_set(error, ERROR_INVALID,
                         "%s redirects to another server (%s), which would get the login; if you "
                         "trust it, put its address in url",
                         peer, input->other_peer);
    case NETWORK_TOO_LARGE:
        return error_set(error, ERROR_TOO_LARGE, "%s sent over %d MB without ending a picture; %s",
                         peer, NETWORK_MAX_PICTURE_BYTES >> 20,
                         input->address->kind == ADDRESS_HTTP
                             ? "check the path in url"
                             : "restart it, or choose another of its streams");
    default:
        break;
    }
    const char *description = describe_status(input, status);
    if (description)
        return error_set(error, ERROR_UNAVAILABLE, "%s %s", peer, description);
    return error_set(error, ERROR_UNAVAILABLE, "the connection to %s failed: %s", peer,
                     av_err2str(status));
}
