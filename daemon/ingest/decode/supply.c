#include "daemon/ingest/decode/supply.h"

#include "base/clock.h"
#include "daemon/ingest/sleep/keyframe.h"
#include "daemon/machine.h"

#include <libavutil/avstring.h>

static const double PATIENCE_S = 0.4; /* in which about eight sessions open */
/* The first sessions serve all cameras that can share them, each in about the time of a GOP.
 * Hundreds of stand-ins would only fill the CPU, on which further sessions then hardly open. */
static const double SHARING_PATIENCE_S = 3;
/* Cameras that wait for NVDEC are decoded in software while all software decoding takes at most
 * this share of the CPU, and that much is to spare. A frame costs far less CPU on NVDEC. */
static const double STAND_IN_SHARE = 0.25;
/* Working ahead makes a frame one frame's time late, and pays only when many wait for NVDEC. */
static const double WORK_AHEAD_LEAST_FPS = 19, WORK_AHEAD_LEAST_LOAD = 0.5;
enum {
    MAX_DECODERS = 1024, /* in software, the kernel shares out the cores long before */
};

static const char NVDEC_FULL[] =
    "NVDEC is fully used by other cameras, so this one is decoded in software";

void supply_init(struct decoder_supply *supply, const struct decoding_params *params)
{
    *supply = (struct decoder_supply){.params = *params,
                                      .gpu = nvdec_target_of(params->device, params->stream),
                                      .handover.stream = params->stream};
    if (supply->gpu.cuda_context && params->choice != DECODER_SOFTWARE) {
        supply->nvdec.pool = decoder_pool_join(params->device, MAX_DECODERS);
        supply->stand_in_cores = STAND_IN_SHARE * machine_cores();
    }
    if (supply->gpu.cuda_context || params->sleeps)
        supply->software.pool = decoder_pool_join(NULL, MAX_DECODERS);
}

void supply_close(struct decoder_supply *supply)
{
    supply_discard(supply);
    supply_stop_waiting(supply);
    decoder_pool_leave(supply->nvdec.pool);
    decoder_pool_leave(supply->software.pool);
    nvdec_handover_close(&supply->handover);
}

void supply_begin_connection(struct decoder_supply *supply)
{
    supply->refused = false;
    supply->waiting_since_s = 0;
}

static bool wants_nvdec(const struct decoder_supply *supply)
{
    return supply->nvdec.pool && !supply->refused;
}

static bool has_session(const struct decoder_supply *supply)
{
    return supply->loan && supply->loan->has_session;
}

/* Nobody else will get it. */
static bool owns_loan(const struct decoder_supply *supply)
{
    return supply->loan && supply->loan->kept && !supply->params.sleeps;
}

/* A camera that sleeps has a seat only while it has a session, and is never refused one. */
static bool claim_seat(struct decoder_supply *supply, const struct queued_packet *keyframe)
{
    const struct decoding_params *params = &supply->params;
    bool insist = params->choice == DECODER_NVDEC || params->from_file || params->sleeps;
    return nvdec_budget_claim(supply->gpu.budget, &supply->seat, keyframe->format, keyframe->fps,
                              insist, clock_monotonic_s());
}

static bool is_due_nvdec(struct decoder_supply *supply, const struct queued_packet *keyframe)
{
    return wants_nvdec(supply) && (supply->params.sleeps || claim_seat(supply, keyframe));
}

/* Decides, at a keyframe, whether the session in hand will no longer be passed on. */
static void consider_keeping(struct decoder_supply *supply, const struct queued_packet *keyframe)
{
    struct decoder_pool *pool = supply->nvdec.pool;
    /* Whoever got it next would have to open it anew. */
    bool unshareable = supply->loan->owner || decoder_reorders(supply->decoder) ||
                       keyframe_kind_of(keyframe) != KEYFRAME_CLOSED;
    if (unshareable || (!supply->params.sleeps &&
                        (!decoder_pool_is_contended(pool) || decoder_pool_is_full(pool))))
        decoder_pool_keep(pool, supply->loan);
    supply->handover.copies = !owns_loan(supply);
    if (owns_loan(supply) && !supply->params.from_file && decoder_is_on_nvdec(supply->decoder) &&
        keyframe->fps >= WORK_AHEAD_LEAST_FPS &&
        nvdec_budget_load(supply->gpu.budget) >= WORK_AHEAD_LEAST_LOAD)
        decoder_work_ahead(supply->decoder);
}

static struct loan_request request_for(const struct decoder_supply *supply,
                                       const struct sleep_step *step, double deadline_s)
{
    return (struct loan_request){.format = step->item->format,
                                 .fps = step->last ? 1 : step->item->fps,
                                 .since_s = supply->waiting_since_s,
                                 .deadline_s = deadline_s,
                                 .needs_unused = !keyframe_is_intact_idr(step->item)};
}

