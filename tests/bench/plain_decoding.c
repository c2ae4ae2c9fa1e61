/* What FFmpeg's libraries take only to read and decode RTSP cameras: the floor for vigil's cost.
 *
 *     bench_plain_decoding cpu|cuda SECONDS URL...
 *
 * Each camera has a thread, and with cuda an NVDEC session on a stream of its own. Once all have
 * caught up, it counts for SECONDS and prints the frames a second and the cores that it used. */
#include "base/clock.h"
#include "daemon/ingest/decode/nvdec.h"
#include "daemon/machine.h"

#include <libavformat/avformat.h>

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const unsigned SETTLE_S = 3;

static struct vision_device *device;
static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;
static atomic_int cameras_decoding;
static atomic_long frames;
static atomic_bool all_decoding;

static void require(bool done, const char *action)
{
    if (done)
        return;
    fprintf(stderr, "bench_plain_decoding: cannot %s\n", action);
    _exit(1);
}

static AVCodecContext *open_decoder(const AVCodecParameters *format)
{
    AVCodecContext *codec = avcodec_alloc_context3(avcodec_find_decoder(format->codec_id));
    struct vision_stream *stream;
    require(codec && avcodec_parameters_to_context(codec, format) >= 0 &&
                (!device || (vision_stream_create(device, &stream) == VISION_OK &&
                             nvdec_attach(codec, nvdec_target_of(device, stream), NULL))) &&
                avcodec_open2(codec, NULL, NULL) >= 0,
            "open a decoder");
    return codec;
}

static bool decode(AVCodecContext *codec, const AVPacket *packet, AVFrame *picture)
{
    bool decoded =
        avcodec_send_packet(codec, packet) >= 0 && avcodec_receive_frame(codec, picture) >= 0;
    require(!decoded || !device || picture->format == AV_PIX_FMT_CUDA, "get an NVDEC session");
    av_frame_unref(picture);
    return decoded;
}

static void *run_camera(void *url)
{
    AVFormatContext *container = NULL;
    AVDictionary *options = NULL;
    AVPacket *packet = av_packet_alloc();
    AVFrame *picture = av_frame_alloc();
    av_dict_set(&options, "rtsp_transport", "tcp", 0);
    require(packet && picture && avformat_open_input(&container, url, NULL, &options) >= 0,
            "connect");
    AVCodecContext *codec = open_decoder(container->streams[0]->codecpar);
    /* Until every session is open, each decodes one keyframe only, so that no backlog builds up. */
    for (bool opened = false, running = false; av_read_frame(container, packet) >= 0;) {
        bool keyframe = packet->flags & AV_PKT_FLAG_KEY;
        running |= keyframe && all_decoding;
        if (running) {
            frames += decode(codec, packet, picture);
        } else if (keyframe && !opened) {
            pthread_mutex_lock(&opening);
            opened = decode(codec, packet, picture);
            pthread_mutex_unlock(&opening);
            cameras_decoding += opened;
        }
        av_packet_unref(packet);
    }
    require(false, "read on");
    return NULL;
}

int main(int argc, char **argv)
{
    require(argc > 3, "start without: cpu|cuda SECONDS URL...");
    av_log_set_level(AV_LOG_FATAL);
    vision_expect_many_streams();
    struct vision_device_params params = {.backend = VISION_CUDA};
    require(strcmp(argv[1], "cuda") != 0 || vision_device_open(&params, &device) == VISION_OK,
            "open the GPU");
    for (int i = 3; i < argc; i++) {
        pthread_t thread;
        require(pthread_create(&thread, NULL, run_camera, argv[i]) == 0, "start a thread");
    }
    while (cameras_decoding < argc - 3)
        usleep(100000);
    all_decoding = true;
    sleep(SETTLE_S);

    double start_s = clock_monotonic_s(), start_cpu_s = machine_cpu_used_s();
    long start_frames = frames;
    sleep((unsigned)strtoul(argv[2], NULL, 10));
    double span_s = clock_monotonic_s() - start_s;
    printf("%f %f\n", (double)(frames - start_frames) / span_s,
           (machine_cpu_used_s() - start_cpu_s) / span_s);
    fflush(stdout);
    _exit(0); /* closing the sessions one by one takes long */
}
