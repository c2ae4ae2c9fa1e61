#include "tests/support/numbered_video.h"

#include "base/clock.h"

#include <libavformat/avformat.h>

#include <sys/mman.h>
#include <unistd.h>

void video_encode(struct video *video, const char *codec, int keyframe_interval)
{
    AVCodecContext *encoder = avcodec_alloc_context3(avcodec_find_encoder_by_name(codec));
    AVFrame *frame = av_frame_alloc();
    encoder->width = frame->width = encoder->height = frame->height = 64;
    frame->format = encoder->pix_fmt = AV_PIX_FMT_YUV420P;
    encoder->time_base = (AVRational){FRAME_US, 1000000};
    encoder->gop_size = keyframe_interval;
    encoder->strict_std_compliance = FF_COMPLIANCE_UNOFFICIAL;
    encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    encoder->qmax = 4;
    AVDictionary *options = NULL;
    av_dict_parse_string(&options,
                         "x264-params=scenecut=0:b-adapt=0:weightp=0,sc_threshold=1000000000,"
                         "x265-params=scenecut=0:b-adapt=0:pools=none:log-level=none",
                         "=", ",", 0);
    assert_int_equal(avcodec_open2(encoder, NULL, &options), 0);
    av_dict_free(&options);
    *video = (struct video){.format = avcodec_parameters_alloc()};
    avcodec_parameters_from_context(video->format, encoder);
    av_frame_get_buffer(frame, 0);
    AVPacket *packet = av_packet_alloc();
    for (int i = 0, count = 0; i <= FRAME_COUNT; i++) {
        av_frame_make_writable(frame);
        for (int plane = 0; plane < 3; plane++)
            memset(frame->data[plane], plane ? 128 : BLACK + i,
                   frame->linesize[plane] * (plane ? 32 : 64));
        frame->pts = i;
        assert_int_equal(avcodec_send_frame(encoder, i < FRAME_COUNT ? frame : NULL), 0);
        while (avcodec_receive_packet(encoder, packet) == 0)
            video->packets[count++] = av_packet_clone(packet);
    }
    av_packet_free(&packet);
    av_frame_free(&frame);
    avcodec_free_context(&encoder);

    video->event_time = clock_wall_s();
    int64_t first_us = (int64_t)(clock_monotonic_s() * 1e6) - EVENT_FRAME * FRAME_US - FRAME_US / 2;
    for (int i = 0; i < FRAME_COUNT; i++) {
        video->packets[i]->pts = first_us + video->packets[i]->pts * FRAME_US;
        video->packets[i]->dts = first_us + (i - 3) * FRAME_US;
    }
}

void video_send_until(struct store_rig *rig, struct video *video, int end)
{
    struct packet_tap tap = open_events_tap(rig->camera, STREAM_ANALYSED);
    for (; video->sent < end; video->sent++) {
        AVPacket **packet = &video->packets[video->sent];
        bool key = (*packet)->flags & AV_PKT_FLAG_KEY;
        tap.receive(tap.context,
                    &(struct tapped_packet){*packet, key ? video->format : NULL, !video->sent});
        av_packet_free(packet);
    }
    if (end == FRAME_COUNT)
        avcodec_parameters_free(&video->format);
}

void await_finished_segments(int count)
{
    assert_eventually(rig_sql("SELECT count(*) FROM segments WHERE NOT open") == count);
}

void video_record(struct store_rig *rig, const char *codec, int keyframe_interval, int segments)
{
    struct video video;
    video_encode(&video, codec, keyframe_interval);
    video_send_until(rig, &video, EVENT_FRAME);
    rig_event(rig, (struct event){.start_time = video.event_time});
    video_send_until(rig, &video, FRAME_COUNT);
    await_finished_segments(segments);
}

struct playback play_file(const char *path)
{
    AVFormatContext *demuxer = NULL;
    assert_int_equal(avformat_open_input(&demuxer, path, NULL, NULL), 0);
    const AVStream *stream = demuxer->streams[0];
    AVCodecContext *decoder =
        avcodec_alloc_context3(avcodec_find_decoder(stream->codecpar->codec_id));
    avcodec_parameters_to_context(decoder, stream->codecpar);
    decoder->err_recognition = AV_EF_EXPLODE;
    assert_int_equal(avcodec_open2(decoder, NULL, NULL), 0);
    struct playback seen = {.tag = stream->codecpar->codec_tag};
    AVPacket *packet = av_packet_alloc();
    AVFrame *frame = av_frame_alloc();
    for (bool more = true; more; av_packet_unref(packet)) {
        more = av_read_frame(demuxer, packet) == 0;
        assert_int_equal(avcodec_send_packet(decoder, more ? packet : NULL), 0);
        while (avcodec_receive_frame(decoder, frame) == 0) {
            int number = frame->data[0][0] - BLACK;
            int64_t time_us = av_rescale_q(frame->pts, stream->time_base, AV_TIME_BASE_Q);
            if (!seen.count++) {
                seen.first = number;
                seen.start_us = time_us;
            }
            seen.last = seen.first + (int)((time_us - seen.start_us + 1000) / FRAME_US);
            assert_in_range(number, seen.last - 1, seen.last + 1);
        }
    }
    av_frame_free(&frame);
    av_packet_free(&packet);
    avcodec_free_context(&decoder);
    avformat_close_input(&demuxer);
    return seen;
}

struct playback play_and_close(struct store_rig *rig, struct clip clip)
{
    assert_non_null(memmem(clip.parts[0].bytes, 64, "moov", 4)); /* so it plays as it loads */
    int file = memfd_create("clip", 0);
    for (int i = 0; i < clip.part_count; i++) {
        const struct clip_part *part = &clip.parts[i];
        uint8_t *bytes = av_malloc(part->size);
        if (!part->bytes)
            assert_int_equal(pread(part->file, bytes, part->size, part->offset), part->size);
        assert_int_equal(write(file, part->bytes ? part->bytes : bytes, part->size), part->size);
        av_free(bytes);
    }
    rig->history.close_clip(rig->store, &clip);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    struct playback seen = play_file(path);
    close(file);
    assert_in_range(seen.start_us, 0, FRAME_US);
    return seen;
}

struct playback play_clip(struct store_rig *rig, int64_t event)
{
    struct clip clip;
    assert_true(rig_read(rig, event).has_clip);
    assert_true(rig->history.open_clip(rig->store, event, INT_MAX, &clip, NULL));
    return play_and_close(rig, clip);
}
