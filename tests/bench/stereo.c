/* bench_stereo BACKEND WIDTH HEIGHT DISPARITIES ROUNDS filter|match
 * Reads a colour guide, then 8-bit labels to filter or two grey views to match. Prints microseconds
 * for each round, and a digest of the result. stereo.py supplies the input.
 * The filter's data is in kernel memory beforehand; a match goes from host to host. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/stereo/labels.h"
#include "tests/support/devices.h"
#include "tests/support/frames.h"
#include "tests/support/timing.h"

enum {
    /* Each filtering gets untouched labels, in more memory than a GPU's cache holds. */
    COPIES = 16,
};

static int width, height, disparities, rounds;
static clockid_t clock_id;

static double time_filter(struct arena *arena, const struct vision_frame *guide,
                          const uint8_t *labels, uint8_t *out)
{
    struct vision_stream *stream = arena->stream;
    struct vision_label_params params = vision_label_defaults(disparities);
    struct label_filter filters[COPIES];
    for (int i = 0; i < COPIES; i++) {
        filters[i] = label_filter_allocate(arena, &params, width, height, 1);
        require(arena->status);
        require(label_filter_guide(stream, &filters[i], guide, width, height));
    }
    int stride = filters[0].pass.guide.planes[0].stride;
    double took_s = 0;
    for (int round = -1; round < rounds; round++) {
        for (int i = 0; i < COPIES; i++)
            stream_copy_rows(stream, filters[i].pass.from, stride, labels, width, width, height);
        require(stream_wait(stream));
        double start_s = seconds(clock_id);
        for (int i = 0; i < COPIES; i++)
            label_filter_queue(stream, &filters[i]);
        require(stream_wait(stream));
        took_s += round < 0 ? 0 : seconds(clock_id) - start_s;
    }
    stream_copy_rows(stream, out, width, filters[0].pass.from, stride, width, height);
    require(stream_wait(stream));
    return took_s / (rounds * COPIES);
}

static double time_match(struct vision_stream *stream, const struct vision_frame *guide,
                         uint8_t *views, uint16_t *out)
{
    struct vision_stereo_params params = vision_stereo_defaults(width, height, disparities);
    struct vision_stereo *stereo;
    require(vision_stereo_create(stream, &params, &stereo));
    struct vision_frame left = frame_packed(views, width, height, 1);
    struct vision_frame right = frame_packed(views + (size_t)width * height, width, height, 1);
    struct vision_stereo_pair pair = {&left, &right, guide, width, height, VISION_STEREO_FILTERED};
    double least_s = INFINITY;
    for (int round = 0; round < rounds; round++) {
        double start_s = seconds(clock_id);
        require(vision_stereo_match(stereo, &pair, out));
        least_s = fmin(least_s, seconds(clock_id) - start_s);
    }
    vision_stereo_destroy(stereo);
    return least_s;
}

static enum vision_status bench(struct vision_stream *stream, char **words)
{
    width = atoi(words[0]), height = atoi(words[1]);
    disparities = atoi(words[2]), rounds = atoi(words[3]);
    clock_id = stream->target == TARGET_CUDA ? CLOCK_MONOTONIC : CLOCK_THREAD_CPUTIME_ID;
    bool match = strcmp(words[4], "match") == 0;
    require(size_check("the picture", width, height));
    struct arena arena = {.stream = stream};
    size_t count = (size_t)width * height;
    uint8_t *input = arena_pinned(&arena, 5 * count), *out = arena_pinned(&arena, 2 * count);
    require(arena.status);
    if (fread(input, (match ? 5 : 4) * count, 1, stdin) != 1)
        require(vision_fail(VISION_INVALID, "the input is too short"));
    struct vision_frame guide = frame_packed(input, width, height, 3);
    double took_s = match ? time_match(stream, &guide, input + 3 * count, (uint16_t *)out)
                          : time_filter(&arena, &guide, input + 3 * count, out);
    uint32_t digest = 0;
    for (size_t i = 0; i < 2 * count; i++)
        digest = digest * 31 + out[i];
    printf("%.1f %08x\n", took_s * 1e6, digest);
    arena_release(&arena);
    return VISION_OK;
}

int main(int argc, char **argv)
{
    return argc == 7 ? run_on_backend(argv[1], bench, argv + 2) : 2;
}
