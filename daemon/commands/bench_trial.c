#include "daemon/commands/bench_trial.h"

#include "base/clock.h"
#include "daemon/allocator.h"
#include "daemon/camera/pipeline.h"
#include "daemon/ingest/decode/decoder.h"
#include "daemon/machine.h"
#include "daemon/vision_error.h"

/* A new model learns every frame, and so costs more than it will later. */
static const double WARM_VIDEO_S = 3, LONGEST_WARMING_S = 3;

enum {
    MAX_FRUITLESS_PACKETS = 100
};

struct trial_camera {
    struct vision_stream *stream;
    struct decoder *decoder;
    struct pipeline *pipeline;
    int64_t packets, frames;
};

struct worker {
    const struct bench_trial_params *params;
    pthread_t thread;
    struct trial_camera *cameras;
    struct error error;
    double max_rounds, seconds; /* of the next run */
    bool in_software;
    int width, height;
    double frames, elapsed_s, decoding_s; /* of the last run */
};

static bool open_camera(struct trial_camera *camera, const struct bench_trial_params *params,
                        struct error *error)
{
    if (!vision_ok(vision_stream_create(params->device, &camera->stream), error))
        return false;
    struct nvdec_target gpu = nvdec_target_of(params->device, camera->stream);
    struct decoder_params decoding = {.format = params->clip->file.stream->codecpar,
                                      .nvdec = params->nvdec ? gpu : (struct nvdec_target){0},
                                      .analyser = gpu.device,
                                      .threads = 1};
    return (camera->decoder = decoder_open(&decoding, error)) &&
           (camera->pipeline = pipeline_create(camera->stream, NULL, params->settings, error));
}

static void close_camera(struct trial_camera *camera)
{
    pipeline_destroy(camera->pipeline);
    decoder_close(camera->decoder);
    vision_stream_destroy(camera->stream);
}

static struct video_frame *decode(struct trial_camera *camera, const struct bench_clip *clip,
                                  struct error *error)
{
    for (int sent = 0; sent < MAX_FRUITLESS_PACKETS; sent++) {
        struct video_frame *frame;
        if (!decoder_receive(camera->decoder, NULL, &frame, error) || frame)
            return frame;
        decoder_send(camera->decoder, clip->packets[camera->packets++ % clip->count]);
    }
    error_set(error, ERROR_INVALID, "the video cannot be decoded");
    return NULL;
}

static bool step(struct worker *worker, struct trial_camera *camera)
{
    const struct bench_trial_params *params = worker->params;
    worker->decoding_s -= machine_thread_cpu_used_s();
    struct video_frame *frame = decode(camera, params->clip, &worker->error);
    worker->decoding_s += machine_thread_cpu_used_s();
    if (!frame)
        return false;
    worker->in_software |= !frame->pixels.on_device;
    frame->damaged = false; /* the jump back to the start looks like loss, which stops learning */
    struct scene_output output = {0};
    bool ok = true;
    for (int i = 0; ok && i < params->analyses_per_frame; i++) {
        frame->time_s = frame->wall_s = (double)camera->frames++ / params->clip->fps;
        ok = pipeline_process(camera->pipeline, frame, &output, &worker->error);
        worker->frames++;
    }
    worker->width = output.tracks.width;
    worker->height = output.tracks.height;
    video_frame_free(frame);
    return ok;
}

static void *work(void *context)
{
    struct worker *worker = context;
    double start_s = clock_monotonic_s();
    worker->frames = worker->decoding_s = worker->elapsed_s = 0;
    for (int round = 0; round < worker->max_rounds && worker->elapsed_s < worker->seconds;
         round++) {
        for (int i = 0; i < worker->params->cameras_per_thread; i++)
            if (!step(worker, &worker->cameras[i]))
                return NULL;
        worker->elapsed_s = clock_monotonic_s() - start_s;
    }
    return NULL;
}

static bool run_workers(struct worker *workers, int count, double max_rounds, double seconds,
                        struct error *error)
{
    int started = 0, cause = 0;
    for (; started < count; started++) {
        workers[started].max_rounds = max_rounds;
        workers[started].seconds = seconds;
        if ((cause = pthread_create(&workers[started].thread, NULL, work, &workers[started])))
            break;
    }
    bool ok =
        !cause || error_set(error, ERROR_FAILED, "cannot start a thread: %s", strerror(cause));
    for (int i = 0; i < started; i++) {
        pthread_join(workers[i].thread, NULL);
        if (workers[i].error.kind != ERROR_NONE) {
            *error = workers[i].error;
            ok = false;
        }
    }
    return ok;
}

static bool measure(const struct bench_trial_params *params, struct worker *workers,
                    struct bench_figures *out, struct error *error)
{
    double warm_rounds = WARM_VIDEO_S * params->clip->fps / params->analyses_per_frame;
    /* The first frame opens the decoder, which on NVDEC takes long. */
    if (!run_workers(workers, params->threads, 1, INFINITY, error) ||
        !run_workers(workers, params->threads, warm_rounds, LONGEST_WARMING_S, error))
        return false;
    double cpu_s = -machine_cpu_used_s(), frames = 0, decoding_s = 0;
    if (!run_workers(workers, params->threads, INFINITY, params->seconds, error))
        return false;
    cpu_s += machine_cpu_used_s();

    *out = (struct bench_figures){true, workers->width, workers->height, .frames_per_s = 0};
    for (const struct worker *worker = workers; worker < workers + params->threads; worker++) {
        out->on_nvdec &= !worker->in_software;
        out->frames_per_s += worker->frames / worker->elapsed_s;
        frames += worker->frames;
        decoding_s += worker->decoding_s;
    }
    out->cpu_s = cpu_s / frames;
    out->decoding_share = decoding_s / cpu_s;
    return true;
}

bool bench_trial_run(const struct bench_trial_params *params, struct bench_figures *out,
                     struct error *error)
{
    allocator_release_unused(); /* memory that was freed earlier would be reused without showing */
    double used_bytes = machine_memory_used_bytes();
    double free_bytes = (double)vision_device_free_bytes(params->device);
    int count = params->threads * params->cameras_per_thread;
    struct worker *workers = calloc(params->threads, sizeof *workers);
    struct trial_camera *cameras = calloc(count, sizeof *cameras);
    if (!workers || !cameras) {
        free(workers);
        free(cameras);
        return error_no_memory(error);
    }
    for (size_t i = 0; i < (size_t)params->threads; i++)
        workers[i] =
            (struct worker){.params = params, .cameras = cameras + i * params->cameras_per_thread};
    bool ok = true;
    for (int i = 0; ok && i < count; i++)
        ok = open_camera(&cameras[i], params, error);
    ok = ok && measure(params, workers, out, error);
    out->memory_bytes = fmax(machine_memory_used_bytes() - used_bytes, 0) / count;
    out->gpu_bytes = fmax(free_bytes - (double)vision_device_free_bytes(params->device), 0) / count;
    for (int i = 0; i < count; i++)
        close_camera(&cameras[i]);
    free(cameras);
    free(workers);
    return ok;
}
