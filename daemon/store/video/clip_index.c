/* FFmpeg's muxer writes the index. It is given blank pictures of the right sizes, and an output
 * that keeps only what lands in front of them. */
#include "daemon/store/video/clip_index.h"

#include "daemon/store/video/recording.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    INDEX_BYTES_PER_SAMPLE = 40, /* an entry in every table of the index, at their largest */
    INDEX_FIXED_BYTES = 2048,
    OTHER_BOXES_BYTES = 256,
    LONE_PICTURE_TICKS = 3600,
};

struct front {
    uint8_t *bytes;
    int64_t size, position;
};

#if LIBAVFORMAT_VERSION_MAJOR < 61
static int write_front(void *context, uint8_t *bytes, int size)
#else
static int write_front(void *context, const uint8_t *bytes, int size)
#endif
{
    struct front *front = context;
    if (front->position < front->size)
        memcpy(front->bytes + front->position, bytes, FFMIN(size, front->size - front->position));
    front->position += size;
    return size;
}

static int64_t seek_front(void *context, int64_t offset, int whence)
{
    struct front *front = context;
    return whence == SEEK_SET ? (front->position = offset) : AVERROR(ENOSYS);
}

static int compare_times(const void *a, const void *b)
{
    int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

/* Decoding times are the presentation times in order, early enough that none is after its own. */
static void find_decoding_times(const struct clip_sample *samples, int count, int64_t *times)
{
    for (int i = 0; i < count; i++)
        times[i] = samples[i].pts;
    qsort(times, count, sizeof *times, compare_times);
    int64_t delay = 0;
    for (int i = 0; i < count; i++) {
        times[i] = i ? FFMAX(times[i], times[i - 1] + 1) : times[i];
        delay = FFMAX(delay, times[i] - samples[i].pts);
    }
    for (int i = 0; i < count; i++)
        times[i] -= delay;
}

static int write_samples(AVFormatContext *muxer, const struct clip_sample *samples, int count)
{
    int largest = 0;
    for (int i = 0; i < count; i++)
        largest = FFMAX(largest, samples[i].size);
    uint8_t *blank = av_mallocz((size_t)largest + AV_INPUT_BUFFER_PADDING_SIZE);
    int64_t *times = av_malloc_array(count, sizeof *times);
    AVPacket *packet = av_packet_alloc();
    int result = blank && times && packet ? 0 : AVERROR(ENOMEM);
    if (result == 0)
        find_decoding_times(samples, count, times);
    for (int i = 0; result >= 0 && i < count; i++) {
        int next = FFMIN(i + 1, count - 1);
        packet->data = blank;
        packet->size = samples[i].size;
        packet->pts = samples[i].pts;
        packet->dts = times[i];
        packet->duration = next ? times[next] - times[next - 1] : LONE_PICTURE_TICKS;
        packet->flags = samples[i].key ? AV_PKT_FLAG_KEY : 0;
        result = av_write_frame(muxer, packet);
    }
    av_packet_free(&packet);
    av_free(times);
    av_free(blank);
    return result;
}

static int write_file(AVFormatContext *muxer, int index_bytes, const struct clip_sample *samples,
                      int count)
{
    muxer->flags |= AVFMT_FLAG_BITEXACT;
    AVDictionary *options = NULL;
    av_dict_set_int(&options, "moov_size", index_bytes, 0);
    int result = avformat_write_header(muxer, &options);
    av_dict_free(&options);
    if (result < 0)
        return result;
    int front_size = (int)avio_tell(muxer->pb);
    if ((result = write_samples(muxer, samples, count)) < 0 ||
        (result = av_write_trailer(muxer)) < 0)
        return result;
    return front_size;
}

static void set_date(AVFormatContext *muxer, time_t time)
{
    char date[32];
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&time, &(struct tm){0}));
    av_dict_set(&muxer->metadata, "creation_time", date, 0);
}

int clip_index_build(const AVCodecParameters *format, struct vision_orientation orientation,
                     const struct clip_sample *samples, int count, double creation_time,
                     uint8_t **out)
{
    int index_bytes = INDEX_FIXED_BYTES + format->extradata_size + count * INDEX_BYTES_PER_SAMPLE;
    struct front front = {.size = index_bytes + OTHER_BOXES_BYTES};
    *out = front.bytes = av_mallocz(front.size);
    AVFormatContext *muxer = video_muxer_create(format, orientation);
    uint8_t buffer[4096];
    AVIOContext *output =
        avio_alloc_context(buffer, sizeof buffer, 1, &front, NULL, write_front, seek_front);
    int result = AVERROR(ENOMEM);
    if (front.bytes && muxer && output) {
        output->direct = 1; /* or every blank picture is copied through the buffer */
        muxer->pb = output;
        if (creation_time > 0)
            set_date(muxer, (time_t)creation_time);
        result = write_file(muxer, index_bytes, samples, count);
    }
    avformat_free_context(muxer);
    avio_context_free(&output);
    return result;
}
