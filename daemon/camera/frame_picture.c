#include "daemon/camera/frame_picture.h"

bool frame_picture(const struct video_frame *frame, int max_width, struct image *out)
{
    int width = frame->pixels.planes[0].width, height = frame->pixels.planes[0].height;
    picture_true_size(frame->shape.pixel_aspect, &width, &height);
    if (width > max_width) {
        height = FFMAX(1, (int)av_rescale(height, max_width, width));
        width = max_width;
    }
    struct vision_device *device = NULL;
    struct vision_stream *stream = NULL;
    bool read = image_create(out, IMAGE_YUV420, width, height, NULL) &&
                vision_device_open(&(struct vision_device_params){.backend = VISION_CPU},
                                   &device) == VISION_OK &&
                vision_stream_create(device, &stream) == VISION_OK &&
                vision_picture_read(stream, &frame->pixels,
                                    &(struct vision_picture){out->width,
                                                             out->height,
                                                             {out->planes[0], out->planes[1],
                                                              out->planes[2]}}) == VISION_OK;
    if (stream)
        vision_stream_destroy(stream);
    if (device)
        vision_device_close(device);
    return read;
}
