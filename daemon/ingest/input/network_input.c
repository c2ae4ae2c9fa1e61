#include "daemon/ingest/input/network_input.h"

#include "base/clock.h"
#include "daemon/ingest/input/ffmpeg_log.h"

#include <libavcodec/avcodec.h>

static const double GOODBYE_S = 0.5;
static const int MAX_URLS = 5;

/* FFmpeg follows RTSP redirects without limit and with our login, but replaces the URL first. */
static enum interruption find_redirect(struct network_input *input)
{
    const char *url = input->container->url;
    if (!url)
        return INTERRUPTION_NONE;
    input->urls += (uintptr_t)url != input->last_url;
    input->last_url = (uintptr_t)url;
    if (!address_same_peer(input->address, url, input->redirected_to))
        return INTERRUPTION_REDIRECT;
    return input->urls > MAX_URLS ? INTERRUPTION_REDIRECT_LOOP : INTERRUPTION_NONE;
}

static int64_t bytes_received(const struct network_input *input)
{
    return input->http ? input->http->bytes_read : ffmpeg_log_rtp_bytes();
}

/* FFmpeg gathers a picture without limit. What a parser holds covers UDP too, and a second stream
 * whose picture goes on while ours end. */
static bool is_picture_too_large(const struct network_input *input)
{
    for (unsigned i = 0; input->playing && i < input->container->nb_streams; i++) {
        const AVCodecParserContext *parser = av_stream_get_parser(input->container->streams[i]);
        if (parser && parser->cur_offset - parser->next_frame_offset > NETWORK_MAX_PICTURE_BYTES)
            return true;
    }
    return bytes_received(input) > input->byte_limit;
}

static enum interruption find_interruption(struct network_input *input)
{
    if (*input->cancelled)
        return INTERRUPTION_CANCELLED;
    /* FFmpeg's own timeout is renewed by anything, RTCP included; only video renews this one. */
    if (clock_monotonic_s() > input->deadline_s)
        return INTERRUPTION_TIMEOUT;
    if (is_picture_too_large(input))
        return INTERRUPTION_TOO_LARGE;
    return input->address->kind == ADDRESS_RTSP && !input->playing ? find_redirect(input)
                                                                   : INTERRUPTION_NONE;
}

static int should_interrupt(void *context)
{
    struct network_input *input = context;
    /* No TEARDOWN is sent while this says stop, and some cameras then keep the session. */
    if (input->closing)
        return clock_monotonic_s() > input->deadline_s;
    if (!input->interruption)
        input->interruption = find_interruption(input);
    return input->interruption != INTERRUPTION_NONE;
}

static void renew_limits(struct network_input *input)
{
    input->deadline_s = clock_monotonic_s() + NETWORK_TIMEOUT_S;
    input->byte_limit = bytes_received(input) + NETWORK_MAX_PICTURE_BYTES;
}

/* Some of these guard the login, so none may be lost for want of memory. */
static int make_options(const struct network_input *input, const char *own, AVDictionary **out)
{
    const char *ca_file = input->address->ca_file;
    bool made = av_dict_parse_string(out, own, "=", " ", 0) >= 0 &&
                av_dict_set(out, "user_agent", "vigil/" VIGIL_VERSION, 0) >= 0 &&
                av_dict_set_int(out, "tls_verify", input->address->tls_verify, 0) >= 0 &&
                (!ca_file[0] || av_dict_set(out, "ca_file", ca_file, 0) >= 0);
    return made ? 0 : AVERROR(ENOMEM);
}

static int open_rtsp(struct network_input *input)
{
    bool udp = input->address->transport == TRANSPORT_UDP && !input->address->tls;
    /* Over UDP a keyframe arrives all at once, and needs a large buffer. */
    const char *own = udp ? "allowed_media_types=video rtsp_transport=udp buffer_size=4194304 "
                            "protocol_whitelist=rtsp,tcp,udp,rtp"
                          : "allowed_media_types=video rtsp_transport=tcp "
                            "protocol_whitelist=rtsp,rtsps,tcp,tls";
    AVDictionary *options = NULL;
    int status = make_options(input, own, &options);
    if (status >= 0)
        status = avformat_open_input(&input->container, input->address->url,
                                     av_find_input_format("rtsp"), &options);
    av_dict_free(&options);
    return status;
}

