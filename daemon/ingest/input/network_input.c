#include "daemon/ingest/input/network_input.h"

#include "base/clock.h"
#include "daemon/ingest/input/annex_b.h"
#include "daemon/ingest/input/custom_io.h"
#include "daemon/ingest/input/ffmpeg_log.h"
#include "daemon/ingest/input/stream_format.h"

#include <libavcodec/avcodec.h>

static const double GOODBYE_S = 0.5;

static const struct network_protocol *const protocols_by_kind[] = {
    [ADDRESS_RTSP] = &rtsp_protocol,
    [ADDRESS_HTTP] = &http_protocol,
    [ADDRESS_RTMP] = &rtmp_protocol,
};

/* Only video renews the time limit once the camera plays; its RTCP and its sound do not. */
static bool has_timed_out(struct network_input *input)
{
    double waited_s = clock_monotonic_s() - input->waiting_since_s - input->extra_wait_s;
    if (waited_s <= NETWORK_TIMEOUT_S)
        return false;
    if (!input->reached || input->had_video || input->pinging || waited_s > NETWORK_PATIENCE_S)
        return true;
    if (!input->delay_reported && input->report_delay) {
        struct error error;
        network_error(input, NETWORK_TIMED_OUT, &error);
        input->report_delay(input->context, &error);
    }
    input->delay_reported = true;
    return false;
}

static int find_interruption(struct network_input *input)
{
    if (*input->cancelled)
        return NETWORK_CANCELLED;
    if (has_timed_out(input))
        return NETWORK_TIMED_OUT;
    /* FFmpeg gathers a picture without limit. */
    return input->bytes_received > input->byte_limit ? NETWORK_TOO_LARGE : 0;
}

bool network_interrupted(struct network_input *input)
{
    if (input->closing) /* the goodbye is sent even after a cancellation */
        return clock_monotonic_s() > input->waiting_since_s + GOODBYE_S;
    if (!input->interruption)
        input->interruption = find_interruption(input);
    return input->interruption != 0;
}

static int should_interrupt(void *input)
{
    return network_interrupted(input);
}

void network_renew_limits(struct network_input *input)
{
    input->waiting_since_s = clock_monotonic_s();
    input->byte_limit = input->bytes_received + NETWORK_MAX_PICTURE_BYTES;
}

void network_forget_challenge(struct network_input *input)
{
    input->login = (struct login){input->address->username, .password = input->address->password};
}

int network_open_url(struct network_input *input, const char *url, const char *protocols, int flags,
                     AVIOContext **out)
{
    /* These guard the login, so none may be lost for want of memory. */
    const char *ca_file = input->address->ca_file;
    AVDictionary *options = NULL;
    bool made = av_dict_set(&options, "protocol_whitelist", protocols, 0) >= 0 &&
                av_dict_set_int(&options, "tls_verify", input->address->tls_verify, 0) >= 0 &&
                (!ca_file[0] || av_dict_set(&options, "ca_file", ca_file, 0) >= 0);
    int status =
        made ? avio_open2(out, url, flags, &(AVIOInterruptCB){should_interrupt, input}, &options)
             : AVERROR(ENOMEM);
    av_dict_free(&options);
    return status;
}

int network_open_demuxer(struct network_input *input, const char *format, AVIOContext *io,
                         const char *url, const char *options)
{
    input->container->pb = io;
    AVDictionary *all = NULL;
    int status = av_dict_parse_string(&all, options, "=", " ", 0);
    if (status >= 0)
        status = av_dict_set(&all, "protocol_whitelist", "none", 0);
    if (status >= 0)
        status = avformat_open_input(&input->container, url, av_find_input_format(format), &all);
    else
        input->container->pb = NULL;
    av_dict_free(&all);
    return status;
}

