#include "daemon/ingest/decode/decoder_pool.h"

#include "base/clock.h"

#include <stdatomic.h>
#include <stdlib.h>

/* H.264 on a server's core. Small pictures get more bits for each pixel. */
static const double SOFTWARE_FRAME_S = 1e-3, SOFTWARE_PIXEL_S = 2.8e-9;

struct decoder_pool {
    struct vision_device *device; /* NULL for software */
    struct nvdec_budget *budget;
    int members, max_decoders;
    int decoders; /* idle, lent or being opened */
    int kept;
    atomic_bool closing;         /* an idle one */
    double cores;                /* see decoder_pool_cores() */
    struct pooled_decoder *idle; /* the one used last comes first */
    TAILQ_HEAD(ticket_queue, decoder_ticket) waiting;
    struct decoder_ticket *last_urgent; /* of those at its head, whose `since_s` is 0 */
    _Atomic double tidy_due_s;
};

/* Guards all pools. No decoder is opened or closed under it. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct decoder_pool pools[1 + NVDEC_MAX_GPUS]; /* the first is for software */
static uint64_t borrowers;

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
        TAILQ_INIT(&pool->waiting);
    }
    pthread_mutex_unlock(&mutex);
    return pool;
}

static bool may_have(const struct decoder_ticket *ticket, const struct pooled_decoder *pooled)
{
    return (!pooled->owner || pooled->owner == ticket->borrower) &&
           pooled_decoder_suits(pooled, ticket->request.format);
}

/* From here to decoder_pool_note_opened(), the mutex is needed. */

static bool has_room(const struct decoder_pool *pool)
{
    return pool->decoders < pool->max_decoders &&
           (!pool->budget || nvdec_budget_has_session(pool->budget, clock_monotonic_s()));
}

/* Who is to have an idle decoder. While the first in the queue waits only for a turn to open one of
 * another kind, those behind it need not. */
static struct decoder_ticket *claimant_of(const struct decoder_pool *pool,
                                          const struct pooled_decoder *idle)
{
    struct decoder_ticket *ticket = TAILQ_FIRST(&pool->waiting);
    if (ticket && has_room(pool))
        while (ticket && !may_have(ticket, idle))
            ticket = TAILQ_NEXT(ticket, link);
    return ticket;
}

static void call_next(struct decoder_pool *pool)
{
    if (TAILQ_EMPTY(&pool->waiting))
        return;
    pthread_cond_signal(&TAILQ_FIRST(&pool->waiting)->turn);
    struct decoder_ticket *claimant = pool->idle ? claimant_of(pool, pool->idle) : NULL;
    if (claimant)
        pthread_cond_signal(&claimant->turn);
}

static struct pooled_decoder *unlink_idle(struct pooled_decoder **link)
{
    struct pooled_decoder *pooled = *link;
    *link = pooled->next;
    pooled->next = NULL;
    return pooled;
}

static struct pooled_decoder **find_oldest(struct decoder_pool *pool)
{
    struct pooled_decoder **link = &pool->idle;
    while (*link && (*link)->next)
        link = &(*link)->next;
    return link;
}

static struct pooled_decoder **find_suitable(struct decoder_pool *pool,
                                             const struct decoder_ticket *ticket)
{
    struct pooled_decoder **link = &pool->idle;
    while (*link && !may_have(ticket, *link))
        link = &(*link)->next;
    return link;
}

/* A place for a decoder that is yet to be opened: that of `*replaced`, or else a new one. */
static struct pooled_decoder *take_opening(struct decoder_pool *pool,
                                           struct pooled_decoder **replaced)
{
    struct pooled_decoder *fresh = replaced ? NULL : calloc(1, sizeof *fresh);
    if ((!replaced && !fresh) || (pool->budget && !nvdec_budget_begin_opening(pool->budget))) {
        free(fresh);
        return NULL;
    }
    struct pooled_decoder *pooled = fresh ? fresh : unlink_idle(replaced);
    if (fresh && pool->budget)
        nvdec_budget_count_session(pool->budget, 1);
    pool->decoders += fresh != NULL;
    pooled->has_turn = pooled->has_session = pool->budget != NULL;
    avcodec_parameters_free(&pooled->format);
    return pooled;
}

