#include "tests/support/coded_clip.h"

#include "tests/support/unit.h"

#include <libavutil/opt.h>

#include <string.h>

/* The x265 encoder does not free all of its memory. */
const char *leaks_of_others(void) __asm__("__lsan_default_suppressions");
const char *leaks_of_others(void)
{
    return "leak:libx265";
}

/* x264 puts them before the message that names its version. */
static void take_parameter_sets(AVCodecParameters *format, const AVPacket *first)
{
    const uint8_t *message = memmem(first->data, (size_t)first->size, "\0\0\1\6", 4);
    assert_non_null(message);
    format->extradata_size = (int)(message - first->data);
    format->extradata = av_mallocz(format->extradata_size + AV_INPUT_BUFFER_PADDING_SIZE);
    memcpy(format->extradata, first->data, (size_t)format->extradata_size);
}

struct coded_clip coded_clip_encode(struct recipe recipe, int level)
{
    static uint8_t pixels[SIDE * SIDE];
    for (int i = 0; i < SIDE * SIDE; i++)
        pixels[i] = (uint8_t)(level + i * 7 / 5 % 16);
    AVCodecContext *encoder = avcodec_alloc_context3(avcodec_find_encoder_by_name(recipe.encoder));
    AVFrame *picture = av_frame_alloc();
    picture->format = encoder->pix_fmt = AV_PIX_FMT_YUV420P;
    picture->width = picture->height = encoder->width = encoder->height = SIDE;
    for (int i = 0; i < 3; i++) {
        picture->data[i] = pixels;
        picture->linesize[i] = SIDE;
    }
    encoder->time_base = (AVRational){1, FPS};
    av_opt_set(encoder->priv_data, "preset", "ultrafast", 0);
    av_opt_set(encoder->priv_data, recipe.option, recipe.settings, 0);
    assert_int_equal(avcodec_open2(encoder, NULL, NULL), 0);
    struct coded_clip clip = {avcodec_parameters_alloc(), {0}};
    avcodec_parameters_from_context(clip.format, encoder);
    picture->pts = 0;
    for (int i = 0; i < FRAMES; i++) {
        AVPacket *packet = clip.packets[i] = av_packet_alloc();
        for (; avcodec_receive_packet(encoder, packet) < 0; picture->pts++)
            assert_int_equal(avcodec_send_frame(encoder, picture->pts < FRAMES ? picture : NULL),
                             0);
        packet->pts = (packet->pts + 10) * 1000000 / FPS;
        packet->dts = AV_NOPTS_VALUE;
    }
    if (clip.format->codec_id == AV_CODEC_ID_H264)
        take_parameter_sets(clip.format, clip.packets[0]);
    av_frame_free(&picture);
    avcodec_free_context(&encoder);
    return clip;
}

void coded_clip_free(struct coded_clip *clip)
{
    for (int i = 0; i < FRAMES; i++)
        av_packet_free(&clip->packets[i]);
    avcodec_parameters_free(&clip->format);
}
