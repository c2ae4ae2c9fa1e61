/* Which streams are chosen, and which settings are warned of. */
#include "daemon/setup/choice.h"
#include "tests/support/unit.h"

#include <string.h>

static void the_analysed_stream_is_small_but_not_tiny(void **state)
{
    (void)state;
    /* Heights of 16:9 pictures; a negative one is JPEG. */
    static const struct {
        int heights[4], analysed, recorded;
    } cases[] = {
        {{1440, 360}, 360, 1440},      {{2160, 720, 360, 180}, 360, 2160},
        {{1440, 720, 288}, 720, 1440}, {{1440, 240, 288}, 288, 1440},
        {{1080, 144}, 1080, 0},        {{2160, 1080}, 1080, 2160},
        {{480, 240}, 480, 0},          {{-2160, 1080, -360, 720}, 720, 1080},
        {{-1080, -480}, 480, 1080},    {{720, 720}, 720, 0},
    };
    static struct onvif_profiles profiles;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        profiles.count = 0;
        for (int j = 0; j < 4 && cases[i].heights[j]; j++) {
            int height = abs(cases[i].heights[j]);
            profiles.items[profiles.count++] =
                (struct onvif_profile){"", 1, cases[i].heights[j] < 0, height * 16 / 9, height, 0};
        }
        struct stream_choice choice = choose_streams(&profiles, 1);
        assert_int_equal(choice.analysed->height, cases[i].analysed);
        assert_int_equal(choice.recorded ? choice.recorded->height : 0, cases[i].recorded);
        assert_null(choose_streams(&profiles, 2).analysed);
    }
}

static void each_setting_that_hurts_has_one_warning(void **state)
{
    (void)state;
    const struct probe_result small = {"h264", 640, 360, 15, .keyframe_s = 4};
    const struct probe_result large = {"hevc", 2560, 1440, 25, .keyframe_s = 2};
    const struct {
        struct probe_result analysed, recorded;
        const char *warning;
    } cases[] = {
        {small, large, ""},
        {small, {"hevc", 2560, 1440, 25, .keyframe_s = 12}, "record_url has keyframes 12 s"},
        {{.keyframe_s = 5}, large, "url has keyframes 5 s"},
        {{"mjpeg", 640, 360, .fps = 15}, large, "url is MJPEG"},
        {{"h264", 640, 360, .fps = 2}, large, "url has only 2.0 fps"},
        {{"h264", 320, 180, .fps = 15}, large, "url is only 320x180"},
        {large, large, "every frame is decoded at 2560x1440"},
        {{"h264", 704, 576, .fps = 15}, large, "url and record_url differ in shape"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        AVBPrint text;
        av_bprint_init(&text, 0, AV_BPRINT_SIZE_AUTOMATIC);
        warn_of_settings(&cases[i].analysed, &cases[i].recorded, "", &text);
        assert_true(av_strstart(text.str, cases[i].warning, NULL));
        assert_string_equal(strchrnul(text.str, '\n'), cases[i].warning[0] ? "\n" : "");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_analysed_stream_is_small_but_not_tiny),
        cmocka_unit_test(each_setting_that_hurts_has_one_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
