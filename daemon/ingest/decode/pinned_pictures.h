/* Makes a software decoder write its pictures to memory that a GPU reads without another copy. */
#pragma once

#include "gpu/vision.h"

#include <libavcodec/avcodec.h>

/* Starts zeroed. */
struct pinned_pictures {
    const struct vision_device *device;
    AVBufferPool *pool;
    size_t picture_bytes;
};

/* For a context that is not open yet; takes its `opaque`. Does nothing when `device` is NULL, or
 * the context has several threads. The device must outlive the frames. */
void pinned_pictures_attach(struct pinned_pictures *pictures, AVCodecContext *codec,
                            const struct vision_device *device);

/* After the context was freed. Frames may live on. */
void pinned_pictures_close(struct pinned_pictures *pictures);

/* Such memory for other uses. NULL when out of memory. */
AVBufferPool *pinned_pictures_pool(const struct vision_device *device, size_t picture_bytes);
