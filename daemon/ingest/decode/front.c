#include "daemon/ingest/decode/front.h"

#include "base/clock.h"
#include "daemon/ingest/input/stream_format.h"
#include "daemon/ingest/sleep/keyframe.h"

#include <math.h>

static const double UNDECODABLE_S = 5;
static const double STARVED_S = 5;
static const double PARKED_S = 60;
enum {
    UNDECODABLE_PACKETS = 8,
};

void decoder_front_init(struct decoder_front *front, const struct decoding_params *params)
{
    *front = (struct decoder_front){.policy.never_sleeps = !params->sleeps,
                                    .ended = true,
                                    .times.last_s = -INFINITY,
                                    .delivered_s = -INFINITY};
    supply_init(&front->supply, params);
}

static void forget_decoder(struct decoder_front *front)
{
    front->finishing = front->drained = front->owes_keyframe = false;
    front->parked_s = 0;
}

void decoder_front_close(struct decoder_front *front)
{
    supply_close(&front->supply);
    queued_packet_free(front->step.item);
    queued_packet_free(front->postponed.item);
    packet_queue_clear(&front->policy.held);
    avcodec_parameters_free(&front->format);
}

/* Call it each time that a finishing decoder has run dry. */
static void continue_finishing(struct decoder_front *front)
{
    struct decoder *decoder = front->supply.decoder;
    if (!front->drained && decoder_needs_draining(decoder)) {
        front->drained = true;
        decoder_send(decoder, NULL);
        return;
    }
    /* Opening NVDEC anew costs more than sleep saves. */
    bool costly = decoder_is_on_nvdec(decoder) && (front->drained || !front->first_keyframe.idr) &&
                  front->step.on_trial && !front->step.item;
    if (front->owes_keyframe || costly)
        sleep_refuse(&front->policy);
    supply_release(&front->supply, front->drained);
    forget_decoder(front);
}

/* Keeps the decoder for the next connection, as hundreds would take long to open again. */
static void park(struct decoder_front *front)
{
    if (front->parked_s)
        return;
    front->lost += (uint64_t)decoder_skip(front->supply.decoder);
    front->parked_s = clock_monotonic_s();
}

/* Without video for now, it holds a decoder and a seat only while it is parked. */
static void continue_ending(struct decoder_front *front)
{
    bool outlasts = supply_outlasts_connection(&front->supply);
    if (outlasts)
        park(front);
    if (front->supply.decoder)
        front->finishing = !outlasts || clock_monotonic_s() - front->parked_s > PARKED_S;
    else
        supply_discard(&front->supply);
}

static void begin_connection(struct decoder_front *front, uint64_t connection)
{
    front->connection = connection;
    front->reconnected = isfinite(front->times.last_s);
    front->has_delivered = false;
    front->fruitless_packets = 0;
    front->parked_s = 0;
    supply_begin_connection(&front->supply);
}

bool decoder_front_is_starved(const struct decoder_front *front)
{
    return front->waiting && clock_monotonic_s() - front->supply.waiting_since_s > STARVED_S;
}

/* Most of the cameras that connect together are quiet, and their warm-up would keep the decoders
 * from those that are not. */
static void sleep_or_postpone(struct decoder_front *front)
{
    if (!front->has_delivered && sleep_without_warm_up(&front->policy, front->step.item)) {
        supply_give_up_place(&front->supply);
        return;
    }
    front->postponed = front->step;
    front->postponed.rewind = true;
}

/* A camera that would otherwise be blind has the keyframe decoded alone. */
static bool preview(struct decoder_front *front, struct error *error)
{
    if (front->previewed || front->step.last || !supply_is_impatient(&front->supply) ||
        (front->has_delivered && !decoder_front_is_starved(front)) ||
        keyframe_kind_of(front->step.item) == KEYFRAME_GRADUAL)
        return true;
    struct sleep_step alone = {queued_packet_copy(front->step.item), front->step.rewind,
                               .last = true};
    bool ok = alone.item ? supply_acquire_for_preview(&front->supply, &alone, error)
                         : error_no_memory(error);
    if (front->supply.decoder) {
        sleep_or_postpone(front);
        front->step = alone;
        front->waiting = false;
    } else {
        queued_packet_free(alone.item);
    }
    return ok;
}

static void note_start(struct decoder_front *front, const struct queued_packet *keyframe)
{
    front->first_keyframe.idr = keyframe_kind_of(keyframe) == KEYFRAME_CLOSED;
    front->first_keyframe.pts_us = keyframe->packet->pts;
    front->first_keyframe.after_sleep = front->step.rewind && front->supply.params.sleeps;
}

