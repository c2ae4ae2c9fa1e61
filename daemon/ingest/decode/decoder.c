#include "daemon/ingest/decode/decoder.h"

#include "base/clock.h"
#include "daemon/ingest/decode/pinned_pictures.h"
#include "daemon/ingest/input/ffmpeg_log.h"

#include <libswscale/swscale.h>

#include <stdatomic.h>
#include <stdlib.h>

enum {
    MAX_IN_FLIGHT = 32 /* FFmpeg starts at most 16 threads by itself */
};

/* A packet that was sent, and whose effect on the damage is not yet known. */
struct packet_in_flight {
    int flags;
    atomic_uint signs;
};

struct decoder {
    AVCodecContext *codec;
    AVFrame *picture;
    struct SwsContext *converter;
    struct nvdec_target nvdec;
    struct pinned_pictures pictures;
    struct error fallback;
    AVRational container_aspect; /* which goes before the pictures' own */
    bool damaged;                /* frames are flagged until a keyframe comes out */
    bool clean_keyframe;         /* nothing was lost since the last keyframe went in */
    /* Keyframes sent since the last damage. With intra refresh none comes out as a keyframe, and
     * the picture is whole once a period has passed from one to the next. */
    int refreshes;
    struct packet_in_flight in_flight[MAX_IN_FLIGHT];
    unsigned sent, judged; /* packets */
    bool draining;
    bool may_work_ahead, works_ahead;
    int64_t sent_pts_us, forgotten_pts_us; /* of the last packet, and of a frame to pass over */
};

static bool is_keyframe(const AVFrame *picture)
{
#ifdef AV_FRAME_FLAG_KEY
    return picture->flags & AV_FRAME_FLAG_KEY;
#else
    return picture->key_frame;
#endif
}

static void note_loss(struct decoder *decoder)
{
    decoder->damaged = true;
    decoder->clean_keyframe = false;
    decoder->refreshes = 0;
}

static int open_codec(struct decoder *decoder, const struct decoder_params *params)
{
    AVCodecContext *codec = decoder->codec;
    int status = avcodec_parameters_to_context(codec, params->format);
    if (status < 0)
        return status;
    decoder->nvdec = params->nvdec;
    decoder->container_aspect = params->format->sample_aspect_ratio;
    decoder->forgotten_pts_us = INT64_MAX;
    codec->pkt_timebase = AV_TIME_BASE_Q;
    codec->max_pixels = (int64_t)VISION_MAX_SIDE * VISION_MAX_SIDE;
    codec->thread_count = FFMIN(params->threads, MAX_IN_FLIGHT);
    /* Or newer versions withhold every frame from a loss to the next keyframe, uncounted. */
    if (codec->codec_id == AV_CODEC_ID_HEVC)
        codec->flags |= AV_CODEC_FLAG_OUTPUT_CORRUPT;
    if (params->nvdec.cuda_context && nvdec_attach(codec, params->nvdec, &decoder->fallback)) {
        codec->thread_count = 1;
        error_set(&decoder->fallback, ERROR_UNAVAILABLE,
                  "NVDEC refused the stream: it is out of sessions or memory, or does not support "
                  "this size or profile");
    }
    pinned_pictures_attach(&decoder->pictures, codec, params->analyser);
    return avcodec_open2(codec, NULL, NULL);
}

struct decoder *decoder_open(const struct decoder_params *params, struct error *error)
{
    const char *name = avcodec_get_name(params->format->codec_id);
    const AVCodec *implementation = avcodec_find_decoder(params->format->codec_id);
    if (!implementation) {
        error_set(error, ERROR_INVALID,
                  "there is no decoder for this video (%s); use H.264, H.265 or MJPEG", name);
        return NULL;
    }
    struct decoder *decoder = calloc(1, sizeof *decoder);
    int status = AVERROR(ENOMEM);
    if (decoder && (decoder->codec = avcodec_alloc_context3(implementation)) &&
        (decoder->picture = av_frame_alloc()))
        status = open_codec(decoder, params);
    if (status >= 0)
        return decoder;
    error_set(error, ERROR_FAILED, "cannot start the %s decoder: %s", name, av_err2str(status));
    decoder_close(decoder);
    return NULL;
}

void decoder_close(struct decoder *decoder)
{
    if (!decoder)
        return;
    av_frame_free(&decoder->picture);
    avcodec_free_context(&decoder->codec);
    pinned_pictures_close(&decoder->pictures);
    sws_freeContext(decoder->converter);
    free(decoder);
}

static void judge_oldest_packet(struct decoder *decoder)
{
    const struct packet_in_flight *packet = &decoder->in_flight[decoder->judged++ % MAX_IN_FLIGHT];
    /* A keyframe needs no references, though a decoder that joins at one misses them. */
    bool keyframe = packet->flags & AV_PKT_FLAG_KEY;
    if ((packet->flags & AV_PKT_FLAG_CORRUPT) ||
        ((packet->signs & FFMPEG_SIGN_LOSS) && !keyframe)) {
        note_loss(decoder);
    } else if (keyframe) {
        decoder->clean_keyframe = true;
        decoder->refreshes = FFMIN(decoder->refreshes + 1, 2);
    }
}

