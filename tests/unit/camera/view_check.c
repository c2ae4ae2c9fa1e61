/* When a camera with a privacy area may use `record_url`. */
#include "base/clock.h"
#include "daemon/camera/footage.h"
#include "daemon/camera/view_match.h"
#include "tests/support/store_rig.h"

#include <math.h>
#include <string.h>

enum {
    WIDTH = 320,
    HEIGHT = 240,
};

static const struct decoded_view VIEW = {WIDTH, HEIGHT, .aspect = (double)WIDTH / HEIGHT};

static void add_area(struct camera_settings *settings)
{
    struct rule *area = &settings->rules[settings->rule_count++];
    rule_init(area, RULE_PRIVACY, "garden");
    area->shape = (struct polygon){3, {{0.7F, 0.3F}, {0.9F, 0.3F}, {0.9F, 0.5F}}};
}

/* Blocks that differ by up to `contrast`, under a caption that is never turned. */
static void paint(uint8_t pixels[HEIGHT][WIDTH], int contrast, bool is_inverted)
{
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            int column = (is_inverted ? WIDTH - 1 - x : x) / 23;
            int row = (is_inverted ? HEIGHT - 1 - y : y) / 17;
            bool is_letter = y >= 8 && y < 20 && x < 200 && x / 9 % 2;
            int level = 30 + (column * column * 7 + row * row * 13 + column * row) % contrast;
            pixels[y][x] = (uint8_t)(is_letter ? 235 : level);
        }
    }
}

static bool matches(const struct camera_settings *settings, int contrast, bool is_inverted)
{
    static uint8_t drawn[HEIGHT][WIDTH], other[HEIGHT][WIDTH];
    paint(drawn, contrast, false);
    paint(other, contrast, is_inverted);
    struct framer *framer = framer_create(settings, NULL, NULL);
    assert_non_null(framer);
    framer_follow(framer, VIEW, true);
    struct video_frame shown, frame = {.pixels = {{{other[0], WIDTH, HEIGHT, WIDTH, 1}}, 1}};
    assert_true(framer_apply(framer, &frame, &shown, NULL));
    bool match =
        views_match(&(struct image){IMAGE_GREY8, WIDTH, HEIGHT, {drawn[0]}}, &shown.pixels, framer);
    framer_destroy(framer);
    return match;
}

static void a_caption_does_not_stand_for_a_dark_scene(void **state)
{
    struct camera_settings *settings = &((struct store_rig *)*state)->camera_settings;
    add_area(settings);
    assert_true(matches(settings, 61, false));
    assert_false(matches(settings, 61, true));
    assert_false(matches(settings, 3, true));
    assert_false(matches(settings, 1, true));
}

static struct recorder *start_footage(struct store_rig *rig, struct footage *footage)
{
    add_area(&rig->camera_settings);
    strcpy(rig->camera_settings.record_url, "rtsp://camera/main");
    assert_true(footage_start(footage, rig->store, &rig->camera_settings));
    footage_configure(footage, &rig->camera_settings);
    footage_note_view(footage, VIEW);
    return footage->recorders[STREAM_RECORDED];
}

static void send_keyframe(struct recorder *recorder, double time_s, int width, bool first)
{
    AVPacket *packet = av_packet_alloc();
    AVCodecParameters *format = avcodec_parameters_alloc();
    assert_true(packet && format && av_new_packet(packet, 10) == 0);
    packet->pts = packet->dts = llround(time_s * 1e6);
    format->width = width;
    format->height = HEIGHT;
    recorder_receive(recorder, &(struct tapped_packet){packet, format, first});
    avcodec_parameters_free(&format);
    av_packet_free(&packet);
}

/* The beginning of such an event may have left the memory, and a clip holds only one stream. */
static void an_event_from_before_the_match_stays_with_url(void **state)
{
    struct footage footage = {0};
    struct recorder *recorder = start_footage(*state, &footage);
    double now_s = clock_monotonic_s();
    for (int age_s = 30; age_s >= 0; age_s--)
        send_keyframe(recorder, now_s - age_s, WIDTH, age_s == 30);
    assert_false(footage_has_recorded_stream(&footage, now_s, now_s));
    recorder_approve(recorder, now_s);
    assert_false(footage_has_recorded_stream(&footage, now_s - 20, now_s));
    assert_true(footage_has_recorded_stream(&footage, clock_monotonic_s(), now_s));
    footage_stop(&footage);
}

static void another_size_needs_another_match_which_leaves_out_what_came_before(void **state)
{
    struct footage footage = {0};
    struct recorder *recorder = start_footage(*state, &footage);
    send_keyframe(recorder, 1, WIDTH, true);
    recorder_approve(recorder, 1);
    send_keyframe(recorder, 2, WIDTH, false);
    assert_true(recorder_is_approved(recorder));
    send_keyframe(recorder, 3, 2 * WIDTH, false);
    recorder_approve(recorder, 2);
    assert_false(recorder_is_approved(recorder));
    recorder_approve(recorder, 3);
    assert_true(recorder_is_approved(recorder));

    struct packet_queue video = {0};
    recorder_copy(recorder, (struct time_span){0, 4}, &video);
    assert_int_equal(video.packets, 1);
    assert_int_equal(video.oldest->format->width, 2 * WIDTH);
    packet_queue_clear(&video);
    footage_stop(&footage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_caption_does_not_stand_for_a_dark_scene),
        STORE_TEST(an_event_from_before_the_match_stays_with_url),
        STORE_TEST(another_size_needs_another_match_which_leaves_out_what_came_before),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
