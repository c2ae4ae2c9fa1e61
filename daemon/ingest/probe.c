#include "daemon/ingest/probe.h"

#include "base/clock.h"
#include "daemon/ingest/live_reader.h"
#include "daemon/ingest/record_source.h"

#include <stdio.h>
#include <unistd.h>

static const double SAMPLE_S = 1, POLL_S = 0.05, KEYFRAME_PATIENCE_S = 5;

/* Written on the source's thread. */
struct keyframe_timer {
    int64_t first_us;
    _Atomic double gap_s; /* since the first keyframe, up to the second */
    atomic_bool done;
    sem_t *video_came;
};

static void time_keyframes(void *context, const struct tapped_packet *tapped)
{
    struct keyframe_timer *timer = context;
    if (tapped->first)
        timer->first_us = tapped->packet->dts;
    if (tapped->first && timer->video_came)
        sem_post(timer->video_came);
    if (tapped->first || timer->done)
        return;
    timer->gap_s = (double)(tapped->packet->dts - timer->first_us) / 1e6;
    timer->done = tapped->format || timer->gap_s >= KEYFRAME_PATIENCE_S;
}

/* `reader` is NULL for a source that is not decoded. */
static bool watch(struct source *source, struct live_reader *reader, struct keyframe_timer *timer,
                  bool keyframes, struct source_status *status)
{
    enum camera_state was = CAMERA_CONNECTING;
    for (double since_s = 0;;) {
        if (reader)
            video_frame_free(live_reader_next(reader, clock_monotonic_s() + POLL_S));
        else
            usleep((useconds_t)(POLL_S * 1e6));
        source_status(source, status);
        if (status->error[0] && !status->still_trying)
            return false;
        if (status->state != was)
            since_s = clock_monotonic_s();
        was = status->state;
        double lasted_s = clock_monotonic_s() - since_s;
        if (status->state == CAMERA_ONLINE && lasted_s >= SAMPLE_S && status->fps > 0 &&
            (timer->done || !keyframes))
            return true;
        /* Video that has keyframes and still gives no frame is a fault, which the source names. */
        if (keyframes && status->state == CAMERA_WAITING_KEYFRAME && !status->bytes_received &&
            lasted_s >= KEYFRAME_PATIENCE_S) {
            timer->gap_s = lasted_s;
            return true;
        }
    }
}

bool probe_stream(const struct probe_params *params, struct probe_result *out, struct error *error)
{
    *out = (struct probe_result){0};
    struct keyframe_timer timer = {.video_came = params->video_came};
    struct packet_tap tap = {time_keyframes, &timer};
    struct source *source =
        params->record_url
            ? record_source_start(params->settings, tap, error)
            : source_start(&(struct source_params){params->settings, tap, .decoded = true}, error);
    if (!source)
        return false;
    struct live_reader reader;
    struct source_status status;
    if (!params->record_url)
        live_reader_init(&reader, source, (struct decoding_params){0});
    bool works =
        watch(source, params->record_url ? NULL : &reader, &timer, params->keyframes, &status);
    if (!params->record_url)
        decoder_front_close(&reader.front);
    source_destroy(source);
    *out = (struct probe_result){
        status.decoding.codec,
        status.decoding.width,
        status.decoding.height,
        status.fps,
        .keyframe_s = params->keyframes ? timer.gap_s : 0,
        .login_refused = status.state == CAMERA_AUTH_FAILED,
    };
    return works || error_set(error, ERROR_UNAVAILABLE, "%s", status.error);
}

const char *probe_describe(const struct probe_result *result, char text[static PROBE_TEXT_SIZE])
{
    if (result->codec)
        snprintf(text, PROBE_TEXT_SIZE, "%s, %dx%d, %.1f fps", result->codec, result->width,
                 result->height, result->fps);
    else
        snprintf(text, PROBE_TEXT_SIZE, "video arrives, but no keyframe yet");
    return text;
}