/* An idle decoder that suits, else room for another, else the place of the longest unused. Rather
 * than wait for a turn to open a session, a ticket waits for that or a used decoder. */
static enum loan_outcome take_place(struct decoder_pool *pool, const struct decoder_ticket *ticket,
                                    struct pooled_decoder **out)
{
    struct pooled_decoder **suitable = find_suitable(pool, ticket);
    if (*suitable && !ticket->request.needs_unused && claimant_of(pool, *suitable) == ticket) {
        *out = unlink_idle(suitable);
        return LOAN_MADE;
    }
    if (!*suitable && ticket->request.for_one_frame &&
        (!pooled_decoder_can_pass_on(ticket->request.format) || (pool->idle && !has_room(pool))))
        return LOAN_EXHAUSTED;
    if (TAILQ_FIRST(&pool->waiting) != ticket)
        return LOAN_WAITING;
    if (*suitable || has_room(pool))
        *out = take_opening(pool, *suitable ? suitable : NULL);
    else if (pool->idle)
        *out = take_opening(pool, find_oldest(pool));
    else if (pool->kept == pool->decoders)
        return LOAN_EXHAUSTED;
    return *out ? LOAN_MADE : LOAN_WAITING;
}

/* Thousands may wait, and all else waits for the mutex, so as a rule this walks past none. */
static void enqueue(struct decoder_pool *pool, struct decoder_ticket *ticket)
{
    bool is_urgent = ticket->request.since_s == 0;
    struct decoder_ticket *before =
        is_urgent ? pool->last_urgent : TAILQ_LAST(&pool->waiting, ticket_queue);
    while (before && before->request.since_s > ticket->request.since_s)
        before = TAILQ_PREV(before, ticket_queue, link);
    if (before)
        TAILQ_INSERT_AFTER(&pool->waiting, before, ticket, link);
    else
        TAILQ_INSERT_HEAD(&pool->waiting, ticket, link);
    if (is_urgent)
        pool->last_urgent = ticket;
    pthread_cond_init(&ticket->turn, NULL);
}

static void dequeue(struct decoder_pool *pool, struct decoder_ticket *ticket)
{
    if (pool->last_urgent == ticket)
        pool->last_urgent = TAILQ_PREV(ticket, ticket_queue, link);
    TAILQ_REMOVE(&pool->waiting, ticket, link);
    pthread_cond_destroy(&ticket->turn);
    call_next(pool);
}

static void set_queued(struct decoder_pool *pool, struct decoder_ticket *ticket, bool queued)
{
    if (ticket->queued != queued)
        (queued ? enqueue : dequeue)(pool, ticket);
    ticket->queued = queued;
}

