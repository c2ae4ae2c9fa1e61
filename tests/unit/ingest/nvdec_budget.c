#include "daemon/ingest/decode/nvdec_budget.h"
#include "tests/support/unit.h"
#include "tests/support/wrap.h"

#include <math.h>

enum {
    CAMERAS = 600
};
static double cpu_load;

WRAP(double, machine_cpu_load, void)
{
    return cpu_load;
}

static const AVCodecParameters h264 = {.codec_id = AV_CODEC_ID_H264, .width = 1920, .height = 1080};
static const AVCodecParameters hevc = {.codec_id = AV_CODEC_ID_HEVC, .width = 1920, .height = 1080};
static struct nvdec_seat seats[CAMERAS];

static int seated(struct nvdec_budget *budget, const AVCodecParameters *format, double fps)
{
    int count = 0;
    for (int i = 0; i < CAMERAS; i++)
        count += nvdec_budget_claim(budget, &seats[i], format, fps, false, 1);
    return count;
}

static void cameras_are_seated_while_throughput_and_sessions_last(void **state)
{
    struct vision_device_info device = {.name = "NVIDIA H100 80GB HBM3", .cuda_context = state};
    struct nvdec_budget *budget = nvdec_budget_of(&device);
    int full = seated(budget, &h264, 0);
    assert_in_range(full, 195, 205); /* the card decodes 213 */
    assert_int_equal(seated(budget, &h264, 25.5), full);
    assert_int_equal(seated(budget, &h264, 25), full);
    assert_true(nvdec_budget_load(budget) > 0.85);

    assert_true(nvdec_budget_claim(budget, &seats[CAMERAS - 1], &h264, 25, true, 1));
    assert_in_range(seated(budget, &h264, 50), full / 2, 106);
    assert_int_equal(seated(budget, &hevc, 25), 268);

    for (int i = 0; i < CAMERAS; i++)
        nvdec_budget_release(budget, &seats[i]);
    assert_true(nvdec_budget_load(budget) == 0);
}

static void another_model_is_used_until_it_refuses(void **state)
{
    (void)state;
    struct vision_device_info device = {.name = "NVIDIA L4", .cuda_context = seats};
    assert_int_equal(seated(nvdec_budget_of(&device), &h264, 25), CAMERAS);

    struct nvdec_budget *budget = nvdec_budget_of(&device);
    struct nvdec_seat late = {0};
    nvdec_budget_count_session(budget, CAMERAS);
    assert_true(nvdec_budget_has_session(budget, 1));
    nvdec_budget_note_refusal(budget, 1);
    nvdec_budget_count_session(budget, -1);
    assert_false(nvdec_budget_has_session(budget, 2));
    assert_true(nvdec_budget_has_session(budget, 700));
    nvdec_budget_release(budget, &seats[0]);
    assert_false(nvdec_budget_claim(budget, &late, &h264, 25, false, 2));
    nvdec_budget_release(budget, &seats[1]);
    assert_true(nvdec_budget_claim(budget, &late, &h264, 25, false, 2));
    assert_true(nvdec_budget_claim(budget, &seats[0], &h264, 25, false, 700));

    nvdec_budget_release(budget, &late);
    for (int i = 0; i < CAMERAS; i++)
        nvdec_budget_release(budget, &seats[i]);
    assert_null(nvdec_budget_of(&(struct vision_device_info){.name = "avx2"}));
}

/* 60 cameras at 25 frames a second for a minute. A packet waits for those of all the others, and
 * then spends `other_s` outside the decoder. Returns how many are left on NVDEC. */
static int left_after_a_minute(void *context, double frame_s, double other_s)
{
    struct vision_device_info device = {.name = "NVIDIA L4", .cuda_context = context};
    struct nvdec_budget *budget = nvdec_budget_of(&device);
    struct nvdec_seat cameras[60] = {0};
    double now_s = 1;
    for (int frame = 0; now_s < 61; frame++) {
        double wait_s = budget->seats * frame_s;
        for (int i = 0; i < 60; i++) {
            if ((frame + i) % 50 == 0)
                nvdec_budget_claim(budget, &cameras[i], &h264, 25, false, now_s);
            if (cameras[i].taken)
                nvdec_seat_note_decode(&cameras[i], now_s, now_s + wait_s);
        }
        now_s += fmax(0.04, wait_s + other_s);
    }
    return budget->seats;
}

static void cameras_leave_until_the_rest_keep_up(void **state)
{
    (void)state;
    static char contexts[4];
    assert_int_equal(left_after_a_minute(&contexts[0], 0.0005, 0.002), 60);
    assert_in_range(left_after_a_minute(&contexts[1], 0.0008, 0.002), 42, 47); /* 47 fit */
    assert_int_equal(left_after_a_minute(&contexts[2], 0.0008, 0.04), 60); /* the CPU is short */
    cpu_load = 0.95;
    assert_int_equal(left_after_a_minute(&contexts[3], 0.0008, 0.002), 60);
    cpu_load = 0;
}

static void sessions_open_in_turns(void **state)
{
    (void)state;
    struct nvdec_budget budget = {0};
    assert_true(nvdec_budget_begin_opening(&budget));
    assert_true(nvdec_budget_begin_opening(&budget));
    assert_false(nvdec_budget_begin_opening(&budget));
    nvdec_budget_end_opening(&budget, 1);
    assert_true(nvdec_budget_begin_opening(&budget));
    assert_int_equal(budget.opening, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cameras_are_seated_while_throughput_and_sessions_last),
        cmocka_unit_test(another_model_is_used_until_it_refuses),
        cmocka_unit_test(cameras_leave_until_the_rest_keep_up),
        cmocka_unit_test(sessions_open_in_turns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
