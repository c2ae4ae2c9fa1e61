#include "daemon/ingest/file_reader.h"

#include <math.h>

/* The sleep policy is made for a camera's clock: whole microseconds, and never negative. */
static const double SLEEP_START_S = 10;

bool file_reader_open(struct file_reader *reader, const char *path, struct decoding_params decoding,
                      struct error *error)
{
    *reader = (struct file_reader){.path = path, .start_s = decoding.sleeps ? SLEEP_START_S : 0};
    decoding.from_file = true;
    decoder_front_init(&reader->front, &decoding);
    return video_file_open(&reader->file, path, error) &&
           ((reader->packet = av_packet_alloc()) || error_no_memory(error));
}

void file_reader_close(struct file_reader *reader)
{
    decoder_front_close(&reader->front);
    video_file_close(&reader->file);
    av_packet_free(&reader->packet);
}

static bool feed(struct file_reader *reader, struct error *error)
{
    struct video_file *file = &reader->file;
    AVPacket *packet = reader->packet;
    int status = video_file_read(file, packet);
    if (status == AVERROR_EOF) {
        decoder_front_end(&reader->front);
        return true;
    }
    if (status < 0)
        return error_set(error, ERROR_FAILED, "cannot read %s beyond %.1f s: %s", reader->path,
                         reader->last_s, av_err2str(status));
    packet->pts = llround((reader->start_s + file->clock.time_s) * 1e6);
    packet->dts = AV_NOPTS_VALUE;
    struct queued_packet *item = queued_packet_copy(&(struct queued_packet){
        .packet = packet,
        .format = packet->flags & AV_PKT_FLAG_KEY ? file->stream->codecpar : NULL,
        .time_s =
            reader->front.supply.params.sleeps ? (double)packet->pts / 1e6 : file->clock.time_s,
        .connection = 1,
        .in_decoding_order = file->clock.in_decoding_order});
    if (!item)
        return error_no_memory(error);
    decoder_front_send(&reader->front, item);
    if (sleep_hindrance(&reader->front.policy))
        reader->hindrance = sleep_hindrance(&reader->front.policy);
    return true;
}

static bool check_end(const struct file_reader *reader, struct error *error)
{
    struct error cut;
    if (!video_file_check_whole(&reader->file, reader->path, &cut))
        return error_set(error, cut.kind, "%s: its video ends at %.1f s", cut.message,
                         reader->last_s);
    return reader->frames > 1 || error_set(error, ERROR_INVALID, "%s holds %s", reader->path,
                                           reader->frames ? "a single picture, not a video"
                                                          : "no frame that can be decoded");
}

bool file_reader_next(struct file_reader *reader, struct video_frame **out, struct error *error)
{
    /* A command has the decoders to itself, so it never waits for one. */
    while (decoder_front_receive(&reader->front, 0, out, error)) {
        struct video_frame *frame = *out;
        if (frame) {
            if (reader->frames++ == 0)
                reader->origin_s = frame->time_s;
            reader->last_s = frame->wall_s = frame->time_s -= reader->origin_s;
            frame->arrival_s = fmax(
                reader->start_s + reader->file.clock.highest_s - reader->origin_s, reader->last_s);
            return true;
        }
        if (reader->file.ended)
            return check_end(reader, error);
        if (!feed(reader, error))
            break;
    }
    return false;
}

double file_reader_progress(const struct file_reader *reader)
{
    AVIOContext *bytes = reader->file.container->pb;
    int64_t size = bytes ? avio_size(bytes) : 0;
    return size > 0 ? av_clipd((double)avio_tell(bytes) / (double)size, 0, 1) : reader->file.ended;
}
