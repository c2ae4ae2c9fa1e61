#include "gpu/image/pyramid.h"
#include "gpu/image/math/filters.h"
#include "gpu/runtime/cpu/words.h"

enum {
    ROW_WORDS = VISION_MAX_SIDE / 2 + 2 * WORDS,
};

/* The vertical sums of one output row, with even and odd columns apart. Column 0 is at WORDS. */
struct column_sums {
    uint16_t even[ROW_WORDS + WORDS], odd[ROW_WORDS + WORDS];
};

static uint16_t *column(struct column_sums *sums, int x)
{
    return (x & 1 ? sums->odd : sums->even) + WORDS + (x >> 1);
}

static void sum_columns(const struct plane *from, int centre_y, struct column_sums *sums)
{
    const uint8_t *rows[5];
    for (int i = 0; i < 5; i++)
        rows[i] = from->data + mirror_index(centre_y + i - 2, from->height) * from->stride;
    int width = from->width;
    for (int x = 0; x < width; x += 2 * WORDS) {
        unsigned_words a = (unsigned_words)load_words(rows[0] + x),
                       b = (unsigned_words)load_words(rows[1] + x),
                       c = (unsigned_words)load_words(rows[2] + x),
                       d = (unsigned_words)load_words(rows[3] + x),
                       e = (unsigned_words)load_words(rows[4] + x);
        /* A word is even + 256 * odd, and so is the sum of words, modulo 65536. */
        unsigned_words odd = BINOMIAL_5(a >> 8, b >> 8, c >> 8, d >> 8, e >> 8);
        unsigned_words even = BINOMIAL_5(a, b, c, d, e) - (odd << 8);
        store_words(column(sums, x), (words)even);
        store_words(column(sums, x + 1), (words)odd);
    }
    for (int beyond = 1; beyond <= 2; beyond++) {
        *column(sums, -beyond) = *column(sums, beyond);
        *column(sums, width - 1 + beyond) = *column(sums, width - 1 - beyond);
    }
}

static void halve(struct vision_stream *stream, const struct halve_args *args)
{
    (void)stream;
    _Alignas(64) struct column_sums sums;
    struct plane to = args->to;
    for (int y = 0; y < to.height; y++) {
        sum_columns(&args->from, 2 * y, &sums);
        for (int x = 0; x < to.width; x += WORDS) {
#define COLUMN(offset) (unsigned_words) load_words(column(&sums, 2 * x + (offset)))
            unsigned_words sum =
                BINOMIAL_5(COLUMN(-2), COLUMN(-1), COLUMN(0), COLUMN(1), COLUMN(2));
            store_narrowed(to.data + y * to.stride + x, (sum + 128) >> 8);
        }
    }
}

DEFINE_KERNELS(pyramid) = {.halve = halve};
