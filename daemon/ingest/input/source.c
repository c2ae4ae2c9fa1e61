#include "daemon/ingest/input/source.h"

#include "base/clock.h"
#include "daemon/log.h"

#include <libavutil/avstring.h>

#include <stdio.h>
#include <stdlib.h>

static const double CLOSE_WAIT_S = 0.4, DESTROY_WAIT_S = 1;

struct source *source_start(const struct source_params *params, struct error *error)
{
    const struct camera_settings *settings = params->settings;
    struct source *source = malloc(sizeof *source);
    if (!source) {
        error_no_memory(error);
        return NULL;
    }
    *source = (struct source){.decoded = params->decoded,
                              .is_record_url = params->is_record_url,
                              .unhurried = !params->decoded,
                              .holders = 2,
                              .tap_mutex = PTHREAD_MUTEX_INITIALIZER,
                              .tap = params->tap,
                              .mutex = PTHREAD_MUTEX_INITIALIZER,
                              .to_thread = PTHREAD_COND_INITIALIZER,
                              .from_thread = PTHREAD_COND_INITIALIZER,
                              .status.state = CAMERA_CONNECTING};
    snprintf(source->name, sizeof source->name, "%s%s", settings->name,
             params->is_record_url ? ": record_url" : "");
    address_init(&source->address, settings, &source->address_error);
    int status = pthread_create(&source->thread, NULL, source_run, source);
    if (status == 0)
        return source;
    error_set(error, ERROR_UNAVAILABLE, "cannot start a thread: %s", strerror(status));
    free(source);
    return NULL;
}

void source_release(struct source *source)
{
    pthread_mutex_lock(&source->mutex);
    bool last = --source->holders == 0;
    pthread_cond_signal(&source->from_thread);
    pthread_mutex_unlock(&source->mutex);
    if (!last)
        return;
    packet_queue_clear(&source->queue);
    pthread_cond_destroy(&source->from_thread);
    pthread_cond_destroy(&source->to_thread);
    pthread_mutex_destroy(&source->mutex);
    pthread_mutex_destroy(&source->tap_mutex);
    free(source);
}

void source_set_state(struct source *source, enum camera_state state, const char *error)
{
    struct source_status *status = &source->status;
    const struct decoding_status *video = &status->decoding;
    char *reworded =
        error && source->is_record_url ? av_strireplace(error, " url", " record_url") : NULL;
    error = reworded ? reworded : error;
    if (state == CAMERA_ONLINE && status->state != CAMERA_ONLINE) {
        status->error[0] = '\0';
        status->still_trying = false;
        log_info("%s: online: %s %dx%d, decoder %s", source->name, video->codec, video->width,
                 video->height, video->decoder);
        if (video->decoder_note[0])
            log_warning("%s: %s", source->name, video->decoder_note);
    } else if (error && strcmp(error, status->error) != 0) {
        av_strlcpy(status->error, error, sizeof status->error);
        log_warning("%s: %s: %s", source->name, camera_state_names[state], error);
    }
    status->state = state;
    av_free(reworded);
}

bool source_take(struct source *source, uint64_t connection, double deadline_s,
                 struct queued_packet **out)
{
    bool interrupted, ready;
    pthread_mutex_lock(&source->mutex);
    do {
        interrupted = source->woken || source->stopped_s;
        ready = source->queue.oldest || (connection && connection != source->connection);
    } while (!interrupted && !ready && deadline_s &&
             clock_wait_until(&source->from_thread, &source->mutex, deadline_s));
    *out = ready && !interrupted ? packet_queue_pop(&source->queue) : NULL;
    source->woken &= !deadline_s;
    pthread_mutex_unlock(&source->mutex);
    return ready && !interrupted;
}

