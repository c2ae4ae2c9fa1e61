#include "daemon/scene/tracking/matching.h"
#include "tests/support/unit.h"

enum {
    MOST = 6
};

static float best_by_trying(const float *gains, int rows, int columns, unsigned taken)
{
    if (rows == 0)
        return 0;
    float best = best_by_trying(gains + columns, rows - 1, columns, taken);
    for (int c = 0; c < columns; c++)
        if (!(taken >> c & 1))
            best = greater(best, gains[c] + best_by_trying(gains + columns, rows - 1, columns,
                                                           taken | 1U << c));
    return best;
}

static void the_matching_is_the_best_of_all(void **state)
{
    (void)state;
    uint64_t random = 1;
    for (int round = 0; round < 3000; round++) {
        int rows = (int)(random_next(&random) % (MOST + 1)), matched[MOST];
        int columns = (int)(random_next(&random) % (MOST + 1));
        float gains[MOST * MOST] = {0}, total = 0;
        for (int i = 0; i < rows * columns; i++) {
            gains[i] = greater((float)random_between(&random, -(round % 9), 8), 0);
            gains[i] = round % 2 ? floorf(gains[i]) : gains[i];
        }
        match_best(gains, rows, columns, matched);
        unsigned used = 0;
        for (int c = 0; c < columns; c++) {
            if (matched[c] == NOTHING)
                continue;
            assert_false(used >> matched[c] & 1);
            assert_true(gains[matched[c] * columns + c] > 0);
            used |= 1U << matched[c];
            total += gains[matched[c] * columns + c];
        }
        assert_float_equal(total, best_by_trying(gains, rows, columns, 0), 1e-3);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_matching_is_the_best_of_all)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
