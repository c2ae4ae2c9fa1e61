#include "daemon/ingest/still.h"

#include "daemon/ingest/input/video_file.h"

#include <libavcodec/avcodec.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>

#include <stdlib.h>

static bool decode_first(struct video_file *file, AVFrame *picture)
{
    const AVCodecParameters *format = file->stream->codecpar;
    AVCodecContext *codec = avcodec_alloc_context3(avcodec_find_decoder(format->codec_id));
    AVPacket *packet = av_packet_alloc();
    if (codec) {
        codec->max_pixels = (int64_t)VISION_MAX_SIDE * VISION_MAX_SIDE;
        /* Half a picture is no picture. TIFF's decoder knows, and would refuse unknown tags too. */
        codec->err_recognition = format->codec_id == AV_CODEC_ID_TIFF ? 0 : AV_EF_EXPLODE;
    }
    bool decoded = codec && packet && avcodec_parameters_to_context(codec, format) >= 0 &&
                   avcodec_open2(codec, NULL, NULL) >= 0 && video_file_read(file, packet) >= 0 &&
                   avcodec_send_packet(codec, packet) >= 0 &&
                   avcodec_send_packet(codec, NULL) >= 0 &&
                   avcodec_receive_frame(codec, picture) >= 0;
    av_packet_free(&packet);
    avcodec_free_context(&codec);
    return decoded;
}

/* To packed grey or RGB of the file's own depth. swscale does that exactly, whereas it dithers
 * between depths and loses levels between RGB and grey. */
static bool unpack(const AVFrame *picture, const struct still *still, bool transposed,
                   AVFrame *packed)
{
    static const enum AVPixelFormat formats[2][2] = {{AV_PIX_FMT_RGB24, AV_PIX_FMT_RGB48},
                                                     {AV_PIX_FMT_GRAY8, AV_PIX_FMT_GRAY16}};
    packed->format = formats[still->file_grey][still->file_bits > 8];
    packed->width = transposed ? still->height : still->width;
    packed->height = transposed ? still->width : still->height;
    struct SwsContext *converter = sws_getContext(
        picture->width, picture->height, picture->format, packed->width, packed->height,
        packed->format, SWS_BILINEAR | SWS_FULL_CHR_H_INT | SWS_ACCURATE_RND, NULL, NULL, NULL);
    bool done = converter && av_frame_get_buffer(packed, 0) >= 0 &&
                sws_scale(converter, (const uint8_t *const *)picture->data, picture->linesize, 0,
                          picture->height, packed->data, packed->linesize) > 0;
    sws_freeContext(converter);
    return done;
}

/* On the scale 0..65535. */
static unsigned sample_at(const uint8_t *row, const struct still *still, int x, int channel)
{
    int index = still->file_grey ? x : 3 * x + channel;
    return still->file_bits > 8 ? ((const uint16_t *)row)[index] : row[index] * 257U;
}

static void copy_samples(const AVFrame *packed, struct vision_orientation way, struct still *still,
                         int sample_bytes)
{
    size_t index = 0;
    for (int y = 0; y < still->height; y++) {
        for (int x = 0; x < still->width; x++) {
            int across = way.flipped_x ? still->width - 1 - x : x;
            int down = way.flipped_y ? still->height - 1 - y : y;
            if (way.transposed)
                FFSWAP(int, across, down);
            const uint8_t *row = packed->data[0] + (size_t)down * packed->linesize[0];
            unsigned samples[3];
            int channels = still->channels == 1 ? 1 : 3;
            for (int channel = 0; channel < 3; channel++)
                samples[channel] = sample_at(row, still, across, channel);
            if (channels == 1)
                samples[0] = (299 * samples[0] + 587 * samples[1] + 114 * samples[2] + 500) / 1000;
            for (int channel = 0; channel < channels; channel++, index++) {
                if (sample_bytes == 2)
                    ((uint16_t *)still->data)[index] = (uint16_t)samples[channel];
                else
                    ((uint8_t *)still->data)[index] = (uint8_t)((samples[channel] + 128) / 257);
            }
        }
    }
}

static bool fill(struct still *still, const AVFrame *picture, AVRational container_aspect,
                 enum still_format format)
{
    struct vision_orientation way = {0};
    frame_orientation(picture, &way);
    int width = picture->width, height = picture->height;
    picture_true_size(pixel_aspect_of(container_aspect, picture), &width, &height);
    if (way.transposed)
        FFSWAP(int, width, height);

    const AVPixFmtDescriptor *layout = av_pix_fmt_desc_get(picture->format);
    int sample_bytes = format == STILL_GREY16 || format == STILL_RGB16 ? 2 : 1;
    int channels = format == STILL_RGB || format == STILL_RGB16 ? 3 : 1;
    *still = (struct still){.width = width,
                            .height = height,
                            .channels = channels,
                            .file_bits = layout->comp[0].depth,
                            .file_grey =
                                layout->nb_components < 3 && !(layout->flags & AV_PIX_FMT_FLAG_PAL),
                            .data = malloc((size_t)width * height * channels * sample_bytes),
                            .frame.channels = channels};
    AVFrame *packed = av_frame_alloc();
    bool done = still->data && packed && unpack(picture, still, way.transposed, packed);
    if (done)
        copy_samples(packed, way, still, sample_bytes);
    av_frame_free(&packed);

    int high_byte = sample_bytes == 2 && !AV_HAVE_BIGENDIAN;
    for (int i = 0; done && i < channels; i++)
        still->frame.planes[i] = (struct vision_plane){
            .data = (const uint8_t *)still->data + i * sample_bytes + high_byte,
            .width = still->width,
            .height = still->height,
            .stride_bytes = still->width * channels * sample_bytes,
            .step_bytes = channels * sample_bytes};
    return done;
}

bool still_read(const char *path, enum still_format format, struct still *out, struct error *error)
{
    *out = (struct still){0};
    struct video_file file;
    AVFrame *picture = av_frame_alloc();
    if (!picture)
        return error_no_memory(error);
    bool done = video_file_open(&file, path, error) &&
                (decode_first(&file, picture) ||
                 error_set(error, ERROR_INVALID, "%s is not a picture, or is damaged", path));
    if (done && !fill(out, picture, file.shape.pixel_aspect, format)) {
        still_free(out);
        done = error_set(error, ERROR_FAILED, "cannot convert the pixels of %s", path);
    }
    av_frame_free(&picture);
    video_file_close(&file);
    return done;
}

bool still_check_sizes(const char *const paths[2], const struct still *first,
                       const struct still *second, struct error *error)
{
    return (first->width == second->width && first->height == second->height) ||
           error_set(error, ERROR_INVALID,
                     "the pictures differ in size: %s is %dx%d and %s is %dx%d", paths[0],
                     first->width, first->height, paths[1], second->width, second->height);
}

bool still_read_pair(const char *const paths[2], enum still_format format, struct still out[2],
                     struct error *error)
{
    return still_read(paths[0], format, &out[0], error) &&
           still_read(paths[1], format, &out[1], error) &&
           still_check_sizes(paths, &out[0], &out[1], error);
}

void still_free(struct still *still)
{
    free(still->data);
    *still = (struct still){0};
}
