#include "daemon/ingest/decode/front.h"

#include "base/clock.h"
#include "daemon/ingest/input/stream_format.h"
#include "daemon/ingest/sleep/keyframe.h"

#include <libavutil/avstring.h>

#include <math.h>

static const double UNDECODABLE_S = 5;
enum {
    UNDECODABLE_PACKETS = 8,
    MAX_DECODERS = 1024, /* in software, the kernel shares out the cores long before */
};

static const char NVDEC_FULL[] =
    "NVDEC is fully used by other cameras, so this one is decoded in software";

static bool is_nvdec_wanted(const struct decoder_front *front)
{
    return front->nvdec.cuda_context && front->params.choice != DECODER_SOFTWARE;
}

void decoder_front_init(struct decoder_front *front, const struct decoder_front_params *params)
{
    *front = (struct decoder_front){.params = *params,
                                    .nvdec = nvdec_target_of(params->device, params->stream),
                                    .policy.never_sleeps = !params->sleeps,
                                    .ended = true,
                                    .times.last_s = -INFINITY,
                                    .delivered_s = -INFINITY};
    if (!params->sleeps)
        return;
    front->software = decoder_pool_join(NULL, MAX_DECODERS);
    front->lender = front->preferred =
        decoder_pool_join(is_nvdec_wanted(front) ? params->device : NULL, MAX_DECODERS);
}

static void release_decoder(struct decoder_front *front, bool reusable)
{
    if (!front->loan)
        decoder_close(front->decoder);
    else if (reusable)
        decoder_pool_return(front->lender, front->loan);
    else
        decoder_pool_discard(front->lender, front->loan);
    nvdec_budget_release(front->nvdec.budget, &front->seat);
    front->decoder = NULL;
    front->loan = NULL;
    front->finishing = front->drained = front->owes_keyframe = false;
}

void decoder_front_close(struct decoder_front *front)
{
    release_decoder(front, false);
    decoder_pool_cancel(front->lender, &front->ticket);
    decoder_pool_leave(front->preferred);
    decoder_pool_leave(front->software);
    queued_packet_free(front->step.item);
    packet_queue_clear(&front->policy.held);
    avcodec_parameters_free(&front->format);
    av_buffer_unref(&front->surfaces);
}

/* Call it each time that a finishing decoder has run dry. */
static void continue_finishing(struct decoder_front *front)
{
    if (!front->drained && (!front->loan || decoder_needs_draining(front->decoder))) {
        front->drained = true;
        decoder_send(front->decoder, NULL);
        return;
    }
    /* A reset opens NVDEC anew, which costs more than sleep saves. */
    bool on_nvdec = decoder_is_on_nvdec(front->decoder);
    bool costly = on_nvdec && (front->drained || !front->loan_keyframe.idr) &&
                  front->step.on_trial && !front->step.item;
    if (front->owes_keyframe || costly)
        sleep_refuse(&front->policy);
    /* Where a slice is missing, FFmpeg's H.264 decoder paints over the gap. Its H.265 decoder
     * leaves what the buffer held, which a flush does not erase: the last borrower's picture. */
    bool reusable = front->loan && (on_nvdec || front->format->codec_id == AV_CODEC_ID_H264);
    if (reusable && front->drained)
        decoder_reset(front->decoder);
    release_decoder(front, reusable);
}

/* Whether a decoder of its own should be NVDEC's, from this keyframe to the next. */
static bool claim_nvdec(struct decoder_front *front, const struct queued_packet *keyframe)
{
    bool insist = front->params.choice == DECODER_NVDEC || front->params.from_file;
    return front->nvdec_refused ||
           (is_nvdec_wanted(front) &&
            nvdec_budget_claim(front->nvdec.budget, &front->seat, keyframe->format, keyframe->fps,
                               insist, clock_monotonic_s()));
}

static bool open_own(struct decoder_front *front, const struct queued_packet *keyframe,
                     struct error *error)
{
    front->needs_turn = front->asked_nvdec = claim_nvdec(front, keyframe);
    front->frames = 0;
    struct decoder_params params = {
        .format = keyframe->format,
        .nvdec = front->asked_nvdec ? front->nvdec : (struct nvdec_target){0},
        .analyser = front->nvdec.device,
        .threads = front->params.from_file ? 0 : decoder_live_threads(keyframe->format)};
    return (front->decoder = decoder_open(&params, error)) != NULL;
}

/* A used decoder holds the last borrower's references. An intact IDR picture clears them; any other
 * keyframe needs a reset, which on NVDEC opens a new session. */