static bool acquire_decoder(struct decoder_front *front, double deadline_s, struct error *error)
{
    const struct queued_packet *keyframe = front->step.item;
    if (keyframe->connection != front->connection)
        begin_connection(front, keyframe->connection);
    if (!supply_acquire(&front->supply, &front->step, deadline_s, error))
        return false;
    note_start(front, keyframe);
    front->waiting = !front->supply.decoder;
    return !front->waiting || preview(front, error);
}

static bool must_change_decoder(struct decoder_front *front, const struct queued_packet *keyframe)
{
    if (keyframe->connection != front->connection) {
        if (!supply_outlasts_connection(&front->supply) ||
            !pooled_decoder_suits(front->supply.loan, keyframe->format) ||
            keyframe_kind_of(keyframe) != KEYFRAME_CLOSED)
            return true;
        park(front);
        begin_connection(front, keyframe->connection);
    }
    return keyframe->format->codec_id != front->format->codec_id ||
           !pixel_aspect_equal(keyframe->format->sample_aspect_ratio,
                               front->format->sample_aspect_ratio) ||
           supply_must_change(&front->supply, keyframe, front->step.rewind || keyframe->after_drop);
}

/* Goes on with the same decoder. New parameter sets are repeated, as the keyframe that brought them
 * may have been dropped. */
static bool keep_decoder(struct decoder_front *front, struct queued_packet *keyframe,
                         struct error *error)
{
    if (keyframe->after_drop && decoder_reorders(front->supply.decoder))
        note_start(front, keyframe);
    if (keyframe->after_drop)
        front->lost += (uint64_t)decoder_skip(front->supply.decoder);
    size_t size = (size_t)keyframe->format->extradata_size;
    if (size == 0 || parameter_sets_equal(front->format, keyframe->format->extradata, size))
        return true;
    uint8_t *sets = av_packet_new_side_data(keyframe->packet, AV_PKT_DATA_NEW_EXTRADATA, size);
    if (!sets)
        return error_no_memory(error);
    memcpy(sets, keyframe->format->extradata, size);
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
    if (!front->first_keyframe.idr && item->packet->pts < front->first_keyframe.pts_us)
        ++*(front->first_keyframe.after_sleep ? &front->policy.skipped : &front->lost);
    if (front->step.rewind)
        front->times.last_s = item->time_s - 1;
    frame_times_add(&front->times, item);
    front->finishing = front->step.last;
    front->owes_keyframe = front->step.on_trial;
    front->lost += !supply_send(&front->supply, item->packet);
    return true;
}

static void end_step(struct decoder_front *front)
{
    queued_packet_free(front->step.item);
    front->step.item = NULL;
}

static bool find_step(struct decoder_front *front)
{
    if (front->step.item)
        return true;
    front->previewed = front->postponed.item != NULL;
    if (!front->previewed)
        return sleep_next(&front->policy, &front->step);
    front->step = front->postponed;
    front->postponed.item = NULL;
    return true;
}

/* Sends the step's packet, or does what must come first. */
static bool advance(struct decoder_front *front, double deadline_s, struct error *error)
{
    struct queued_packet *item = front->step.item;
    bool ok = true, rejected = item->connection == front->rejected_connection;
    if (item->format && front->supply.decoder) {
        front->finishing = must_change_decoder(front, item);
        ok = front->finishing || keep_decoder(front, item, error);
    } else if (item->format && !rejected) {
        ok = acquire_decoder(front, deadline_s, error);
    }
    if (ok && (front->finishing || front->waiting))
        return true;
    if (ok && front->supply.decoder)
        ok = send_step(front, error);
    else
        front->lost += ok && !rejected;
    supply_stop_waiting(&front->supply);
    end_step(front);
    return ok;
}

void decoder_front_skip(struct decoder_front *front)
{
    supply_stop_waiting(&front->supply);
    end_step(front);
    front->lost += !front->previewed;
    front->waiting = false;
}

/* False for a frame that was delivered before, as is the first one after waking. */
static bool admit(struct decoder_front *front, struct video_frame *frame)
{
    front->fruitless_packets = 0;
    front->has_delivered = true;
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
        if (front->supply.decoder && !supply_receive(&front->supply, &frame, error)) {
            ok = false;
        } else if (frame) {
            if (admit(front, frame)) {
                *out = frame;
                return true;
            }
            video_frame_free(frame);
        } else if (front->finishing) {
            continue_finishing(front);
        } else if (find_step(front)) {
            ok = advance(front, deadline_s, error);
        } else {
            if (front->ended)
                continue_ending(front);
            if (!front->finishing)
                return true;
        }
    }
    if (!ok) {
        supply_discard(&front->supply);
        forget_decoder(front);
        front->waiting = false;
        front->rejected_connection = front->policy.connection;
    }
    return ok;
}

void decoder_front_send(struct decoder_front *front, struct queued_packet *item)
{
    front->ended = false;
    if (item->format)
        supply_tidy(&front->supply);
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
