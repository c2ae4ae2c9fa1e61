#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/motion/mixture.h"
#include "tests/support/backends.h"
#include "tests/support/frames.h"

enum {
    WIDTH = 75,
    HEIGHT = 17,
    PIXELS = WIDTH * HEIGHT
};

/* The model as the paper gives it, in double precision. */
struct gaussian {
    double weight, mean[3], variance;
};

struct reference {
    struct gaussian modes[MIXTURE_MAX_MODES];
    int used;
};

static double squared_distance(const struct gaussian *mode, const double *value)
{
    double sum = 0;
    for (int c = 0; c < 3; c++)
        sum += (value[c] - mode->mean[c]) * (value[c] - mode->mean[c]);
    return sum;
}

static int reference_learn(struct reference *model, int k, const double *value,
                           const struct mixture_params *params)
{
    struct gaussian mode = model->modes[k];
    mode.variance += params->rate * (squared_distance(&mode, value) - mode.variance);
    mode.variance = fmax(mode.variance, params->min_variance);
    mode.weight += params->rate * (1 - mode.weight);
    for (int c = 0; c < 3; c++)
        mode.mean[c] += params->rate * (value[c] - mode.mean[c]);
    for (; k > 0 && mode.weight / sqrt(mode.variance) >
                        model->modes[k - 1].weight / sqrt(model->modes[k - 1].variance);
         k--)
        model->modes[k] = model->modes[k - 1];
    model->modes[k] = mode;
    return k;
}

static bool reference_update(struct reference *model, int modes, const double *value,
                             const struct mixture_params *params)
{
    int k = 0, used = model->used;
    while (k < used && squared_distance(&model->modes[k], value) >=
                           params->threshold * model->modes[k].variance)
        k++;
    bool matched = k < used;
    if (matched && params->rate > 0) {
        k = reference_learn(model, k, value, params);
    } else if (params->rate > 0) {
        model->used += used < modes;
        model->modes[model->used - 1] = (struct gaussian){
            params->initial_weight, {value[0], value[1], value[2]}, params->initial_variance};
    }
    double total = 0, ahead = 0;
    for (int i = 0; i < model->used; i++)
        total += model->modes[i].weight;
    for (int i = 0; i < model->used; i++) {
        model->modes[i].weight /= total;
        ahead += i < k ? model->modes[i].weight : 0;
    }
    return matched ? ahead > params->background_ratio : used > 0;
}

static double reference_background(const struct reference *model, int channel)
{
    double total = 0, sum = 0;
    for (const struct gaussian *mode = model->modes; total <= 0.7; mode++) {
        total += mode->weight;
        sum += mode->weight * mode->mean[channel];
    }
    return sum / total;
}

struct rig {
    struct arena arena;
    struct mixture model;
    struct planar_image frame, drawn;
    struct bit_mask foreground;
    uint8_t mask[PIXELS], background[3][PIXELS];
};

static void rig_open(struct rig *rig, struct vision_stream *stream, int channels, int modes,
                     int shift)
{
    *rig = (struct rig){.arena.stream = stream};
    rig->model = mixture_allocate(&rig->arena, WIDTH, HEIGHT, channels, modes);
    rig->frame = image_allocate(&rig->arena, WIDTH, HEIGHT, channels, shift);
    rig->drawn = image_allocate(&rig->arena, WIDTH, HEIGHT, channels, 0);
    rig->foreground = bit_mask_allocate(&rig->arena, WIDTH, HEIGHT);
    assert_int_equal(rig->arena.status, VISION_OK);
}

static void rig_step(struct rig *rig, const struct vision_frame *frame,
                     const struct mixture_params *params)
{
    struct vision_stream *stream = rig->arena.stream;
    assert_int_equal(image_import(stream, frame, &rig->frame, true), VISION_OK);
    mixture_update(stream, &rig->model, &rig->frame, params, &rig->foreground);
    assert_int_equal(bit_mask_read(stream, &rig->foreground, rig->mask), VISION_OK);
}

