#include "daemon/ingest/live_decoder.h"

#include "base/clock.h"
#include "daemon/ingest/stream_format.h"

#include <libavutil/avstring.h>

#include <math.h>

static const double UNDECODABLE_S = 5;
enum {
    UNDECODABLE_PACKETS = 8,
};

static const char NVDEC_FULL[] =
    "NVDEC is fully used by other cameras, so this one is decoded in software";

void live_decoder_close(struct live_decoder *live)
{
    decoder_close(live->decoder);
    live->decoder = NULL;
    avcodec_parameters_free(&live->format);
    nvdec_budget_release(live->nvdec.budget, &live->seat);
}

static bool is_nvdec_wanted(const struct live_decoder *live)
{
    return live->nvdec.cuda_context && live->choice != DECODER_SOFTWARE;
}

bool live_decoder_refuse_nvdec(struct error *error)
{
    return error_set(error, ERROR_INVALID,
                     "decoder = nvdec needs the cuda back end; set decoder = auto");
}

static bool open_decoder(struct live_decoder *live, const AVCodecParameters *format, bool nvdec,
                         struct error *error)
{
    if (live->choice == DECODER_NVDEC && !nvdec)
        return live_decoder_refuse_nvdec(error);
    struct decoder_params params = {.format = format,
                                    .time_base = AV_TIME_BASE_Q,
                                    .nvdec = nvdec ? live->nvdec : (struct nvdec_target){0},
                                    .analyser = live->nvdec.device,
                                    .threads = decoder_live_threads(format)};
    live->codec = avcodec_get_name(format->codec_id);
    live->asked_nvdec = nvdec;
    live->session_pending = nvdec;
    live->frames = 0;
    live->fruitless_packets = 0;
    decoder_close(live->decoder);
    live->decoder = decoder_open(&params, error);
    return live->decoder != NULL;
}

/* The keyframe that brought new parameter sets may have been dropped. */
static bool repeat_parameter_sets(const struct live_decoder *live, struct queued_packet *item,
                                  struct error *error)
{
    size_t size = (size_t)item->format->extradata_size;
    if (size == 0 || parameter_sets_equal(live->format, item->format->extradata, size))
        return true;
    uint8_t *sets = av_packet_new_side_data(item->packet, AV_PKT_DATA_NEW_EXTRADATA, size);
    if (!sets)
        return error_no_memory(error);
    memcpy(sets, item->format->extradata, size);
    return true;
}

/* A keyframe is where the decoder can be exchanged. */
static bool take_keyframe(struct live_decoder *live, struct queued_packet *item,
                          struct error *error)
{
    const AVCodecParameters *format = item->format;
    if (item->connection != live->connection) {
        live_decoder_close(live);
        live->connection = item->connection;
        live->reconnected = live->last_time_s > 0;
        live->nvdec_refused = false;
    } else if (!live->decoder) {
        return true;
    }
    bool nvdec = live->nvdec_refused ||
                 (is_nvdec_wanted(live) &&
                  nvdec_budget_claim(live->nvdec.budget, &live->seat, format, item->fps,
                                     live->choice == DECODER_NVDEC, clock_monotonic_s()));
    bool exchange =
        !live->decoder || format->codec_id != live->format->codec_id || nvdec != live->asked_nvdec;
    if (live->decoder && (exchange || item->after_drop))
        live->lost += (uint64_t)decoder_skip(live->decoder);
    if (!(exchange ? open_decoder(live, format, nvdec, error)
                   : repeat_parameter_sets(live, item, error)))
        return false;
    FFSWAP(AVCodecParameters *, live->format, item->format);
    return true;
}

/* FFmpeg opens the NVDEC session during the first packet, and waits for NVDEC during each. */
static void decode(struct live_decoder *live, const AVPacket *packet)
{
    bool opening = live->session_pending;
    if (opening &&
        !nvdec_budget_begin_opening(live->nvdec.budget, live->cancelled, live->progress_s)) {
        live_decoder_close(live);
        return;
    }
    double start_s = clock_monotonic_s();
    live->lost += !decoder_send(live->decoder, packet);
    if (opening)
        nvdec_budget_end_opening(live->nvdec.budget, clock_monotonic_s());
    else if (live->seat.taken)
        nvdec_seat_note_decode(&live->seat, start_s, clock_monotonic_s());
    live->session_pending = false;
}

