/* Pictures in kernel memory, and how frames get there. */
#pragma once

#include "gpu/runtime/backend.h"

enum {
    IMAGE_ALIGNMENT = 64,
};

/* 8-bit samples. Rows start at multiples of IMAGE_ALIGNMENT bytes, so a kernel may read and write
 * whole vectors up to the stride; what lies past the width has no meaning. */
struct plane {
    uint8_t *data;
    int width, height, stride;
};

/* Full-range planar pixels. */
struct planar_image {
    struct plane planes[3];
    int channels;     /* 1 or 3 */
    int chroma_shift; /* 1 if the second and third planes have half the sides, rounded up; or 0 */
};

/* One bit a pixel: x is bit x % 32 of word x / 32. Rows are an even number of words, as many
 * pixels as a plane's stride, and bits past the width are 0. The word before the first may be
 * read. */
struct bit_mask {
    uint32_t *words;
    int width, height, stride_words;
};

size_t plane_bytes(const struct plane *plane);
/* Without memory. */
struct planar_image image_shape(int width, int height, int channels, int chroma_shift);

struct plane plane_allocate(struct arena *arena, int width, int height);
struct planar_image image_allocate(struct arena *arena, int width, int height, int channels,
                                   int chroma_shift);
struct bit_mask bit_mask_allocate(struct arena *arena, int width, int height);

/* Refuses sides outside VISION_MIN_SIDE..VISION_MAX_SIDE; `what` names the thing in the error. */
enum vision_status size_check(const char *what, int width, int height);
enum vision_status frame_check(const struct vision_frame *frame);

/* Checks `frame` and queues its conversion into `image`: area averaging to shrink, the nearest
 * samples to grow, and limited range expanded. A grey image takes the first channel; a grey frame
 * gives neutral chroma. `frame` must stay valid until stream_wait(). With `batch`, the conversion
 * is the start of a stream_batch(). */
enum vision_status image_import(struct vision_stream *stream, const struct vision_frame *frame,
                                const struct planar_image *image, bool batch);

/* Waits, and writes the mask to host memory in tight rows: 255 where it is set, or 0. */
enum vision_status bit_mask_read(struct vision_stream *stream, const struct bit_mask *mask,
                                 uint8_t *out);
/* Sets the pixels that are non-zero in tight host rows, clears the others, and waits.
 * NULL clears all. */
enum vision_status bit_mask_write(struct vision_stream *stream, const struct bit_mask *mask,
                                  const uint8_t *pixels);

/* The same pixels as a frame. */
struct vision_frame image_as_frame(const struct vision_stream *stream,
                                   const struct planar_image *image);

struct plane_resample {
    struct vision_plane from; /* in kernel memory; no data gives `bias` everywhere */
    struct plane to;
    float gain, bias; /* applied to the average */
};

struct resample_args {
    struct plane_resample planes[3];
    int count;
};

struct image_kernels {
    void (*resample)(struct vision_stream *stream, const struct resample_args *args);
};
DECLARE_KERNELS(image);