static void rig_draw(struct rig *rig)
{
    mixture_background(rig->arena.stream, &rig->model, 0.7F, &rig->drawn);
    for (int c = 0; c < rig->model.channels; c++)
        stream_copy_rows(rig->arena.stream, rig->background[c], WIDTH, rig->drawn.planes[c].data,
                         rig->drawn.planes[c].stride, WIDTH, HEIGHT);
    assert_int_equal(stream_wait(rig->arena.stream), VISION_OK);
}

/* Samples with a little noise that jump, some never and some often, among a few levels. */
static void draw_flicker(uint8_t *samples, uint64_t *random)
{
    for (int i = 0; i < 3 * PIXELS; i++) {
        bool jumps = (int)(random_next(random) % 40) < i / 48 % 24;
        int level = (i * 7 + (jumps ? (int)(random_next(random) % 5) * 51 : 0)) % 256;
        samples[i] = fmin(fmax(level + random_between(random, -9, 9), 0), 255);
    }
}

static void check_shape(struct vision_stream *stream, struct vision_stream *baseline, int channels,
                        int modes)
{
    static struct reference references[PIXELS];
    static struct rig rig, twin;
    static uint8_t samples[3 * PIXELS];
    int shift = channels == 3 && modes % 2, frames = 50, wrong = 0, moving = 0, off_colour = 0;
    memset(references, 0, sizeof references);
    rig_open(&rig, stream, channels, modes, shift);
    rig_open(&twin, baseline, channels, modes, shift);
    struct vision_frame frame = shift ? frame_420(samples, WIDTH, HEIGHT, true)
                                      : frame_packed(samples, WIDTH, HEIGHT, channels);
    uint64_t random = modes;
    for (int n = 0; n < frames; n++) {
        draw_flicker(samples, &random);
        struct mixture_params params = mixture_classic(channels, n);
        params.rate = n % 7 == 6 ? 0 : params.rate;
        params.min_variance /= 9, params.initial_variance /= 9;
        rig_step(&rig, &frame, &params);
        rig_step(&twin, &frame, &params);
        assert_memory_equal(rig.mask, twin.mask, PIXELS);
        for (int i = 0; i < PIXELS; i++) {
            double value[3] = {0};
            for (int c = 0; c < channels; c++) {
                const struct vision_plane *plane = &frame.planes[c];
                int x = i % WIDTH >> (c && shift), y = i / WIDTH >> (c && shift);
                value[c] = plane->data[y * plane->stride_bytes + x * plane->step_bytes];
            }
            bool expected = reference_update(&references[i], modes, value, &params);
            moving += expected;
            wrong += rig.mask[i] != (expected ? 255 : 0);
        }
    }
    rig_draw(&rig), rig_draw(&twin);
    assert_memory_equal(rig.background, twin.background, sizeof rig.background);
    for (int c = 0; c < channels; c++)
        for (int i = 0; i < PIXELS; i++)
            off_colour +=
                fabs(rig.background[c][i] - reference_background(&references[i], c)) > 0.6;
    /* Rounding decides a few ties differently, and such a pixel then goes its own way. */
    assert_true(moving > frames * PIXELS / 20);
    assert_in_range(wrong, 0, moving / 200);
    assert_in_range(off_colour, 0, channels * PIXELS / 100);
    arena_release(&rig.arena), arena_release(&twin.arena);
}

static void matches_the_reference_and_the_baseline(void **state)
{
    static const int modes[] = {1, 2, 3, 4, 5, 8};
    struct vision_stream *stream = backend_stream(state), *baseline = baseline_stream();
    for (int i = 0; i < 12; i++)
        check_shape(stream, baseline, i % 2 ? 3 : 1, modes[i / 2]);
}

static void show_level(struct rig *rig, int level, float rate, uint32_t frame_number)
{
    static uint8_t pixels[PIXELS];
    memset(pixels, level, sizeof pixels);
    struct vision_frame frame = frame_packed(pixels, WIDTH, HEIGHT, 1);
    struct mixture_params params = mixture_classic(1, frame_number);
    params.rate = rate;
    rig_step(rig, &frame, &params);
}

