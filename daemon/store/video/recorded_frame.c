#include "daemon/store/video/recorded_frame.h"

#include "base/clock.h"
#include "daemon/ingest/decode/decoder.h"
#include "daemon/store/video/clip.h"
#include "daemon/store/video/cut.h"

#include <unistd.h>

/* The names of the files and the times of frames are both rounded. */
static const double ROUNDING_S = 0.005;
/* The way from the keyframe may be long. */
static const double DECODING_S = 5;

static bool send_sample(struct decoder *decoder, const struct clip_sample *sample)
{
    AVPacket *packet = av_packet_alloc();
    bool sent = packet && av_new_packet(packet, sample->size) == 0 &&
                pread(sample->file, packet->data, sample->size, sample->offset) == sample->size;
    if (sent) {
        packet->pts = av_rescale(sample->pts, AV_TIME_BASE, TICKS_PER_S);
        packet->flags = sample->key ? AV_PKT_FLAG_KEY : 0;
        decoder_send(decoder, packet);
    }
    av_packet_free(&packet);
    return sent;
}

/* Keeps the latest frame that is not after the cut's time 0. */
static void receive(struct decoder *decoder, struct video_frame **latest)
{
    for (struct video_frame *frame; decoder_receive(decoder, NULL, &frame, NULL) && frame;) {
        if (!*latest || frame->pts_us <= 0)
            FFSWAP(struct video_frame *, *latest, frame);
        video_frame_free(frame);
    }
}

static struct video_frame *decode(const struct cut *cut, struct error *error)
{
    struct decoder *decoder =
        decoder_open(&(struct decoder_params){cut->format->format, .threads = 1}, error);
    if (!decoder)
        return NULL;
    struct video_frame *latest = NULL;
    double deadline_s = clock_monotonic_s() + DECODING_S;
    int sent = 0;
    for (; sent < cut->sample_count && clock_monotonic_s() < deadline_s &&
           send_sample(decoder, &cut->samples[sent]);
         sent++)
        receive(decoder, &latest);
    decoder_send(decoder, NULL);
    receive(decoder, &latest);
    decoder_close(decoder);
    if (latest && sent == cut->sample_count) {
        latest->shape.orientation = cut->format->orientation;
        return latest;
    }
    video_frame_free(latest);
    error_set(error, ERROR_UNAVAILABLE, "the video of that time is damaged, or too slow to decode");
    return NULL;
}

struct video_frame *recorded_frame(struct store *store, const char *camera, double time,
                                   struct error *error)
{
    struct camera_period instant = {camera, time + ROUNDING_S, time + ROUNDING_S};
    struct cut *cut = clip_cut_period(store, &instant, error);
    struct video_frame *frame = cut ? decode(cut, error) : NULL;
    cut_free(cut);
    return frame;
}
