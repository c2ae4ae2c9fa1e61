/* The part of a frame that a look shows, on its way to the network. */
#pragma once

#include "base/geometry.h"
#include "daemon/classify/network.h"
#include "gpu/vision.h"

/* A frame to crop from. */
struct crop_source {
    struct vision_stream *stream;
    struct vision_frame frame; /* at its full size, wherever it is */
    float pixel_aspect;        /* a pixel's true width over its height */
};

struct crop {
    struct box area; /* in fractions of the frame */
    /* What it covers of the network's input, from the top left: all, unless the frame is too narrow
     * or too low. */
    struct network_shape covered;
    struct vision_picture picture; /* no larger than that, nor than it was in the frame */
};

/* For a frame whose shape is neither set nor signalled. Only crops go by it: a camera with two
 * lenses sends some of the same sizes, and a wrong guess must not distort evidence. */
float crop_guess_pixel_aspect(int width, int height);

/* Takes the smallest area around `box` that has the proportions of `shape`, moved into the frame.
 * Scales it on the source's stream and waits for that. After a success, call crop_free(). */
bool crop_read(const struct crop_source *source, struct box box, struct network_shape shape,
               struct crop *out, struct error *error);
void crop_free(struct crop *crop);
