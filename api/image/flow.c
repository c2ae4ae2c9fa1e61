#include "api/image/flow.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, ".flo files are little-endian");

struct flo_header {
    char tag[4];
    int32_t width, height;
};

static bool is_unknown(const float *vector)
{
    return fabsf(vector[0]) >= FLOW_UNKNOWN || fabsf(vector[1]) >= FLOW_UNKNOWN;
}

static float length_of(const float *vector)
{
    return sqrtf(vector[0] * vector[0] + vector[1] * vector[1]);
}

/* The length that all but one vector in 500 stay under, so that outliers do not set the colour
 * scale. */
static float full_length(const float *vectors, size_t count)
{
    enum {
        BINS_PER_PIXEL = 4,
        BINS = 4096
    };
    unsigned histogram[BINS] = {0};
    for (size_t i = 0; i < count; i++) {
        float bin = is_unknown(vectors + 2 * i) ? 0 : length_of(vectors + 2 * i) * BINS_PER_PIXEL;
        histogram[bin < BINS ? (int)bin : BINS - 1]++;
    }
    int bins = BINS;
    for (size_t longer = 0; bins > BINS_PER_PIXEL; bins--)
        if ((longer += histogram[bins - 1]) > count / 500)
            break;
    return (float)bins / BINS_PER_PIXEL;
}

bool flow_encode_picture(const struct image *flow, struct encoded *out, struct error *error)
{
    /* Red, green and blue lie a third of a turn apart, and each fades as a vector turns from it. */
    static const float primaries[3][2] = {{1, 0}, {-0.5F, 0.866F}, {-0.5F, -0.866F}};
    struct image picture;
    if (!image_create(&picture, IMAGE_RGB, flow->width, flow->height, error))
        return false;
    const float *vector = (const float *)flow->planes[0];
    size_t count = (size_t)flow->width * flow->height;
    float full = full_length(vector, count);
    for (size_t i = 0; i < count; i++, vector += 2) {
        float length = length_of(vector), scale = 255 / 1.5F / (length > full ? length : full);
        for (int channel = 0; channel < 3; channel++) {
            float along = vector[0] * primaries[channel][0] + vector[1] * primaries[channel][1];
            float value = 255.5F - (length - along) * scale;
            picture.planes[0][3 * i + channel] =
                value > 0 && !is_unknown(vector) ? (uint8_t)value : 0;
        }
    }
    bool ok = png_encode(&picture, out, error);
    image_free(&picture);
    return ok;
}

size_t flow_field_bytes(int width, int height)
{
    return sizeof(struct flo_header) + 2 * sizeof(float) * width * height;
}

bool flow_encode_field(const struct image *flow, struct encoded *out, struct error *error)
{
    struct flo_header header = {{'P', 'I', 'E', 'H'}, flow->width, flow->height};
    size_t size = flow_field_bytes(flow->width, flow->height);
    *out = (struct encoded){malloc(size), size};
    if (!out->bytes)
        return error_no_memory(error);
    memcpy(out->bytes, &header, sizeof header);
    memcpy(out->bytes + sizeof header, flow->planes[0], size - sizeof header);
    return true;
}

bool flow_decode_field(const uint8_t *bytes, size_t size, struct image *flow, struct error *error)
{
    struct flo_header header;
    if (size < sizeof header || memcmp(bytes, "PIEH", sizeof header.tag) != 0)
        return error_set(error, ERROR_INVALID, "not a .flo file");
    memcpy(&header, bytes, sizeof header);
    if (header.width != flow->width || header.height != flow->height)
        return error_set(error, ERROR_INVALID, "the field is %dx%d, and the pictures are %dx%d",
                         header.width, header.height, flow->width, flow->height);
    if (size != flow_field_bytes(flow->width, flow->height))
        return error_set(error, ERROR_INVALID, "the file's length does not fit a %dx%d field",
                         flow->width, flow->height);
    float *vector = memcpy(flow->planes[0], bytes + sizeof header, size - sizeof header);
    for (size_t i = 0; i < (size_t)flow->width * flow->height; i++, vector += 2)
        if (is_unknown(vector))
            vector[0] = vector[1] = 0;
    return true;
}
