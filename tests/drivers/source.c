/* Reads live sources as their cameras' threads would, and writes a line of JSON for each tapped
 * packet, for each frame, and for the final status.
 *
 * usage: driver_source BACKEND {OUTPUT FRAMES WORK_S URL KEY=VALUE KEY=VALUE}...
 *
 * WORK_S is how long the analysis of each frame pretends to take. All run at once, in one process
 * because a GPU makes dozens of processes wait for each other to start. */
#include "base/clock.h"
#include "config/load.h"
#include "daemon/ingest/input/ffmpeg_log.h"
#include "daemon/ingest/live_reader.h"
#include "tests/support/devices.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SIDE = 16,
    PATIENCE_S = 45,
    JOB_ARGUMENTS = 6,
};

struct job {
    struct vision_device *device;
    FILE *out;
    long frames;
    double work_s;
    struct camera_settings settings;
    pthread_t thread;
};

static pthread_barrier_t finished;

static void print_packet(void *context, const struct tapped_packet *tapped)
{
    const AVCodecParameters *format = tapped->format ? tapped->format : &(AVCodecParameters){0};
    fprintf(context,
            "{\"packet\": {\"pts\": %" PRId64 ", \"dts\": %" PRId64 ", \"key\": %d, \"first\": %d, "
            "\"width\": %d, \"parameter_bytes\": %d}}\n",
            tapped->packet->pts, tapped->packet->dts, tapped->packet->flags & AV_PKT_FLAG_KEY,
            tapped->first, format->width, format->extradata_size);
}

static void print_frame(FILE *out, struct vision_stream *stream, const struct video_frame *frame)
{
    uint8_t planes[3][SIDE * SIDE];
    struct vision_picture small = {SIDE, SIDE, {planes[0], planes[1], planes[2]}};
    if (vision_picture_read(stream, &frame->pixels, &small) != VISION_OK)
        abort();
    double means[3] = {0};
    for (int plane = 0; plane < 3; plane++) {
        int samples = plane ? SIDE * SIDE / 4 : SIDE * SIDE;
        for (int i = 0; i < samples; i++)
            means[plane] += (double)planes[plane][i] / samples;
    }
    fprintf(out,
            "{\"frame\": {\"time\": %.6f, \"arrival\": %.6f, \"now\": %.6f, \"key\": %d, "
            "\"damaged\": %d, \"reconnected\": %d, \"size\": [%d, %d], \"on_device\": %d, "
            "\"yuv\": [%.1f, %.1f, %.1f]}}\n",
            frame->time_s, frame->arrival_s, clock_monotonic_s(), frame->keyframe, frame->damaged,
            frame->reconnected, frame->pixels.planes[0].width, frame->pixels.planes[0].height,
            frame->pixels.on_device, means[0], means[1], means[2]);
}

static void watch(struct live_reader *reader, struct vision_stream *stream, const struct job *job)
{
    double deadline_s = clock_monotonic_s() + PATIENCE_S;
    struct video_frame *held = NULL, *frame;
    for (long i = 0; i < job->frames && clock_monotonic_s() < deadline_s;) {
        if (!(frame = live_reader_next(reader, deadline_s)))
            continue;
        i++;
        print_frame(job->out, stream, frame);
        video_frame_free(held);
        held = frame;
        usleep((useconds_t)lround(job->work_s * 1e6));
    }
    video_frame_free(held);
    struct source_status status;
    source_status(reader->source, &status);
    fprintf(job->out,
            "{\"status\": {\"fps\": %.3f, \"dropped\": %" PRIu64 ", \"reconnects\": %" PRIu64
            "}}\n",
            status.fps, status.frames_dropped, status.reconnects);
}

static void *run_job(void *argument)
{
    struct job *job = argument;
    struct source_params params = {&job->settings, {print_packet, job->out}, .decoded = true};
    struct decoding_params decoding = {job->device, .choice = job->settings.decoder,
                                       .sleeps = job->settings.decode == DECODE_ON_ACTIVITY};
    struct source *source;
    struct live_reader reader;
    if (vision_stream_create(job->device, &decoding.stream) != VISION_OK ||
        !(source = source_start(&params, NULL)))
        abort();
    live_reader_init(&reader, source, decoding);
    watch(&reader, decoding.stream, job);
    /* Closing NVDEC holds up the sources that are still being watched. */
    source_stop(source);
    pthread_barrier_wait(&finished);
    decoder_front_close(&reader.front);
    source_destroy(source);
    vision_stream_destroy(decoding.stream);
    return NULL;
}

int main(int count, char **arguments)
{
    ffmpeg_log_install();
    int job_count = (count - 2) / JOB_ARGUMENTS;
    struct vision_device *device = job_count > 0 ? device_named(arguments[1]) : NULL;
    struct job *jobs = device ? calloc(job_count, sizeof *jobs) : NULL;
    if (!jobs)
        return 2;
    pthread_barrier_init(&finished, NULL, job_count);
    for (int i = 0; i < job_count; i++) {
        char **own = arguments + 2 + i * JOB_ARGUMENTS;
        struct job *job = &jobs[i];
        *job = (struct job){device, fopen(own[0], "w"), strtol(own[1], NULL, 10),
                            .work_s = strtod(own[2], NULL)};
        camera_settings_init(&job->settings);
        if (!job->out ||
            !camera_settings_set_source(&job->settings, basename(own[0]), own[3], NULL) ||
            !camera_settings_assign(&job->settings, (const char *const *)own + 4, 2, NULL))
            abort();
        pthread_create(&job->thread, NULL, run_job, job);
    }
    for (int i = 0; i < job_count; i++) {
        pthread_join(jobs[i].thread, NULL);
        fclose(jobs[i].out);
    }
    free(jobs);
    vision_device_close(device);
    return 0;
}
