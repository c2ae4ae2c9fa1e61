/* bench_kernels BACKEND WIDTH HEIGHT CAMERAS [STAGE...] < NV12_FRAMES
 * Prints microseconds per frame for each stage, over frames 201 to 300: wall time on a GPU, CPU
 * time otherwise. Frames are in kernel memory beforehand, and each camera has its own stream and
 * runs one frame ahead of the one before, up to 64. As in the daemon, kernels are replayed as
 * graphs. kernels.py supplies the frames. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "config/settings.h"
#include "gpu/image/components.h"
#include "gpu/motion/cells.h"
#include "gpu/motion/mixture.h"
#include "tests/support/devices.h"
#include "tests/support/frames.h"
#include "tests/support/timing.h"

enum {
    WARM_FRAMES = 200,
    TIMED_FRAMES = 100,
    FRAMES = WARM_FRAMES + TIMED_FRAMES,
    MAX_CAMERAS = 1024,
    LEADS = 64,
};

static int width, height, camera_count;
static struct camera_settings defaults;
static struct vision_frame footage[FRAMES + LEADS];
static struct planar_image imported[TIMED_FRAMES + LEADS]; /* the timed part of the footage */

static struct camera {
    int lead; /* in frames */
    struct arena arena;
    struct planar_image frame, smaller;
    struct mixture model;
    struct bit_mask mask;
    struct blob_map blobs;
    struct cells_args cells;
    struct vision_motion *motion;
    int first_frame, end_frame; /* for its thread */
} cameras[MAX_CAMERAS];

static void step_import(struct camera *camera, int n)
{
    require(image_import(camera->arena.stream, &footage[n + camera->lead], &camera->frame, false));
}

static void step_shrink(struct camera *camera, int n)
{
    require(
        image_import(camera->arena.stream, &footage[n + camera->lead], &camera->smaller, false));
}

static void step_mixture(struct camera *camera, int n)
{
    if (n < WARM_FRAMES)
        step_import(camera, n);
    struct mixture_params params = mixture_classic(camera->model.channels, n);
    mixture_update(camera->arena.stream, &camera->model,
                   n < WARM_FRAMES ? &camera->frame : &imported[n - WARM_FRAMES + camera->lead],
                   &params, &camera->mask);
}

/* These two work on the mask that the mixture model leaves after the warm frames. */
static void step_components(struct camera *camera, int n)
{
    if (n < WARM_FRAMES)
        step_mixture(camera, n);
    blob_map_update(camera->arena.stream, &camera->blobs, 4);
}

static void step_cells(struct camera *camera, int n)
{
    if (n < WARM_FRAMES)
        step_mixture(camera, n);
    else
        camera->cells.frame = imported[n - WARM_FRAMES + camera->lead];
    KERNELS(camera->arena.stream, cells)->measure(camera->arena.stream, &camera->cells);
}

static void *run_pipeline(void *context)
{
    struct camera *camera = context;
    struct vision_motion_params params = {.elapsed_s = 0.1F,
                                          .memory_s = (float)defaults.memory_s,
                                          .sensitivity = (float)defaults.sensitivity};
    struct vision_motion_result result;
    for (int n = camera->first_frame; n < camera->end_frame; n++)
        require(vision_motion_update(camera->motion, &footage[n + camera->lead], &params, &result));
    return NULL;
}

static const struct stage {
    const char *name;
    int channels;
    void (*step)(struct camera *camera, int n); /* NULL: the pipeline, on a thread per camera */
} stages[] = {
    {"import", 3, step_import},
    {"import-shrink", 3, step_shrink},
    {"mixture-colour", 3, step_mixture},
    {"mixture-grey", 1, step_mixture},
    {"components", 3, step_components},
    {"cells", 3, step_cells},
    {"pipeline", 3, NULL},
};

static void run_frames(const struct stage *stage, int first, int end)
{
    pthread_t threads[MAX_CAMERAS] = {0};
    int count = camera_count;
    for (int i = 0; !stage->step && i < count; i++) {
        cameras[i].first_frame = first, cameras[i].end_frame = end;
        if (pthread_create(&threads[i], NULL, run_pipeline, &cameras[i]) != 0)
            require(vision_fail(VISION_NO_MEMORY, "cannot start a thread"));
    }
    for (int n = first; stage->step && n < end; n++)
        for (int i = 0; i < count; i++) {
            stream_batch(cameras[i].arena.stream);
            stage->step(&cameras[i], n);
            stream_send(cameras[i].arena.stream);
        }
    for (int i = 0; i < count; i++) {
        if (!stage->step)
            pthread_join(threads[i], NULL);
        require(stream_wait(cameras[i].arena.stream));
    }
}

