#include "gpu/image/image.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static struct plane plane_shape(int width, int height)
{
    return (struct plane){
        .width = width, .height = height, .stride = ROUND_UP(width, IMAGE_ALIGNMENT)};
}

size_t plane_bytes(const struct plane *plane)
{
    return (size_t)plane->stride * plane->height;
}

struct plane plane_allocate(struct arena *arena, int width, int height)
{
    struct plane plane = plane_shape(width, height);
    plane.data = arena_device(arena, plane_bytes(&plane));
    return plane;
}

struct planar_image image_shape(int width, int height, int channels, int chroma_shift)
{
    struct planar_image image = {{plane_shape(width, height)}, channels, chroma_shift};
    for (int i = 1; i < channels; i++)
        image.planes[i] = plane_shape((width + chroma_shift) >> chroma_shift,
                                      (height + chroma_shift) >> chroma_shift);
    return image;
}

struct planar_image image_allocate(struct arena *arena, int width, int height, int channels,
                                   int chroma_shift)
{
    struct planar_image image = image_shape(width, height, channels, chroma_shift);
    for (int i = 0; i < channels; i++)
        image.planes[i].data = arena_device(arena, plane_bytes(&image.planes[i]));
    return image;
}

static enum vision_status sides_check(const char *what, int width, int height, int least)
{
    if (width >= least && height >= least && width <= VISION_MAX_SIDE && height <= VISION_MAX_SIDE)
        return VISION_OK;
    return vision_fail(VISION_INVALID, "%s is %dx%d; each side must be from %d to %d", what, width,
                       height, least, VISION_MAX_SIDE);
}

enum vision_status size_check(const char *what, int width, int height)
{
    return sides_check(what, width, height, VISION_MIN_SIDE);
}

static size_t row_bytes(const struct vision_plane *plane)
{
    return (size_t)(plane->width - 1) * plane->step_bytes + 1;
}

enum vision_status frame_check(const struct vision_frame *frame)
{
    if (frame->channels != 1 && frame->channels != 3)
        return vision_fail(VISION_INVALID, "a frame has 1 or 3 channels, not %d", frame->channels);
    for (int i = 0; i < frame->channels; i++) {
        const struct vision_plane *plane = &frame->planes[i];
        if (sides_check("the frame", plane->width, plane->height, 1) != VISION_OK)
            return VISION_INVALID;
        if (!plane->data || plane->step_bytes < 1 || plane->stride_bytes < 1 ||
            (size_t)plane->stride_bytes < row_bytes(plane))
            return vision_fail(VISION_INVALID, "the frame's plane %d has no usable layout", i);
    }
    return VISION_OK;
}

struct vision_frame vision_frame_crop(const struct vision_frame *frame, struct vision_box box)
{
    struct vision_frame part = *frame;
    int width = frame->planes[0].width, height = frame->planes[0].height;
    for (int i = 0; i < part.channels; i++) {
        struct vision_plane *plane = &part.planes[i];
        int left = box.x * plane->width / width, top = box.y * plane->height / height;
        plane->data += (size_t)top * plane->stride_bytes + (size_t)left * plane->step_bytes;
        plane->width = howmany((box.x + box.width) * plane->width, width) - left;
        plane->height = howmany((box.y + box.height) * plane->height, height) - top;
    }
    return part;
}

/* Host rows that hold one plane, or several interleaved ones. */
struct row_group {
    const struct vision_plane *like;
    const uint8_t *start, *end; /* of the first row */
    size_t offset, stride;      /* in the staging buffer */
};

static struct row_group *join_group(struct row_group *groups, const struct vision_plane *plane)
{
    struct row_group *group = groups;
    while (group->like &&
           (group->like->stride_bytes != plane->stride_bytes ||
            group->like->height != plane->height ||
            labs((intptr_t)plane->data - (intptr_t)group->start) >= plane->step_bytes))
        group++;
    const uint8_t *end = plane->data + row_bytes(plane);
    if (!group->like || plane->data < group->start)
        group->start = plane->data;
    if (!group->like || end > group->end)
        group->end = end;
    group->like = plane;
    return group;
}

/* Copies a host frame's rows to pinned memory, and points `frame` at them. */
static enum vision_status stage_frame(struct vision_stream *stream, struct vision_frame *frame)
{
    struct row_group groups[4] = {0}, *group_of[3];
    int channels = frame->channels;
    for (int i = 0; i < channels; i++)
        group_of[i] = join_group(groups, &frame->planes[i]);
    size_t bytes = 0;
    for (struct row_group *group = groups; group->like; group++) {
        group->offset = bytes;
        group->stride = ROUND_UP((size_t)(group->end - group->start), IMAGE_ALIGNMENT);
        bytes += group->stride * group->like->height;
    }
    enum vision_status status = stream->staging_in_flight ? stream_wait(stream) : VISION_OK;
    if (status == VISION_OK)
        status = stream_buffer_reserve(&stream->staging, bytes);
    if (status != VISION_OK)
        return status;
    for (const struct row_group *group = groups; group->like; group++)
        for (int y = 0; y < group->like->height; y++)
            memcpy(stream->staging.data + group->offset + y * group->stride,
                   group->start + (size_t)y * group->like->stride_bytes, group->end - group->start);
    stream->staging_in_flight = true;
    for (int i = 0; i < channels; i++) {
        struct vision_plane *plane = &frame->planes[i];
        plane->data =
            stream->staging.data + group_of[i]->offset + (plane->data - group_of[i]->start);
        plane->stride_bytes = (int)group_of[i]->stride;
    }
    return VISION_OK;
}

