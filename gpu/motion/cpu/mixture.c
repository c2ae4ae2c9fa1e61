#include "gpu/motion/cpu/mixture.h"

/* Returns those of the `missed` pixels of a word that are foreground. */
LANE_FN uint32_t update_misses(const struct mixture_update_args *args, int channels, int capacity,
                               uint32_t missed, int left, int y)
{
    uint32_t foreground = 0;
    for (int bit = 0; bit < 32; bit += LANES) {
        lane_mask lanes = lane_from_bits(missed >> bit);
        if (!lane_any(lanes))
            continue;
        struct sample sample = load_sample(args, channels, left + bit, y);
        foreground |= lane_bits(update_all(args, &sample, lanes, channels, capacity, left + bit, y))
                      << bit;
    }
    return foreground;
}

/* A row's misses come after its matches, by when their other modes have reached the cache.
 * `args` is a copy, so that the compiler knows no store changes it. */
LANE_FN void update_rows(struct mixture_update_args args, int channels, int capacity)
{
    for (int y = 0; y < args.model.height; y++) {
        uint32_t *words = args.foreground.words + y * args.foreground.stride_words;
        for (int left = 0; left < args.model.width; left += 32) {
            /* A row's fields are streams too short for the hardware prefetcher. */
            UNROLLED
            for (int field = 0; field < channels + 2; field++)
                __builtin_prefetch(leading_field(&args.model, channels, field, left, y + 1), 1);
            uint32_t held = held_bits(&args, left, y), missed = 0;
            for (int bit = 0; bit < 32; bit += LANES)
                missed |=
                    update_vector(&args, channels, load_sample(&args, channels, left + bit, y),
                                  held >> bit, left + bit, y)
                    << bit;
            words[left / 32] = missed;
        }
        for (int word = 0; word * 32 < args.model.width; word++)
            if (words[word])
                words[word] = update_misses(&args, channels, capacity, words[word], word * 32, y);
    }
}

static void update(struct vision_stream *stream, const struct mixture_update_args *args)
{
    (void)stream;
#define UPDATE(channels, capacity) update_rows(*args, channels, capacity)
    WITH_MODEL_SHAPE(&args->model, UPDATE);
}

static void background(struct vision_stream *stream, const struct mixture_background_args *args)
{
    (void)stream;
    for (int y = 0; y < args->model.height; y++)
        for (int x = 0; x < args->model.width; x += LANES)
            if (args->model.channels == 1)
                draw_background(args, 1, x, y);
            else
                draw_background(args, 3, x, y);
}

DEFINE_KERNELS(mixture) = {.update = update, .background = background};
