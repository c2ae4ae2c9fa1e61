#include "daemon/classify/crop.h"

#include "base/text.h"
#include "daemon/vision_error.h"

#include <libavutil/common.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MIN_SIDE = 32,    /* pixels; fewer show a network nothing */
    SPARE_BYTES = 64, /* swscale reads whole vectors */
};

/* Recorders halve one side to save bits ("1080N", "2CIF"), and claim square pixels or nothing. */
static const struct {
    int width, height;
    float pixel_aspect;
} SQUEEZED[] = {
    {640, 720, 2},     {944, 1080, 2},    {960, 1080, 2},    {960, 1088, 2},  {1024, 1536, 2},
    {1280, 1440, 2},   {1280, 1944, 2},   {1296, 1944, 2},   {1920, 2160, 2}, {704, 240, 0.45F},
    {704, 288, 0.55F}, {720, 240, 0.45F}, {720, 288, 0.55F},
};

float crop_guess_pixel_aspect(int width, int height)
{
    for (int i = 0; i < COUNT_OF(SQUEEZED); i++)
        if (SQUEEZED[i].width == width && SQUEEZED[i].height == height)
            return SQUEEZED[i].pixel_aspect;
    return 1;
}

/* Places `wanted` pixels around `centre` in a side of `side`. Both results are even, so that the
 * chroma planes are cut at the same place. */
static void place(float centre, float wanted, int side, int *start, int *length)
{
    *length = (int)fminf(wanted + 1, side) & ~1;
    *start = (int)fminf(fmaxf(centre * side - *length / 2.0F + 1, 0), side - *length) & ~1;
}

bool crop_read(const struct crop_source *source, struct box box, struct network_shape shape,
               struct crop *out, struct error *error)
{
    int width = source->frame.planes[0].width, height = source->frame.planes[0].height;
    float aspect = source->pixel_aspect;
    /* Rows of the frame for each row of the network's input. */
    float scale = fmaxf(fminf(box.width, 1) * width * aspect / shape.width,
                        fminf(box.height, 1) * height / shape.height);
    scale = fmaxf(scale, (float)MIN_SIDE / FFMIN(shape.width, shape.height));
    struct vision_box part;
    place(box_centre(box).x, scale * shape.width / aspect, width, &part.x, &part.width);
    place(box_centre(box).y, scale * shape.height, height, &part.y, &part.height);

    out->area = (struct box){(float)part.x / width, (float)part.y / height,
                             (float)part.width / width, (float)part.height / height};
    out->covered = shape;
    if (part.width >= width - 1)
        out->covered.width = av_clip(lrintf(part.width * aspect / scale), 2, shape.width);
    if (part.height >= height - 1)
        out->covered.height = av_clip(lrintf(part.height / scale), 2, shape.height);

    /* Enlarging is left to the worker, which interpolates. */
    struct vision_picture *picture = &out->picture;
    picture->width = FFMIN(part.width, out->covered.width & ~1);
    picture->height = FFMIN(part.height, out->covered.height & ~1);
    size_t pixels = (size_t)picture->width * picture->height;
    /* jemalloc's calloc() would hand the pages back to the kernel to have them cleared. */
    if (!(picture->planes[0] = malloc(pixels * 3 / 2 + SPARE_BYTES)))
        return error_no_memory(error);
    memset(picture->planes[0] + pixels * 3 / 2, 0, SPARE_BYTES);
    picture->planes[1] = picture->planes[0] + pixels;
    picture->planes[2] = picture->planes[1] + pixels / 4;
    struct vision_frame frame = vision_frame_crop(&source->frame, part);
    if (vision_ok(vision_picture_read(source->stream, &frame, picture), error))
        return true;
    crop_free(out);
    return false;
}

void crop_free(struct crop *crop)
{
    free(crop->picture.planes[0]);
    crop->picture.planes[0] = NULL;
}
