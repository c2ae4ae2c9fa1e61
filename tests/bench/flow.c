/* bench_flow BACKEND WIDTH HEIGHT CAMERAS sparse-lk|farneback|dense-lk LEVELS ITERATIONS ROUNDS
 * Reads grey frames, each followed by 1,000 tracks, and prints wall microseconds per frame. Frames
 * and tracks are in kernel memory beforehand. Each camera has a stream, one thread feeds them all,
 * and they play the frames forward and back. flow.py supplies the input. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/flow/flow.h"
#include "gpu/points/lk.h"
#include "tests/support/devices.h"
#include "tests/support/timing.h"

enum {
    POINTS = 1000,
    MAX_FRAMES = 64,
    MAX_CAMERAS = 64,
    WARM_ROUNDS = 3,
};

static struct footage {
    struct planar_image image;
    struct lk_track *tracks;
} footage[MAX_FRAMES];

static struct camera {
    struct arena arena;
    struct footage footage[MAX_FRAMES]; /* its own, so that cameras share no cache lines */
    struct lk_args lk;
    struct vision_flow *flow;
} cameras[MAX_CAMERAS];

static int width, height, frame_count;

static struct footage footage_allocate(struct arena *arena)
{
    struct footage made = {image_allocate(arena, width, height, 1, 0),
                           arena_device(arena, POINTS * sizeof *made.tracks)};
    require(arena->status);
    return made;
}

static void read_footage(struct arena *arena)
{
    size_t bytes = (size_t)width * height, track_bytes = POINTS * sizeof(struct lk_track);
    uint8_t *host = arena_pinned(arena, bytes + track_bytes);
    require(arena->status);
    while (frame_count < MAX_FRAMES && fread(host, bytes + track_bytes, 1, stdin) == 1) {
        struct footage made = footage[frame_count++] = footage_allocate(arena);
        stream_copy_rows(arena->stream, made.image.planes[0].data, made.image.planes[0].stride,
                         host, width, width, height);
        stream_copy(arena->stream, made.tracks, host + bytes, track_bytes);
        require(stream_wait(arena->stream));
    }
    if (frame_count < 2)
        require(vision_fail(VISION_INVALID, "two frames are needed"));
}

static void camera_open(struct camera *camera, struct vision_device *device, char **words)
{
    struct arena *arena = &camera->arena;
    require(vision_stream_create(device, &arena->stream));
    for (int i = 0; i < frame_count; i++) {
        struct footage own = camera->footage[i] = footage_allocate(arena);
        stream_copy(arena->stream, own.image.planes[0].data, footage[i].image.planes[0].data,
                    (size_t)own.image.planes[0].stride * height);
        stream_copy(arena->stream, own.tracks, footage[i].tracks, POINTS * sizeof *own.tracks);
    }
    int levels = atoi(words[1]), iterations = atoi(words[2]);
    if (strcmp(words[0], "sparse-lk") == 0) {
        struct lk_args *lk = &camera->lk;
        *lk = (struct lk_args){.params = LK_DEFAULTS, .count = POINTS};
        lk->earlier = pyramid_allocate(arena, width, height, 1, levels, lk->params.window);
        lk->later = pyramid_allocate(arena, width, height, 1, levels, lk->params.window);
        lk->params.levels = lk->later.level_count;
        lk->params.max_steps = iterations;
        require(arena->status);
        return;
    }
    bool lk = strcmp(words[0], "dense-lk") == 0;
    struct vision_flow_params params =
        vision_flow_defaults(lk ? VISION_FLOW_LK : VISION_FLOW_FARNEBACK);
    params.levels = levels;
    params.iterations = iterations;
    require(vision_flow_create(arena->stream, width, height, &params, &camera->flow));
}

static const struct footage *frame_at(const struct camera *camera, int round)
{
    int period = 2 * (frame_count - 1), phase = (round + (int)(camera - cameras)) % period;
    return &camera->footage[phase < frame_count ? phase : period - phase];
}

static void camera_step(struct camera *camera, int round)
{
    struct vision_stream *stream = camera->arena.stream;
    const struct planar_image *image = &frame_at(camera, round)->image;
    if (camera->flow) {
        struct vision_frame frame = image_as_frame(stream, image);
        require(flow_queue_frame(camera->flow, &frame));
        if (round > 0)
            require(vision_flow_compute(camera->flow, NULL));
        return;
    }
    struct lk_args *lk = &camera->lk;
    struct pyramid next = lk->earlier;
    next.levels[0][0] = image->planes[0];
    lk->earlier = lk->later;
    lk->later = next;
    stream_batch(stream);
    pyramid_build(stream, &lk->later, lk->params.levels);
    if (round > 0) {
        lk->tracks = frame_at(camera, round - 1)->tracks;
        KERNELS(stream, lk)->follow(stream, lk);
    }
    stream_send(stream);
}

static void play(int camera_count, int first_round, int rounds)
{
    for (int round = first_round; round < first_round + rounds; round++)
        for (int i = 0; i < camera_count; i++)
            camera_step(cameras + i, round);
    for (int i = 0; i < camera_count; i++)
        require(stream_wait(cameras[i].arena.stream));
}

static enum vision_status bench(struct vision_stream *stream, char **words)
{
    width = atoi(words[0]), height = atoi(words[1]);
    int camera_count = atoi(words[2]), rounds = atoi(words[6]);
    require(size_check("the picture", width, height));
    if (camera_count < 1 || camera_count > MAX_CAMERAS || rounds < 1)
        return vision_fail(VISION_INVALID, "there must be 1 to %d cameras, and rounds",
                           MAX_CAMERAS);
    struct arena arena = {.stream = stream};
    read_footage(&arena);
    for (int i = 0; i < camera_count; i++)
        camera_open(cameras + i, stream->device, words + 3);
    play(camera_count, 0, WARM_ROUNDS);
    double start_s = seconds(CLOCK_MONOTONIC);
    play(camera_count, WARM_ROUNDS, rounds);
    printf("%.1f\n", (seconds(CLOCK_MONOTONIC) - start_s) * 1e6 / (rounds * camera_count));
    for (int i = 0; i < camera_count; i++) {
        vision_flow_destroy(cameras[i].flow);
        arena_release(&cameras[i].arena);
        vision_stream_destroy(cameras[i].arena.stream);
    }
    arena_release(&arena);
    return VISION_OK;
}

int main(int argc, char **argv)
{
    return argc == 9 ? run_on_backend(argv[1], bench, argv + 2) : 2;
}
