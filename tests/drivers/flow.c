/* driver_flow BACKEND WIDTH HEIGHT farneback|lk [NAME VALUE]...
 * Reads two grey frames and, if more follows, an initial field. Writes the field, then as a double
 * the CPU seconds that it took. A NAME is a member of struct vision_flow_params, or `repeats`. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/runtime/backend.h"
#include "tests/support/devices.h"
#include "tests/support/frames.h"
#include "tests/support/timing.h"

static double setting(char **words, const char *name, double otherwise)
{
    for (; words[0] && words[1]; words += 2)
        if (strcmp(words[0], name) == 0)
            return atof(words[1]);
    return otherwise;
}

static enum vision_status measure(struct vision_stream *stream, char **words)
{
    int width = atoi(words[0]), height = atoi(words[1]);
    struct vision_flow_params params =
        vision_flow_defaults(strcmp(words[2], "lk") == 0 ? VISION_FLOW_LK : VISION_FLOW_FARNEBACK);
#define SET(name) params.name = setting(words + 3, #name, params.name)
    SET(levels), SET(pyramid_scale), SET(fast_pyramid), SET(window), SET(gaussian_window);
    SET(iterations), SET(damping), SET(radius), SET(sigma);
    struct vision_flow *flow;
    require(vision_flow_create(stream, width, height, &params, &flow));
    struct arena arena = {.stream = stream};
    size_t count = (size_t)width * height;
    uint8_t *pixels = arena_pinned(&arena, 2 * count);
    struct vision_vector *initial = arena_pinned(&arena, count * sizeof *initial);
    struct vision_vector *field = arena_pinned(&arena, count * sizeof *field);
    require(arena.status);
    if (fread(pixels, count, 2, stdin) != 2)
        require(vision_fail(VISION_INVALID, "two frames are needed"));
    if (fread(initial, sizeof *initial, count, stdin) != count)
        initial = NULL;

    double least_s = INFINITY;
    for (int left = (int)setting(words + 3, "repeats", 1); left > 0; left--) {
        double start_s = seconds(CLOCK_THREAD_CPUTIME_ID);
        for (int i = 0; i < 2; i++) {
            struct vision_frame frame = frame_packed(pixels + i * count, width, height, 1);
            require(vision_flow_push(flow, &frame));
        }
        require(vision_flow_compute(flow, initial));
        require(vision_flow_read(flow, field));
        least_s = fmin(least_s, seconds(CLOCK_THREAD_CPUTIME_ID) - start_s);
    }
    fwrite(field, sizeof *field, count, stdout);
    fwrite(&least_s, sizeof least_s, 1, stdout);
    vision_flow_destroy(flow);
    arena_release(&arena);
    return VISION_OK;
}

int main(int argc, char **argv)
{
    return argc >= 5 ? run_on_backend(argv[1], measure, argv + 2) : 2;
}