/* The demuxer is forced and never sees the URL, so a reply cannot make it open anything else. */
static int open_http(struct network_input *input)
{
    AVDictionary *options = NULL;
    int status =
        make_options(input, "protocol_whitelist=http,https,tcp,tls seekable=0 icy=0", &options);
    if (status >= 0)
        status = avio_open2(&input->http, input->address->url, AVIO_FLAG_READ,
                            &input->container->interrupt_callback, &options);
    av_dict_free(&options);
    if (status < 0)
        return status;
    input->container->pb = input->http;
    return avformat_open_input(&input->container, "", av_find_input_format("mpjpeg"), NULL);
}

static bool find_video(struct network_input *input)
{
    for (unsigned i = 0; !input->stream && i < input->container->nb_streams; i++)
        if (input->container->streams[i]->codecpar->codec_type == AVMEDIA_TYPE_VIDEO)
            input->stream = input->container->streams[i];
    return input->stream != NULL;
}

/* Some builds of FFmpeg accept tls_verify and then check less than it promises. */
static bool can_verify(const struct network_input *input, struct error *error)
{
    const struct address *address = input->address;
    bool before_8 = LIBAVFORMAT_VERSION_MAJOR < 62;
    if (address->kind == ADDRESS_RTSP && before_8)
        return error_set(error, ERROR_INVALID,
                         "the certificate of %s cannot be checked, because rtsps needs FFmpeg 8 "
                         "for that; set tls_verify = off for this camera to connect unchecked",
                         address->peer);
    /* Without a check of the name, whoever has any public certificate could pose as the camera. */
    if (strstr(avformat_configuration(), "--enable-openssl") && (before_8 || address->numeric) &&
        !input->address->ca_file[0])
        return error_set(error, ERROR_INVALID,
                         "the certificate of %s is not trusted, because this FFmpeg does not check "
                         "whom it was issued to; set ca_file to that certificate, or set "
                         "tls_verify = off",
                         address->peer);
    return true;
}

bool network_input_open(struct network_input *input, struct error *error)
{
    if (input->address->tls && input->address->tls_verify && !can_verify(input, error))
        return false;
    if (!(input->container = avformat_alloc_context()))
        return error_no_memory(error);
    input->container->interrupt_callback = (AVIOInterruptCB){should_interrupt, input};
    input->container->flags |= AVFMT_FLAG_NOFILLIN; /* no timestamp is better than a guess */
    renew_limits(input);
    ffmpeg_log_take_signs();
    int status = input->address->kind == ADDRESS_RTSP ? open_rtsp(input) : open_http(input);
    if (status < 0)
        return network_error(input, status, error);
    input->playing = true;
    renew_limits(input);

    /* A transport stream inside RTP names its contents later. */
    if (!find_video(input) && !(input->container->ctx_flags & AVFMTCTX_NOHEADER))
        return network_error(input, AVERROR_STREAM_NOT_FOUND, error);
    if (input->stream && !avcodec_find_decoder(input->stream->codecpar->codec_id))
        return network_error(input, AVERROR_DECODER_NOT_FOUND, error);
    return true;
}

bool network_input_read(struct network_input *input, AVPacket *packet, struct error *error)
{
    do {
        av_packet_unref(packet);
        int status = av_read_frame(input->container, packet);
        /* After an interruption FFmpeg first hands out the part of a picture that it has. */
        if (status < 0 || should_interrupt(input))
            return network_error(input, status, error);
    } while (!find_video(input) || packet->stream_index != input->stream->index ||
             packet->size == 0);
    input->had_video = true;
    renew_limits(input);
    return true;
}

void network_input_close(struct network_input *input)
{
    input->closing = true;
    input->deadline_s = clock_monotonic_s() + GOODBYE_S;
    avformat_close_input(&input->container);
    avio_closep(&input->http);
}
