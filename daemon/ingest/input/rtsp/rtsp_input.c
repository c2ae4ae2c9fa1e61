/* An RTSP camera: our session's packets go to FFmpeg's SDP demuxer, which makes pictures of them.
 */
#include "daemon/ingest/input/custom_io.h"
#include "daemon/ingest/input/rtsp/rtp.h"
#include "daemon/ingest/input/rtsp/session.h"

#include <string.h>

enum {
    /* This many packets of a type that was not announced, and none of the one that was, are the
     * video. A few may be a maker's private data. */
    STRAY_PACKETS = 32
};

/* Of a frame interval; a little over one, so that the next picture has begun. */
static const double PICTURE_SPACING = 1.1;

struct rtsp_input {
    struct rtsp_session session;
    struct span held_packet; /* until the demuxer has had it */
    bool inside_picture;
    bool ended; /* by a BYE; the demuxer asks again after handing out its last picture */
};

/* The packets of a picture come one by one, and each would wake the thread. A picture is known to
 * be whole only when the next begins, so little is lost by sleeping until then. */
static double read_spacing_s(const struct rtsp_input *rtsp)
{
    const struct network_input *input = rtsp->session.input;
    if (input->frame_interval_s <= 0)
        return 0;
    if (input->unhurried)
        return NETWORK_WAIT_S;
    return rtsp->inside_picture ? PICTURE_SPACING * input->frame_interval_s : 0;
}

/* FFmpeg gets no RTCP: after a sender report, it leaks memory for each packet that it rejects. */
static int receive_rtp(struct rtsp_input *rtsp, struct rtp_packet *packet)
{
    struct span bytes = rtsp->held_packet;
    rtsp->held_packet = (struct span){0};
    while (!rtp_read(bytes, packet)) {
        rtsp->ended |= !rtsp->session.description.encrypted && rtcp_says_goodbye(bytes);
        if (rtsp->ended)
            return AVERROR_EOF;
        int status = rtsp_session_receive(&rtsp->session, read_spacing_s(rtsp), &bytes);
        if (status < 0)
            return status;
    }
    return 0;
}

/* FFmpeg allocates and parses for each packet, and a picture may have hundreds. Over UDP it needs
 * every number, to put the packets in order. Returns the new size. */
static size_t join_fragments(struct rtsp_input *rtsp, uint8_t *packet, size_t size, size_t capacity)
{
    struct span next;
    while (!rtsp->session.udp.port && rtsp_session_take(&rtsp->session, &next)) {
        if (!rtp_join_fragments(packet, &size, capacity, next)) {
            rtsp->held_packet = next;
            break;
        }
    }
    return size;
}

static int give_packet(void *context, uint8_t *out, int size)
{
    struct rtsp_input *rtsp = context;
    const struct description *description = &rtsp->session.description;
    struct rtp_packet packet;
    int status = receive_rtp(rtsp, &packet);
    if (status < 0)
        return status;
    if (description->codec && !description->encrypted)
        packet.payload = rtp_without_start_code(packet.payload);
    size_t header_bytes = span_length(packet.header), payload_bytes = span_length(packet.payload);
    if (header_bytes + payload_bytes > (size_t)size)
        return AVERROR_BUFFER_TOO_SMALL;
    memcpy(out, packet.header.start, header_bytes);
    memcpy(out + header_bytes, packet.payload.start, payload_bytes);
    if (description->codec == AV_CODEC_ID_HEVC && !description->encrypted)
        payload_bytes = rtp_mend_hevc_fragment(out + header_bytes, payload_bytes);
    size_t bytes = header_bytes + payload_bytes;
    if (description->codec == AV_CODEC_ID_H264 && !description->encrypted)
        bytes = join_fragments(rtsp, out, bytes, (size_t)size);
    rtsp->inside_picture = !rtp_ends_picture(out);
    return (int)bytes;
}

/* Cameras take receiver reports over UDP as a sign of life. Over TCP they need none. */
static int send_report(void *context, written_byte *report, int size)
{
    struct rtsp_input *rtsp = context;
    udp_ports_report(&rtsp->session.udp, report, (size_t)size);
    return size;
}

/* Whether this is the video. A camera may go on describing the codec that it was set to before. */
static bool settle_codec(struct description *description, const struct rtp_packet *packet,
                         int *strays)
{
    int type = packet->payload_type;
    enum AVCodecID codec = description->encrypted || type < RTP_FIRST_DYNAMIC_TYPE
                               ? AV_CODEC_ID_NONE
                               : rtp_guess_codec(packet->payload);
    if (type == description->payload_type) {
        if (!codec || !description->codec || codec == description->codec)
            return true;
        /* A slice of an upper temporal layer looks like H.264, so a later packet must tell. */
        if (codec == AV_CODEC_ID_H264 &&
            rtp_has_hevc_header(rtp_without_start_code(packet->payload)))
            return false;
        description_correct(description, type, codec);
        return true;
    }
    bool is_video = codec || type == RTP_TYPE_JPEG || type == RTP_TYPE_TRANSPORT_STREAM;
    if (!is_video || ++*strays < STRAY_PACKETS)
        return false;
    description_correct(description, type, codec);
    return true;
}

static int await_video(struct rtsp_input *rtsp)
{
    for (int strays = 0;;) {
        struct rtp_packet packet;
        int status = rtsp_session_receive(&rtsp->session, 0, &rtsp->held_packet);
        if (status < 0 && status != AVERROR(EAGAIN))
            return status;
        if (status < 0 || !rtp_read(rtsp->held_packet, &packet))
            continue;
        rtsp->session.input->had_content = true;
        if (settle_codec(&rtsp->session.description, &packet, &strays))
            return 0;
    }
}

static int open_demuxer(struct rtsp_input *rtsp, struct network_input *input)
{
    const AVBPrint *video = &rtsp->session.description.video;
    AVIOContext *text = custom_io_open_bytes(video->str, video->len, "");
    input->io = custom_io_open(rtsp, give_packet, send_report);
    /* Only UDP changes the order of packets. */
    const char *options =
        rtsp->session.udp.port ? "sdp_flags=custom_io" : "sdp_flags=custom_io reorder_queue_size=0";
    int status =
        text && input->io ? network_open_demuxer(input, "sdp", text, "", options) : AVERROR(ENOMEM);
    if (status >= 0)
        input->container->pb = input->io;
    custom_io_close(&text);
    return status;
}

static int open_rtsp(struct network_input *input)
{
    struct rtsp_input *rtsp = input->state = av_mallocz(sizeof *rtsp);
    int status = rtsp ? rtsp_session_open(&rtsp->session, input) : AVERROR(ENOMEM);
    if (status < 0)
        return status;
    input->playing = true;
    status = await_video(rtsp);
    return status < 0 ? status : open_demuxer(rtsp, input);
}

static void close_rtsp(struct network_input *input)
{
    struct rtsp_input *rtsp = input->state;
    rtsp_session_close(&rtsp->session);
    av_free(rtsp);
}

const struct network_protocol rtsp_protocol = {open_rtsp, close_rtsp, .ping = NULL};
