#include "daemon/store/video/recorder.h"

#include "base/clock.h"
#include "daemon/store/video/recording.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* For the pre-roll, and again for the packets that wait for the disk. Two minutes at 4 Mbit/s. */
static const int64_t BUFFER_BYTES = 64 << 20;
static const int64_t BOOKKEEPING_BYTES = 512; /* around each packet */
/* An event is dated back to when its object appeared, so more than the pre-roll is held. */
static const double BACKDATING_S = 5;
static const double LONGEST_HOLD_S = 60;
/* A recording is finished when its camera has sent nothing for this long. */
static const double SILENCE_S = 10;
/* Packets are gathered for this long, because waking a thread costs more than writing one. */
static const double GATHER_S = 0.25;

/* A stretch of video in which the camera has shown no sign of changing what it films. */
struct steady_view {
    double start_s;
    int width, height;
    struct vision_orientation orientation;
    double approved_s; /* infinity until then */
};

struct recorder {
    struct store *store;
    char camera[NAME_SIZE];
    double earliest_s;

    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t changed;
    bool enabled, recording, stopping;
    bool has_thread;
    bool needs_approval; /* see recorder_approve() */
    bool gathering;      /* a new packet need not wake the thread */
    /* A packet was left out of that queue, so the next that it takes must be a keyframe. */
    bool recent_broken, outbox_broken;
    struct framer *framer; /* only ever copied */
    double pre_roll_s, until_s;
    double held_from_s, held_until_s; /* see recorder_hold() */
    struct time_span unbroken;
    struct steady_view view;
    int64_t posted_dts_us;      /* of the last packet that went to the outbox */
    struct packet_queue recent; /* starts at a keyframe */
    struct packet_queue outbox;
};

static void *run(void *context);

/* A reference pins all of the demuxer's buffer, which can be larger than the bound allows for. */
static bool fills_its_buffer(const AVPacket *packet)
{
    return packet->buf->size <= (size_t)packet->size + AV_INPUT_BUFFER_PADDING_SIZE;
}

static struct queued_packet *copy_packet(const struct tapped_packet *tapped)
{
    struct queued_packet *held = queued_packet_copy(&(struct queued_packet){
        .packet = (AVPacket *)tapped->packet, .format = (AVCodecParameters *)tapped->format});
    if (held && (fills_its_buffer(held->packet) || av_packet_make_writable(held->packet) >= 0)) {
        av_packet_free_side_data(held->packet);
        if (packet_set_orientation(held->packet, packet_orientation(tapped->packet)) >= 0)
            return held;
    }
    queued_packet_free(held);
    return NULL;
}

static bool is_overfull(const struct packet_queue *queue)
{
    return queue->bytes + queue->packets * BOOKKEEPING_BYTES > BUFFER_BYTES;
}

static double time_of(const struct queued_packet *held)
{
    return (double)held->packet->pts * 1e-6;
}

/* The keyframe after `first`, or NULL. `end_s` is when the GOP of `first` leaves the screen. */
static struct queued_packet *next_gop(const struct queued_packet *first, double *end_s)
{
    const struct queued_packet *last = first;
    while (last->next && !last->next->format)
        last = last->next;
    *end_s = time_of(last->next && !last->next->after_drop ? last->next : last);
    return last->next;
}

/* The keyframe of the first GOP that has not ended by `time_s`, or else of the last. */
static struct queued_packet *gop_at(const struct packet_queue *queue, double time_s)
{
    struct queued_packet *first = queue->oldest, *next;
    for (double end_s; first && (next = next_gop(first, &end_s)) && end_s <= time_s;)
        first = next;
    return first;
}

/* Drops whole GOPs: those that nobody can ask for any more, and those beyond the bound. */
static void trim(struct recorder *recorder, double now_s)
{
    struct packet_queue *recent = &recorder->recent;
    double from_s = now_s - recorder->pre_roll_s - BACKDATING_S, end_s;
    if (now_s <= recorder->held_until_s)
        from_s = fmin(from_s, fmax(recorder->held_from_s, now_s - LONGEST_HOLD_S));
    struct queued_packet *keyframe = gop_at(recent, from_s);
    packet_queue_drop_before(recent, keyframe);
    while (is_overfull(recent))
        packet_queue_drop_before(recent, next_gop(recent->oldest, &end_s));
}