/* The first video stream is taken. Of a playlist's other streams, no more is then fetched. */
static int find_video(struct network_input *input)
{
    AVFormatContext *container = input->container;
    if (input->stream)
        return 0;
    for (unsigned i = 0; !input->stream && i < container->nb_streams; i++)
        if (container->streams[i]->codecpar->codec_type == AVMEDIA_TYPE_VIDEO)
            input->stream = container->streams[i];
    if (!input->stream) /* FLV and transport streams name their contents later */
        return container->ctx_flags & AVFMTCTX_NOHEADER ? 0 : AVERROR_STREAM_NOT_FOUND;
    for (unsigned i = 0; i < container->nb_streams; i++)
        if (container->streams[i] != input->stream)
            container->streams[i]->discard = AVDISCARD_ALL;
    return avcodec_find_decoder(input->stream->codecpar->codec_id) ? 0 : AVERROR_DECODER_NOT_FOUND;
}

/* Some builds of FFmpeg accept tls_verify and then check less than it promises. */
static bool can_verify(const struct network_input *input, struct error *error)
{
    const struct address *address = input->address;
    bool before_8 = LIBAVFORMAT_VERSION_MAJOR < 62;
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
    const struct address *address = input->address;
    if (address->tls && address->tls_verify && address->kind != ADDRESS_HTTP &&
        !can_verify(input, error))
        return false;
    if (!(input->container = avformat_alloc_context()))
        return error_no_memory(error);
    input->container->interrupt_callback = (AVIOInterruptCB){should_interrupt, input};
    input->container->flags |= AVFMT_FLAG_NOFILLIN; /* no timestamp is better than a guess */
    network_renew_limits(input);
    network_forget_challenge(input);
    ffmpeg_log_take_signs();
    int status = protocols_by_kind[input->address->kind]->open(input);
    if (status < 0 || (status = find_video(input)) < 0)
        return network_error(input, status, error);
    input->playing = true;
    network_renew_limits(input);
    return true;
}

/* FLV sends parameter sets apart from the pictures, and only a new demuxer takes note of others. */
static bool has_other_parameter_sets(const AVStream *stream, const AVPacket *packet)
{
    size_t size;
    const uint8_t *sets = av_packet_get_side_data(packet, AV_PKT_DATA_NEW_EXTRADATA, &size);
    return sets && !parameter_sets_equal(stream->codecpar, sets, size);
}

static int remove_empty_units(const struct network_input *input, AVPacket *packet)
{
    enum AVCodecID codec = input->stream->codecpar->codec_id;
    if (input->address->kind != ADDRESS_RTSP ||
        (codec != AV_CODEC_ID_H264 && codec != AV_CODEC_ID_HEVC) ||
        !annex_b_has_empty_unit(packet->data, (size_t)packet->size))
        return 0;
    int status = av_packet_make_writable(packet);
    if (status >= 0)
        av_shrink_packet(packet,
                         (int)annex_b_remove_empty_units(packet->data, (size_t)packet->size));
    return status;
}

/* AVERROR(EAGAIN) for a packet that is no picture. */
static int read_picture(struct network_input *input, AVPacket *packet)
{
    int status = input->read ? input->read(input, packet) : av_read_frame(input->container, packet);
    /* After an interruption FFmpeg first hands out the part of a picture that it has. */
    if (network_interrupted(input))
        return input->interruption;
    if (status < 0 || (status = find_video(input)) < 0)
        return status;
    if (!input->stream || packet->stream_index != input->stream->index || packet->size == 0)
        return AVERROR(EAGAIN);
    if (has_other_parameter_sets(input->stream, packet))
        return NETWORK_FORMAT_CHANGED;
    status = remove_empty_units(input, packet);
    return packet->size > 0 ? status : AVERROR(EAGAIN);
}

bool network_input_read(struct network_input *input, AVPacket *packet, struct error *error)
{
    int status;
    do {
        av_packet_unref(packet);
        status = read_picture(input, packet);
    } while (status == AVERROR(EAGAIN));
    if (status < 0)
        return network_error(input, status, error);
    input->had_video = true;
    network_renew_limits(input);
    return true;
}

bool network_ping(const struct address *address, const atomic_bool *cancelled)
{
    struct network_input input = {address, cancelled, .pinging = true};
    network_renew_limits(&input);
    return protocols_by_kind[address->kind]->ping(&input);
}

void network_input_close(struct network_input *input)
{
    input->closing = true;
    input->waiting_since_s = clock_monotonic_s();
    avformat_close_input(&input->container);
    custom_io_close(&input->io);
    if (input->state)
        protocols_by_kind[input->address->kind]->close(input);
    input->state = NULL;
}
