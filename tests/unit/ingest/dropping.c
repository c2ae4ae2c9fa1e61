#include "daemon/ingest/input/packet_queue.h"
#include "tests/support/queued.h"
#include "tests/support/unit.h"

#include <math.h>

/* A 25 fps camera, whose frames from 2 s on are held up for `stall_s` and then come at once. Each
 * takes `work_s`, and the one at 3 s takes `hiccup_s` more. Returns when it counts as behind. */
static double falls_behind_at_s(double work_s, double stall_s, double hiccup_s)
{
    struct backlog backlog = {0};
    double now_s = 0;
    for (int frame = 0; frame < 1500; frame++) {
        double stream_s = frame / 25.0;
        double arrival_s = stream_s < 2 ? stream_s : fmax(stream_s, 2 + stall_s);
        if (arrival_s > now_s) {
            backlog = (struct backlog){0};
            now_s = arrival_s;
        } else if (backlog_is_behind(&backlog, now_s, arrival_s, stream_s)) {
            return now_s;
        }
        now_s += work_s + (frame == 75 ? hiccup_s : 0);
    }
    return INFINITY;
}

static void bursts_and_hiccups_are_worked_off(void **state)
{
    (void)state;
    assert_true(isinf(falls_behind_at_s(0.03, 7, 0)));
    assert_true(isinf(falls_behind_at_s(0.03, 0, 5)));
    assert_true(isinf(falls_behind_at_s(0.03, 4, 2)));
}

static void lasting_overload_is_noticed_within_seconds(void **state)
{
    (void)state;
    assert_true(falls_behind_at_s(0.2, 0, 0) < 3.5);
    assert_true(falls_behind_at_s(0.05, 0, 0) < 5);
}

/* It is 5 s late, and then in turn gains 0.2 s in a second and loses `loss_s` in the next. */
static double swaying_falls_behind_at_s(double loss_s)
{
    struct backlog backlog = {0};
    double late_s = 5;
    for (int now_s = 0; now_s < 600 && late_s > 0; now_s++) {
        if (backlog_is_behind(&backlog, now_s, now_s - late_s, now_s - late_s))
            return now_s;
        late_s += now_s % 2 ? loss_s : -0.2;
    }
    return INFINITY;
}

static void a_camera_that_loses_what_it_gains_does_not_stay_late(void **state)
{
    (void)state;
    assert_true(swaying_falls_behind_at_s(0.2) <= 40);
    assert_true(swaying_falls_behind_at_s(0.3) <= 40);
    assert_true(isinf(swaying_falls_behind_at_s(0.15)));
}

static void push(struct packet_queue *queue, int from, int to, int keyframe_interval, int bytes)
{
    AVPacket *packet = av_packet_alloc();
    AVCodecParameters *format = avcodec_parameters_alloc();
    for (int i = from; i < to; i++) {
        assert_int_equal(av_new_packet(packet, bytes), 0);
        packet->pts = i;
        packet_queue_push(queue, as_queued(packet, i % keyframe_interval ? NULL : format));
        assert_true(queue->packets <= PACKET_QUEUE_MAX_PACKETS);
        assert_true(queue->bytes <= PACKET_QUEUE_MAX_BYTES);
    }
    avcodec_parameters_free(&format);
    av_packet_free(&packet);
}

static void assert_resumes_at(struct packet_queue *queue, int keyframe)
{
    assert_int_equal(queue->oldest->packet->pts, keyframe);
    assert_true(queue->oldest->format && queue->oldest->after_drop);
    assert_int_equal(queue->dropped, keyframe);
    packet_queue_clear(queue);
}

static void a_full_queue_loses_its_oldest_keyframe_interval(void **state)
{
    (void)state;
    struct packet_queue by_count = {0}, by_size = {0};
    push(&by_count, 0, PACKET_QUEUE_MAX_PACKETS + 1, 50, 10);
    assert_resumes_at(&by_count, 50);
    push(&by_size, 0, 33, 10, PACKET_QUEUE_MAX_BYTES / 32);
    assert_resumes_at(&by_size, 10);
}

static void a_full_queue_without_a_keyframe_waits_for_one(void **state)
{
    (void)state;
    struct packet_queue queue = {0};
    push(&queue, 0, 1000, 1000, 10);
    assert_null(queue.oldest);
    push(&queue, 1000, 1002, 1000, 10);
    assert_resumes_at(&queue, 1000);
}

static void skipping_goes_to_the_newest_keyframe(void **state)
{
    (void)state;
    struct packet_queue queue = {0};
    push(&queue, 0, 9, 10, 10);
    packet_queue_skip(&queue);
    assert_int_equal(queue.packets, 9);
    push(&queue, 9, 25, 10, 10);
    packet_queue_skip(&queue);
    assert_resumes_at(&queue, 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bursts_and_hiccups_are_worked_off),
        cmocka_unit_test(lasting_overload_is_noticed_within_seconds),
        cmocka_unit_test(a_camera_that_loses_what_it_gains_does_not_stay_late),
        cmocka_unit_test(a_full_queue_loses_its_oldest_keyframe_interval),
        cmocka_unit_test(a_full_queue_without_a_keyframe_waits_for_one),
        cmocka_unit_test(skipping_goes_to_the_newest_keyframe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
