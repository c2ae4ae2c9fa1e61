/* Loss is flagged on the same frames however many threads decode. */
#include "daemon/ingest/decode/decoder.h"
#include "daemon/ingest/input/ffmpeg_log.h"
#include "tests/support/coded_clip.h"
#include "tests/support/unit.h"

/* By a frame's place in the clip: '.' is intact, 'x' is damaged, and ' ' never came. */
struct verdicts {
    char of[FRAMES + 1];
};

static struct verdicts decode_without(const struct coded_clip *clip, int lost, int threads)
{
    struct verdicts verdicts = {0};
    memset(verdicts.of, ' ', FRAMES);
    struct error error;
    struct decoder_params params = {.format = clip->format, .threads = threads};
    struct decoder *decoder = decoder_open(&params, &error);
    for (int i = 0; i <= FRAMES; i++) {
        if (i != lost)
            decoder_send(decoder, i < FRAMES ? clip->packets[i] : NULL);
        for (struct video_frame *frame; decoder_receive(decoder, NULL, &frame, &error) && frame;) {
            verdicts.of[(frame->pts_us - clip->packets[0]->pts) * FPS / 1000000] =
                frame->damaged ? 'x' : '.';
            video_frame_free(frame);
        }
    }
    decoder_close(decoder);
    return verdicts;
}

static void a_dropped_reference_damages_the_rest_of_its_gop(void **state)
{
    (void)state;
    const struct recipe recipes[] = {X264(""), X265("bframes=0:open-gop=0")};
    const int places[] = {GOP + 3, FRAMES - 3}; /* the last is still in flight at the end */
    for (int i = 0; i < 2; i++) {
        struct coded_clip clip = coded_clip_encode(recipes[i], 100);
        for (int j = 0; j < 2; j++) {
            int lost = places[j];
            struct verdicts expected = {0};
            memset(expected.of, '.', FRAMES);
            memset(expected.of + lost, 'x', GOP - lost % GOP);
            expected.of[lost] = ' ';
            for (int threads = 1; threads <= 16; threads *= 2)
                assert_string_equal(decode_without(&clip, lost, threads).of, expected.of);
        }
        coded_clip_free(&clip);
    }
}

static void reordered_frames_are_flagged_alike_with_any_number_of_threads(void **state)
{
    (void)state;
    const struct recipe recipes[] = {X264("bframes=2"), X265("bframes=2:open-gop=0")};
    for (int i = 0; i < 2; i++) {
        struct coded_clip clip = coded_clip_encode(recipes[i], 100);
        int noticed = 0;
        for (int lost = GOP + 1; lost < GOP + 7; lost++) { /* only some are references */
            struct verdicts alone = decode_without(&clip, lost, 1);
            noticed += strchr(alone.of, 'x') != NULL;
            assert_string_equal(decode_without(&clip, lost, 3).of, alone.of);
        }
        assert_in_range(noticed, 2, 6);
        assert_null(strchr(decode_without(&clip, -1, 3).of, 'x'));
        coded_clip_free(&clip);
    }
}

int main(void)
{
    ffmpeg_log_install();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dropped_reference_damages_the_rest_of_its_gop),
        cmocka_unit_test(reordered_frames_are_flagged_alike_with_any_number_of_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
