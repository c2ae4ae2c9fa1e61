#include "daemon/ingest/decode/decoder.h"
#include "gpu/runtime/runtime.h"
#include "tests/support/devices.h"
#include "tests/support/unit.h"

#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>

enum {
    FRAMES = 6
};

static const struct sample {
    const char *encoder, *pixels;
    int width, height, flags;
} samples[] = {
    {"libx264", "yuv420p", 130, 66, 0},
    {"libx264", "yuv420p", 128, 68, AV_CODEC_FLAG_INTERLACED_DCT},
    {"libx264", "yuv422p10", 66, 35, 0},
    {"libx264", "yuv444p", 65, 33, 0},
    {"libx264", "gray", 64, 33, 0},
    {"mjpeg", "yuvj420p", 129, 35, 0},
    {"mjpeg", "yuvj422p", 127, 41, 0},
    {"mjpeg", "yuvj444p", 63, 47, 0},
    {"mpeg4", "yuv420p", 130, 34, 0},
    {"png", "rgb24", 33, 35, 0},
};

static int blocks_left;

static enum vision_status allocate_few(const struct vision_device *device, size_t bytes, void **out)
{
    return blocks_left-- > 0 ? cpu_backend.allocate_pinned(device, bytes, out) : VISION_NO_MEMORY;
}

static AVCodecContext *open_encoder(const struct sample *sample)
{
    AVCodecContext *encoder = avcodec_alloc_context3(avcodec_find_encoder_by_name(sample->encoder));
    encoder->width = sample->width;
    encoder->height = sample->height;
    encoder->pix_fmt = av_get_pix_fmt(sample->pixels);
    encoder->flags |= sample->flags;
    encoder->time_base = (AVRational){1, 10};
    encoder->thread_count = 1;
    av_opt_set(encoder, "tune", "zerolatency", AV_OPT_SEARCH_CHILDREN);
    assert_int_equal(avcodec_open2(encoder, NULL, NULL), 0);
    return encoder;
}

/* A pattern that moves, so that frames refer to each other across their borders. */
static void encode(AVCodecContext *encoder, int number, AVPacket *out)
{
    static uint8_t pattern[256 * 128];
    for (size_t i = 0; i < sizeof pattern; i++)
        pattern[i] = (uint8_t)((i % 256 / 6 * (i / 1024 + 7)) % 4);
    AVFrame *picture = av_frame_alloc();
    picture->format = encoder->pix_fmt;
    picture->width = encoder->width;
    picture->height = encoder->height;
    picture->pts = number;
    for (int i = 0; i < av_pix_fmt_count_planes(encoder->pix_fmt); i++) {
        picture->data[i] = pattern + (ptrdiff_t)514 * (number + i);
        picture->linesize[i] = 256;
    }
    assert_int_equal(avcodec_send_frame(encoder, picture), 0);
    assert_int_equal(avcodec_receive_packet(encoder, out), 0);
    av_frame_free(&picture);
}

static struct video_frame *decode(struct decoder *decoder, const AVPacket *packet)
{
    struct video_frame *frame = NULL;
    struct error error;
    assert_true(decoder_send(decoder, packet) && decoder_receive(decoder, NULL, &frame, &error));
    assert_non_null(frame);
    return frame;
}

static void assert_same_pixels(const struct vision_frame *a, const struct vision_frame *b)
{
    assert_int_equal(a->channels, b->channels);
    for (int i = 0; i < a->channels; i++)
        for (ptrdiff_t y = 0; y < a->planes[i].height; y++)
            assert_memory_equal(a->planes[i].data + y * a->planes[i].stride_bytes,
                                b->planes[i].data + y * b->planes[i].stride_bytes,
                                a->planes[i].width);
}

static void compare(const struct sample *sample, const struct vision_device *device)
{
    AVCodecContext *encoder = open_encoder(sample);
    AVCodecParameters *format = avcodec_parameters_alloc();
    AVPacket *packet = av_packet_alloc();
    assert_true(avcodec_parameters_from_context(format, encoder) >= 0);
    struct decoder_params params = {.format = format, .threads = 1};
    struct error error;
    struct decoder *plain = decoder_open(&params, &error);
    params.analyser = device;
    struct decoder *pinned = decoder_open(&params, &error);

    struct video_frame *expected[FRAMES], *frames[FRAMES];
    for (int i = 0; i < FRAMES; i++) {
        encode(encoder, i, packet);
        expected[i] = decode(plain, packet);
        frames[i] = decode(pinned, packet);
    }
    decoder_close(plain);
    decoder_close(pinned);
    for (int i = 0; i < FRAMES; i++) {
        assert_same_pixels(&frames[i]->pixels, &expected[i]->pixels);
        video_frame_free(frames[i]);
        video_frame_free(expected[i]);
    }
    av_packet_free(&packet);
    avcodec_parameters_free(&format);
    avcodec_free_context(&encoder);
}

static void compare_all(int blocks)
{
    struct backend backend = cpu_backend;
    backend.allocate_pinned = allocate_few;
    struct vision_device *device = device_named("cpu");
    device->backend = &backend;
    for (size_t i = 0; i < FF_ARRAY_ELEMS(samples); i++) {
        blocks_left = blocks;
        compare(&samples[i], device);
        assert_true(blocks_left < blocks);
    }
    vision_device_close(device);
}

static void pictures_of_odd_shapes_are_right_and_outlive_their_decoder(void **state)
{
    (void)state;
    compare_all(100);
}

static void decoding_goes_on_when_pinned_memory_runs_out(void **state)
{
    (void)state;
    compare_all(1);
}

int main(void)
{
    av_log_set_level(AV_LOG_ERROR);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pictures_of_odd_shapes_are_right_and_outlive_their_decoder),
        cmocka_unit_test(decoding_goes_on_when_pinned_memory_runs_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
