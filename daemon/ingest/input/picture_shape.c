#include "daemon/ingest/input/picture_shape.h"

#include <libavcodec/version.h>

#include <math.h>

#define HAS_CODED_SIDE_DATA (LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 30, 100))

static const double MOST_STRETCH = 4, NEARLY_SQUARE = 0.01;

/* Point p, q is shown at (m[0] p + m[3] q, m[1] p + m[4] q); see libavutil/display.h. */
struct display_matrix {
    int32_t m[9];
};

/* Other angles go to the nearest quarter turn. */
static struct vision_orientation read_matrix(const uint8_t *bytes, size_t size)
{
    struct display_matrix matrix = {0};
    if (bytes && size >= sizeof matrix)
        memcpy(&matrix, bytes, sizeof matrix);
    bool transposed = llabs(matrix.m[1]) > llabs(matrix.m[0]);
    return (struct vision_orientation){transposed, matrix.m[transposed ? 3 : 0] < 0,
                                       matrix.m[transposed ? 1 : 4] < 0};
}

/* `bytes` is new side data, or NULL if there was no memory for that. */
static int write_matrix(uint8_t *bytes, struct vision_orientation orientation)
{
    const int32_t one = 1 << 16;
    struct display_matrix matrix = {.m[8] = 1 << 30};
    matrix.m[orientation.transposed ? 3 : 0] = orientation.flipped_x ? -one : one;
    matrix.m[orientation.transposed ? 1 : 4] = orientation.flipped_y ? -one : one;
    if (bytes)
        memcpy(bytes, &matrix, sizeof matrix);
    return bytes ? 0 : AVERROR(ENOMEM);
}

struct vision_orientation orientation_then(struct vision_orientation first,
                                           struct vision_orientation second)
{
    if (second.transposed)
        FFSWAP(bool, first.flipped_x, first.flipped_y);
    return (struct vision_orientation){first.transposed != second.transposed,
                                       first.flipped_x != second.flipped_x,
                                       first.flipped_y != second.flipped_y};
}

struct vision_orientation orientation_inverse(struct vision_orientation orientation)
{
    if (orientation.transposed)
        FFSWAP(bool, orientation.flipped_x, orientation.flipped_y);
    return orientation;
}

bool orientation_equal(struct vision_orientation a, struct vision_orientation b)
{
    return a.transposed == b.transposed && a.flipped_x == b.flipped_x && a.flipped_y == b.flipped_y;
}

bool orientation_is_upright(struct vision_orientation orientation)
{
    return orientation_equal(orientation, (struct vision_orientation){0});
}

bool pixel_aspect_is_known(AVRational pixel_aspect)
{
    return pixel_aspect.den > 0 && av_q2d(pixel_aspect) >= 1 / MOST_STRETCH &&
           av_q2d(pixel_aspect) <= MOST_STRETCH;
}

AVRational pixel_aspect_nearest(double ratio)
{
    return av_d2q(av_clipd(ratio, 1 / MOST_STRETCH, MOST_STRETCH), 1000);
}

double pixel_aspect_value(AVRational pixel_aspect)
{
    double value = pixel_aspect_is_known(pixel_aspect) ? av_q2d(pixel_aspect) : 1;
    return fabs(value - 1) < NEARLY_SQUARE ? 1 : value;
}

bool pixel_aspect_equal(AVRational a, AVRational b)
{
    return pixel_aspect_is_known(a) ? av_cmp_q(a, b) == 0 : !pixel_aspect_is_known(b);
}

void picture_true_size(AVRational pixel_aspect, int *width, int *height)
{
    double aspect = pixel_aspect_value(pixel_aspect);
    if (aspect == 1)
        return;
    double wide = *width * fmax(aspect, 1), tall = *height / fmin(aspect, 1);
    double scale = fmin(1, VISION_MAX_SIDE / fmax(wide, tall));
    *width = FFMAX(VISION_MIN_SIDE, 2 * (int)lround(wide * scale / 2));
    *height = FFMAX(VISION_MIN_SIDE, 2 * (int)lround(tall * scale / 2));
}

AVRational pixel_aspect_of(AVRational container, const AVFrame *frame)
{
    return pixel_aspect_is_known(container) ? container : frame->sample_aspect_ratio;
}

bool frame_orientation(const AVFrame *frame, struct vision_orientation *out)
{
    const AVFrameSideData *matrix = av_frame_get_side_data(frame, AV_FRAME_DATA_DISPLAYMATRIX);
    if (matrix)
        *out = read_matrix(matrix->data, matrix->size);
    return matrix;
}

struct vision_orientation packet_orientation(const AVPacket *packet)
{
    size_t size;
    const uint8_t *bytes = av_packet_get_side_data(packet, AV_PKT_DATA_DISPLAYMATRIX, &size);
    return read_matrix(bytes, size);
}

int packet_set_orientation(AVPacket *packet, struct vision_orientation orientation)
{
    if (orientation_is_upright(orientation))
        return 0;
    return write_matrix(
        av_packet_new_side_data(packet, AV_PKT_DATA_DISPLAYMATRIX, sizeof(struct display_matrix)),
        orientation);
}

#if HAS_CODED_SIDE_DATA
/* Left in, it would turn the frames of every camera that borrows a decoder made for this one. */
static struct vision_orientation take_orientation(AVStream *stream)
{
    AVCodecParameters *format = stream->codecpar;
    const AVPacketSideData *matrix = av_packet_side_data_get(
        format->coded_side_data, format->nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);
    struct vision_orientation found =
        matrix ? read_matrix(matrix->data, matrix->size) : (struct vision_orientation){0};
    av_packet_side_data_remove(format->coded_side_data, &format->nb_coded_side_data,
                               AV_PKT_DATA_DISPLAYMATRIX);
    return found;
}

static uint8_t *add_matrix(AVStream *stream)
{
    AVCodecParameters *format = stream->codecpar;
    AVPacketSideData *matrix =
        av_packet_side_data_new(&format->coded_side_data, &format->nb_coded_side_data,
                                AV_PKT_DATA_DISPLAYMATRIX, sizeof(struct display_matrix), 0);
    return matrix ? matrix->data : NULL;
}
#else
static struct vision_orientation take_orientation(AVStream *stream)
{
    size_t size;
    const uint8_t *bytes = av_stream_get_side_data(stream, AV_PKT_DATA_DISPLAYMATRIX, &size);
    return read_matrix(bytes, size);
}

static uint8_t *add_matrix(AVStream *stream)
{
    return av_stream_new_side_data(stream, AV_PKT_DATA_DISPLAYMATRIX,
                                   sizeof(struct display_matrix));
}
#endif

struct picture_shape stream_take_shape(AVStream *stream)
{
    stream->codecpar->sample_aspect_ratio = stream->sample_aspect_ratio;
    return (struct picture_shape){stream->sample_aspect_ratio, take_orientation(stream)};
}

int stream_set_shape(AVStream *stream, struct picture_shape shape)
{
    stream->sample_aspect_ratio = stream->codecpar->sample_aspect_ratio =
        pixel_aspect_is_known(shape.pixel_aspect) ? shape.pixel_aspect : (AVRational){0, 1};
    return orientation_is_upright(shape.orientation)
               ? 0
               : write_matrix(add_matrix(stream), shape.orientation);
}