static void a_frozen_model_classifies_and_does_not_change(void **state)
{
    static struct rig rig;
    rig_open(&rig, backend_stream(state), 1, 5, 0);
    show_level(&rig, 100, 1, 0);
    for (int n = 1; n < 100; n++) {
        show_level(&rig, n % 2 ? 130 : 250, 0, n);
        assert_int_equal(rig.mask[PIXELS - 1], n % 2 ? 0 : 255);
    }
    rig_draw(&rig);
    assert_int_equal(rig.background[0][PIXELS - 1], 100);
    mixture_clear(rig.arena.stream, &rig.model);
    show_level(&rig, 250, 0.01F, 100);
    rig_draw(&rig);
    assert_int_equal(rig.mask[0], 0);
    assert_int_equal(rig.background[0][0], 250);
    arena_release(&rig.arena);
}

static void held_pixels_neither_learn_nor_show(void **state)
{
    static struct rig rig;
    static uint8_t pixels[PIXELS], held[PIXELS];
    rig_open(&rig, backend_stream(state), 1, 3, 0);
    show_level(&rig, 100, 1, 0);
    for (int i = 0; i < PIXELS; i++) {
        pixels[i] = i % 2 ? 120 : 250;
        held[i] = i % 3 == 0;
    }
    struct bit_mask mask = bit_mask_allocate(&rig.arena, WIDTH, HEIGHT);
    assert_int_equal(bit_mask_write(rig.arena.stream, &mask, held), VISION_OK);
    struct vision_frame frame = frame_packed(pixels, WIDTH, HEIGHT, 1);
    struct mixture_params params = mixture_classic(1, 1);
    params.held = mask.words;
    for (int n = 0; n < 2; n++) {
        rig_step(&rig, &frame, &params);
        for (int i = 0; n == 0 && i < PIXELS; i++)
            assert_int_equal(rig.mask[i], held[i] || i % 2 ? 0 : 255);
    }
    rig_draw(&rig);
    for (int i = 0; i < PIXELS; i++)
        assert_int_equal(rig.background[0][i] == 100, held[i]);
    arena_release(&rig.arena);
}

/* An hour's memory at 25 frames a second moves the mean by a sixth of its last bit per frame. */
static void the_slowest_rate_still_adapts(void **state)
{
    static struct rig rig;
    float rate = 1.0F / (3600 * 25);
    rig_open(&rig, backend_stream(state), 1, 3, 0);
    show_level(&rig, 100, 1, 0);
    show_level(&rig, 160, rate, 1);
    for (struct mixture_params params = {.frame = 2}; params.frame <= 4500;) {
        params = mixture_classic(1, params.frame + 1);
        params.rate = rate;
        mixture_update(rig.arena.stream, &rig.model, &rig.frame, &params, &rig.foreground);
    }
    rig_draw(&rig);
    assert_float_equal(rig.background[0][0], 160 - 60 * exp(-4500.0 * rate), 0.5);
    arena_release(&rig.arena);
}

static void further_modes_take_memory_only_once_used(void **state)
{
    static struct rig rig;
    rig_open(&rig, backend_stream(state), 1, 3, 0);
    const uint32_t *in_use = rig.model.blocks;
    uint32_t one_mode = DIVIDE_UP(WIDTH, MODE_BLOCK_PIXELS) * HEIGHT;
    const struct {
        int level;
        uint32_t further_modes;
    } steps[] = {{10, 0}, {12, 0}, {130, 1}, {10, 1}, {250, 2}};
    for (size_t i = 0; i < sizeof steps / sizeof steps[0]; i++) {
        show_level(&rig, steps[i].level, 0.01F, i);
        assert_int_equal(*in_use, steps[i].further_modes * one_mode);
    }
    mixture_clear(rig.arena.stream, &rig.model);
    assert_int_equal(*in_use, 0);
    arena_release(&rig.arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_BACKEND(matches_the_reference_and_the_baseline),
        ON_EVERY_BACKEND(a_frozen_model_classifies_and_does_not_change),
        ON_EVERY_BACKEND(held_pixels_neither_learn_nor_show),
        ON_EVERY_BACKEND(the_slowest_rate_still_adapts),
        ON_BACKEND(further_modes_take_memory_only_once_used, "baseline"),
        ON_BACKEND(further_modes_take_memory_only_once_used, "avx512"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
