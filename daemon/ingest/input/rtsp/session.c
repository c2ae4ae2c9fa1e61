#include "daemon/ingest/input/rtsp/session.h"

#include "base/clock.h"
#include "daemon/ingest/input/headers.h"
#include "daemon/ingest/input/rtsp/message.h"

#include <stdio.h>
#include <string.h>

enum {
    DEFAULT_SESSION_S = 60,
    STATUS_UNSUPPORTED_TRANSPORT = 461,
    REDIRECTED = 1, /* beside 0 and the errors */
};

static int send_text(struct rtsp_session *session, AVBPrint *text)
{
    if (session->id[0])
        av_bprintf(text, "Session: %s\r\n", session->id);
    av_bprintf(text, "\r\n");
    int status = av_bprint_is_complete(text) ? wire_write(&session->wire, text->str, text->len)
                                             : AVERROR(ENOMEM);
    av_bprint_finalize(text, NULL);
    return status;
}

/* `headers` are whole lines. */
static int send_request(struct rtsp_session *session, const char *method, const char *url,
                        const char *headers)
{
    AVBPrint text;
    av_bprint_init(&text, 0, AV_BPRINT_SIZE_UNLIMITED);
    av_bprintf(&text, "%s %s RTSP/1.0\r\n%sCSeq: %d\r\nUser-Agent: " NETWORK_USER_AGENT "\r\n",
               method, url, headers, ++session->sequence);
    struct login *login = &session->input->login;
    if (!login_authorize(login, method, url, &text)) {
        av_bprint_finalize(&text, NULL);
        return AVERROR(ENOMEM);
    }
    if (login->challenge.scheme)
        av_bprintf(&text, "\r\n");
    session->requested_s = clock_monotonic_s();
    return send_text(session, &text);
}

/* Some servers ask now and then whether we are still there. */
static int answer_request(struct rtsp_session *session, const struct rtsp_message *request)
{
    bool known = span_is(request->method, "OPTIONS") || span_is(request->method, "GET_PARAMETER");
    AVBPrint text;
    av_bprint_init(&text, 0, AV_BPRINT_SIZE_UNLIMITED);
    av_bprintf(&text, "RTSP/1.0 %s\r\nCSeq: %d\r\n", known ? "200 OK" : "501 Not Implemented",
               FFMAX(leading_number(header_find(request->headers, "CSeq")), 0));
    return send_text(session, &text);
}

/* Succeeds too when nothing came. */
static int fill_buffer(struct rtsp_session *session, double spacing_s)
{
    if (network_interrupted(session->input))
        return AVERROR_EXIT;
    size_t kept = span_length(session->unread);
    memmove(session->buffer, session->unread.start, kept);
    int count = wire_read(&session->wire, (uint8_t *)session->buffer + kept,
                          RTSP_BUFFER_BYTES - (int)kept, spacing_s);
    session->unread = (struct span){session->buffer, session->buffer + kept + FFMAX(count, 0)};
    session->input->bytes_received += FFMAX(count, 0);
    return count == AVERROR(EAGAIN) ? 0 : FFMIN(count, 0);
}

static bool is_ours(const struct rtsp_session *session, const struct rtsp_message *message)
{
    return message->kind == RTSP_PACKET &&
           (message->channel == session->channel || message->channel == session->channel + 1);
}

/* Video that overtakes the reply to PLAY stands for that reply, and is left unread. */
static int await_reply(struct rtsp_session *session, bool or_video, struct rtsp_message *reply)
{
    for (int status = 0;; session->unread.start += reply->size) {
        if (status < 0)
            return status;
        *reply = rtsp_message_read(session->unread);
        if (or_video && is_ours(session, reply)) {
            *reply = (struct rtsp_message){RTSP_REPLY, .status = 200, .headers = span_of("")};
            return 0;
        }
        if (reply->kind == RTSP_REPLY) {
            session->unread.start += reply->size;
            return 0;
        }
        if (reply->kind == RTSP_INCOMPLETE)
            status = fill_buffer(session, 0);
        else if (reply->kind == RTSP_REQUEST)
            status = answer_request(session, reply);
        else if (reply->kind == RTSP_NOISE && text_after(reply->body, "HTTP/1.", NULL))
            return AVERROR_INVALIDDATA;
    }
}