static void camera_open(struct camera *camera, struct vision_device *device,
                        const struct stage *stage)
{
    *camera = (struct camera){.lead = (int)(camera - cameras) % LEADS};
    struct arena *arena = &camera->arena;
    require(vision_stream_create(device, &arena->stream));
    if (!stage->step) {
        struct vision_motion_shape shape = {width, height, stage->channels, defaults.modes};
        require(vision_motion_create(arena->stream, &shape, &camera->motion));
        return;
    }
    camera->model = mixture_allocate(arena, width, height, stage->channels, 5);
    camera->frame = image_allocate(arena, width, height, stage->channels, 1);
    camera->smaller = image_allocate(arena, width * 2 / 3, height * 2 / 3, stage->channels, 1);
    camera->mask = bit_mask_allocate(arena, width, height);
    camera->blobs =
        blob_map_allocate(arena, &camera->mask, arena_device(arena, sizeof(struct blob_list)));
    struct vision_cells shape = cells_shape(width, height);
    size_t count = (size_t)shape.width * shape.height;
    camera->cells =
        (struct cells_args){camera->frame, camera->mask, shape.width,
                            shape.height,  shape.side,   arena_device(arena, 4 * count)};
    require(arena->status);
}

static void time_stage(struct vision_stream *stream, const struct stage *stage)
{
    double free_bytes = (double)vision_device_free_bytes(stream->device);
    for (int i = 0; i < camera_count; i++)
        camera_open(&cameras[i], stream->device, stage);
    run_frames(stage, 0, WARM_FRAMES);
    double cpu_s = -seconds(CLOCK_PROCESS_CPUTIME_ID), wall_s = -seconds(CLOCK_MONOTONIC);
    run_frames(stage, WARM_FRAMES, FRAMES);
    cpu_s += seconds(CLOCK_PROCESS_CPUTIME_ID), wall_s += seconds(CLOCK_MONOTONIC);
    double used_bytes = free_bytes - (double)vision_device_free_bytes(stream->device);
    double camera_mb = used_bytes / 1e6 / camera_count;
    double per_frame = 1e6 / (TIMED_FRAMES * camera_count);
    if (stream->target == TARGET_CUDA)
        printf("%-15s %9.1f us, with %.1f us of host CPU and %.0f MB a camera\n", stage->name,
               wall_s * per_frame, cpu_s * per_frame, camera_mb);
    else
        printf("%-15s %9.1f us\n", stage->name, cpu_s * per_frame);
    for (int i = 0; i < camera_count; i++) {
        vision_motion_destroy(cameras[i].motion);
        arena_release(&cameras[i].arena);
        vision_stream_destroy(cameras[i].arena.stream);
    }
}

static void load_footage(struct arena *arena)
{
    size_t bytes = frame_420_bytes(width, height);
    uint8_t *host = arena_pinned(arena, bytes);
    for (int n = 0; n < FRAMES + MIN(camera_count, LEADS) - 1; n++) {
        uint8_t *device = arena_device(arena, bytes);
        require(arena->status);
        if (fread(host, bytes, 1, stdin) != 1)
            require(vision_fail(VISION_INVALID, "the input ends after %d frames", n));
        stream_copy(arena->stream, device, host, bytes);
        footage[n] = frame_420(device, width, height, true);
        footage[n].on_device = arena->stream->target == TARGET_CUDA;
        footage[n].limited_range = true;
        if (n >= WARM_FRAMES) {
            imported[n - WARM_FRAMES] = image_allocate(arena, width, height, 3, 1);
            require(arena->status);
            require(image_import(arena->stream, &footage[n], &imported[n - WARM_FRAMES], false));
        }
        require(stream_wait(arena->stream));
    }
}

static enum vision_status bench(struct vision_stream *stream, char **words)
{
    width = atoi(words[0]), height = atoi(words[1]), camera_count = atoi(words[2]);
    require(size_check("the picture", width, height));
    if (camera_count < 1 || camera_count > MAX_CAMERAS)
        return vision_fail(VISION_INVALID, "CAMERAS must be from 1 to %d", MAX_CAMERAS);
    camera_settings_init(&defaults);
    struct arena arena = {.stream = stream};
    load_footage(&arena);
    for (size_t i = 0; i < sizeof stages / sizeof *stages; i++) {
        if (!words[3])
            time_stage(stream, &stages[i]);
        for (char **name = words + 3; *name; name++)
            if (strcmp(*name, stages[i].name) == 0)
                time_stage(stream, &stages[i]);
    }
    arena_release(&arena);
    return VISION_OK;
}

int main(int argc, char **argv)
{
    return argc >= 5 ? run_on_backend(argv[1], bench, argv + 2) : 2;
}
