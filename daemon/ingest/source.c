#include "daemon/ingest/source.h"

#include "base/clock.h"
#include "daemon/ingest/backlog.h"
#include "daemon/ingest/dozing_decoder.h"
#include "daemon/ingest/feed.h"
#include "daemon/ingest/ffmpeg_log.h"
#include "daemon/ingest/live_decoder.h"
#include "daemon/log.h"

#include <libavutil/avstring.h>

#include <stdlib.h>

static const double CLOSE_WAIT_S = 0.4, DESTROY_WAIT_S = 1;
static const double CATCH_UP_S = 0.2; /* the longest that decoding runs on without any analysis */

/* Hundreds of NVDEC sessions take half a minute to open. Working off what piled up meanwhile would
 * saturate the decoders that the running cameras need. */
static const double STALE_START_S = 5;

static const double DECODER_WAIT_S = 0.1; /* at a time, as nothing else ends that wait */
static const double SHARING_SHOWN_S = 5;

struct source {
    struct feed *feed;
    pthread_t reader;
    struct live_decoder live;
    struct backlog backlog;
    bool starting; /* the last frame was the first from a new decoder, on a GPU */

    bool dozes;
    struct dozing_decoder dozing;           /* it then drives `live` */
    double waited_until_s, sharing_until_s; /* a while after each last happened */
    bool was_behind;
    uint64_t known_drops;
    const char *logged_obstacle;
};

struct source *source_start(const struct source_params *params, struct error *error)
{
    ffmpeg_log_install();
    struct source *source = calloc(1, sizeof *source);
    if (!source || !(source->feed = feed_create(params))) {
        free(source);
        error_no_memory(error);
        return NULL;
    }
    source->live.nvdec = nvdec_target_of(params->device, params->stream);
    source->live.choice = params->settings->decoder;
    source->live.cancelled = &source->feed->cancelled;
    source->live.progress_s = params->progress_s;
    source->dozes = params->settings->decode == DECODE_ON_ACTIVITY;
    if (!source->dozes ||
        dozing_decoder_init(&source->dozing, &source->live, params->device, error)) {
        int status = pthread_create(&source->reader, NULL, reader_run, source->feed);
        if (status == 0)
            return source;
        error_set(error, ERROR_UNAVAILABLE, "cannot start a thread: %s", strerror(status));
    }
    if (source->dozes)
        dozing_decoder_close(&source->dozing);
    feed_destroy(source->feed);
    free(source);
    return NULL;
}

/* Nothing is dropped for a delay that sleep caused, or for a bearable wait for a decoder. */
static bool is_delay_excused(const struct source *source, double arrival_s)
{
    double now_s = clock_monotonic_s();
    return source->dozing.doze.asleep || source->dozing.doze.overdue > 0 ||
           (now_s < source->waited_until_s && now_s - arrival_s < DOZE_MAX_INTERVAL_S &&
            !source->was_behind);
}

static bool is_behind(struct source *source)
{
    struct feed *feed = source->feed;
    pthread_mutex_lock(&feed->mutex);
    const struct queued_packet *oldest = feed->queue.oldest;
    if (oldest && source->dozes && is_delay_excused(source, oldest->arrival_s))
        oldest = NULL;
    if (!oldest)
        source->backlog = (struct backlog){0};
    double now_s = clock_monotonic_s();
    bool behind = oldest && backlog_is_behind(&source->backlog, now_s, oldest->arrival_s,
                                              (double)oldest->packet->dts / 1e6);
    if (behind || (source->starting && oldest && now_s - oldest->arrival_s > STALE_START_S))
        packet_queue_skip(&feed->queue);
    pthread_mutex_unlock(&feed->mutex);
    return behind;
}

/* A deadline of 0 neither waits nor uses up a wake. */
static struct queued_packet *take_packet(struct source *source, double deadline_s)
{
    struct feed *feed = source->feed;
    pthread_mutex_lock(&feed->mutex);
    while (deadline_s && !feed->queue.oldest && !feed->woken && !feed->stopped_s) {
        if (source->live.decoder && source->live.connection != feed->connection) {
            pthread_mutex_unlock(&feed->mutex);
            live_decoder_close(&source->live);
            pthread_mutex_lock(&feed->mutex);
        } else if (!clock_wait_until(&feed->to_camera, &feed->mutex, deadline_s)) {
            break;
        }
    }
    struct queued_packet *item =
        feed->woken || feed->stopped_s ? NULL : packet_queue_pop(&feed->queue);
    feed->woken &= !deadline_s;
    pthread_mutex_unlock(&feed->mutex);
    return item;
}

