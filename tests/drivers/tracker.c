/* driver_tracker BACKEND WIDTH HEIGHT CHANNELS POINTS USE_GUESS
 * Reads a packed 8-bit frame; then, again and again, POINTS tracks (struct lk_track) and the
 * next frame. Writes the followed tracks, then the CPU seconds they took as a double. */
#include <stdio.h>
#include <stdlib.h>

#include "gpu/runtime/backend.h"
#include "tests/support/devices.h"
#include "tests/support/frames.h"
#include "tests/support/sparse_lk.h"
#include "tests/support/timing.h"

static enum vision_status follow(struct vision_stream *stream, char **words)
{
    struct sparse_lk_shape shape = {atoi(words[0]), atoi(words[1]), atoi(words[2]), atoi(words[3])};
    struct lk_params params = LK_DEFAULTS;
    params.use_guess = atoi(words[4]);
    struct sparse_lk *tracker;
    require(sparse_lk_create(stream, &shape, &tracker));
    struct arena arena = {.stream = stream};
    size_t bytes = (size_t)shape.width * shape.height * shape.channels, count = 0;
    uint8_t *pixels = arena_pinned(&arena, bytes);
    struct lk_track *tracks = arena_pinned(&arena, shape.max_points * sizeof *tracks);
    require(arena.status);
    struct vision_frame frame = frame_packed(pixels, shape.width, shape.height, shape.channels);
    while (fread(pixels, bytes, 1, stdin) == 1) {
        double took_s = -seconds(CLOCK_THREAD_CPUTIME_ID);
        require(sparse_lk_update(tracker, &frame, &params, tracks, (int)count));
        took_s += seconds(CLOCK_THREAD_CPUTIME_ID);
        fwrite(tracks, sizeof *tracks, count, stdout);
        fwrite(&took_s, sizeof took_s, count > 0, stdout);
        count = fread(tracks, sizeof *tracks, shape.max_points, stdin);
    }
    sparse_lk_destroy(tracker);
    arena_release(&arena);
    return VISION_OK;
}

int main(int argc, char **argv)
{
    return argc == 7 ? run_on_backend(argv[1], follow, argv + 2) : 2;
}
