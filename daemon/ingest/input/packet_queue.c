#include "daemon/ingest/input/packet_queue.h"

#include <stdlib.h>

static const double LATE_S = 0.5;
/* The long windows are for a camera that loses in one short window what it gained in the last. */
static const double BRIEF_WINDOW_S = 1, BRIEF_SPEED = 1.05;
static const double LASTING_WINDOW_S = 20, LASTING_SPEED = 1.005;
enum {
    SLOW_WINDOWS = 2 /* one may be a hiccup */
};

struct queued_packet *queued_packet_copy(const struct queued_packet *model)
{
    struct queued_packet *item = malloc(sizeof *item);
    if (!item)
        return NULL;
    *item = *model;
    item->next = NULL;
    item->packet = av_packet_clone(model->packet);
    item->format = model->format ? avcodec_parameters_alloc() : NULL;
    if (item->packet && (!model->format || (item->format && avcodec_parameters_copy(
                                                                item->format, model->format) >= 0)))
        return item;
    queued_packet_free(item);
    return NULL;
}

void queued_packet_free(struct queued_packet *item)
{
    if (!item)
        return;
    av_packet_free(&item->packet);
    avcodec_parameters_free(&item->format);
    free(item);
}

struct queued_packet *packet_queue_pop(struct packet_queue *queue)
{
    struct queued_packet *item = queue->oldest;
    if (!item)
        return NULL;
    queue->oldest = item->next;
    item->next = NULL;
    if (!queue->oldest)
        queue->newest = NULL;
    queue->packets--;
    queue->bytes -= item->packet->size;
    return item;
}

void packet_queue_drop_before(struct packet_queue *queue, struct queued_packet *keyframe)
{
    if (queue->oldest == keyframe)
        return;
    while (queue->oldest && queue->oldest != keyframe) {
        queued_packet_free(packet_queue_pop(queue));
        queue->dropped++;
    }
    if (keyframe)
        keyframe->after_drop = true;
    else
        queue->needs_keyframe = true;
}

void packet_queue_append(struct packet_queue *queue, struct queued_packet *item)
{
    *(queue->newest ? &queue->newest->next : &queue->oldest) = item;
    queue->newest = item;
    queue->packets++;
    queue->bytes += item->packet->size;
}

void packet_queue_push(struct packet_queue *queue, struct queued_packet *item)
{
    while (queue->oldest && (queue->packets >= PACKET_QUEUE_MAX_PACKETS ||
                             queue->bytes + item->packet->size > PACKET_QUEUE_MAX_BYTES)) {
        struct queued_packet *keyframe = queue->oldest->next;
        while (keyframe && !keyframe->format)
            keyframe = keyframe->next;
        packet_queue_drop_before(queue, keyframe);
    }
    if (queue->needs_keyframe && !item->format) {
        queued_packet_free(item);
        queue->dropped++;
        return;
    }
    item->after_drop = queue->needs_keyframe;
    queue->needs_keyframe = false;
    packet_queue_append(queue, item);
}

void packet_queue_skip(struct packet_queue *queue)
{
    struct queued_packet *keyframe = queue->oldest;
    for (struct queued_packet *item = queue->oldest; item; item = item->next)
        if (item->format)
            keyframe = item;
    packet_queue_drop_before(queue, keyframe);
}

void packet_queue_clear(struct packet_queue *queue)
{
    packet_queue_drop_before(queue, NULL);
}

static bool has_stalled(struct headway *headway, double window_s, double least_speed, double now_s,
                        double stream_s)
{
    double elapsed_s = now_s - headway->since_s;
    if (!headway->watching || elapsed_s >= window_s) {
        bool slow =
            headway->watching && stream_s - headway->since_stream_s < least_speed * elapsed_s;
        *headway = (struct headway){true, now_s, stream_s, slow ? headway->slow_windows + 1 : 0};
    }
    return headway->slow_windows >= SLOW_WINDOWS;
}

bool backlog_is_behind(struct backlog *backlog, double now_s, double arrival_s, double stream_s)
{
    if (backlog->behind)
        return true;
    if (now_s - arrival_s < LATE_S)
        *backlog = (struct backlog){0};
    else
        backlog->behind =
            has_stalled(&backlog->brief, BRIEF_WINDOW_S, BRIEF_SPEED, now_s, stream_s) ||
            has_stalled(&backlog->lasting, LASTING_WINDOW_S, LASTING_SPEED, now_s, stream_s);
    return backlog->behind;
}
