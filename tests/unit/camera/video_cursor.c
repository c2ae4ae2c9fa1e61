#include "daemon/camera/video_cursor.h"

#include "tests/support/coded_clip.h"
#include "tests/support/queued.h"
#include "tests/support/unit.h"

#include <math.h>

static struct coded_clip clip;
static struct video_cursor cursor;

static double time_of(int frame)
{
    return (double)clip.packets[0]->pts * 1e-6 + (double)frame / FPS;
}

/* Reads a new copy of packets `from` to `to` up to frame `wanted`, checks that none is left out or
 * damaged, and returns the first frame that was decoded. */
static int read_to(int from, int to, int wanted)
{
    struct packet_queue video = {0};
    for (int i = from; i < to; i++) {
        AVPacket *packet = av_packet_clone(clip.packets[i]);
        packet->dts = (int64_t)(time_of(i - 3) * 1e6);
        packet_queue_append(&video, as_queued(packet, i % GOP ? NULL : clip.format));
        av_packet_free(&packet);
    }
    bool goes_on = video_cursor_seek(&cursor, &video, time_of(wanted));
    int first = -1, last = -1;
    for (struct video_frame *frame; last != wanted; video_frame_free(frame)) {
        assert_true(video_cursor_step(&cursor, &frame));
        if (!frame)
            continue;
        int number = (int)lround(((double)frame->pts_us * 1e-6 - time_of(0)) * FPS);
        assert_true(!frame->damaged && (last < 0 || number == last + 1));
        first = last < 0 ? number : first;
        last = number;
    }
    assert_int_equal(goes_on, first != from);
    packet_queue_clear(&video);
    return first;
}

static void the_snapshots_of_a_gop_share_its_decoding(void **state)
{
    (void)state;
    const struct recipe recipes[] = {X264("bframes=0"), X264("bframes=2"),
                                     X265("bframes=2:open-gop=0")};
    for (int i = 0; i < 3; i++) { /* each finds the decoder of the one before */
        clip = coded_clip_encode(recipes[i], 40);
        assert_int_equal(read_to(0, GOP, 3), 0);
        assert_int_equal(read_to(0, GOP, 4), 4);
        assert_int_equal(read_to(0, GOP, 7), 5);
        assert_int_equal(read_to(0, GOP, 6), 0);
        assert_int_equal(read_to(0, 2 * GOP, GOP + 1), 7);
        assert_int_equal(read_to(GOP, 2 * GOP, 2 * GOP - 1), GOP + 2);
        assert_int_equal(read_to(3 * GOP, 4 * GOP, 3 * GOP + 2), 3 * GOP);
        coded_clip_free(&clip);
    }
    video_cursor_close(&cursor);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_snapshots_of_a_gop_share_its_decoding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
