/* A decoded frame as a picture for people, made on the CPU. Any thread. */
#pragma once

#include "api/image/image.h"
#include "daemon/ingest/decode/frame.h"

/* `frame` has passed a framer. `out` is IMAGE_YUV420 in square pixels, shrunk to `max_width`; free
 * it after a failure too. */
bool frame_picture(const struct video_frame *frame, int max_width, struct image *out);
