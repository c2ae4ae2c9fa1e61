#include "daemon/store/video/recorder.h"

#include "base/clock.h"
#include "daemon/store/video/recording.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* For the pre-roll, and again for the packets that wait for the disk. Two minutes at 4 Mbit/s. */
static const size_t BUFFER_BYTES = 64 << 20;
/* An event is dated back to when its object appeared, so more than the pre-roll is held. */
static const double BACKDATING_S = 5;
/* A recording is finished when its camera has sent nothing for this long. */
static const double SILENCE_S = 10;
/* Packets are gathered for this long, because waking a thread costs more than writing one. */
static const double GATHER_S = 0.25;

struct held_packet {
    struct held_packet *next;
    AVPacket *packet;
    AVCodecParameters *format; /* of a keyframe */
    bool after_gap;
};

struct packet_list {
    struct held_packet *first, *last;
    size_t bytes;
};

struct recorder {
    struct store *store;
    char camera[NAME_SIZE];

    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t changed;
    bool enabled, recording, stopping;
    bool gathering; /* a new packet need not wake the thread */
    bool broken;    /* a packet was left out, so the next that is kept must be a keyframe */
    double pre_roll_s, until_s;
    struct packet_list pre_roll; /* starts at a keyframe; empty while recording */
    struct packet_list outbox;
};

static void held_free(struct held_packet *held)
{
    if (!held)
        return;
    av_packet_free(&held->packet);
    avcodec_parameters_free(&held->format);
    free(held);
}

/* A reference would pin the demuxer's buffer, which can be larger than the bound accounts for. */
static AVPacket *copy_packet(const AVPacket *packet)
{
    AVPacket *copy = av_packet_alloc();
    if (!copy || av_new_packet(copy, packet->size) < 0) {
        av_packet_free(&copy);
        return NULL;
    }
    memcpy(copy->data, packet->data, packet->size);
    copy->pts = packet->pts;
    copy->dts = packet->dts;
    copy->flags = packet->flags;
    return copy;
}

static struct held_packet *held_copy(const struct tapped_packet *tapped)
{
    struct held_packet *held = calloc(1, sizeof *held);
    if (held && (held->packet = copy_packet(tapped->packet)) &&
        (!tapped->format || ((held->format = avcodec_parameters_alloc()) &&
                             avcodec_parameters_copy(held->format, tapped->format) >= 0)))
        return held;
    held_free(held);
    return NULL;
}

static size_t held_bytes(const struct held_packet *held)
{
    return (size_t)held->packet->size + 512; /* with the bookkeeping around it */
}

static void list_push(struct packet_list *list, struct held_packet *held)
{
    held->next = NULL;
    *(list->first ? &list->last->next : &list->first) = held;
    list->last = held;
    list->bytes += held_bytes(held);
}

static struct held_packet *list_pop(struct packet_list *list)
{
    struct held_packet *held = list->first;
    if (held) {
        list->first = held->next;
        list->bytes -= held_bytes(held);
    }
    return held;
}

/* Drops whole groups of pictures: those that end before `from_s`, and those beyond the bound. */
static void trim(struct packet_list *list, double from_s)
{
    while (list->first) {
        const struct held_packet *last = list->first;
        while (last->next && !last->next->format)
            last = last->next;
        const struct held_packet *next = last->next;
        /* The group on screen at `from_s` is needed even if its last picture came earlier. */
        const AVPacket *end = next && !next->after_gap ? next->packet : last->packet;
        if (list->bytes <= BUFFER_BYTES && (!next || (double)end->pts * 1e-6 > from_s))
            return;
        while (list->first != next)
            held_free(list_pop(list));
        if (list->first)
            list->first->after_gap = true;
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
    if (recorder->recording && recorder->outbox.bytes > BUFFER_BYTES) {
        store_count_drop(recorder->store);
        return false;
    }
    struct held_packet *held = held_copy(tapped);
    if (!held)
        return false;
    held->after_gap = tapped->first || recorder->broken;
    if (recorder->recording) {
        list_push(&recorder->outbox, held);
        if (!recorder->gathering)
            pthread_cond_signal(&recorder->changed);
        return true;
    }
    list_push(&recorder->pre_roll, held);
    if (tapped->format || recorder->pre_roll.bytes > BUFFER_BYTES)
        trim(&recorder->pre_roll, time_s - recorder->pre_roll_s - BACKDATING_S);
    return recorder->pre_roll.first != NULL;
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
        for (struct held_packet *held; (held = list_pop(&recorder->pre_roll));)
            list_push(&recorder->outbox, held);
        pthread_cond_signal(&recorder->changed);
    }
    pthread_mutex_unlock(&recorder->mutex);
}

static void drop_pre_roll(struct recorder *recorder)
{
    while (recorder->pre_roll.first)
        held_free(list_pop(&recorder->pre_roll));
}

void recorder_configure(struct recorder *recorder, bool enabled, double pre_roll_s)
{
    pthread_mutex_lock(&recorder->mutex);
    recorder->enabled = enabled;
    recorder->pre_roll_s = pre_roll_s;
    if (!enabled) {
        recorder->broken = true;
        drop_pre_roll(recorder);
    }
    pthread_mutex_unlock(&recorder->mutex);
}

/* The next packet to write, or NULL when the recording is over or the camera silent. */
static struct held_packet *next_packet(struct recorder *recorder, bool recording_is_open,
                                       bool *stopping)
{
    double now_s = clock_monotonic_s(), deadline_s = now_s + SILENCE_S;
    pthread_mutex_lock(&recorder->mutex);
    if (recording_is_open && recorder->recording && !recorder->outbox.first &&
        !recorder->stopping) {
        recorder->gathering = true;
        clock_wait_until(&recorder->changed, &recorder->mutex, now_s + GATHER_S);
        recorder->gathering = false;
    }
    while (!recorder->outbox.first && !recorder->stopping) {
        if (!recording_is_open)
            pthread_cond_wait(&recorder->changed, &recorder->mutex);
        else if (!recorder->recording ||
                 !clock_wait_until(&recorder->changed, &recorder->mutex, deadline_s))
            break;
    }
    struct held_packet *held = list_pop(&recorder->outbox);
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
        struct held_packet *held = next_packet(recorder, recording != NULL, &stopping);
        if (!held || held->after_gap ||
            (recording && held->format && !recording_continues(recording, held->format)))
            recording_close(&recording);
        if (!held && stopping)
            break;
        if (held && held->format && !recording)
            recording = recording_open(store, recorder->camera, held->format, held->packet->pts);
        if (held && recording && !recording_write(recording, held->packet))
            recording_close(&recording);
        held_free(held);
    }
    drop_pre_roll(recorder);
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