static void post(struct recorder *recorder, const struct queued_packet *held)
{
    if (recorder->outbox_broken && !held->format)
        return;
    struct queued_packet *copy = is_overfull(&recorder->outbox) ? NULL : queued_packet_copy(held);
    if (copy) {
        copy->after_drop |= recorder->outbox_broken;
        recorder->posted_dts_us = held->packet->dts;
        packet_queue_append(&recorder->outbox, copy);
    } else {
        store_count_drop(recorder->store);
    }
    recorder->outbox_broken = !copy;
}

static bool may_record(const struct recorder *recorder)
{
    return !recorder->needs_approval || recorder->view.approved_s < INFINITY;
}

/* Behind a relay, a camera's settings can change within one connection. */
static void note_keyframe(struct steady_view *view, const struct tapped_packet *key, double time_s)
{
    struct steady_view shown = {time_s, key->format->width, key->format->height,
                                packet_orientation(key->packet), .approved_s = INFINITY};
    if (key->first || shown.width != view->width || shown.height != view->height ||
        !orientation_equal(shown.orientation, view->orientation))
        *view = shown;
}

static bool keep(struct recorder *recorder, const struct tapped_packet *tapped)
{
    double time_s = (double)tapped->packet->pts * 1e-6;
    if (tapped->format)
        note_keyframe(&recorder->view, tapped, time_s);
    if (recorder->recording &&
        (!may_record(recorder) || (tapped->format && time_s > recorder->until_s))) {
        recorder->recording = false;
        pthread_cond_signal(&recorder->changed);
    }
    if (!recorder->enabled || (recorder->recent_broken && !tapped->format))
        return false;
    struct queued_packet *held = copy_packet(tapped);
    if (!held)
        return false;
    held->after_drop = tapped->first || recorder->recent_broken;
    if (held->after_drop)
        recorder->unbroken.start_s = time_s;
    recorder->unbroken.end_s = fmax(recorder->unbroken.end_s, time_s);
    if (recorder->recording) {
        post(recorder, held);
        if (!recorder->gathering)
            pthread_cond_signal(&recorder->changed);
    }
    /* A GOP that has outgrown the bound is gone, but its recording goes on. */
    if (!recorder->recent.oldest && !tapped->format) {
        queued_packet_free(held);
        return true;
    }
    packet_queue_append(&recorder->recent, held);
    if (tapped->format || is_overfull(&recorder->recent))
        trim(recorder, time_s);
    return true;
}

void recorder_receive(void *context, const struct tapped_packet *tapped)
{
    struct recorder *recorder = context;
    pthread_mutex_lock(&recorder->mutex);
    recorder->recent_broken = !keep(recorder, tapped);
    pthread_mutex_unlock(&recorder->mutex);
}

static void start_thread(struct recorder *recorder)
{
    struct store *store = recorder->store;
    pthread_t thread;
    int cause = pthread_create(&thread, NULL, run, recorder);
    if (cause != 0) {
        store->video_failed_s = clock_monotonic_s();
        store_problem(store, PROBLEM_VIDEO, "cannot start a thread for the video of %s: %s",
                      recorder->camera, strerror(cause));
        return;
    }
    pthread_detach(thread);
    recorder->has_thread = true;
    store_count_thread(store, &store->recorder_count, 1);
}

void recorder_want(struct recorder *recorder, double from_s, double until_s)
{
    pthread_mutex_lock(&recorder->mutex);
    if (!may_record(recorder)) {
        pthread_mutex_unlock(&recorder->mutex);
        return;
    }
    recorder->until_s = fmax(recorder->until_s, until_s);
    if (!recorder->recording) {
        recorder->recording = recorder->outbox_broken = true;
        for (struct queued_packet *held = gop_at(&recorder->recent, from_s); held;
             held = held->next) {
            if (held->packet->dts > recorder->posted_dts_us)
                post(recorder, held);
        }
        pthread_cond_signal(&recorder->changed);
    }
    if (!recorder->has_thread)
        start_thread(recorder);
    pthread_mutex_unlock(&recorder->mutex);
}