static bool send_packet(struct live_decoder *live, struct queued_packet *item, struct error *error)
{
    if (item->format && !take_keyframe(live, item, error))
        return false;
    if (!live->decoder)
        return true;
    if (live->fruitless_packets++ == 0)
        live->fruitless_since_s = item->arrival_s;
    if (live->fruitless_packets > UNDECODABLE_PACKETS &&
        item->arrival_s - live->fruitless_since_s > UNDECODABLE_S)
        return stream_format_undecodable(live->format, error);
    int64_t previous_us = live->stamps[(live->sent - 1) % LIVE_DECODER_STAMPS].pts_us;
    bool overtaken = item->packet->pts < previous_us && !(item->packet->flags & AV_PKT_FLAG_KEY);
    live->stamps_trusted = overtaken ? LIVE_DECODER_STAMPS : FFMAX(live->stamps_trusted - 1, 0);
    unsigned slot = live->sent++ % LIVE_DECODER_STAMPS;
    live->stamps[slot].pts_us = item->packet->pts;
    live->stamps[slot].arrival_s = item->arrival_s;
    decode(live, item->packet);
    return true;
}

bool live_decoder_send(struct live_decoder *live, struct queued_packet *item, struct error *error)
{
    if (send_packet(live, item, error))
        return true;
    live_decoder_close(live);
    return false;
}

/* The earliest time of a packet that is after the last frame's; else infinite. */
static double next_stamp_s(const struct live_decoder *live)
{
    double next_s = INFINITY;
    for (int i = 0; i < LIVE_DECODER_STAMPS; i++) {
        double time_s = (double)live->stamps[i].pts_us / 1e6;
        if (time_s > live->last_time_s)
            next_s = fmin(next_s, time_s);
    }
    return next_s;
}

static void stamp(struct live_decoder *live, struct video_frame *frame, int64_t pts_us)
{
    double now_s = clock_monotonic_s();
    frame->arrival_s = live->stamps[(live->sent - 1) % LIVE_DECODER_STAMPS].arrival_s;
    for (int i = 0; i < LIVE_DECODER_STAMPS; i++)
        if (live->stamps[i].pts_us == pts_us)
            frame->arrival_s = live->stamps[i].arrival_s;
    double time_s = pts_us == AV_NOPTS_VALUE ? frame->arrival_s : (double)pts_us / 1e6;
    /* B-frames that were stamped in decoding order, as on arrival, come out with their times mixed
     * up. Everything would seem to move in jerks, so they take those times in turn. */
    live->stamps_mixed = !live->reconnected && !live->stamps_trusted &&
                         (live->stamps_mixed || time_s < live->last_time_s);
    if (live->stamps_mixed && isfinite(next_stamp_s(live)))
        time_s = fmax(frame->keyframe ? time_s : 0, next_stamp_s(live));
    frame->time_s = live->last_time_s = fmax(time_s, live->last_time_s + 1e-3);
    frame->wall_s = frame->time_s + (clock_wall_s() - now_s);
    frame->reconnected = live->reconnected;
    live->reconnected = false;
}

static bool note_decoder(struct live_decoder *live, bool on_device, struct error *error)
{
    const char *note = is_nvdec_wanted(live) && !live->asked_nvdec ? NVDEC_FULL : "";
    live->nvdec_refused = live->asked_nvdec && !on_device;
    if (live->nvdec_refused)
        note = decoder_fallback_reason(live->decoder);
    av_strlcpy(live->note, note, sizeof live->note); /* the frame may outlast its decoder */
    if (!live->nvdec_refused)
        return true;
    nvdec_budget_release(live->nvdec.budget, &live->seat);
    return live->choice != DECODER_NVDEC ||
           error_set(error, ERROR_UNAVAILABLE, "%s; with decoder = auto, software takes over",
                     live->note);
}

bool live_decoder_receive(struct live_decoder *live, struct video_frame **out, struct error *error)
{
    struct decoded decoded = {0};
    *out = NULL;
    bool usable = !live->decoder || decoder_receive(live->decoder, &decoded, error);
    if (decoded.frame)
        usable = note_decoder(live, decoded.frame->pixels.on_device, error);
    if (!usable) {
        video_frame_free(decoded.frame);
        live_decoder_close(live);
    } else if (decoded.frame) {
        live->fruitless_packets = 0;
        live->frames++;
        stamp(live, decoded.frame, decoded.pts);
        *out = decoded.frame;
    }
    return usable;
}

void live_decoder_adopt(struct live_decoder *live, struct decoder *decoder, bool nvdec,
                        struct queued_packet *keyframe)
{
    if (keyframe->connection != live->connection) {
        live->reconnected = live->last_time_s > 0;
        live->fruitless_packets = 0;
    }
    live->connection = keyframe->connection;
    live->decoder = decoder;
    live->asked_nvdec = nvdec;
    live->codec = avcodec_get_name(keyframe->format->codec_id);
    FFSWAP(AVCodecParameters *, live->format, keyframe->format);
}

struct decoder *live_decoder_surrender(struct live_decoder *live)
{
    struct decoder *decoder = live->decoder;
    live->decoder = NULL;
    return decoder;
}
