#include "daemon/ingest/decode/front.h"
#include "gpu/runtime/backend.h"
#include "tests/support/devices.h"
#include "tests/support/queued.h"
#include "tests/support/unit.h"
#include "tests/support/wrap.h"

enum {
    SIDE = 32,
    GOP = 5,
    FRAMES = 6 * GOP,
    CAMERAS = 3,
};

static double skipped_s;

WRAP(double, clock_monotonic_s, void)
{
    return real_clock_monotonic_s() + skipped_s;
}

/* The ticket keeps the rest of its request. */
static enum loan_outcome borrow(struct decoder_pool *pool, struct decoder_ticket *ticket, int width,
                                struct pooled_decoder **out)
{
    static uint8_t sps[AV_INPUT_BUFFER_PADDING_SIZE * 2] = {0, 0,  1,    0x67, 66,
                                                            0, 30, 0xda, 0x10, 0x99};
    static AVCodecParameters formats[2];
    AVCodecParameters *format = &formats[width > 64];
    *format = (AVCodecParameters){.codec_type = AVMEDIA_TYPE_VIDEO,
                                  .codec_id = AV_CODEC_ID_H264,
                                  .extradata = sps,
                                  .extradata_size = 10,
                                  .width = width,
                                  .height = SIDE};
    struct error error;
    struct loan_request request = ticket->request;
    request.format = format;
    return decoder_pool_borrow(pool, ticket, &request, out, &error);
}

static void decoders_are_used_again_and_those_who_wait_go_first(void **state)
{
    (void)state;
    struct decoder_pool *pool = decoder_pool_join(NULL, 2);
    struct decoder_ticket tickets[3] = {0};
    struct pooled_decoder *first, *second, *later;
    assert_int_equal(borrow(pool, &tickets[0], 64, &first), LOAN_MADE);
    assert_int_equal(borrow(pool, &tickets[0], 64, &second), LOAN_MADE);
    assert_false(decoder_pool_is_contended(pool));
    assert_int_equal(borrow(pool, &tickets[1], 64, &later), LOAN_WAITING);
    assert_int_equal(borrow(pool, &tickets[2], 64, &later), LOAN_WAITING);
    assert_true(decoder_pool_is_contended(pool));

    decoder_pool_return(pool, first);
    assert_int_equal(borrow(pool, &tickets[0], 64, &later), LOAN_WAITING);
    assert_int_equal(borrow(pool, &tickets[2], 64, &later), LOAN_WAITING);
    assert_int_equal(borrow(pool, &tickets[1], 64, &later), LOAN_MADE);
    assert_ptr_equal(later, first);

    /* One of another size takes the place of an idle one. */
    decoder_pool_cancel(pool, &tickets[2]);
    decoder_pool_return(pool, second);
    assert_int_equal(borrow(pool, &tickets[0], 128, &second), LOAN_MADE);
    assert_int_equal(second->format->width, 128);
    decoder_pool_return(pool, first);
    decoder_pool_return(pool, second);
    decoder_pool_leave(pool);
}

static void the_urgent_go_first_and_then_those_who_have_waited_longest(void **state)
{
    (void)state;
    enum {
        COUNT = 7,
        LEAVER = 4
    };
    const double since_s[COUNT] = {5, 0, 3, 7, 0, 0, 4};
    const int order[COUNT - 1] = {1, 5, 2, 6, 0, 3};
    struct decoder_pool *pool = decoder_pool_join(NULL, 1);
    struct decoder_ticket holder = {0}, tickets[COUNT] = {0};
    struct pooled_decoder *loan, *none;
    assert_int_equal(borrow(pool, &holder, 64, &loan), LOAN_MADE);
    for (int i = 0; i < COUNT; i++) {
        tickets[i].request.since_s = since_s[i];
        assert_int_equal(borrow(pool, &tickets[i], 64, &none), LOAN_WAITING);
        if (i == LEAVER)
            decoder_pool_cancel(pool, &tickets[i]);
    }
    for (int i = 0; i < COUNT - 1; i++) {
        decoder_pool_return(pool, loan);
        assert_int_equal(borrow(pool, &tickets[order[i]], 64, &loan), LOAN_MADE);
    }
    assert_false(decoder_pool_is_contended(pool));
    decoder_pool_return(pool, loan);
    decoder_pool_leave(pool);
}

/* Or keyframes of many formats would hold the head of the queue for good. */
static void no_decoder_is_replaced_for_one_frame(void **state)
{
    (void)state;
    struct decoder_pool *pool = decoder_pool_join(NULL, 1);
    struct decoder_ticket awake = {.request.since_s = 1}, asleep = {.request.for_one_frame = true};
    struct pooled_decoder *loan, *none;
    assert_int_equal(borrow(pool, &awake, 64, &loan), LOAN_MADE);
    assert_int_equal(borrow(pool, &asleep, 128, &none), LOAN_WAITING);
    decoder_pool_return(pool, loan);
    assert_int_equal(borrow(pool, &asleep, 128, &none), LOAN_EXHAUSTED);
    assert_int_equal(borrow(pool, &awake, 64, &loan), LOAN_MADE);
    decoder_pool_return(pool, loan);
    decoder_pool_leave(pool);
}