void recorder_hold(struct recorder *recorder, double from_s, double until_s)
{
    pthread_mutex_lock(&recorder->mutex);
    recorder->held_from_s = from_s;
    recorder->held_until_s = until_s;
    pthread_mutex_unlock(&recorder->mutex);
}

struct time_span recorder_unbroken(struct recorder *recorder)
{
    pthread_mutex_lock(&recorder->mutex);
    struct time_span span = recorder->unbroken;
    pthread_mutex_unlock(&recorder->mutex);
    return span;
}

void recorder_copy(struct recorder *recorder, struct time_span span, struct packet_queue *out)
{
    pthread_mutex_lock(&recorder->mutex);
    struct queued_packet *held = gop_at(&recorder->recent, span.start_s), *copy;
    for (; held && (double)held->packet->dts * 1e-6 <= span.end_s &&
           (copy = queued_packet_copy(held));
         held = held->next)
        packet_queue_append(out, copy);
    pthread_mutex_unlock(&recorder->mutex);
}

void recorder_configure(struct recorder *recorder, bool enabled, double pre_roll_s)
{
    pthread_mutex_lock(&recorder->mutex);
    recorder->enabled = enabled;
    recorder->pre_roll_s = pre_roll_s;
    if (!enabled) {
        recorder->recent_broken = true;
        packet_queue_clear(&recorder->recent);
    }
    pthread_mutex_unlock(&recorder->mutex);
}

/* The next packet to write, or NULL when no more video is wanted or the camera is silent. */
static struct queued_packet *next_packet(struct recorder *recorder)
{
    double now_s = clock_monotonic_s();
    pthread_mutex_lock(&recorder->mutex);
    if (recorder->recording && !recorder->outbox.oldest && !recorder->stopping) {
        recorder->gathering = true;
        clock_wait_until(&recorder->changed, &recorder->mutex, now_s + GATHER_S);
        recorder->gathering = false;
    }
    while (!recorder->outbox.oldest && recorder->recording && !recorder->stopping &&
           clock_wait_until(&recorder->changed, &recorder->mutex, now_s + SILENCE_S)) {
    }
    struct queued_packet *held = packet_queue_pop(&recorder->outbox);
    pthread_mutex_unlock(&recorder->mutex);
    return held;
}

static struct recording *open_recording(struct recorder *recorder,
                                        const struct queued_packet *keyframe)
{
    struct recording_start start = {keyframe->format, packet_orientation(keyframe->packet),
                                    keyframe->packet->pts};
    struct framer *framer = recorder_framer(recorder);
    if (!framer) {
        store_count_drop(recorder->store);
        return NULL;
    }
    struct recording *recording = recording_open(recorder->store, recorder->camera, framer, start);
    framer_destroy(framer);
    return recording;
}

static void write_recordings(struct recorder *recorder)
{
    struct recording *recording = NULL;
    for (struct queued_packet *held; (held = next_packet(recorder)); queued_packet_free(held)) {
        if (held->after_drop ||
            (recording && held->format && !recording_continues(recording, held->format)))
            recording_close(&recording);
        if (held->format && !recording)
            recording = open_recording(recorder, held);
        if (recording && !recording_write(recording, held->packet))
            recording_close(&recording);
    }
    recording_close(&recording);
}

/* Unlocks the mutex, and frees a recorder that has neither an owner nor a thread. */
static void release(struct recorder *recorder)
{
    bool unused = recorder->stopping && !recorder->has_thread;
    pthread_mutex_unlock(&recorder->mutex);
    if (!unused)
        return;
    packet_queue_clear(&recorder->recent);
    packet_queue_clear(&recorder->outbox);
    framer_destroy(recorder->framer);
    free(recorder);
}

