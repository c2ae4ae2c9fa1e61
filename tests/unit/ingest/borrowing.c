/* A decoder goes from a bright camera to a dark one, which must get none of its pixels. */
#include "daemon/ingest/decode/front.h"
#include "daemon/ingest/input/ffmpeg_log.h"
#include "tests/support/coded_clip.h"
#include "tests/support/queued.h"
#include "tests/support/unit.h"

#include <math.h>

enum {
    BRIGHT = 210,
    DARK = 40,
};

static int keyframe_from(const struct coded_clip *clip, int index)
{
    while (!(clip->packets[index]->flags & AV_PKT_FLAG_KEY))
        index++;
    return index;
}

static void lose_last_slice(AVPacket *packet)
{
    int size = packet->size - 3;
    while (memcmp(packet->data + size, "\0\0\1", 3) != 0)
        size--;
    av_shrink_packet(packet, size);
}

/* NVDEC's decoders are given back like this, since a flush would reopen their session. */
static void leave_unflushed(struct decoder_pool *pool, struct recipe recipe)
{
    struct coded_clip clip = coded_clip_encode(recipe, BRIGHT);
    struct decoder_ticket ticket = {0};
    struct pooled_decoder *loan;
    struct video_frame *frame;
    struct error error;
    struct loan_request request = {.format = clip.format};
    assert_int_equal(decoder_pool_borrow(pool, &ticket, &request, &loan, &error), LOAN_MADE);
    for (int i = 0; i < GOP + 3; i++) {
        assert_true(decoder_send(loan->decoder, clip.packets[i]));
        assert_true(decoder_receive(loan->decoder, NULL, &frame, &error) && frame);
        video_frame_free(frame);
    }
    decoder_pool_return(pool, loan);
    coded_clip_free(&clip);
}

struct play {
    int from;             /* the first packet */
    double change_s;      /* nothing happens before */
    bool contended;       /* somebody is always waiting for a decoder */
    bool never_sleeps;    /* so the decoder is its own */
    int gap_from, gap_to; /* these packets never arrive */

    int frames, damaged, brightest;
    uint64_t skipped, lost;
    const char *obstacle;
};

static void look(struct play *play, struct decoder_front *decoder, const struct video_frame *frame)
{
    const struct vision_plane *luma = &frame->pixels.planes[0];
    for (int i = 0; i < SIDE * SIDE; i++)
        play->brightest =
            FFMAX(play->brightest, luma->data[i / SIDE * luma->stride_bytes + i % SIDE]);
    bool asleep = decoder_front_report(decoder, frame->time_s < play->change_s ? ACTIVITY_QUIET
                                                                               : ACTIVITY_OCCUPIED);
    play->frames += asleep || !frame->on_trial;
    play->damaged += frame->damaged;
}

static struct play run(const struct coded_clip *clip, struct play play)
{
    struct decoder_front decoder;
    struct decoder_ticket rival = {0};
    struct video_frame *frame;
    struct error error;
    decoder_front_init(&decoder, &(struct decoding_params){.sleeps = !play.never_sleeps});
    for (int next = play.from;;) {
        assert_true(decoder_front_receive(&decoder, 0, &frame, &error));
        struct pooled_decoder *loan;
        struct loan_request request = {.format = clip->format};
        if (play.contended && decoder_pool_borrow(decoder.supply.software.pool, &rival, &request,
                                                  &loan, &error) == LOAN_MADE)
            decoder_pool_return(decoder.supply.software.pool, loan);
        if (!frame && !decoder.waiting && next < FRAMES) {
            bool after_gap = play.gap_to && next == play.gap_from;
            next = after_gap ? play.gap_to : next;
            AVPacket *packet = av_packet_clone(clip->packets[next++]);
            bool keyframe = packet->flags & AV_PKT_FLAG_KEY;
            struct queued_packet *item = as_queued(packet, keyframe ? clip->format : NULL);
            av_packet_free(&packet);
            item->after_drop = after_gap;
            decoder_front_send(&decoder, item);
        } else if (!frame && !decoder.waiting && !decoder.ended) {
            decoder_front_end(&decoder);
        } else if (!frame && !decoder.waiting) {
            break;
        }
        if (frame)
            look(&play, &decoder, frame);
        video_frame_free(frame);
    }
    play.skipped = decoder.policy.skipped;
    play.lost = decoder.lost;
    play.obstacle = sleep_obstacle(&decoder.policy);
    decoder_pool_cancel(decoder.supply.software.pool, &rival);
    decoder_front_close(&decoder);
    return play;
}

static int join_pool(void **state)
{
    return (*state = decoder_pool_join(NULL, 1)) == NULL;
}

static int leave_pool(void **state)
{
    decoder_pool_leave(*state);
    return 0;
}

static void a_keyframe_that_is_no_idr_does_not_meet_the_last_borrowers_references(void **state)
{
    const struct recipe recipes[] = {X264("intra-refresh=1"), X265("bframes=0:open-gop=1")};
    for (int i = 0; i < 2; i++) {
        struct coded_clip clip = coded_clip_encode(recipes[i], DARK);
        int from = keyframe_from(&clip, GOP);
        struct play alone = run(&clip, (struct play){.from = from});
        leave_unflushed(*state, recipes[i]);
        struct play after = run(&clip, (struct play){.from = from});
        assert_in_range(after.brightest, DARK, 150);
        assert_int_equal(after.frames, alone.frames);
        assert_int_equal(after.lost + after.damaged, 0);
        coded_clip_free(&clip);
    }
}