static void reject_connection(struct source *source, const struct error *error)
{
    struct feed *feed = source->feed;
    pthread_mutex_lock(&feed->mutex);
    if (source->live.connection == feed->connection) {
        feed->rejection = *error;
        feed->cancelled = true;
    }
    pthread_mutex_unlock(&feed->mutex);
}

static bool has_connection_ended(struct source *source)
{
    struct feed *feed = source->feed;
    pthread_mutex_lock(&feed->mutex);
    bool ended = feed->connection != source->dozing.doze.connection && !feed->queue.oldest &&
                 !feed->stopped_s;
    pthread_mutex_unlock(&feed->mutex);
    return ended;
}

/* What a camera sent just before it was cut off is analysed too. */
static struct video_frame *decode_dozing(struct source *source, double deadline_s)
{
    struct dozing_decoder *dozing = &source->dozing;
    while (deadline_s || !dozing->doze.asleep) {
        struct error error;
        struct video_frame *frame;
        double wait_until_s = FFMIN(deadline_s, clock_monotonic_s() + DECODER_WAIT_S);
        if (!dozing_decoder_receive(dozing, wait_until_s, &frame, &error)) {
            reject_connection(source, &error);
            continue;
        }
        if (frame || dozing->waiting)
            return frame;
        struct queued_packet *item = take_packet(source, deadline_s);
        if (item)
            dozing_decoder_send(dozing, item);
        else if (!has_connection_ended(source) || !dozing_decoder_end(dozing))
            break;
    }
    return NULL;
}

static struct video_frame *decode_next(struct source *source, double deadline_s)
{
    if (source->dozes)
        return decode_dozing(source, deadline_s);
    for (;;) {
        struct error error;
        struct video_frame *frame;
        if (!live_decoder_receive(&source->live, &frame, &error))
            reject_connection(source, &error);
        if (frame)
            return frame;
        struct queued_packet *item = take_packet(source, deadline_s);
        if (!item)
            return NULL;
        if (!live_decoder_send(&source->live, item, &error))
            reject_connection(source, &error);
        queued_packet_free(item);
    }
}

static struct video_frame *decode_newest(struct source *source, struct video_frame *frame)
{
    double until_s = clock_monotonic_s() + CATCH_UP_S;
    struct video_frame *newer;
    while (clock_monotonic_s() < until_s && (newer = decode_next(source, 0))) {
        newer->reconnected |= frame->reconnected;
        video_frame_free(frame);
        frame = newer;
        source->live.lost++;
    }
    return frame;
}

static void account(struct source *source, const struct video_frame *frame)
{
    struct feed *feed = source->feed;
    struct source_status *status = &feed->status;
    pthread_mutex_lock(&feed->mutex);
    status->frames_dropped += source->live.lost;
    source->live.lost = 0;
    if (frame && source->live.decoder) {
        status->width = frame->pixels.planes[0].width;
        status->height = frame->pixels.planes[0].height;
        status->codec = source->live.codec;
        status->decoder = frame->pixels.on_device ? "nvdec" : "software";
        av_strlcpy(status->decoder_note, source->live.note, sizeof status->decoder_note);
        status->frames_damaged += frame->damaged;
        if (source->live.connection == feed->connection)
            feed_set_state(feed, CAMERA_ONLINE, NULL);
    }
    pthread_mutex_unlock(&feed->mutex);
}

static void account_for_sleep(struct source *source, bool behind)
{
    const struct doze *doze = &source->dozing.doze;
    double now_s = clock_monotonic_s();
    if (source->dozing.waiting)
        source->waited_until_s = now_s + SHARING_SHOWN_S;
    source->was_behind = behind;
    pthread_mutex_lock(&source->feed->mutex);
    if (behind || source->dozing.waiting || source->feed->queue.dropped != source->known_drops)
        source->sharing_until_s = now_s + SHARING_SHOWN_S;
    source->known_drops = source->feed->queue.dropped;
    struct sleep_status sleep = {WAKEFULNESS_AWAKE, doze_reason(doze), doze->wakes, doze->skipped};
    if (doze->asleep)
        sleep.state = WAKEFULNESS_ASLEEP;
    else if (now_s < source->sharing_until_s)
        sleep.state = WAKEFULNESS_SHARING;
    else if (doze->overdue > 0)
        sleep.state = WAKEFULNESS_CATCHING_UP;
    source->feed->status.sleep = sleep;
    pthread_mutex_unlock(&source->feed->mutex);

    const char *obstacle = doze_obstacle(doze);
    if (obstacle && obstacle != source->logged_obstacle) {
        log_warning("%s: stays awake: %s", source->feed->name, obstacle);
        source->logged_obstacle = obstacle;
    }
}

