#include "daemon/ingest/decode/nvdec_budget.h"

#include "daemon/machine.h"

#include <libavutil/macros.h>

#include <limits.h>
#include <pthread.h>
#include <string.h>

/* Measured on an H100; the H200 has the same seven decoders. Beside 32 hardware queues it opens 272
 * sessions, and a camera that reconnects holds two for a moment. */
static const int HOPPER_SESSIONS = 268;
static const double FRAME_S = 15.7e-6, H264_PIXEL_S = 83e-12, HEVC_PIXEL_S = 43e-12;

/* Above NVDEC_JOIN_LOAD, so that the wobble of measured rates moves no camera back and forth. */
static const double LEAVE_LOAD = 1;

static const double SHED_INTERVAL_S = 1, FULL_MEMORY_S = 600;
enum {
    JUDGED_DECODES = 40,
    OPENING_AT_ONCE = 2, /* so that the driver always has the next at hand */
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct nvdec_budget budgets[NVDEC_MAX_GPUS];

struct nvdec_budget *nvdec_budget_of(const struct vision_device_info *device)
{
    if (!device->cuda_context)
        return NULL;
    pthread_mutex_lock(&mutex);
    struct nvdec_budget *budget = budgets;
    while (budget->cuda_context && budget->cuda_context != device->cuda_context &&
           budget < budgets + FF_ARRAY_ELEMS(budgets) - 1)
        budget++;
    if (!budget->cuda_context) {
        bool hopper = (strstr(device->name, "H100") || strstr(device->name, "H200")) &&
                      !strstr(device->name, "MIG");
        *budget = (struct nvdec_budget){.cuda_context = device->cuda_context,
                                        .max_sessions = hopper ? HOPPER_SESSIONS : 0};
    }
    pthread_mutex_unlock(&mutex);
    return budget;
}

static double estimate_load(const AVCodecParameters *format, double fps)
{
    double pixel_s = format->codec_id == AV_CODEC_ID_HEVC ? HEVC_PIXEL_S : H264_PIXEL_S;
    return fps * (FRAME_S + pixel_s * format->width * format->height);
}

static void set_seat(struct nvdec_budget *budget, struct nvdec_seat *seat, bool taken, double load)
{
    budget->seats += taken - seat->taken;
    budget->load = budget->seats ? budget->load - seat->load + (taken ? load : 0) : 0;
    seat->taken = taken;
    seat->load = taken ? load : 0;
}

void nvdec_seat_note_decode(struct nvdec_seat *seat, double start_s, double end_s)
{
    double inside_s = end_s - start_s, outside_s = start_s - seat->last_decode_s;
    /* When everything else is slow too the CPU is short, and software decoding would be worse. */
    seat->slow_decodes += inside_s * seat->fps > 0.9 && inside_s > 3 * outside_s;
    seat->decodes++;
    seat->last_decode_s = end_s;
}

/* Whether this camera should leave because NVDEC takes most of the time between its frames. A
 * thread that waits for a core is slow in NVDEC too, and would fare worse in software. */
static bool must_shed(const struct nvdec_budget *budget, struct nvdec_seat *seat, double now_s)
{
    if (seat->decodes < JUDGED_DECODES)
        return false;
    bool slow = 2 * seat->slow_decodes > seat->decodes;
    bool undisturbed = !budget->opening && budget->opened_s < seat->since_s;
    seat->decodes = seat->slow_decodes = 0;
    seat->since_s = now_s;
    return slow && undisturbed && machine_cpu_load() < MACHINE_BUSY_LOAD &&
           now_s >= budget->full_s + SHED_INTERVAL_S;
}

void nvdec_budget_note_refusal(struct nvdec_budget *budget, double now_s)
{
    pthread_mutex_lock(&mutex);
    budget->refused_s = now_s;
    budget->sessions_when_refused = budget->sessions + budget->spares - 1;
    pthread_mutex_unlock(&mutex);
}

static bool is_remembered(double happened_s, double now_s)
{
    return happened_s && now_s < happened_s + FULL_MEMORY_S;
}

/* For cameras. */
static int most_sessions(const struct nvdec_budget *budget, double now_s)
{
    if (is_remembered(budget->refused_s, now_s))
        return budget->sessions_when_refused - budget->spares;
    return budget->max_sessions ? budget->max_sessions - budget->spares : INT_MAX;
}

static bool has_seat(const struct nvdec_budget *budget, double now_s)
{
    return budget->seats < most_sessions(budget, now_s) &&
           !(is_remembered(budget->full_s, now_s) && budget->seats >= budget->seats_when_full);
}

void nvdec_budget_count_session(struct nvdec_budget *budget, int change)
{
    pthread_mutex_lock(&mutex);
    budget->sessions += change;
    pthread_mutex_unlock(&mutex);
}

bool nvdec_budget_has_session(struct nvdec_budget *budget, double now_s)
{
    pthread_mutex_lock(&mutex);
    bool has_session = budget->sessions < most_sessions(budget, now_s);
    pthread_mutex_unlock(&mutex);
    return has_session;
}

bool nvdec_budget_claim_spare(struct nvdec_budget *budget, double now_s)
{
    pthread_mutex_lock(&mutex);
    bool fits = FFMAX(budget->sessions, budget->seats) < most_sessions(budget, now_s);
    budget->spares += fits;
    pthread_mutex_unlock(&mutex);
    return fits;
}

void nvdec_budget_release_spare(struct nvdec_budget *budget)
{
    pthread_mutex_lock(&mutex);
    budget->spares--;
    pthread_mutex_unlock(&mutex);
}

bool nvdec_budget_claim(struct nvdec_budget *budget, struct nvdec_seat *seat,
                        const AVCodecParameters *format, double fps, bool insist, double now_s)
{
    seat->fps = fps > 0 ? fps : USUAL_FPS;
    double load = budget->max_sessions ? estimate_load(format, seat->fps) : 0;
    pthread_mutex_lock(&mutex);
    double total = budget->load - seat->load + load;
    bool fits = total <= LEAVE_LOAD;
    if (!seat->taken) {
        fits = total <= NVDEC_JOIN_LOAD && has_seat(budget, now_s);
    } else if (!insist && must_shed(budget, seat, now_s)) {
        fits = false;
        budget->full_s = now_s;
        budget->seats_when_full = budget->seats - 1;
    }
    set_seat(budget, seat, fits || insist, load);
    pthread_mutex_unlock(&mutex);
    return seat->taken;
}

void nvdec_budget_release(struct nvdec_budget *budget, struct nvdec_seat *seat)
{
    if (!seat->taken)
        return;
    pthread_mutex_lock(&mutex);
    set_seat(budget, seat, false, 0);
    pthread_mutex_unlock(&mutex);
}

bool nvdec_budget_begin_opening(struct nvdec_budget *budget)
{
    pthread_mutex_lock(&mutex);
    bool turn = budget->opening < OPENING_AT_ONCE;
    budget->opening += turn;
    pthread_mutex_unlock(&mutex);
    return turn;
}

void nvdec_budget_end_opening(struct nvdec_budget *budget, double now_s)
{
    pthread_mutex_lock(&mutex);
    budget->opening--;
    budget->opened_s = now_s;
    pthread_mutex_unlock(&mutex);
}

double nvdec_budget_load(const struct nvdec_budget *budget)
{
    pthread_mutex_lock(&mutex);
    double load = budget ? budget->load : 0;
    pthread_mutex_unlock(&mutex);
    return load;
}
