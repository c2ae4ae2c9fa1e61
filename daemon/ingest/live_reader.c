#include "daemon/ingest/live_reader.h"

#include "base/clock.h"
#include "daemon/ingest/input/ffmpeg_log.h"
#include "daemon/log.h"

#include <libavutil/avstring.h>

#include <math.h>

static const double CATCH_UP_S = 0.2; /* the longest that decoding runs on without any analysis */

static const double DECODER_WAIT_S = 0.1; /* at a time, as nothing else ends that wait */
static const double SHARING_SHOWN_S = 5;

void live_reader_init(struct live_reader *reader, struct source *source,
                      struct decoding_params decoding)
{
    *reader = (struct live_reader){.source = source};
    decoder_front_init(&reader->front, &decoding);
}

/* Nothing is dropped for a delay that sleep caused, or for a bearable wait for a decoder. */
static double excused_delay_s(const struct live_reader *reader)
{
    if (reader->front.policy.asleep || reader->front.policy.overdue > 0)
        return INFINITY;
    bool waited = clock_monotonic_s() < reader->waited_until_s;
    return waited && !reader->was_behind ? SLEEP_MAX_INTERVAL_S : 0;
}

/* With a deadline of 0 it takes only what is there, and leaves a sleeping camera alone. */
static struct video_frame *decode_next(struct live_reader *reader, double deadline_s)
{
    struct decoder_front *front = &reader->front;
    while (deadline_s || !front->policy.asleep) {
        struct error error;
        struct video_frame *frame;
        double wait_until_s = fmin(deadline_s, clock_monotonic_s() + DECODER_WAIT_S);
        if (!decoder_front_receive(front, wait_until_s, &frame, &error)) {
            source_reject(reader->source, front->rejected_connection, &error);
            continue;
        }
        if (decoder_front_is_starved(front) && source_has_keyframe(reader->source)) {
            decoder_front_skip(front);
            continue;
        }
        if (frame || front->waiting)
            return frame;
        struct queued_packet *item;
        uint64_t connection = front->ended ? 0 : front->policy.connection;
        if (!source_take(reader->source, connection, deadline_s, &item))
            break;
        if (item && item->after_drop)
            reader->sharing_until_s = clock_monotonic_s() + SHARING_SHOWN_S;
        if (item)
            decoder_front_send(front, item);
        else
            decoder_front_end(front);
    }
    return NULL;
}

static struct video_frame *decode_newest(struct live_reader *reader, struct video_frame *frame)
{
    double until_s = clock_monotonic_s() + CATCH_UP_S;
    struct video_frame *newer;
    while (clock_monotonic_s() < until_s && (newer = decode_next(reader, 0))) {
        /* A stream may signal its turn with one frame only, and privacy areas depend on it. */
        if (!newer->reconnected && orientation_is_upright(newer->shape.orientation))
            newer->shape.orientation = frame->shape.orientation;
        newer->reconnected |= frame->reconnected;
        video_frame_free(frame);
        frame = newer;
        reader->front.lost++;
    }
    return frame;
}

static void note_frame(struct live_reader *reader, const struct video_frame *frame)
{
    struct decoding_status *status = &reader->status;
    status->width = frame->pixels.planes[0].width;
    status->height = frame->pixels.planes[0].height;
    status->codec = avcodec_get_name(reader->front.format->codec_id);
    status->decoder = frame->pixels.on_device ? "nvdec" : "software";
    av_strlcpy(status->decoder_note, reader->front.supply.note, sizeof status->decoder_note);
    status->frames_damaged += frame->damaged;
}

static void note_sleep(struct live_reader *reader)
{
    const struct sleep_policy *policy = &reader->front.policy;
    double now_s = clock_monotonic_s();
    if (reader->front.waiting || reader->was_behind)
        reader->sharing_until_s = now_s + SHARING_SHOWN_S;
    enum wakefulness state = policy->asleep                    ? WAKEFULNESS_ASLEEP
                             : now_s < reader->sharing_until_s ? WAKEFULNESS_SHARING
                             : policy->overdue > 0             ? WAKEFULNESS_CATCHING_UP
                                                               : WAKEFULNESS_AWAKE;
    reader->status.sleep =
        (struct sleep_status){state, sleep_reason(policy), policy->wakes, policy->skipped};

    reader->source->unhurried = policy->asleep;

    const char *obstacle = sleep_obstacle(policy);
    if (obstacle && obstacle != reader->logged_obstacle) {
        log_warning("%s: stays awake: %s", reader->source->name, obstacle);
        reader->logged_obstacle = obstacle;
    }
}

struct video_frame *live_reader_next(struct live_reader *reader, double deadline_s)
{
    struct source *source = reader->source;
    const struct decoder_front *front = &reader->front;
    ffmpeg_log_set_camera(source->name, &source->address);
    reader->was_behind = source_drop_backlog(source, excused_delay_s(reader));
    struct video_frame *frame = decode_next(reader, fmax(deadline_s, 1e-9));
    if (frame && reader->was_behind)
        frame = decode_newest(reader, frame);
    if (front->waiting)
        reader->waited_until_s = clock_monotonic_s() + SHARING_SHOWN_S;
    if (frame) {
        frame->wall_s = frame->time_s + (clock_wall_s() - clock_monotonic_s());
        note_frame(reader, frame);
    }
    if (front->supply.params.sleeps)
        note_sleep(reader);
    reader->status.frames_lost = front->lost;
    source_note_decoding(source, &reader->status, frame ? front->connection : 0);
    ffmpeg_log_set_camera(NULL, NULL);
    return frame;
}