static void begin_loan(struct decoder_front *front, const struct queued_packet *keyframe)
{
    bool idr = keyframe_kind_of(keyframe) == KEYFRAME_CLOSED;
    bool resets = front->loan->used && (!idr || (keyframe->packet->flags & AV_PKT_FLAG_CORRUPT));
    front->decoder = front->loan->decoder;
    if (resets)
        decoder_reset(front->decoder);
    front->asked_nvdec = front->loan->stream != NULL;
    front->needs_turn = front->asked_nvdec && resets;
    front->loan_keyframe.idr = idr;
    front->loan_keyframe.pts_us = keyframe->packet->pts;
    front->loan_keyframe.after_sleep = front->step.rewind;
}

/* Succeeds without a loan when it is `waiting`. */
static bool borrow(struct decoder_front *front, const struct queued_packet *keyframe,
                   double deadline_s, struct error *error)
{
    struct loan_request request = {keyframe->format, keyframe->fps, deadline_s};
    if (!front->ticket.queued)
        front->lender = front->preferred;
    enum loan_outcome outcome =
        decoder_pool_borrow(front->lender, &front->ticket, &request, &front->loan, error);
    if (outcome == LOAN_EXHAUSTED && front->params.choice != DECODER_NVDEC) {
        front->lender = front->software;
        outcome = decoder_pool_borrow(front->lender, &front->ticket, &request, &front->loan, error);
    }
    front->waiting = outcome == LOAN_WAITING;
    if (outcome == LOAN_EXHAUSTED)
        return error_set(error, ERROR_UNAVAILABLE, "other cameras use all of the decoders");
    if (outcome == LOAN_MADE)
        begin_loan(front, keyframe);
    return outcome != LOAN_FAILED;
}

static bool acquire_decoder(struct decoder_front *front, const struct queued_packet *keyframe,
                            double deadline_s, struct error *error)
{
    if (keyframe->connection != front->connection) {
        front->connection = keyframe->connection;
        front->reconnected = isfinite(front->times.last_s);
        front->nvdec_refused = false;
        front->fruitless_packets = 0;
    }
    if (front->params.choice == DECODER_NVDEC && !is_nvdec_wanted(front))
        return error_set(error, ERROR_INVALID,
                         "decoder = nvdec needs the cuda back end; set decoder = auto");
    return front->params.sleeps ? borrow(front, keyframe, deadline_s, error)
                                : open_own(front, keyframe, error);
}

static bool must_change_decoder(struct decoder_front *front, const struct queued_packet *keyframe)
{
    if (keyframe->connection != front->connection ||
        keyframe->format->codec_id != front->format->codec_id ||
        !pixel_aspect_equal(keyframe->format->sample_aspect_ratio,
                            front->format->sample_aspect_ratio))
        return true;
    if (!front->loan)
        return claim_nvdec(front, keyframe) != front->asked_nvdec;
    if (front->step.rewind || keyframe->after_drop ||
        !pooled_decoder_suits(front->loan, keyframe->format))
        return true;
    bool can_start_here = keyframe_kind_of(keyframe) != KEYFRAME_GRADUAL &&
                          !(keyframe->packet->flags & AV_PKT_FLAG_CORRUPT);
    return can_start_here &&
           (front->lender != front->preferred || decoder_pool_is_contended(front->lender));
}

/* Goes on with the same decoder. New parameter sets are repeated, as the keyframe that brought them
 * may have been dropped. */
static bool keep_decoder(struct decoder_front *front, struct queued_packet *keyframe,
                         struct error *error)
{
    if (keyframe->after_drop)
        front->lost += (uint64_t)decoder_skip(front->decoder);
    size_t size = (size_t)keyframe->format->extradata_size;
    if (size == 0 || parameter_sets_equal(front->format, keyframe->format->extradata, size))
        return true;
    uint8_t *sets = av_packet_new_side_data(keyframe->packet, AV_PKT_DATA_NEW_EXTRADATA, size);
    if (!sets)
        return error_no_memory(error);
    memcpy(sets, keyframe->format->extradata, size);
    return true;
}

/* FFmpeg opens the NVDEC session during the first packet, and waits for NVDEC during each. */
static bool decode(struct decoder_front *front, const AVPacket *packet, struct error *error)
{
    if (front->needs_turn &&
        !nvdec_budget_begin_opening(front->nvdec.budget, front->params.cancelled,
                                    front->params.progress_s))
        return error_set(error, ERROR_UNAVAILABLE, "the wait for NVDEC was ended");
    double start_s = clock_monotonic_s();
    front->lost += !decoder_send(front->decoder, packet);
    if (front->needs_turn)
        nvdec_budget_end_opening(front->nvdec.budget, clock_monotonic_s());
    else if (front->seat.taken)
        nvdec_seat_note_decode(&front->seat, start_s, clock_monotonic_s());
    else if (front->loan)
        decoder_pool_note_opened(front->lender, front->loan);
    front->needs_turn = false;
    return true;
}

