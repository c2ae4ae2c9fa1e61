#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/stereo/labels.h"
#include "tests/support/backends.h"
#include "tests/support/frames.h"

/* Host memory in tight rows. */
struct host_labels {
    void *data;
    int width, height;
    int bits; /* 8 or 16 */
};

/* Filters in place. `guide` is grey or colour, and has the labels' size. */
static enum vision_status filter_labels(struct vision_stream *stream,
                                        const struct vision_label_params *params,
                                        const struct vision_frame *guide,
                                        const struct host_labels *labels)
{
    int width = labels->width, height = labels->height, label_bytes = labels->bits / 8;
    if (labels->bits != 8 && labels->bits != 16)
        return vision_fail(VISION_INVALID, "labels have 8 or 16 bits, not %d", labels->bits);
    if (guide->planes[0].width != width || guide->planes[0].height != height)
        return vision_fail(VISION_INVALID, "the labels are %dx%d and the guide is %dx%d", width,
                           height, guide->planes[0].width, guide->planes[0].height);
    struct arena arena = {.stream = stream, .status = frame_check(guide)};
    struct label_filter filter = label_filter_allocate(&arena, params, width, height, label_bytes);
    enum vision_status status = arena.status;
    if (status == VISION_OK)
        status = label_filter_guide(stream, &filter, guide, width, height);
    if (status == VISION_OK) {
        size_t row = (size_t)width * label_bytes;
        size_t stride = (size_t)filter.pass.guide.planes[0].stride * label_bytes;
        stream_copy_rows(stream, filter.pass.from, stride, labels->data, row, row, height);
        label_filter_queue(stream, &filter);
        stream_copy_rows(stream, labels->data, row, filter.pass.from, stride, row, height);
        status = stream_wait(stream);
    }
    arena_release(&arena);
    return status;
}

enum {
    MOST_PIXELS = 150 * 70,
};

struct sample {
    int width, height, channels;
    struct vision_label_params params;
    uint8_t guide[3 * MOST_PIXELS];
    int labels[MOST_PIXELS];
};

static bool inside(const struct sample *sample, int x, int y)
{
    return x >= 0 && y >= 0 && x < sample->width && y < sample->height;
}

static double cost_of(const struct sample *sample, int x, int y, int label)
{
    const struct vision_label_params *params = &sample->params;
    int radius = params->radius, width = sample->width, channels = sample->channels;
    double cost = 0;
    for (int v = y - radius; v <= y + radius; v++)
        for (int u = x - radius; u <= x + radius; u++) {
            if (!inside(sample, u, v))
                continue;
            double colour = 0;
            for (int c = 0; c < channels; c++)
                colour = fmax(colour, abs(sample->guide[(v * width + u) * channels + c] -
                                          sample->guide[(y * width + x) * channels + c]));
            cost += fmin(abs(sample->labels[v * width + u] - label),
                         params->cap_share * params->range) *
                    exp(-colour * colour / (2 * params->colour_sigma * params->colour_sigma) -
                        hypot(u - x, v - y) / (params->falloff_radii * (radius + 1)));
        }
    return cost;
}

static int choose(const struct sample *sample, int x, int y)
{
    static const int sides[4][2] = {{0, -1}, {-1, 0}, {0, 1}, {1, 0}};
    int own = sample->labels[y * sample->width + x], others[4], best = own;
    bool edge = false;
    for (int i = 0; i < 4; i++) {
        int u = x + sides[i][0], v = y + sides[i][1];
        others[i] = inside(sample, u, v) ? sample->labels[v * sample->width + u] : own;
        edge |= abs(others[i] - own) >= sample->params.edge_share * sample->params.range;
    }
    double least = edge ? cost_of(sample, x, y, own) : 0;
    for (int i = 0; edge && i < 4; i++) {
        double cost = others[i] == own ? least : cost_of(sample, x, y, others[i]);
        best = cost < least ? others[i] : best;
        least = fmin(cost, least);
    }
    return best;
}

/* The filter from its description, in double precision. Returns how often a label changed. */
static int filter_slowly(struct sample *sample)
{
    static int next[MOST_PIXELS];
    int changes = 0;
    for (int pass = 0; pass < 2 * sample->params.iterations; pass++) {
        for (int i = 0; i < sample->width * sample->height; i++) {
            int x = i % sample->width, y = i / sample->width;
            next[i] = (x + y) % 2 == pass % 2 ? choose(sample, x, y) : sample->labels[i];
            changes += next[i] != sample->labels[i];
        }
        memcpy(sample->labels, next, sizeof next);
    }
    return changes;
}

