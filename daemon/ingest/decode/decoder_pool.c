#include "daemon/ingest/decode/decoder_pool.h"

#include "base/clock.h"
#include "daemon/ingest/input/stream_format.h"
#include "daemon/vision_error.h"

#include <stdlib.h>

static const double IDLE_LIMIT_S = 60;
static const double IDLE_FPS = 1e-3; /* takes a session from the budget, and no throughput */

struct decoder_pool {
    struct vision_device *device; /* NULL for software */
    struct nvdec_budget *budget;
    int members, max_decoders;
    int decoders;                /* idle, lent or being opened */
    struct pooled_decoder *idle; /* the one used last comes first */
    struct decoder_ticket *waiting;
};

/* Guards all pools. No decoder is opened or closed under it. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct decoder_pool pools[1 + NVDEC_MAX_GPUS]; /* the first is for software */

struct decoder_pool *decoder_pool_join(struct vision_device *device, int max_decoders)
{
    struct vision_device_info info = {0};
    if (device)
        vision_device_describe(device, &info);
    struct nvdec_budget *budget = nvdec_budget_of(&info);
    pthread_mutex_lock(&mutex);
    struct decoder_pool *pool = pools + (budget != NULL);
    while (pool->budget && pool->budget != budget)
        pool++;
    if (pool->members++ == 0) {
        pool->budget = budget;
        pool->device = budget ? device : NULL;
        pool->max_decoders = max_decoders;
    }
    pthread_mutex_unlock(&mutex);
    return pool;
}

/* Keeps its seat. */
static void empty(struct pooled_decoder *pooled)
{
    decoder_close(pooled->decoder);
    if (pooled->stream)
        vision_stream_destroy(pooled->stream);
    avcodec_parameters_free(&pooled->format);
    *pooled = (struct pooled_decoder){.seat = pooled->seat, .has_turn = pooled->has_turn};
}

static void call_next(struct decoder_pool *pool)
{
    if (pool->waiting)
        pthread_cond_signal(&pool->waiting->turn);
}

void decoder_pool_note_opened(struct decoder_pool *pool, struct pooled_decoder *pooled)
{
    if (!pooled->has_turn)
        return;
    pooled->has_turn = false;
    nvdec_budget_end_opening(pool->budget, clock_monotonic_s());
    pthread_mutex_lock(&mutex);
    call_next(pool);
    pthread_mutex_unlock(&mutex);
}

static struct pooled_decoder *unlink_idle(struct pooled_decoder **link)
{
    struct pooled_decoder *pooled = *link;
    *link = pooled->next;
    pooled->next = NULL;
    return pooled;
}

void decoder_pool_discard(struct decoder_pool *pool, struct pooled_decoder *pooled)
{
    decoder_pool_note_opened(pool, pooled);
    empty(pooled);
    nvdec_budget_release(pool->budget, &pooled->seat);
    free(pooled);
    pthread_mutex_lock(&mutex);
    pool->decoders--;
    call_next(pool);
    pthread_mutex_unlock(&mutex);
}

void decoder_pool_leave(struct decoder_pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&mutex);
    pool->members--;
    while (pool->members == 0 && pool->idle) {
        struct pooled_decoder *idle = unlink_idle(&pool->idle);
        pthread_mutex_unlock(&mutex);
        decoder_pool_discard(pool, idle);
        pthread_mutex_lock(&mutex);
    }
    pthread_mutex_unlock(&mutex);
}

bool pooled_decoder_suits(const struct pooled_decoder *pooled, const AVCodecParameters *format)
{
    const AVCodecParameters *own = pooled->format;
    return own && own->codec_id == format->codec_id && own->width == format->width &&
           own->height == format->height &&
           pixel_aspect_equal(own->sample_aspect_ratio, format->sample_aspect_ratio) &&
           parameter_sets_equal(own, format->extradata, (size_t)format->extradata_size);
}

static bool claim(struct decoder_pool *pool, struct pooled_decoder *pooled,
                  const AVCodecParameters *format, double fps, bool insist)
{
    return !pool->budget || nvdec_budget_claim(pool->budget, &pooled->seat, format, fps, insist,
                                               clock_monotonic_s());
}

/* An idle decoder that suits, else room for another, else the longest unused. False when it is
 * worth waiting for one of those. Needs the mutex. */
