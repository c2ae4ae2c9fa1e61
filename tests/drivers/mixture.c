/* driver_mixture BACKEND WIDTH HEIGHT CHANNELS FRAMES_LEARNED
 * Reads packed 8-bit frames and writes the classic mixture model's masks. The model is frozen
 * after FRAMES_LEARNED frames. Exits with 77 if this machine lacks the back end. */
#include <stdio.h>
#include <stdlib.h>

#include "gpu/motion/mixture.h"
#include "tests/support/devices.h"
#include "tests/support/frames.h"

static enum vision_status filter(struct vision_stream *stream, char **words)
{
    int width = atoi(words[0]), height = atoi(words[1]), channels = atoi(words[2]);
    uint32_t frames_learned = atoi(words[3]);
    struct arena arena = {.stream = stream};
    struct mixture model = mixture_allocate(&arena, width, height, channels, 5);
    struct planar_image image = image_allocate(&arena, width, height, model.channels, 0);
    struct bit_mask mask = bit_mask_allocate(&arena, width, height);
    size_t count = (size_t)width * height;
    uint8_t *pixels = arena_pinned(&arena, count * channels), *out = arena_pinned(&arena, count);
    enum vision_status status = arena.status;
    for (uint32_t i = 0; status == VISION_OK && fread(pixels, count * channels, 1, stdin); i++) {
        struct vision_frame frame = frame_packed(pixels, width, height, channels);
        struct mixture_params params = mixture_classic(channels, i);
        params.rate = i < frames_learned ? params.rate : 0;
        status = image_import(stream, &frame, &image, true);
        mixture_update(stream, &model, &image, &params, &mask);
        status = status ? status : bit_mask_read(stream, &mask, out);
        fwrite(out, count, 1, stdout);
        fflush(stdout);
    }
    arena_release(&arena);
    return status;
}

int main(int argc, char **argv)
{
    return argc == 6 ? run_on_backend(argv[1], filter, argv + 2) : 2;
}