/* From the frame's first sample, rounded down so that rows stay aligned, to past its last. */
static size_t find_span(const struct vision_frame *frame, const uint8_t **start)
{
    uintptr_t first = UINTPTR_MAX, end = 0;
    for (const struct vision_plane *plane = frame->planes; plane < frame->planes + frame->channels;
         plane++) {
        uintptr_t data = (uintptr_t)plane->data;
        if (data < first)
            *start = plane->data - data % IMAGE_ALIGNMENT;
        first = MIN(first, data);
        end = MAX(end, data + (size_t)(plane->height - 1) * plane->stride_bytes + row_bytes(plane));
    }
    return end - first + first % IMAGE_ALIGNMENT;
}

/* Sends a host frame to the GPU in one copy, and points `frame` at it. */
static enum vision_status upload_frame(struct vision_stream *stream, struct vision_frame *frame)
{
    const uint8_t *start = NULL;
    size_t bytes = find_span(frame, &start);
    /* Planes that lie far apart are in different blocks. */
    size_t most_bytes = (size_t)4 * frame->planes[0].stride_bytes * frame->planes[0].height;
    if (bytes > most_bytes || !stream_reads_directly(stream, start, bytes)) {
        enum vision_status status = stage_frame(stream, frame);
        if (status != VISION_OK)
            return status;
        bytes = find_span(frame, &start);
    }
    enum vision_status status = stream_buffer_reserve(&stream->uploaded, bytes);
    if (status != VISION_OK)
        return status;
    stream_copy(stream, stream->uploaded.data, start, bytes);
    for (int i = 0; i < frame->channels; i++)
        frame->planes[i].data = stream->uploaded.data + (frame->planes[i].data - start);
    return VISION_OK;
}

enum vision_status image_import(struct vision_stream *stream, const struct vision_frame *frame,
                                const struct planar_image *image, bool batch)
{
    if (frame_check(frame) != VISION_OK)
        return VISION_INVALID;
    bool on_gpu = stream->target == TARGET_CUDA;
    if (frame->on_device && !on_gpu)
        return vision_fail(VISION_INVALID, "the CPU back end cannot read a frame that is on a GPU");
    struct vision_frame source = *frame;
    if (source.channels > image->channels)
        source.channels = image->channels;
    enum vision_status status =
        on_gpu && !frame->on_device ? upload_frame(stream, &source) : VISION_OK;
    if (status != VISION_OK)
        return status;

    struct resample_args args = {.count = image->channels};
    for (int i = 0; i < image->channels; i++) {
        struct plane_resample *job = &args.planes[i];
        *job = (struct plane_resample){source.planes[i], image->planes[i], .gain = 1};
        if (i >= source.channels) {
            *job = (struct plane_resample){.to = image->planes[i], .bias = 128};
        } else if (source.limited_range) {
            job->gain = i == 0 ? 255.0F / 219 : 255.0F / 224;
            job->bias = i == 0 ? -16 * job->gain : 128 - 128 * job->gain;
        }
    }
    if (batch)
        stream_batch(stream);
    KERNELS(stream, image)->resample(stream, &args);
    return VISION_OK;
}

struct vision_frame image_as_frame(const struct vision_stream *stream,
                                   const struct planar_image *image)
{
    struct vision_frame frame = {.channels = image->channels,
                                 .on_device = stream->target == TARGET_CUDA};
    for (int i = 0; i < image->channels; i++) {
        const struct plane *plane = &image->planes[i];
        frame.planes[i] =
            (struct vision_plane){plane->data, plane->width, plane->height, plane->stride, 1};
    }
    return frame;
}

enum vision_status vision_picture_read(struct vision_stream *stream,
                                       const struct vision_frame *frame,
                                       const struct vision_picture *out)
{
    if (sides_check("the picture", out->width, out->height, 1) != VISION_OK)
        return VISION_INVALID;
    struct planar_image image = image_shape(out->width, out->height, 3, 1);
    /* The CPU needs no buffer where the rows have no padding. */
    if (stream->target != TARGET_CUDA && out->width % (2 * IMAGE_ALIGNMENT) == 0) {
        for (int i = 0; i < 3; i++)
            image.planes[i].data = out->planes[i];
        return image_import(stream, frame, &image, false);
    }
    size_t luma_bytes = plane_bytes(&image.planes[0]), chroma_bytes = plane_bytes(&image.planes[1]);
    size_t bytes = luma_bytes + 2 * chroma_bytes;
    struct stream_buffer *buffer = &stream->picture;
    enum vision_status status = stream_buffer_reserve(buffer, bytes);
    if (status != VISION_OK)
        return status;
    image.planes[0].data = buffer->data;
    image.planes[1].data = image.planes[0].data + luma_bytes;
    image.planes[2].data = image.planes[1].data + chroma_bytes;
    status = image_import(stream, frame, &image, false);
    if (status != VISION_OK)
        return status;
    status = stream_wait(stream);
    for (int i = 0; i < 3; i++) {
        const struct plane *plane = &image.planes[i];
        for (int y = 0; y < plane->height; y++)
            memcpy(out->planes[i] + y * plane->width, plane->data + y * plane->stride,
                   plane->width);
    }
    return status;
}