static void a_lost_slice_does_not_lay_bare_the_last_borrowers_buffer(void **state)
{
    (void)state;
    const struct recipe recipes[] = {X264(""), X265("bframes=0:open-gop=0")};
    for (int i = 0; i < 2; i++) {
        struct coded_clip bright = coded_clip_encode(recipes[i], BRIGHT),
                          dark = coded_clip_encode(recipes[i], DARK);
        lose_last_slice(dark.packets[0]);
        assert_in_range(run(&bright, (struct play){0}).brightest, BRIGHT, 255);
        assert_in_range(run(&dark, (struct play){0}).brightest, DARK, 150);
        coded_clip_free(&bright);
        coded_clip_free(&dark);
    }
}

static void intra_refresh_neither_sleeps_nor_gives_way_and_loses_no_frame(void **state)
{
    (void)state;
    struct coded_clip clip = coded_clip_encode(X264("intra-refresh=1"), DARK);
    struct play play = run(&clip, (struct play){.change_s = INFINITY, .contended = true});
    assert_int_equal(play.frames, FRAMES);
    assert_non_null(strstr(play.obstacle, "intra refresh"));
    coded_clip_free(&clip);
}

static void intra_refresh_gets_over_a_loss(void **state)
{
    (void)state;
    struct coded_clip clip = coded_clip_encode(X264("intra-refresh=1"), DARK);
    clip.packets[GOP + 3]->flags |= AV_PKT_FLAG_CORRUPT;
    assert_in_range(run(&clip, (struct play){0}).damaged, GOP, 2 * GOP);
    coded_clip_free(&clip);
}

static void open_gops_sleep_and_share_with_every_frame_accounted_for(void **state)
{
    (void)state;
    const struct recipe recipes[] = {X264("bframes=3:open-gop=1"), X265("bframes=3:open-gop=1")};
    for (int i = 0; i < 2; i++) {
        struct coded_clip clip = coded_clip_encode(recipes[i], DARK);
        struct play slept = run(&clip, (struct play){.change_s = 25});
        assert_in_range(slept.skipped, 3 * GOP, FRAMES);
        assert_int_equal(slept.frames + slept.skipped, FRAMES);
        struct play shared = run(&clip, (struct play){.contended = true});
        assert_int_equal(shared.frames + shared.lost, FRAMES);
        assert_int_equal(slept.damaged + shared.damaged, 0);
        coded_clip_free(&clip);
    }
}

static void a_cameras_own_decoder_counts_the_leading_frames_that_it_loses(void **state)
{
    (void)state;
    const struct recipe recipes[] = {X264("bframes=3:open-gop=1"), X265("bframes=3:open-gop=1")};
    for (int i = 0; i < 2; i++) {
        struct coded_clip clip = coded_clip_encode(recipes[i], DARK);
        int second = keyframe_from(&clip, 1), later = keyframe_from(&clip, 3 * GOP);
        struct play late = run(&clip, (struct play){.from = second, .never_sleeps = true});
        assert_in_range(late.lost, 1, 3);
        assert_int_equal(late.frames + late.lost, FRAMES - second);
        struct play cut =
            run(&clip, (struct play){.never_sleeps = true, .gap_from = second, .gap_to = later});
        assert_int_equal(cut.frames + cut.lost, FRAMES - (later - second));
        coded_clip_free(&clip);
    }
}

static void a_damaged_keyframe_is_no_reason_to_give_up_sleep(void **state)
{
    (void)state;
    struct coded_clip clip = coded_clip_encode(X264(""), DARK);
    av_shrink_packet(clip.packets[6 * GOP], 20);
    clip.packets[6 * GOP]->flags |= AV_PKT_FLAG_CORRUPT;
    struct play play = run(&clip, (struct play){.change_s = INFINITY});
    assert_null(play.obstacle);
    assert_in_range(play.skipped, 5 * GOP, FRAMES);
    coded_clip_free(&clip);
}

#define POOL_TEST(name) cmocka_unit_test_setup_teardown(name, join_pool, leave_pool)

int main(void)
{
    ffmpeg_log_install();
    const struct CMUnitTest tests[] = {
        POOL_TEST(a_keyframe_that_is_no_idr_does_not_meet_the_last_borrowers_references),
        POOL_TEST(a_lost_slice_does_not_lay_bare_the_last_borrowers_buffer),
        POOL_TEST(intra_refresh_neither_sleeps_nor_gives_way_and_loses_no_frame),
        POOL_TEST(intra_refresh_gets_over_a_loss),
        POOL_TEST(open_gops_sleep_and_share_with_every_frame_accounted_for),
        POOL_TEST(a_cameras_own_decoder_counts_the_leading_frames_that_it_loses),
        POOL_TEST(a_damaged_keyframe_is_no_reason_to_give_up_sleep),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