static void end_loan(struct decoder_pool *pool, struct pooled_decoder *pooled)
{
    pool->kept -= pooled->kept;
    pool->cores -= pooled->cores;
    pooled->kept = false;
    pooled->cores = 0;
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

void decoder_pool_note_refused(struct decoder_pool *pool, struct pooled_decoder *pooled)
{
    if (pooled->has_session)
        nvdec_budget_count_session(pool->budget, -1);
    pooled->has_session = false;
}

void decoder_pool_keep(struct decoder_pool *pool, struct pooled_decoder *pooled)
{
    if (pooled->kept)
        return;
    pthread_mutex_lock(&mutex);
    pooled->kept = true;
    pool->kept++;
    call_next(pool);
    pthread_mutex_unlock(&mutex);
}

void decoder_pool_discard(struct decoder_pool *pool, struct pooled_decoder *pooled)
{
    decoder_pool_note_opened(pool, pooled);
    pooled_decoder_close(pooled);
    decoder_pool_note_refused(pool, pooled);
    pthread_mutex_lock(&mutex);
    end_loan(pool, pooled);
    free(pooled);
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

double software_cores(const AVCodecParameters *format, double fps)
{
    double frame_s = SOFTWARE_FRAME_S + SOFTWARE_PIXEL_S * format->width * format->height;
    return frame_s * (fps > 0 ? fps : USUAL_FPS);
}

void decoder_pool_count_cores(struct decoder_pool *pool, double cores)
{
    if (!pool)
        return;
    pthread_mutex_lock(&mutex);
    pool->cores += cores;
    pthread_mutex_unlock(&mutex);
}

double decoder_pool_cores(struct decoder_pool *pool)
{
    pthread_mutex_lock(&mutex);
    double cores = pool->cores;
    pthread_mutex_unlock(&mutex);
    return cores;
}

static enum loan_outcome wait_for_place(struct decoder_pool *pool, struct decoder_ticket *ticket,
                                        const struct loan_request *request,
                                        struct pooled_decoder **out)
{
    double cores = pool->budget ? 0 : software_cores(request->format, request->fps);
    enum loan_outcome outcome = LOAN_EXHAUSTED;
    pthread_mutex_lock(&mutex);
    if (!ticket->borrower)
        ticket->borrower = ++borrowers;
    ticket->request = *request;
    if (!request->most_cores || pool->cores + cores <= request->most_cores) {
        set_queued(pool, ticket, true);
        do {
            outcome = take_place(pool, ticket, out);
            if (outcome == LOAN_WAITING && request->never_queues)
                outcome = LOAN_EXHAUSTED;
        } while (outcome == LOAN_WAITING &&
                 clock_wait_until(&ticket->turn, &mutex, request->deadline_s));
    }
    set_queued(pool, ticket, outcome == LOAN_WAITING);
    if (outcome == LOAN_MADE) {
        (*out)->cores = cores;
        pool->cores += cores;
    }
    pthread_mutex_unlock(&mutex);
    return outcome;
}

enum loan_outcome decoder_pool_borrow(struct decoder_pool *pool, struct decoder_ticket *ticket,
                                      const struct loan_request *request,
                                      struct pooled_decoder **out, struct error *error)
{
    struct pooled_decoder *pooled = *out = NULL;
    enum loan_outcome outcome = wait_for_place(pool, ticket, request, &pooled);
    if (outcome != LOAN_MADE)
        return outcome;
    if (!pooled->format && !pooled_decoder_open(pooled, pool->device, request->format, error)) {
        decoder_pool_discard(pool, pooled);
        return LOAN_FAILED;
    }
    pooled->owner = pooled_decoder_can_pass_on(request->format) ? 0 : ticket->borrower;
    *out = pooled;
    return LOAN_MADE;
}

void decoder_pool_cancel(struct decoder_pool *pool, struct decoder_ticket *ticket)
{
    if (!ticket->queued)
        return;
    pthread_mutex_lock(&mutex);
    set_queued(pool, ticket, false);
    pthread_mutex_unlock(&mutex);
}

void decoder_pool_return(struct decoder_pool *pool, struct pooled_decoder *pooled)
{
    decoder_pool_note_opened(pool, pooled);
    pthread_mutex_lock(&mutex);
    end_loan(pool, pooled);
    pooled->idle_since_s = clock_monotonic_s();
    pooled->next = pool->idle;
    pool->idle = pooled;
    call_next(pool);
    pthread_mutex_unlock(&mutex);
}

/* One at a time, as closing is slow too. */
void decoder_pool_tidy(struct decoder_pool *pool)
{
    double now_s = clock_monotonic_s();
    if (!pool || now_s <= pool->tidy_due_s)
        return;
    pthread_mutex_lock(&mutex);
    struct pooled_decoder **oldest = find_oldest(pool), *expired = NULL;
    pool->tidy_due_s = (*oldest ? (*oldest)->idle_since_s : now_s) + DECODER_IDLE_LIMIT_S;
    if (*oldest && now_s > pool->tidy_due_s && !pool->closing) {
        expired = unlink_idle(oldest);
        pool->closing = true;
    }
    pthread_mutex_unlock(&mutex);
    if (expired) {
        decoder_pool_discard(pool, expired);
        pool->closing = false;
    }
}

bool decoder_pool_is_full(struct decoder_pool *pool)
{
    pthread_mutex_lock(&mutex);
    bool full = !has_room(pool);
    pthread_mutex_unlock(&mutex);
    return full;
}

bool decoder_pool_is_contended(struct decoder_pool *pool)
{
    pthread_mutex_lock(&mutex);
    bool contended = !TAILQ_EMPTY(&pool->waiting);
    pthread_mutex_unlock(&mutex);
    return contended;
}