static bool take_place(struct decoder_pool *pool, const AVCodecParameters *format,
                       struct pooled_decoder **out)
{
    struct pooled_decoder **oldest = NULL;
    for (struct pooled_decoder **link = &pool->idle; *link; link = &(*link)->next) {
        if (pooled_decoder_suits(*link, format)) {
            *out = unlink_idle(link);
            return true;
        }
        oldest = link;
    }
    struct pooled_decoder *fresh =
        pool->decoders < pool->max_decoders ? calloc(1, sizeof *fresh) : NULL;
    bool has_room = fresh && claim(pool, fresh, format, IDLE_FPS, false);
    /* Rather than wait for a turn to open a session, wait for that or a used decoder. */
    if ((has_room || oldest) &&
        (!pool->budget || nvdec_budget_begin_opening(pool->budget, NULL, NULL))) {
        *out = has_room ? fresh : unlink_idle(oldest);
        (*out)->has_turn = pool->budget != NULL;
        pool->decoders += has_room;
    }
    if (fresh && fresh != *out) {
        nvdec_budget_release(pool->budget, &fresh->seat);
        free(fresh);
    }
    return *out || (!has_room && pool->decoders == 0);
}

static bool open_decoder(struct decoder_pool *pool, struct pooled_decoder *pooled,
                         const AVCodecParameters *format, struct error *error)
{
    empty(pooled);
    if (!(pooled->format = avcodec_parameters_alloc()) ||
        avcodec_parameters_copy(pooled->format, format) < 0)
        return error_no_memory(error);
    if (pool->device && !vision_ok(vision_stream_create(pool->device, &pooled->stream), error))
        return false;
    struct decoder_params params = {.format = format,
                                    .nvdec = nvdec_target_of(pool->device, pooled->stream),
                                    .threads = decoder_live_threads(format)};
    return (pooled->decoder = decoder_open(&params, error)) != NULL;
}

/* Needs the mutex. */
static void set_queued(struct decoder_pool *pool, struct decoder_ticket *ticket, bool queued)
{
    if (ticket->queued == queued)
        return;
    struct decoder_ticket **link = &pool->waiting;
    while (*link && *link != ticket)
        link = &(*link)->next;
    *link = queued ? ticket : ticket->next;
    ticket->next = NULL;
    ticket->queued = queued;
    if (queued) {
        pthread_cond_init(&ticket->turn, NULL);
    } else {
        pthread_cond_destroy(&ticket->turn);
        call_next(pool);
    }
}

enum loan_outcome decoder_pool_borrow(struct decoder_pool *pool, struct decoder_ticket *ticket,
                                      const struct loan_request *request,
                                      struct pooled_decoder **out, struct error *error)
{
    struct pooled_decoder *pooled = *out = NULL;
    pthread_mutex_lock(&mutex);
    set_queued(pool, ticket, true);
    bool answered;
    do {
        answered = pool->waiting == ticket && take_place(pool, request->format, &pooled);
    } while (!answered && clock_wait_until(&ticket->turn, &mutex, request->deadline_s));
    set_queued(pool, ticket, !answered);
    pthread_mutex_unlock(&mutex);
    if (!pooled)
        return answered ? LOAN_EXHAUSTED : LOAN_WAITING;

    if (!pooled_decoder_suits(pooled, request->format) &&
        !open_decoder(pool, pooled, request->format, error)) {
        decoder_pool_discard(pool, pooled);
        return LOAN_FAILED;
    }
    claim(pool, pooled, request->format, request->fps, true);
    *out = pooled;
    return LOAN_MADE;
}

void decoder_pool_cancel(struct decoder_pool *pool, struct decoder_ticket *ticket)
{
    pthread_mutex_lock(&mutex);
    set_queued(pool, ticket, false);
    pthread_mutex_unlock(&mutex);
}

void decoder_pool_return(struct decoder_pool *pool, struct pooled_decoder *pooled)
{
    decoder_pool_note_opened(pool, pooled);
    pooled->used = true;
    claim(pool, pooled, pooled->format, IDLE_FPS, true);
    pthread_mutex_lock(&mutex);
    pooled->idle_since_s = clock_monotonic_s();
    pooled->next = pool->idle;
    pool->idle = pooled;
    /* One at a time, as closing is slow too. */
    struct pooled_decoder **oldest = &pool->idle;
    while ((*oldest)->next)
        oldest = &(*oldest)->next;
    struct pooled_decoder *expired =
        pooled->idle_since_s - (*oldest)->idle_since_s > IDLE_LIMIT_S ? unlink_idle(oldest) : NULL;
    call_next(pool);
    pthread_mutex_unlock(&mutex);
    if (expired)
        decoder_pool_discard(pool, expired);
}

bool decoder_pool_is_contended(struct decoder_pool *pool)
{
    pthread_mutex_lock(&mutex);
    bool contended = pool->waiting != NULL;
    pthread_mutex_unlock(&mutex);
    return contended;
}