static void *run(void *context)
{
    struct recorder *recorder = context;
    struct store *store = recorder->store;
    pthread_setname_np(pthread_self(), "recorder");
    pthread_mutex_lock(&recorder->mutex);
    do {
        pthread_mutex_unlock(&recorder->mutex);
        write_recordings(recorder);
        pthread_mutex_lock(&recorder->mutex);
    } while (recorder->outbox.oldest || (recorder->recording && !recorder->stopping &&
                                         clock_monotonic_s() < recorder->until_s));
    recorder->has_thread = recorder->recording = false;
    release(recorder);
    store_count_thread(store, &store->recorder_count, -1);
    return NULL;
}

/* Notes the time of a last picture, and returns a time after all that were noted. A stream's time
 * can be seconds ahead of the clock. */
static double pass_retired_video(struct store *store, double time_s)
{
    const double margin_s = 0.05; /* for the rounding of stored times */
    pthread_mutex_lock(&store->mutex);
    double latest_s = store->retired_video_s = fmax(store->retired_video_s, time_s);
    pthread_mutex_unlock(&store->mutex);
    return latest_s + margin_s;
}

struct recorder *recorder_create(struct store *store, const struct camera_settings *settings)
{
    struct framer *framer = framer_create(settings, NULL, NULL);
    struct recorder *recorder = framer ? malloc(sizeof *recorder) : NULL;
    if (!recorder) {
        framer_destroy(framer);
        return NULL;
    }
    *recorder = (struct recorder){.store = store,
                                  .framer = framer,
                                  .earliest_s = framer_hides(framer)
                                                    ? pass_retired_video(store, clock_monotonic_s())
                                                    : -INFINITY,
                                  .mutex = PTHREAD_MUTEX_INITIALIZER,
                                  .changed = PTHREAD_COND_INITIALIZER,
                                  .recent_broken = true,
                                  .held_until_s = -INFINITY,
                                  .unbroken = {INFINITY, -INFINITY},
                                  .posted_dts_us = INT64_MIN};
    snprintf(recorder->camera, sizeof recorder->camera, "%s", settings->name);
    return recorder;
}

double recorder_earliest_s(const struct recorder *recorder)
{
    return recorder->earliest_s;
}

struct framer *recorder_framer(struct recorder *recorder)
{
    pthread_mutex_lock(&recorder->mutex);
    struct framer *framer = framer_copy(recorder->framer);
    pthread_mutex_unlock(&recorder->mutex);
    return framer;
}

void recorder_follow(struct recorder *recorder, struct decoded_view view, bool lies_alike)
{
    pthread_mutex_lock(&recorder->mutex);
    framer_follow(recorder->framer, view, lies_alike);
    recorder->needs_approval = framer_hides(recorder->framer);
    recorder->view.approved_s = INFINITY;
    pthread_mutex_unlock(&recorder->mutex);
}

void recorder_approve(struct recorder *recorder, double frame_s)
{
    pthread_mutex_lock(&recorder->mutex);
    if (!may_record(recorder) && frame_s >= recorder->view.start_s) {
        recorder->view.approved_s = clock_monotonic_s();
        struct queued_packet *first = recorder->recent.oldest;
        while (first && !(first->format && time_of(first) >= recorder->view.start_s))
            first = first->next;
        packet_queue_drop_before(&recorder->recent, first);
    }
    pthread_mutex_unlock(&recorder->mutex);
}

double recorder_approved_s(struct recorder *recorder)
{
    pthread_mutex_lock(&recorder->mutex);
    double approved_s = recorder->needs_approval ? recorder->view.approved_s : -INFINITY;
    pthread_mutex_unlock(&recorder->mutex);
    return approved_s;
}

bool recorder_is_approved(struct recorder *recorder)
{
    return recorder_approved_s(recorder) < INFINITY;
}

void recorder_destroy(struct recorder *recorder)
{
    if (!recorder)
        return;
    pass_retired_video(recorder->store, recorder_unbroken(recorder).end_s);
    pthread_mutex_lock(&recorder->mutex);
    recorder->stopping = true;
    pthread_cond_signal(&recorder->changed);
    release(recorder);
}
