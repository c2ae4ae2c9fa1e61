#include "daemon/ingest/decode/spare_sessions.h"

#include "base/clock.h"

#include <math.h>
#include <pthread.h>

static const double MOST_LOAD = 0.75; /* of NVDEC; beyond it, bursts would make cameras late */

struct spare {
    struct pooled_decoder session; /* comes first; without a format while the place is free */
    bool is_taken;                 /* by a borrower, or to be closed */
};

struct spare_sessions {
    struct vision_device *device;
    struct nvdec_budget *budget;
    int members;
    struct spare places[SPARE_SESSIONS];
};

/* No decoder is opened or closed under it. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct spare_sessions gpus[NVDEC_MAX_GPUS];

struct spare_sessions *spare_sessions_join(struct vision_device *device)
{
    struct vision_device_info info;
    vision_device_describe(device, &info);
    struct nvdec_budget *budget = nvdec_budget_of(&info);
    if (!budget)
        return NULL;
    pthread_mutex_lock(&mutex);
    struct spare_sessions *spares = gpus;
    while (spares->budget && spares->budget != budget)
        spares++;
    if (spares->members++ == 0) {
        spares->device = device;
        spares->budget = budget;
    }
    pthread_mutex_unlock(&mutex);
    return spares;
}

/* The caller must have taken it. */
static void close_session(struct spare_sessions *spares, struct pooled_decoder *session)
{
    pooled_decoder_close(session);
    nvdec_budget_release_spare(spares->budget);
    spare_sessions_return(session);
}

static void close_idle_before(struct spare_sessions *spares, double time_s)
{
    for (struct spare *spare = spares->places; spare < spares->places + SPARE_SESSIONS; spare++) {
        pthread_mutex_lock(&mutex);
        bool expired =
            !spare->is_taken && spare->session.format && spare->session.idle_since_s < time_s;
        spare->is_taken |= expired;
        pthread_mutex_unlock(&mutex);
        if (expired)
            close_session(spares, &spare->session);
    }
}

void spare_sessions_tidy(struct spare_sessions *spares)
{
    if (spares)
        close_idle_before(spares, clock_monotonic_s() - DECODER_IDLE_LIMIT_S);
}

void spare_sessions_leave(struct spare_sessions *spares)
{
    if (!spares)
        return;
    pthread_mutex_lock(&mutex);
    bool is_last = --spares->members == 0;
    pthread_mutex_unlock(&mutex);
    if (is_last)
        close_idle_before(spares, INFINITY);
}

/* A session that needs draining would be opened anew for each burst, or was refused. Until it has
 * expired, it keeps another from being tried for its format. Needs the mutex. */
static struct spare *choose(struct spare_sessions *spares, const AVCodecParameters *format)
{
    struct spare *free_place = NULL;
    bool has_failed = false;
    for (struct spare *spare = spares->places; spare < spares->places + SPARE_SESSIONS; spare++) {
        if (spare->is_taken)
            continue;
        bool suits = pooled_decoder_suits(&spare->session, format);
        if (suits && !decoder_needs_draining(spare->session.decoder))
            return spare;
        has_failed |= suits;
        free_place = spare->session.format ? free_place : spare;
    }
    bool may_open =
        free_place && !has_failed && nvdec_budget_claim_spare(spares->budget, clock_monotonic_s());
    return may_open ? free_place : NULL;
}

struct pooled_decoder *spare_sessions_borrow(struct spare_sessions *spares,
                                             const AVCodecParameters *format)
{
    if (!spares || !pooled_decoder_can_pass_on(format) ||
        nvdec_budget_load(spares->budget) > MOST_LOAD)
        return NULL;
    pthread_mutex_lock(&mutex);
    struct spare *spare = choose(spares, format);
    if (spare)
        spare->is_taken = true;
    pthread_mutex_unlock(&mutex);
    if (!spare)
        return NULL;
    if (spare->session.format || pooled_decoder_open(&spare->session, spares->device, format, NULL))
        return &spare->session;
    close_session(spares, &spare->session);
    return NULL;
}

void spare_sessions_return(struct pooled_decoder *session)
{
    pthread_mutex_lock(&mutex);
    session->idle_since_s = clock_monotonic_s();
    ((struct spare *)session)->is_taken = false;
    pthread_mutex_unlock(&mutex);
}