bool source_report(struct source *source, enum activity_level activity)
{
    return source->dozes && dozing_decoder_report(&source->dozing, activity);
}

struct video_frame *source_next(struct source *source, double deadline_s)
{
    ffmpeg_log_set_camera(source->feed->name, &source->feed->address);
    bool behind = is_behind(source);
    struct video_frame *frame = decode_next(source, FFMAX(deadline_s, 1e-9));
    if (frame && behind)
        frame = decode_newest(source, frame);
    source->starting = frame && source->live.nvdec.cuda_context && source->live.frames == 1;
    account(source, frame);
    if (source->dozes)
        account_for_sleep(source, behind);
    ffmpeg_log_set_camera(NULL, NULL);
    return frame;
}

static void raise_flag(struct feed *feed, bool *flag, pthread_cond_t *condition)
{
    pthread_mutex_lock(&feed->mutex);
    *flag = true;
    pthread_cond_signal(condition);
    pthread_mutex_unlock(&feed->mutex);
}

void source_wake(struct source *source)
{
    raise_flag(source->feed, &source->feed->woken, &source->feed->to_camera);
}

void source_retry(struct source *source)
{
    raise_flag(source->feed, &source->feed->retry, &source->feed->to_reader);
}

void source_status(struct source *source, struct source_status *out)
{
    struct feed *feed = source->feed;
    pthread_mutex_lock(&feed->mutex);
    /* Only a name lookup outlasts the reader's deadline, and the reader cannot say so itself. */
    if (feed->status.state == CAMERA_CONNECTING && feed->opening_since_s &&
        clock_monotonic_s() - feed->opening_since_s > NETWORK_TIMEOUT_S + 1) {
        struct error error;
        error_set(&error, ERROR_UNAVAILABLE,
                  "looking up %s takes too long; check the DNS server, or use the IP address",
                  feed->address.peer);
        feed_set_state(feed, CAMERA_OFFLINE, error.message);
    }
    *out = feed->status;
    out->frames_dropped += feed->queue.dropped;
    out->queued_packets = feed->queue.packets;
    pthread_mutex_unlock(&feed->mutex);
}

void source_stop(struct source *source)
{
    struct feed *feed = source->feed;
    pthread_mutex_lock(&feed->mutex);
    if (!feed->stopped_s)
        feed->stopped_s = clock_monotonic_s();
    feed->cancelled = true;
    pthread_cond_signal(&feed->to_reader);
    pthread_cond_signal(&feed->to_camera);
    pthread_mutex_unlock(&feed->mutex);
}

static void wait_for_reader(struct source *source, double limit_s)
{
    struct feed *feed = source->feed;
    source_stop(source);
    pthread_mutex_lock(&feed->tap_mutex);
    feed->tap.receive = NULL;
    pthread_mutex_unlock(&feed->tap_mutex);

    pthread_mutex_lock(&feed->mutex);
    while (!feed->reader_done &&
           clock_wait_until(&feed->to_camera, &feed->mutex, feed->stopped_s + limit_s)) {
    }
    pthread_mutex_unlock(&feed->mutex);
}

void source_close(struct source *source)
{
    wait_for_reader(source, CLOSE_WAIT_S);
}

void source_destroy(struct source *source)
{
    if (!source)
        return;
    struct feed *feed = source->feed;
    wait_for_reader(source, DESTROY_WAIT_S);
    live_decoder_close(&source->live);
    if (source->dozes)
        dozing_decoder_close(&source->dozing);

    pthread_mutex_lock(&feed->mutex);
    bool abandoned = feed->abandoned = !feed->reader_done;
    pthread_mutex_unlock(&feed->mutex);
    if (abandoned) {
        pthread_detach(source->reader);
    } else {
        pthread_join(source->reader, NULL);
        feed_destroy(feed);
    }
    free(source);
}
