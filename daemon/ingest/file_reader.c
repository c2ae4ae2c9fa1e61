#include "daemon/ingest/file_reader.h"

#include "daemon/ingest/decoder.h"
#include "daemon/ingest/dozing_file.h"
#include "daemon/ingest/video_file.h"

#include <stdlib.h>
#include <string.h>

struct file_reader {
    struct video_file file;
    struct decoder *decoder;
    struct dozing_file *dozing; /* in its place */
    AVPacket *packet;
    char *path;
    bool joined, ended;
    int64_t frames;
    int64_t anchor_pts; /* a timestamp whose time is `anchor_s` */
    double anchor_s, last_s;
};

static bool prepare(struct file_reader *reader, const struct file_reader_params *params,
                    struct error *error)
{
    if (!reader || !(reader->packet = av_packet_alloc()) || !(reader->path = strdup(params->path)))
        return error_no_memory(error);
    if (!video_file_open(&reader->file, params->path, error))
        return false;
    const AVCodecParameters *format = reader->file.stream->codecpar;
    if (format->width > 0 && !video_size_check(format->width, format->height, error))
        return false;
    if (params->dozes) {
        /* Made-up timestamps are in decoding order, and would pass for real ones. */
        reader->file.container->flags &= ~AVFMT_FLAG_GENPTS;
        return (reader->dozing = dozing_file_create(params->device, params->stream, error)) != NULL;
    }
    /* H.265 decodes to grey before its first keyframe; other decoders wait by themselves. */
    reader->joined = format->codec_id != AV_CODEC_ID_HEVC;
    reader->anchor_pts = AV_NOPTS_VALUE;
    struct decoder_params decoding = {.format = format,
                                      .time_base = reader->file.stream->time_base,
                                      .nvdec = nvdec_target_of(params->device, params->stream),
                                      .threads = params->threads};
    reader->decoder = decoder_open(&decoding, error);
    return reader->decoder != NULL;
}

struct file_reader *file_reader_open(const struct file_reader_params *params, struct error *error)
{
    struct file_reader *reader = calloc(1, sizeof *reader);
    if (prepare(reader, params, error))
        return reader;
    file_reader_close(reader);
    return NULL;
}

void file_reader_describe(const struct file_reader *reader, struct file_info *out)
{
    const AVCodecParameters *format = reader->file.stream->codecpar;
    int64_t duration = reader->file.container->duration;
    *out = (struct file_info){.codec = avcodec_get_name(format->codec_id),
                              .width = format->width,
                              .height = format->height,
                              .rate_numerator = reader->file.rate.num,
                              .rate_denominator = reader->file.rate.den,
                              .duration_s = duration > 0 ? (double)duration / AV_TIME_BASE : 0};
}

/* The file's own time while that goes forward; one frame later where it does not. */
static double next_time_s(struct file_reader *reader, int64_t pts)
{
    double time_s = reader->last_s;
    if (pts != AV_NOPTS_VALUE && reader->anchor_pts != AV_NOPTS_VALUE)
        time_s = reader->anchor_s + ((double)pts - (double)reader->anchor_pts) *
                                        reader->file.stream->time_base.num /
                                        reader->file.stream->time_base.den;
    if (time_s <= reader->last_s) {
        time_s = reader->frames ? reader->last_s + 1 / av_q2d(reader->file.rate) : 0;
        reader->anchor_pts = pts;
        reader->anchor_s = time_s;
    }
    reader->frames++;
    return reader->last_s = time_s;
}

static bool feed(struct file_reader *reader, struct error *error)
{
    int status = video_file_read(&reader->file, reader->packet);
    if (status == AVERROR_EOF) {
        reader->ended = true;
        if (reader->dozing)
            dozing_decoder_end(&reader->dozing->decoder);
        else
            decoder_send(reader->decoder, NULL);
        return true;
    }
    if (status < 0)
        return error_set(error, ERROR_FAILED, "cannot read %s beyond %.1f s: %s", reader->path,
                         reader->last_s, av_err2str(status));
    if (reader->dozing)
        return dozing_file_send(reader->dozing, &reader->file, reader->packet, error);
    reader->joined |= (reader->packet->flags & AV_PKT_FLAG_KEY) != 0;
    if (reader->joined)
        decoder_send(reader->decoder, reader->packet);
    return true;
}

static bool receive(struct file_reader *reader, struct video_frame **out, struct error *error)
{
    if (reader->dozing) {
        bool ok = dozing_file_receive(reader->dozing, out, error);
        reader->frames += *out != NULL;
        reader->last_s = *out ? (*out)->time_s : reader->last_s;
        return ok;
    }
    struct decoded decoded;
    if (!decoder_receive(reader->decoder, &decoded, error))
        return false;
    if ((*out = decoded.frame))
        (*out)->wall_s = (*out)->time_s = next_time_s(reader, decoded.guessed_pts);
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
    *out = NULL;
    for (;;) {
        if (!receive(reader, out, error))
            return false;
        if (*out)
            return true;
        if (reader->ended)
            return check_end(reader, error);
        if (!feed(reader, error))
            return false;
    }
}

bool file_reader_report(struct file_reader *reader, enum activity_level activity)
{
    return reader->dozing && dozing_decoder_report(&reader->dozing->decoder, activity);
}

struct file_doze file_reader_doze(const struct file_reader *reader)
{
    const struct dozing_file *dozing = reader->dozing;
    return (struct file_doze){dozing->packets, dozing->decoder.doze.skipped,
                              FFMAX(dozing->read_s - dozing->origin_s, reader->last_s),
                              dozing->hindrance};
}

double file_reader_progress(const struct file_reader *reader)
{
    if (reader->ended)
        return 1;
    AVIOContext *bytes = reader->file.container->pb;
    int64_t size = bytes ? avio_size(bytes) : 0;
    return size > 0 ? av_clipd((double)avio_tell(bytes) / (double)size, 0, 1) : 0;
}

void file_reader_close(struct file_reader *reader)
{
    if (!reader)
        return;
    decoder_close(reader->decoder);
    dozing_file_destroy(reader->dozing);
    video_file_close(&reader->file);
    av_packet_free(&reader->packet);
    free(reader->path);
    free(reader);
}