static enum loan_outcome borrow(struct decoder_supply *supply, struct lender *lender,
                                const struct loan_request *request, struct error *error)
{
    enum loan_outcome outcome =
        decoder_pool_borrow(lender->pool, &lender->ticket, request, &supply->loan, error);
    if (outcome == LOAN_MADE) {
        supply_stop_waiting(supply);
        supply->lender = lender;
        supply->decoder = supply->loan->decoder;
    }
    return outcome;
}

bool supply_is_impatient(const struct decoder_supply *supply)
{
    return supply->nvdec.ticket.queued && supply->params.choice != DECODER_NVDEC &&
           clock_monotonic_s() - supply->waiting_since_s >= PATIENCE_S;
}

/* A sleeping camera's keyframe gets one on a busy CPU too, as the camera would wake without it. Its
 * wait counts from its arrival, or each would be later than the last. */
static bool wants_stand_in(const struct decoder_supply *supply, const struct sleep_step *step)
{
    if (!supply_is_impatient(supply) ||
        (!step->last && machine_cpu_load() >= MACHINE_BUSY_LOAD - STAND_IN_SHARE))
        return false;
    double since_s = step->last ? step->item->arrival_s : supply->waiting_since_s;
    return clock_monotonic_s() - since_s >= SHARING_PATIENCE_S ||
           !pooled_decoder_can_pass_on(step->item->format) ||
           decoder_pool_is_full(supply->nvdec.pool);
}

/* Leaves it waiting for NVDEC when there is no software decoder to be had at once. */
static enum loan_outcome borrow_stand_in(struct decoder_supply *supply,
                                         const struct sleep_step *step, struct error *error)
{
    struct loan_request request = request_for(supply, step, 0);
    request.most_cores = step->last ? 0 : supply->stand_in_cores;
    request.never_queues = true;
    enum loan_outcome outcome = borrow(supply, &supply->software, &request, error);
    return outcome == LOAN_EXHAUSTED ? LOAN_WAITING : outcome;
}

static enum loan_outcome borrow_nvdec(struct decoder_supply *supply, const struct sleep_step *step,
                                      double deadline_s, struct error *error)
{
    struct loan_request request = request_for(supply, step, deadline_s);
    request.for_one_frame = step->last && supply->params.choice != DECODER_NVDEC;
    if (request.for_one_frame) /* it goes first, as it gives the session back at once */
        request.since_s = 0;
    enum loan_outcome outcome = borrow(supply, &supply->nvdec, &request, error);
    if (outcome == LOAN_MADE) {
        claim_seat(supply, step->item);
        consider_keeping(supply, step->item);
    } else if (outcome == LOAN_WAITING && wants_stand_in(supply, step)) {
        outcome = borrow_stand_in(supply, step, error);
    }
    return outcome;
}

static enum loan_outcome acquire_software(struct decoder_supply *supply,
                                          const struct sleep_step *step, double deadline_s,
                                          struct error *error)
{
    decoder_pool_cancel(supply->nvdec.pool, &supply->nvdec.ticket);
    nvdec_budget_release(supply->gpu.budget, &supply->seat);
    if (wants_nvdec(supply) && !step->last)
        av_strlcpy(supply->note, NVDEC_FULL, sizeof supply->note);
    struct loan_request request = request_for(supply, step, deadline_s);
    if (supply->params.sleeps)
        return borrow(supply, &supply->software, &request, error);
    struct decoder_params params = {
        .format = request.format,
        .analyser = supply->gpu.device,
        .threads = supply->params.from_file ? 0 : decoder_live_threads(request.format)};
    if (!(supply->decoder = decoder_open(&params, error)))
        return LOAN_FAILED;
    supply->own_cores = software_cores(request.format, request.fps);
    decoder_pool_count_cores(supply->software.pool, supply->own_cores);
    return LOAN_MADE;
}

bool supply_acquire(struct decoder_supply *supply, const struct sleep_step *step, double deadline_s,
                    struct error *error)
{
    bool insists = supply->params.choice == DECODER_NVDEC;
    if (insists && !supply->nvdec.pool)
        return error_set(error, ERROR_INVALID,
                         "decoder = nvdec needs the cuda back end; set decoder = auto");
    if (!supply->waiting_since_s)
        supply->waiting_since_s = clock_monotonic_s();
    if (!supply->refused)
        supply->note[0] = '\0';
    enum loan_outcome outcome = is_due_nvdec(supply, step->item)
                                    ? borrow_nvdec(supply, step, deadline_s, error)
                                    : LOAN_EXHAUSTED;
    if (outcome == LOAN_EXHAUSTED && !insists)
        outcome = acquire_software(supply, step, deadline_s, error);
    if (outcome != LOAN_WAITING)
        supply->waiting_since_s = 0;
    if (outcome == LOAN_EXHAUSTED)
        return error_set(error, ERROR_UNAVAILABLE, "other cameras use all of the decoders");
    return outcome != LOAN_FAILED;
}