bool source_drop_backlog(struct source *source, double excused_s)
{
    pthread_mutex_lock(&source->mutex);
    const struct queued_packet *oldest = source->queue.oldest;
    double now_s = clock_monotonic_s();
    bool late = oldest && now_s - oldest->arrival_s >= excused_s;
    if (!late)
        source->backlog = (struct backlog){0};
    bool behind = late && backlog_is_behind(&source->backlog, now_s, oldest->arrival_s,
                                            (double)oldest->packet->dts / 1e6);
    if (behind)
        packet_queue_skip(&source->queue);
    pthread_mutex_unlock(&source->mutex);
    return behind;
}

bool source_has_keyframe(struct source *source)
{
    pthread_mutex_lock(&source->mutex);
    const struct queued_packet *item = source->queue.oldest;
    while (item && !item->format)
        item = item->next;
    pthread_mutex_unlock(&source->mutex);
    return item != NULL;
}

void source_reject(struct source *source, uint64_t connection, const struct error *error)
{
    pthread_mutex_lock(&source->mutex);
    if (connection == source->connection && !source->cancelled) {
        source->rejection = *error;
        source->cancelled = true;
    }
    pthread_mutex_unlock(&source->mutex);
}

void source_note_decoding(struct source *source, const struct decoding_status *status,
                          uint64_t connection)
{
    pthread_mutex_lock(&source->mutex);
    source->status.decoding = *status;
    if (connection && connection == source->connection && !source->cancelled)
        source_set_state(source, CAMERA_ONLINE, NULL);
    pthread_mutex_unlock(&source->mutex);
}

static void raise_flag(struct source *source, bool *flag, pthread_cond_t *condition)
{
    pthread_mutex_lock(&source->mutex);
    *flag = true;
    pthread_cond_signal(condition);
    pthread_mutex_unlock(&source->mutex);
}

void source_wake(struct source *source)
{
    raise_flag(source, &source->woken, &source->from_thread);
}

void source_retry(struct source *source)
{
    raise_flag(source, &source->retry, &source->to_thread);
}

void source_status(struct source *source, struct source_status *out)
{
    pthread_mutex_lock(&source->mutex);
    /* Only a name lookup outlasts the thread's deadline, and the thread cannot say so itself. */
    double opening_since_s = source->opening_since_s;
    if (source->status.state == CAMERA_CONNECTING && opening_since_s &&
        clock_monotonic_s() - opening_since_s > NETWORK_TIMEOUT_S + 1) {
        struct error error;
        network_lookup_error(&source->address, &error);
        source_set_state(source, CAMERA_OFFLINE, error.message);
    }
    *out = source->status;
    out->frames_dropped = source->queue.dropped + out->decoding.frames_lost;
    out->queued_packets = source->queue.packets;
    pthread_mutex_unlock(&source->mutex);
}

void source_stop(struct source *source)
{
    pthread_mutex_lock(&source->mutex);
    if (!source->stopped_s)
        source->stopped_s = clock_monotonic_s();
    source->cancelled = true;
    pthread_cond_signal(&source->to_thread);
    pthread_cond_signal(&source->from_thread);
    pthread_mutex_unlock(&source->mutex);
}

/* Returns whether it is done. */
static bool wait_for_thread(struct source *source, double limit_s)
{
    source_stop(source);
    pthread_mutex_lock(&source->tap_mutex);
    source->tap.receive = NULL;
    pthread_mutex_unlock(&source->tap_mutex);

    pthread_mutex_lock(&source->mutex);
    while (source->holders > 1 &&
           clock_wait_until(&source->from_thread, &source->mutex, source->stopped_s + limit_s)) {
    }
    bool done = source->holders == 1;
    pthread_mutex_unlock(&source->mutex);
    return done;
}

void source_close(struct source *source)
{
    wait_for_thread(source, CLOSE_WAIT_S);
}

void source_destroy(struct source *source)
{
    if (!source)
        return;
    if (wait_for_thread(source, DESTROY_WAIT_S))
        pthread_join(source->thread, NULL);
    else
        pthread_detach(source->thread);
    source_release(source);
}