/* Or, in a crowd of such, one that has given up would always be ahead of the next. */
static void one_that_will_not_wait_holds_up_nobody(void **state)
{
    (void)state;
    struct decoder_pool *pool = decoder_pool_join(NULL, 1);
    struct decoder_ticket first = {.request.never_queues = true}, second = first;
    struct pooled_decoder *loan, *none;
    assert_int_equal(borrow(pool, &first, 64, &loan), LOAN_MADE);
    assert_int_equal(borrow(pool, &second, 64, &none), LOAN_EXHAUSTED);
    decoder_pool_return(pool, loan);
    assert_int_equal(borrow(pool, &first, 64, &loan), LOAN_MADE);
    decoder_pool_return(pool, loan);
    decoder_pool_leave(pool);
}

static void a_crowd_waits_for_used_decoders_rather_than_for_new_ones(void **state)
{
    struct vision_device *gpu = device_named("cpu");
    gpu->info.cuda_context = state; /* no packet is sent, so nothing uses it */
    struct decoder_pool *pool = decoder_pool_join(gpu, 100);
    struct decoder_ticket ticket = {0};
    struct pooled_decoder *loans[3], *used;
    for (int i = 0; i < 2; i++)
        assert_int_equal(borrow(pool, &ticket, 64, &loans[i]), LOAN_MADE);
    assert_int_equal(borrow(pool, &ticket, 64, &loans[2]), LOAN_WAITING);
    decoder_pool_note_opened(pool, loans[0]);

    struct nvdec_budget *budget = nvdec_budget_of(&gpu->info);
    assert_int_equal(budget->sessions, 2);
    assert_int_equal(borrow(pool, &ticket, 64, &loans[2]), LOAN_MADE);
    assert_false(nvdec_budget_begin_opening(budget));

    assert_int_equal(borrow(pool, &ticket, 64, &used), LOAN_WAITING);
    decoder_pool_return(pool, loans[0]);
    assert_int_equal(borrow(pool, &ticket, 64, &used), LOAN_MADE);
    assert_ptr_equal(used, loans[0]);

    /* One who waits for a turn to open another kind holds up nobody. */
    struct decoder_ticket other = {0};
    assert_int_equal(borrow(pool, &other, 128, &used), LOAN_WAITING);
    decoder_pool_return(pool, loans[0]);
    assert_int_equal(borrow(pool, &ticket, 64, &used), LOAN_MADE);
    decoder_pool_cancel(pool, &other);
    for (int i = 0; i < 3; i++)
        decoder_pool_return(pool, loans[i]);
    assert_int_equal(budget->opening, 0);
    decoder_pool_leave(pool);
    vision_device_close(gpu);
}

static void nobody_waits_for_decoders_that_are_kept(void **state)
{
    (void)state;
    struct decoder_pool *pool = decoder_pool_join(NULL, 1);
    struct decoder_ticket ticket = {0};
    struct pooled_decoder *loan, *none;
    assert_int_equal(borrow(pool, &ticket, 64, &loan), LOAN_MADE);
    assert_int_equal(borrow(pool, &ticket, 64, &none), LOAN_WAITING);
    decoder_pool_keep(pool, loan);
    assert_int_equal(borrow(pool, &ticket, 64, &none), LOAN_EXHAUSTED);
    decoder_pool_return(pool, loan);
    assert_int_equal(borrow(pool, &ticket, 64, &loan), LOAN_MADE);
    assert_false(loan->kept);
    decoder_pool_return(pool, loan);

    decoder_pool_tidy(pool);
    assert_true(decoder_pool_is_full(pool));
    skipped_s += DECODER_IDLE_LIMIT_S + 1;
    decoder_pool_tidy(pool);
    assert_false(decoder_pool_is_full(pool));
    decoder_pool_leave(pool);
}

/* Most are opened anew for each keyframe, so a limit would be one on the cores that decode. */
static void a_crowd_gets_software_decoders_at_once(void **state)
{
    (void)state;
    struct decoder_pool *pool = decoder_pool_join(NULL, 100);
    struct decoder_ticket ticket = {0};
    struct pooled_decoder *loans[16];
    for (int i = 0; i < 16; i++)
        assert_int_equal(borrow(pool, &ticket, 64, &loans[i]), LOAN_MADE);
    for (int i = 0; i < 16; i++)
        decoder_pool_return(pool, loans[i]);
    decoder_pool_leave(pool);
}

struct camera {
    struct decoder_front decoder;
    AVCodecContext *encoder;
    int sent, received;
};

static int level_of(int camera, int frame)
{
    return 30 + 60 * camera + frame;
}

static AVCodecContext *open_encoder(void)
{
    AVCodecContext *encoder = avcodec_alloc_context3(avcodec_find_encoder(AV_CODEC_ID_MPEG4));
    encoder->width = encoder->height = SIDE;
    encoder->pix_fmt = AV_PIX_FMT_YUV420P;
    encoder->time_base = (AVRational){1, 10};
    encoder->gop_size = GOP;
    assert_int_equal(avcodec_open2(encoder, NULL, NULL), 0);
    return encoder;
}

