/* The peer that runs a network on frame after frame: the model on whole frames, at the size that it
 * was exported for. Prints how many it ran, and their CPU time in seconds.
 *
 * usage: driver_detector MODEL VIDEO FRAMES_PER_SECOND */
#include "daemon/classify/model.h"
#include "daemon/ingest/file_reader.h"
#include "daemon/ingest/input/ffmpeg_log.h"
#include "daemon/machine.h"
#include "daemon/vision_error.h"

#include <stdio.h>
#include <stdlib.h>

struct totals {
    int frames;
    double cpu_s;
};

static bool detect(const struct model *model, struct vision_stream *stream,
                   const struct video_frame *frame, struct totals *totals, struct error *error)
{
    struct crop crop;
    struct look_answer answer;
    if (!crop_read(&(struct crop_source){stream, frame->pixels, 1}, (struct box){0, 0, 1, 1},
                   model->shape, &crop, error))
        return false;
    double start_s = machine_thread_cpu_used_s();
    bool ok = model_look(model, &crop, &answer, error);
    totals->cpu_s += machine_thread_cpu_used_s() - start_s;
    totals->frames++;
    crop_free(&crop);
    return ok;
}

int main(int count, char **arguments)
{
    ffmpeg_log_install();
    static struct file_reader reader;
    static struct model model;
    static struct vision_device *device;
    static struct vision_stream *stream;
    struct error error = {.message = "bad usage"};
    struct totals totals = {0};
    struct video_frame *frame;
    bool ok = count == 4 && model_open(&model, arguments[1], PROVIDER_CPU, 0, &error) &&
              vision_ok(vision_device_open(&(struct vision_device_params){0}, &device), &error) &&
              vision_ok(vision_stream_create(device, &stream), &error) &&
              file_reader_open(&reader, arguments[2], (struct decoding_params){0}, &error);
    while (ok && (ok = file_reader_next(&reader, &frame, &error)) && frame) {
        if (frame->time_s * strtod(arguments[3], NULL) >= totals.frames)
            ok = detect(&model, stream, frame, &totals, &error);
        video_frame_free(frame);
    }
    file_reader_close(&reader);
    model_close(&model);
    if (ok)
        printf("%d %.3f\n", totals.frames, totals.cpu_s);
    else
        fprintf(stderr, "%s\n", error.message);
    return !ok;
}