/* FFmpeg opens the NVDEC session during the first packet. */
static bool send_packet(struct decoder *decoder, const AVPacket *packet)
{
    bool is_first = decoder->sent++ == 0;
    if (!is_first || !decoder->nvdec.cuda_context)
        return avcodec_send_packet(decoder->codec, packet) >= 0;
    struct vision_exclusive_call call;
    vision_exclusive_begin(&call);
    bool accepted = avcodec_send_packet(decoder->codec, packet) >= 0;
    vision_exclusive_end(&call);
    return accepted;
}

/* With N frame threads, a packet is known to be decoded only N - 1 packets later, which is also
 * when its frame is due. Judging it just then flags the same frames with any number of threads. */
bool decoder_send(struct decoder *decoder, const AVPacket *packet)
{
    AVCodecContext *codec = decoder->codec;
    decoder->draining = !packet;
    if (!packet)
        return avcodec_send_packet(codec, NULL) >= 0;
    struct packet_in_flight *sent = &decoder->in_flight[decoder->sent % MAX_IN_FLIGHT];
    sent->flags = packet->flags;
    sent->signs = 0;
    decoder->sent_pts_us = packet->pts;
    /* Begun at a keyframe, this would make FFmpeg drop that GOP as out of order. */
    if (decoder->may_work_ahead && !codec->has_b_frames && !(packet->flags & AV_PKT_FLAG_KEY)) {
        codec->has_b_frames = 1;
        decoder->works_ahead = true;
    }
    bool threaded = codec->active_thread_type & FF_THREAD_FRAME;
    if (threaded)
        codec->opaque = &sent->signs;
    ffmpeg_log_take_signs();
    bool accepted = send_packet(decoder, packet);
    sent->signs |= ffmpeg_log_take_signs();
    if ((sent->signs & FFMPEG_SIGN_GPU_FULL) && decoder->nvdec.budget)
        nvdec_budget_note_refusal(decoder->nvdec.budget, clock_monotonic_s());
    if (!threaded || decoder->sent - decoder->judged == (unsigned)codec->thread_count)
        judge_oldest_packet(decoder);
    if (!accepted)
        note_loss(decoder);
    return accepted;
}

bool decoder_receive(struct decoder *decoder, struct nvdec_handover *handover,
                     struct video_frame **out, struct error *error)
{
    AVFrame *picture = decoder->picture;
    *out = NULL;
    int status = avcodec_receive_frame(decoder->codec, picture);
    /* With threads, a bad packet is reported here and good frames may be waiting behind it. */
    for (int tries = 0; status < 0 && status != AVERROR(EAGAIN) && status != AVERROR_EOF &&
                        tries < decoder->codec->thread_count;
         tries++) {
        note_loss(decoder);
        status = avcodec_receive_frame(decoder->codec, picture);
    }
    if (status >= 0 && picture->pts == decoder->forgotten_pts_us) {
        decoder->forgotten_pts_us = INT64_MAX;
        status = avcodec_receive_frame(decoder->codec, picture);
    }
    if (status < 0)
        return true;
    if (decoder->draining && decoder->judged != decoder->sent)
        judge_oldest_packet(decoder);

    bool keyframe = is_keyframe(picture);
    if (picture->decode_error_flags || (picture->flags & AV_FRAME_FLAG_CORRUPT)) {
        decoder->damaged = true;
        decoder->refreshes = 0;
    } else if ((keyframe && decoder->clean_keyframe) || decoder->refreshes == 2) {
        decoder->damaged = false;
    }
    int64_t pts_us = picture->pts;
    struct picture_shape shape = {.pixel_aspect =
                                      pixel_aspect_of(decoder->container_aspect, picture)};
    frame_orientation(picture, &shape.orientation);
    if (picture->format != AV_PIX_FMT_CUDA ||
        nvdec_finish_picture(decoder->codec, decoder->nvdec, picture, handover, error))
        *out = video_frame_take(picture, &decoder->converter, error);
    av_frame_unref(picture);
    if (!*out)
        return false;
    (*out)->pts_us = pts_us;
    (*out)->shape = shape;
    (*out)->keyframe = keyframe;
    (*out)->damaged = decoder->damaged;
    return true;
}

bool decoder_is_on_nvdec(const struct decoder *decoder)
{
    return decoder->codec->pix_fmt == AV_PIX_FMT_CUDA;
}

bool decoder_reorders(const struct decoder *decoder)
{
    return decoder->codec->has_b_frames > decoder->works_ahead;
}

void decoder_work_ahead(struct decoder *decoder)
{
    decoder->may_work_ahead = decoder->codec->codec_id == AV_CODEC_ID_H264;
}

int decoder_skip(struct decoder *decoder)
{
    /* Without reordering a keyframe resets everything, and a flush would reopen NVDEC. */
    int held = decoder->codec->has_b_frames;
    if (decoder_reorders(decoder))
        decoder_reset(decoder);
    else if (held)
        decoder->forgotten_pts_us = decoder->sent_pts_us;
    return held;
}

bool decoder_needs_draining(const struct decoder *decoder)
{
    return !decoder_is_on_nvdec(decoder) || decoder->codec->has_b_frames;
}

void decoder_reset(struct decoder *decoder)
{
    avcodec_flush_buffers(decoder->codec);
    decoder->judged = decoder->sent;
    decoder->draining = false;
}

int decoder_live_threads(const AVCodecParameters *format)
{
    const int pixels_per_thread = 2560 * 1440; /* what one core decodes, with room */
    return 1 + FFMIN(format->width * format->height / (pixels_per_thread + 1), 3);
}

const char *decoder_fallback_reason(const struct decoder *decoder)
{
    return decoder->fallback.message;
}