static void note_session(struct rtsp_session *session, struct span headers)
{
    struct span id = header_find(headers, "Session"), rest;
    /* The timeout may come later than the session's name. */
    int timeout_s = text_after(id, "timeout=", &rest) ? leading_number(span_trim(rest)) : 0;
    if (timeout_s > 0)
        session->keepalive_s = timeout_s / 2.0;
    if (session->id[0])
        return;
    if (text_after(id, ";", &rest))
        id.end = rest.start - 1;
    span_copy(span_trim(id), session->id, sizeof session->id);
}

/* Logs in when asked to. `reply` lasts until the next request. */
static int request(struct rtsp_session *session, const char *method, const char *url,
                   const char *headers, struct rtsp_message *reply)
{
    struct network_input *input = session->input;
    do {
        int status = send_request(session, method, url, headers);
        if (status < 0 || (status = await_reply(session, strcmp(method, "PLAY") == 0, reply)) < 0)
            return status;
        network_renew_limits(input);
    } while (reply->status == 401 && login_challenged(&input->login, reply->headers));
    if (reply->status >= 300 && reply->status < 400)
        return REDIRECTED;
    if (reply->status == STATUS_UNSUPPORTED_TRANSPORT)
        return AVERROR(EPROTONOSUPPORT);
    if (reply->status != 200)
        return network_status_of(reply->status);
    login_passed(&input->login, reply->headers);
    note_session(session, reply->headers);
    return 0;
}

static int describe(struct rtsp_session *session, const char *url, struct rtsp_message *reply)
{
    int status = request(session, "OPTIONS", url, "", reply);
    if (status != 0)
        return status;
    /* Many cameras do not count OPTIONS as a sign of life. */
    bool offered = text_after(header_find(reply->headers, "Public"), "GET_PARAMETER", NULL);
    session->keepalive_method = offered ? "GET_PARAMETER" : "OPTIONS";
    if ((status = request(session, "DESCRIBE", url, "Accept: application/sdp\r\n", reply)) != 0)
        return status;
    struct span base = header_find(reply->headers, "Content-Base");
    return description_read(&session->description, reply->body,
                            span_length(base) > 0 ? base : span_of(url));
}

static int set_up(struct rtsp_session *session, struct rtsp_message *reply)
{
    char header[96] = "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n";
    int status;
    if (address_uses_udp(session->input->address)) {
        if ((status = udp_ports_open(&session->udp, session->wire.socket)) < 0)
            return status;
        snprintf(header, sizeof header, "Transport: RTP/AVP/UDP;unicast;client_port=%d-%d\r\n",
                 session->udp.port, session->udp.port + 1);
    }
    if ((status = request(session, "SETUP", session->description.video_url.str, header, reply)))
        return status;
    struct span transport = header_find(reply->headers, "Transport"), value;
    bool interleaved = text_after(transport, "interleaved=", &value);
    session->channel = interleaved ? av_clip_uint8(leading_number(value)) : 0;
    if (interleaved || text_after(transport, "/TCP", NULL) || span_length(transport) == 0)
        return 0; /* packets on the wire are taken whichever transport was asked for */
    if (!session->udp.port)
        return NETWORK_ONLY_UDP;
    if (text_after(transport, "server_port=", &value))
        udp_ports_greet(&session->udp, leading_number(value));
    return 0;
}

static int start_playing(struct rtsp_session *session, const char *url, struct rtsp_message *reply)
{
    session->unread = (struct span){session->buffer, session->buffer};
    session->keepalive_s = DEFAULT_SESSION_S / 2.0;
    int status = wire_open(&session->wire, session->input);
    if (status < 0)
        return status;
    session->input->reached = true;
    if ((status = describe(session, url, reply)) != 0 || (status = set_up(session, reply)) != 0)
        return status;
    return request(session, "PLAY", session->description.session_url.str, "Range: npt=0.000-\r\n",
                   reply);
}

static void hang_up(struct rtsp_session *session)
{
    /* Some cameras would keep the session, and they serve only a few. */
    if (session->id[0] && session->description.session_url.str)
        send_request(session, "TEARDOWN", session->description.session_url.str, "");
    wire_close(&session->wire);
    udp_ports_close(&session->udp);
    description_clear(&session->description);
    session->id[0] = '\0';
}