/* Noisy patches of labels, over patches of colour that lie a little aside. */
static void paint(struct sample *sample)
{
    uint64_t random = sample->width;
    int range = sample->params.range;
    for (int i = 0; i < sample->width * sample->height; i++) {
        int x = i % sample->width, y = i / sample->width;
        uint64_t patch = x / 13 + 100 * (y / 11), tint = (x + 2) / 13 + 100 * ((y + 1) / 11);
        uint32_t label = random_next(&patch) % range + random_next(&random) % (range / 16);
        sample->labels[i] =
            (int)((random_next(&random) % 40 ? label : random_next(&random)) % range);
        for (int c = 0; c < sample->channels; c++)
            sample->guide[i * sample->channels + c] =
                random_next(&tint) % 236 + random_next(&random) % 20;
    }
}

static void check_sample(struct vision_stream *stream, struct sample *sample, int bits)
{
    static uint8_t narrow[MOST_PIXELS];
    static uint16_t wide[MOST_PIXELS];
    int count = sample->width * sample->height;
    paint(sample);
    for (int i = 0; i < count; i++)
        narrow[i] = wide[i] = sample->labels[i];
    struct vision_frame guide =
        frame_packed(sample->guide, sample->width, sample->height, sample->channels);
    struct host_labels labels = {bits == 8 ? (void *)narrow : wide, sample->width, sample->height,
                                 bits};
    assert_int_equal(filter_labels(stream, &sample->params, &guide, &labels), VISION_OK);
    assert_true(filter_slowly(sample) > count / 100);
    for (int i = 0; i < count; i++)
        assert_int_equal(bits == 8 ? narrow[i] : wide[i], sample->labels[i]);
}

static void equals_the_slow_reference(void **state)
{
    static struct sample sample;
    struct vision_stream *stream = backend_stream(state);
    for (int kind = 0; kind < 4; kind++) {
        int bits = kind / 2 ? 16 : 8, range = 1 << bits;
        const struct {
            int width, height;
            struct vision_label_params params;
        } cases[] = {
            {150, 70, vision_label_defaults(range)},
            {64, 33, {range - 6, 1, 3, 0.04, 0.5, 25, 0.5}},
            {35, 9, {range, VISION_LABELS_MAX_RADIUS, 1, 0.2, 0.1, 6, 3}},
        };
        for (int i = 0; i < 3; i++) {
            sample.width = cases[i].width;
            sample.height = cases[i].height;
            sample.params = cases[i].params;
            sample.channels = kind % 2 ? 3 : 1;
            check_sample(stream, &sample, bits);
        }
    }
}

static void a_step_of_exactly_the_threshold_is_an_edge(void **state)
{
    struct vision_stream *stream = backend_stream(state);
    struct vision_label_params params = vision_label_defaults(30);
    uint8_t flat[9] = {0}, row[9] = {0, 0, 3, 0, 0, 0, 2, 0, 0};
    struct vision_frame guide = frame_packed(flat, 9, 1, 1);
    assert_int_equal(filter_labels(stream, &params, &guide, &(struct host_labels){row, 9, 1, 8}),
                     VISION_OK);
    assert_memory_equal(row, ((uint8_t[9]){[6] = 2}), 9);
}

static void bad_arguments_are_named(void **state)
{
    struct vision_stream *stream = backend_stream(state);
    uint8_t pixels[16] = {0};
    struct vision_frame guide = frame_packed(pixels, 4, 4, 1);
    const struct {
        struct vision_label_params params;
        struct host_labels labels;
        const char *message;
    } cases[] = {
        {vision_label_defaults(8), {pixels, 4, 4, 12}, "8 or 16 bits"},
        {vision_label_defaults(8), {pixels, 2, 4, 8}, "2x4 and the guide is 4x4"},
        {vision_label_defaults(0), {pixels, 4, 4, 8}, "range is 0"},
        {{8, 17, 1, 0.1, 0.2, 10, 1}, {pixels, 4, 4, 8}, "radius is 17"},
        {{8, 3, 1, 0.1, 0.2, NAN, 1}, {pixels, 4, 4, 8}, "colour sigma"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_int_equal(filter_labels(stream, &cases[i].params, &guide, &cases[i].labels),
                         VISION_INVALID);
        assert_non_null(strstr(vision_error(), cases[i].message));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ON_EVERY_BACKEND(equals_the_slow_reference),
        ON_EVERY_BACKEND(a_step_of_exactly_the_threshold_is_an_edge),
        ON_BACKEND(bad_arguments_are_named, "baseline"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
