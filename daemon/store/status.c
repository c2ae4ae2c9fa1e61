/* The store's status: sizes, counters, and what is degraded. */
#include "daemon/log.h"
#include "daemon/store/state.h"

#include <libavutil/avstring.h>

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void store_problem(struct store *store, enum store_problem problem, const char *format, ...)
{
    char text[sizeof store->problems[0]];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    pthread_mutex_lock(&store->mutex);
    bool is_new = !store->problems[problem][0] || problem == PROBLEM_SET_ASIDE;
    memcpy(store->problems[problem], text, sizeof text);
    pthread_mutex_unlock(&store->mutex);
    if (is_new)
        log_error("storage: %s", text);
}

void store_problem_clear(struct store *store, enum store_problem problem)
{
    char text[sizeof store->problems[0]];
    pthread_mutex_lock(&store->mutex);
    memcpy(text, store->problems[problem], sizeof text);
    store->problems[problem][0] = '\0';
    pthread_mutex_unlock(&store->mutex);
    if (text[0])
        log_info("storage: resolved: %s", text);
}

void store_count_drop(struct store *store)
{
    store->queue.dropped++;
}

void store_status(void *context, struct storage_status *out)
{
    struct store *store = context;
    *out = (struct storage_status){0};
    for (int type = 0; type < EVENT_TYPE_COUNT; type++)
        out->events_started[type] = store->events_started[type];

    pthread_mutex_lock(&store->queue.mutex);
    out->queued_writes = store->queue.accepted - store->queue.finished;
    out->dropped_writes = store->queue.dropped;
    pthread_mutex_unlock(&store->queue.mutex);

    pthread_mutex_lock(&store->mutex);
    for (int i = 0; i < PROBLEM_COUNT; i++) {
        if (store->problems[i][0])
            av_strlcatf(out->problem, sizeof out->problem, "%s%s", out->problem[0] ? "; " : "",
                        store->problems[i]);
    }
    memcpy(out->shortfall, store->shortfall, sizeof out->shortfall);
    out->used_bytes = (uint64_t)store->used_bytes;
    out->max_bytes = (uint64_t)store->max_bytes;
    out->keep_s = store->keep_s;
    out->clip_hours = store->clip_hours;
    pthread_mutex_unlock(&store->mutex);
}