static bool send_step(struct decoder_front *front, struct error *error)
{
    struct queued_packet *item = front->step.item;
    if (item->format)
        FFSWAP(AVCodecParameters *, front->format, item->format);
    if (front->fruitless_packets++ == 0)
        front->fruitless_since_s = item->arrival_s;
    if (front->fruitless_packets > UNDECODABLE_PACKETS &&
        item->arrival_s - front->fruitless_since_s > UNDECODABLE_S)
        return stream_format_undecodable(front->format, error);
    /* The leading frames of an open GOP refer to the GOP before, and give no picture. */
    if (front->loan && !front->loan_keyframe.idr && item->packet->pts < front->loan_keyframe.pts_us)
        ++*(front->loan_keyframe.after_sleep ? &front->policy.skipped : &front->lost);
    if (front->step.rewind)
        front->times.last_s = item->time_s - 1;
    frame_times_add(&front->times, item);
    front->finishing = front->step.last;
    front->owes_keyframe = front->step.on_trial;
    return decode(front, item->packet, error);
}

/* Sends the step's packet, or does what must come first. */
static bool advance(struct decoder_front *front, double deadline_s, struct error *error)
{
    struct queued_packet *item = front->step.item;
    bool ok = true;
    if (item->format && front->decoder) {
        front->finishing = must_change_decoder(front, item);
        ok = front->finishing || keep_decoder(front, item, error);
    } else if (item->format && item->connection != front->rejected_connection) {
        ok = acquire_decoder(front, item, deadline_s, error);
    }
    if (front->finishing || front->waiting)
        return true;
    ok = ok && (!front->decoder || send_step(front, error));
    queued_packet_free(item);
    front->step.item = NULL;
    return ok;
}

static bool note_decoder(struct decoder_front *front, bool on_device, struct error *error)
{
    const char *note = is_nvdec_wanted(front) && !front->asked_nvdec ? NVDEC_FULL : "";
    front->nvdec_refused = front->asked_nvdec && !on_device;
    if (front->nvdec_refused)
        note = decoder_fallback_reason(front->decoder);
    av_strlcpy(front->note, note, sizeof front->note); /* the frame may outlast its decoder */
    if (!front->nvdec_refused)
        return true;
    nvdec_budget_release(front->nvdec.budget, &front->seat);
    return front->params.choice != DECODER_NVDEC ||
           error_set(error, ERROR_UNAVAILABLE, "%s; with decoder = auto, software takes over",
                     front->note);
}

/* False for a frame that was delivered before, as is the first one after waking. */
static bool admit(struct decoder_front *front, struct video_frame *frame)
{
    front->fruitless_packets = 0;
    front->frames++;
    frame->reconnected = front->reconnected;
    front->reconnected = false;
    frame_times_stamp(&front->times, frame);
    if (frame->time_s <= front->delivered_s)
        return false;
    frame->on_trial = front->owes_keyframe;
    front->owes_keyframe = false;
    *(frame->on_trial ? &front->trial_s : &front->delivered_s) = frame->time_s;
    return true;
}

bool decoder_front_receive(struct decoder_front *front, double deadline_s, struct video_frame **out,
                           struct error *error)
{
    bool ok = true;
    *out = NULL;
    front->waiting = false;
    while (ok && !front->waiting) {
        struct video_frame *frame = NULL;
        if (front->decoder &&
            !decoder_receive(front->decoder, front->loan ? &front->surfaces : NULL, &frame,
                             error)) {
            ok = false;
        } else if (frame) {
            ok = note_decoder(front, frame->pixels.on_device, error);
            if (ok && admit(front, frame)) {
                *out = frame;
                return true;
            }
            video_frame_free(frame);
        } else if (front->finishing) {
            continue_finishing(front);
        } else if (front->step.item || sleep_next(&front->policy, &front->step)) {
            ok = advance(front, deadline_s, error);
        } else if (front->ended && front->decoder) {
            front->finishing = true;
        } else {
            return true;
        }
    }
    if (!ok) {
        release_decoder(front, false);
        front->rejected_connection = front->policy.connection;
    }
    return ok;
}

void decoder_front_send(struct decoder_front *front, struct queued_packet *item)
{
    front->ended = false;
    sleep_push(&front->policy, item);
}

void decoder_front_end(struct decoder_front *front)
{
    front->ended = true;
    sleep_wake(&front->policy);
}

bool decoder_front_report(struct decoder_front *front, enum activity_level activity)
{
    bool asleep = sleep_report(&front->policy, activity);
    if (asleep)
        front->delivered_s = fmax(front->delivered_s, front->trial_s);
    return asleep;
}
