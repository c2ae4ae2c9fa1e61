/* A copy of each frame, turned upright and with parts of it black. A decoder still refers to the
 * frames that it gave, so they cannot be painted themselves. */
#pragma once

#include "gpu/vision/core.h"

/* The eight ways to lay a picture down; zeroed, it stays as it is. Rows and columns are swapped
 * first, so a quarter turn clockwise is `transposed` and `flipped_x`. */
struct vision_orientation {
    bool transposed, flipped_x, flipped_y;
};

struct vision_canvas;

struct vision_canvas_params {
    int width, height; /* of the frames, before they are turned */
    struct vision_orientation orientation;
    /* Non-zero for each 2x2 pixels of the turned picture that are to be black, in tight rows with
     * half its sides, rounded up. It is copied, and may be NULL. */
    const uint8_t *hidden;
};

enum vision_status vision_canvas_create(struct vision_stream *stream,
                                        const struct vision_canvas_params *params,
                                        struct vision_canvas **out);
/* NULL is ignored. */
void vision_canvas_destroy(struct vision_canvas *canvas);

/* `out` is planar 4:2:0 with the frame's range and channels, in the stream's own memory, and is
 * valid until the next call. `frame` is not needed afterwards. */
enum vision_status vision_canvas_draw(struct vision_canvas *canvas,
                                      const struct vision_frame *frame, struct vision_frame *out);
