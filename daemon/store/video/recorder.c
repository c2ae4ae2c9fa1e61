#include "daemon/store/video/recorder.h"

#include "base/clock.h"
#include "daemon/ingest/input/packet_queue.h"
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
/* A recording is finished when its camera has sent nothing for this long. */
static const double SILENCE_S = 10;
/* Packets are gathered for this long, because waking a thread costs more than writing one. */
static const double GATHER_S = 0.25;

struct recorder {
    struct store *store;
    char camera[NAME_SIZE];

    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t changed;
    bool enabled, recording, stopping;
    bool gathering; /* a new packet need not wake the thread */
    bool broken;    /* a packet was left out, so the next that is kept must be a keyframe */
    double pre_roll_s, until_s;
    struct packet_queue pre_roll; /* starts at a keyframe; empty while recording */
    struct packet_queue outbox;
};

static struct queued_packet *copy_packet(const struct tapped_packet *tapped)
{
    struct queued_packet *held = queued_packet_copy(&(struct queued_packet){
        .packet = (AVPacket *)tapped->packet, .format = (AVCodecParameters *)tapped->format});
    /* A reference would pin the demuxer's buffer, which can be larger than the bound allows for. */
    if (!held || av_packet_make_writable(held->packet) < 0) {
        queued_packet_free(held);
        return NULL;
    }
    av_packet_free_side_data(held->packet);
    return held;
}

static bool is_overfull(const struct packet_queue *queue)
{
    return queue->bytes + queue->packets * BOOKKEEPING_BYTES > BUFFER_BYTES;
}

/* Drops whole GOPs: those that end before `from_s`, and those beyond the bound. */
static void trim(struct packet_queue *list, double from_s)
{
    while (list->oldest) {
        const struct queued_packet *last = list->oldest;
        while (last->next && !last->next->format)
            last = last->next;
        struct queued_packet *next = last->next;
        /* The GOP on screen at `from_s` is needed even if its last picture came earlier. */
        const AVPacket *end = next && !next->after_drop ? next->packet : last->packet;
        if (!is_overfull(list) && (!next || (double)end->pts * 1e-6 > from_s))
            return;
        packet_queue_drop_before(list, next);
    }
}

static bool keep(struct recorder *recorder, const struct tapped_packet *tapped)
{
    double time_s = (double)tapped->packet->pts * 1e-6;
    if (tapped->format && recorder->recording && time_s > recorder->until_s) {
        recorder->recording = false;
        recorder->broken = true;
        pthread_cond_signal(&recorder->changed);
    }
    if (!recorder->enabled || (recorder->broken && !tapped->format))
        return false;
    if (recorder->recording && is_overfull(&recorder->outbox)) {
        store_count_drop(recorder->store);
        return false;
    }
    struct queued_packet *held = copy_packet(tapped);
    if (!held)
        return false;
    held->after_drop = tapped->first || recorder->broken;
    if (recorder->recording) {
        packet_queue_append(&recorder->outbox, held);
        if (!recorder->gathering)
            pthread_cond_signal(&recorder->changed);
        return true;
    }
    packet_queue_append(&recorder->pre_roll, held);
    if (tapped->format || is_overfull(&recorder->pre_roll))
        trim(&recorder->pre_roll, time_s - recorder->pre_roll_s - BACKDATING_S);
    return recorder->pre_roll.oldest != NULL;
}

void recorder_receive(void *context, const struct tapped_packet *tapped)
{
    struct recorder *recorder = context;
    pthread_mutex_lock(&recorder->mutex);
    recorder->broken = !keep(recorder, tapped);
    pthread_mutex_unlock(&recorder->mutex);
}

void recorder_want(struct recorder *recorder, double from_s, double until_s)
{
    pthread_mutex_lock(&recorder->mutex);
    recorder->until_s = fmax(recorder->until_s, until_s);
    if (!recorder->recording) {
        recorder->recording = true;
        trim(&recorder->pre_roll, from_s);
        for (struct queued_packet *held; (held = packet_queue_pop(&recorder->pre_roll));)
            packet_queue_append(&recorder->outbox, held);
        pthread_cond_signal(&recorder->changed);
    }
    pthread_mutex_unlock(&recorder->mutex);
}

void recorder_configure(struct recorder *recorder, bool enabled, double pre_roll_s)
{
    pthread_mutex_lock(&recorder->mutex);
    recorder->enabled = enabled;
    recorder->pre_roll_s = pre_roll_s;
    if (!enabled) {
        recorder->broken = true;
        packet_queue_clear(&recorder->pre_roll);
    }
    pthread_mutex_unlock(&recorder->mutex);
}

/* The next packet to write, or NULL when no more video is wanted or the camera is silent. */
static struct queued_packet *next_packet(struct recorder *recorder, bool file_is_open,
                                         bool *stopping)
{
    double now_s = clock_monotonic_s(), deadline_s = now_s + SILENCE_S;
    pthread_mutex_lock(&recorder->mutex);
    if (file_is_open && recorder->recording && !recorder->outbox.oldest && !recorder->stopping) {
        recorder->gathering = true;
        clock_wait_until(&recorder->changed, &recorder->mutex, now_s + GATHER_S);
        recorder->gathering = false;
    }
    while (!recorder->outbox.oldest && !recorder->stopping) {
        if (!file_is_open)
            pthread_cond_wait(&recorder->changed, &recorder->mutex);
        else if (!recorder->recording ||
                 !clock_wait_until(&recorder->changed, &recorder->mutex, deadline_s))
            break;
    }
    struct queued_packet *held = packet_queue_pop(&recorder->outbox);
    *stopping = recorder->stopping;
    pthread_mutex_unlock(&recorder->mutex);
    return held;
}

static void *run(void *context)
{
    struct recorder *recorder = context;
    struct store *store = recorder->store;
    pthread_setname_np(pthread_self(), "recorder");
    struct recording *recording = NULL;
    for (bool stopping = false;;) {
        struct queued_packet *held = next_packet(recorder, recording != NULL, &stopping);
        if (!held || held->after_drop ||
            (recording && held->format && !recording_continues(recording, held->format)))
            recording_close(&recording);
        if (!held && stopping)
            break;
        if (held && held->format && !recording)
            recording = recording_open(store, recorder->camera, held->format, held->packet->pts);
        if (held && recording && !recording_write(recording, held->packet))
            recording_close(&recording);
        queued_packet_free(held);
    }
    packet_queue_clear(&recorder->pre_roll);
    free(recorder);
    store_count_thread(store, &store->recorder_count, -1);
    return NULL;
}

struct recorder *recorder_start(struct store *store, const char *camera)
{
    struct recorder *recorder = malloc(sizeof *recorder);
    if (!recorder)
        return NULL;
    *recorder = (struct recorder){.store = store,
                                  .mutex = PTHREAD_MUTEX_INITIALIZER,
                                  .changed = PTHREAD_COND_INITIALIZER,
                                  .broken = true};
    snprintf(recorder->camera, sizeof recorder->camera, "%s", camera);
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, recorder) != 0) {
        free(recorder);
        return NULL;
    }
    pthread_detach(thread);
    store_count_thread(store, &store->recorder_count, 1);
    return recorder;
}

void recorder_stop(struct recorder *recorder)
{
    pthread_mutex_lock(&recorder->mutex);
    recorder->stopping = true;
    pthread_cond_signal(&recorder->changed);
    pthread_mutex_unlock(&recorder->mutex);
}
