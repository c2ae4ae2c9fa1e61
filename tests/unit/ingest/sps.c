#include "daemon/ingest/decode/sps.h"
#include "daemon/ingest/input/ffmpeg_log.h"
#include "tests/support/coded_clip.h"
#include "tests/support/unit.h"

static bool is_frame_coded(struct recipe recipe)
{
    struct coded_clip clip = coded_clip_encode(recipe, 100);
    bool frame_coded = sps_is_frame_coded(clip.format);
    coded_clip_free(&clip);
    return frame_coded;
}

static void only_progressive_h264_is_frame_coded(void **state)
{
    (void)state;
    assert_true(is_frame_coded(X264("")));
    assert_true(is_frame_coded(X264("bframes=2:8x8dct=0")));
    assert_false(is_frame_coded(X264("interlaced=1")));
    assert_false(is_frame_coded(X264("fake-interlaced=1:bframes=2:8x8dct=0")));
    assert_false(is_frame_coded(X265("")));
}

/* High profile with two scaling lists, a cycle of order counts and an escape, in MP4's record. */
static void every_optional_part_is_skipped_and_a_cut_set_is_not_trusted(void **state)
{
    (void)state;
    uint8_t record[] = {1,   100, 0,   30, 255, 225, 0,   27,  103, 100, 0,   30,
                        173, 164, 146, 73, 36,  146, 73,  76,  23,  2,   128, 0,
                        0,   4,   0,   0,  3,   0,   108, 135, 64,  160, 248};
    AVCodecParameters format = {.codec_id = AV_CODEC_ID_H264, .extradata = record};
    for (; format.extradata_size < (int)sizeof record; format.extradata_size++)
        assert_false(sps_is_frame_coded(&format));
    assert_true(sps_is_frame_coded(&format));
    record[sizeof record - 1] ^= 0x8;
    assert_false(sps_is_frame_coded(&format));
}

int main(void)
{
    ffmpeg_log_install();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_progressive_h264_is_frame_coded),
        cmocka_unit_test(every_optional_part_is_skipped_and_a_cut_set_is_not_trusted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