/* Where a redirect leads, which may be given as a path alone. */
static bool read_location(const struct address *address, struct span headers,
                          char out[static ADDRESS_URL_SIZE])
{
    struct span location = header_find(headers, "Location");
    size_t length = 0;
    if (span_length(location) > 0 && *location.start == '/') {
        length = (size_t)(url_authority(address->url).path - address->url);
        memcpy(out, address->url, length);
    }
    return span_copy(location, out + length, ADDRESS_URL_SIZE - length) && strstr(out, "://") &&
           !strchr(out, '\r');
}

int rtsp_session_open(struct rtsp_session *session, struct network_input *input)
{
    session->input = input;
    if (!(session->buffer = av_malloc(RTSP_BUFFER_BYTES + RTSP_MAX_PACKET_BYTES)))
        return AVERROR(ENOMEM);
    char location[sizeof input->address->url], url[sizeof location];
    av_strlcpy(location, input->address->url, sizeof location);
    for (int redirects = 0; redirects <= NETWORK_MAX_REDIRECTS; redirects++) {
        address_request_url(location, url, sizeof url);
        struct rtsp_message reply;
        int status = start_playing(session, url, &reply);
        if (status != REDIRECTED)
            return status;
        if (!read_location(input->address, reply.headers, location))
            return NETWORK_BAD_URL;
        if (!address_same_peer(input->address, location, input->other_peer))
            return NETWORK_REDIRECT;
        hang_up(session);
        network_forget_challenge(input);
    }
    return NETWORK_REDIRECT_LOOP;
}

static int keep_alive(struct rtsp_session *session)
{
    return send_request(session, session->keepalive_method, session->description.session_url.str,
                        "");
}

static int handle_message(struct rtsp_session *session, const struct rtsp_message *message)
{
    struct login *login = &session->input->login;
    if (message->kind == RTSP_REQUEST)
        return answer_request(session, message);
    if (message->kind != RTSP_REPLY)
        return 0;
    if (message->status == 401)
        return login_challenged(login, message->headers) ? keep_alive(session) : 0;
    /* Also a camera that rejects the method has taken the login. */
    login_passed(login, message->headers);
    return 0;
}

/* The size of a UDP packet, which is then in `packet`; or 0 after a read of the wire. */
static int read_more(struct rtsp_session *session, double spacing_s, struct span *packet)
{
    int status = 0;
    if (clock_monotonic_s() - session->requested_s >= session->keepalive_s)
        status = keep_alive(session);
    if (status < 0 || !session->udp.port)
        return status < 0 ? status : fill_buffer(session, spacing_s);
    if (network_interrupted(session->input))
        return AVERROR_EXIT;
    char *datagram = session->buffer + RTSP_BUFFER_BYTES;
    int size = udp_ports_receive(&session->udp, session->wire.socket, datagram,
                                 RTSP_MAX_PACKET_BYTES, NETWORK_WAIT_S);
    if (size <= 0)
        return size < 0 ? size : fill_buffer(session, 0);
    session->input->bytes_received += size;
    *packet = (struct span){datagram, datagram + size};
    return size;
}

bool rtsp_session_take(struct rtsp_session *session, struct span *packet)
{
    struct rtsp_message message = rtsp_message_read(session->unread);
    if (!is_ours(session, &message) || span_length(message.body) == 0)
        return false;
    session->unread.start += message.size;
    *packet = message.body;
    return true;
}

int rtsp_session_receive(struct rtsp_session *session, double spacing_s, struct span *packet)
{
    while (!rtsp_session_take(session, packet)) {
        struct rtsp_message message = rtsp_message_read(session->unread);
        session->unread.start += message.size;
        int status = message.kind == RTSP_INCOMPLETE ? read_more(session, spacing_s, packet)
                                                     : handle_message(session, &message);
        if (status != 0)
            return FFMIN(status, 0);
    }
    return 0;
}

void rtsp_session_close(struct rtsp_session *session)
{
    hang_up(session);
    av_freep(&session->buffer);
}