static struct queued_packet *encode_frame(struct camera *camera, int level)
{
    static uint8_t pixels[SIDE * SIDE];
    memset(pixels, level, sizeof pixels);
    AVFrame *picture = av_frame_alloc();
    AVPacket *packet = av_packet_alloc();
    AVCodecParameters *format = avcodec_parameters_alloc();
    picture->format = AV_PIX_FMT_YUV420P;
    picture->width = picture->height = SIDE;
    picture->pts = camera->sent++;
    for (int i = 0; i < 3; i++) {
        picture->data[i] = pixels;
        picture->linesize[i] = SIDE;
    }
    assert_int_equal(avcodec_send_frame(camera->encoder, picture), 0);
    assert_int_equal(avcodec_receive_packet(camera->encoder, packet), 0);
    avcodec_parameters_from_context(format, camera->encoder);
    packet->pts = packet->dts = (int64_t)camera->sent * 100000;
    struct queued_packet *item = as_queued(packet, packet->flags & AV_PKT_FLAG_KEY ? format : NULL);
    avcodec_parameters_free(&format);
    av_packet_free(&packet);
    av_frame_free(&picture);
    return item;
}

static void step(struct camera *camera, int index)
{
    struct error error;
    struct video_frame *frame;
    assert_true(decoder_front_receive(&camera->decoder, 0, &frame, &error));
    if (frame) {
        assert_float_equal(frame->pixels.planes[0].data[0], level_of(index, camera->received), 2);
        assert_float_equal(frame->time_s, ++camera->received / 10.0, 1e-4);
        decoder_front_report(&camera->decoder, ACTIVITY_OCCUPIED);
        video_frame_free(frame);
    } else if (!camera->decoder.waiting && camera->sent < FRAMES) {
        decoder_front_send(&camera->decoder, encode_frame(camera, level_of(index, camera->sent)));
    } else if (!camera->decoder.waiting) {
        decoder_front_end(&camera->decoder);
    }
}

static void cameras_share_one_decoder_evenly_and_lose_no_frame(void **state)
{
    (void)state;
    struct decoder_pool *pool = decoder_pool_join(NULL, 1);
    static struct camera cameras[CAMERAS];
    for (int i = 0; i < CAMERAS; i++) {
        decoder_front_init(&cameras[i].decoder, &(struct decoding_params){.sleeps = true});
        cameras[i].encoder = open_encoder();
    }
    for (int round = 0; round < 4 * CAMERAS * FRAMES; round++) {
        for (int i = 0; i < CAMERAS; i++) {
            step(&cameras[i], i);
            assert_true(abs(cameras[i].received - cameras[0].received) <= GOP);
        }
    }
    for (int i = 0; i < CAMERAS; i++) {
        assert_int_equal(cameras[i].received, FRAMES);
        decoder_front_close(&cameras[i].decoder);
        avcodec_free_context(&cameras[i].encoder);
    }
    decoder_pool_leave(pool);
}

/* NVDEC is not used for MPEG-4, so the context is never looked at. */
static void the_reason_for_software_outlasts_the_decoder(void **state)
{
    static struct camera camera;
    struct vision_device *gpu = device_named("cpu");
    struct vision_stream *stream;
    struct video_frame *frame;
    struct error error;
    gpu->info.cuda_context = state;
    assert_int_equal(vision_stream_create(gpu, &stream), VISION_OK);
    decoder_front_init(&camera.decoder, &(struct decoding_params){gpu, .stream = stream});
    camera.encoder = open_encoder();
    decoder_front_send(&camera.decoder, encode_frame(&camera, 100));
    assert_true(decoder_front_receive(&camera.decoder, 0, &frame, &error));
    assert_false(frame->pixels.on_device);
    const struct nvdec_budget *budget = nvdec_budget_of(&gpu->info);
    assert_int_equal(budget->sessions + budget->seats + budget->opening, 0);
    decoder_front_close(&camera.decoder);
    assert_string_equal(camera.decoder.supply.note,
                        "NVDEC is used for h264, hevc and mjpeg, not mpeg4");
    video_frame_free(frame);
    vision_stream_destroy(stream);
    vision_device_close(gpu);
    avcodec_free_context(&camera.encoder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_crowd_waits_for_used_decoders_rather_than_for_new_ones),
        cmocka_unit_test(a_crowd_gets_software_decoders_at_once),
        cmocka_unit_test(decoders_are_used_again_and_those_who_wait_go_first),
        cmocka_unit_test(the_urgent_go_first_and_then_those_who_have_waited_longest),
        cmocka_unit_test(no_decoder_is_replaced_for_one_frame),
        cmocka_unit_test(one_that_will_not_wait_holds_up_nobody),
        cmocka_unit_test(nobody_waits_for_decoders_that_are_kept),
        cmocka_unit_test(cameras_share_one_decoder_evenly_and_lose_no_frame),
        cmocka_unit_test(the_reason_for_software_outlasts_the_decoder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