bool supply_acquire_for_preview(struct decoder_supply *supply, const struct sleep_step *step,
                                struct error *error)
{
    return borrow_stand_in(supply, step, error) != LOAN_FAILED;
}

void supply_stop_waiting(struct decoder_supply *supply)
{
    decoder_pool_cancel(supply->nvdec.pool, &supply->nvdec.ticket);
    decoder_pool_cancel(supply->software.pool, &supply->software.ticket);
}

void supply_give_up_place(struct decoder_supply *supply)
{
    supply->waiting_since_s = 0;
}

bool supply_must_change(struct decoder_supply *supply, const struct queued_packet *keyframe,
                        bool restarts)
{
    bool due_nvdec = is_due_nvdec(supply, keyframe);
    if (!supply->loan)
        return due_nvdec;
    if (!supply->params.sleeps && wants_nvdec(supply) && !due_nvdec)
        return true;
    if (!owns_loan(supply) && (restarts || !pooled_decoder_suits(supply->loan, keyframe->format)))
        return true;
    if (has_session(supply))
        consider_keeping(supply, keyframe);
    if (supply->loan->kept || keyframe_kind_of(keyframe) == KEYFRAME_GRADUAL ||
        (keyframe->packet->flags & AV_PKT_FLAG_CORRUPT))
        return false;
    /* A stand-in goes on for as long as others wait for NVDEC, and the CPU has room for it. */
    if (due_nvdec && !has_session(supply))
        return !decoder_pool_is_contended(supply->nvdec.pool) ||
               machine_cpu_load() >= MACHINE_BUSY_LOAD ||
               decoder_pool_cores(supply->software.pool) > supply->stand_in_cores;
    return decoder_pool_is_contended(supply->lender->pool);
}

bool supply_outlasts_connection(const struct decoder_supply *supply)
{
    return owns_loan(supply) && has_session(supply) && !supply->params.from_file &&
           !decoder_reorders(supply->decoder);
}

static void end_use(struct decoder_supply *supply, bool reusable)
{
    /* The next session copies into the same memory, on another stream. */
    if (supply->loan && supply->loan->stream)
        reusable &= vision_stream_wait(supply->loan->stream) == VISION_OK;
    if (!supply->loan)
        decoder_close(supply->decoder);
    else if (reusable)
        decoder_pool_return(supply->lender->pool, supply->loan);
    else
        decoder_pool_discard(supply->lender->pool, supply->loan);
    decoder_pool_count_cores(supply->software.pool, -supply->own_cores);
    supply->own_cores = 0;
    supply->decoder = NULL;
    supply->loan = NULL;
}

void supply_release(struct decoder_supply *supply, bool drained)
{
    /* A reset opens a session anew. In software a decoder is too cheap to keep for one camera. */
    bool reusable =
        supply->loan && !owns_loan(supply) &&
        (supply->lender == &supply->nvdec ? has_session(supply) && !drained : !supply->loan->owner);
    if (reusable && drained)
        decoder_reset(supply->decoder);
    end_use(supply, reusable);
    if (supply->params.sleeps)
        nvdec_budget_release(supply->gpu.budget, &supply->seat);
}

void supply_discard(struct decoder_supply *supply)
{
    end_use(supply, false);
    nvdec_budget_release(supply->gpu.budget, &supply->seat);
}

/* FFmpeg waits for NVDEC during each packet. */
bool supply_send(struct decoder_supply *supply, const AVPacket *packet)
{
    double start_s = clock_monotonic_s();
    bool accepted = decoder_send(supply->decoder, packet);
    if (supply->loan && supply->loan->has_turn)
        decoder_pool_note_opened(supply->lender->pool, supply->loan);
    else if (owns_loan(supply))
        nvdec_seat_note_decode(&supply->seat, start_s, clock_monotonic_s());
    return accepted;
}

/* The decoder goes on in software, for this camera alone. */
static bool note_refusal(struct decoder_supply *supply, struct error *error)
{
    supply->refused = true;
    av_strlcpy(supply->note, decoder_fallback_reason(supply->decoder), sizeof supply->note);
    decoder_pool_note_refused(supply->nvdec.pool, supply->loan);
    decoder_pool_keep(supply->nvdec.pool, supply->loan);
    nvdec_budget_release(supply->gpu.budget, &supply->seat);
    return supply->params.choice != DECODER_NVDEC ||
           error_set(error, ERROR_UNAVAILABLE, "%s; with decoder = auto, software takes over",
                     supply->note);
}

bool supply_receive(struct decoder_supply *supply, struct video_frame **out, struct error *error)
{
    if (!decoder_receive(supply->decoder, &supply->handover, out, error))
        return false;
    if (!*out || (*out)->pixels.on_device || !has_session(supply) || note_refusal(supply, error))
        return true;
    video_frame_free(*out);
    *out = NULL;
    return false;
}

void supply_tidy(struct decoder_supply *supply)
{
    decoder_pool_tidy(supply->nvdec.pool);
    decoder_pool_tidy(supply->software.pool);
}
