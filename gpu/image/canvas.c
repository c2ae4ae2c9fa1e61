#include "gpu/image/canvas.h"
#include "gpu/vision/canvas.h"

#include <stdlib.h>

struct vision_canvas {
    struct arena arena;
    struct vision_orientation orientation;
    struct planar_image copy, upright; /* one and the same unless frames are turned */
    struct bit_mask hidden[2];         /* luma and chroma; without words if nothing is hidden */
};

static bool turns(const struct vision_canvas *canvas)
{
    struct vision_orientation way = canvas->orientation;
    return way.transposed || way.flipped_x || way.flipped_y;
}

static enum vision_status set_hidden(struct vision_canvas *canvas, const uint8_t *cells)
{
    struct arena *arena = &canvas->arena;
    const struct plane *luma = &canvas->upright.planes[0], *chroma = &canvas->upright.planes[1];
    canvas->hidden[0] = bit_mask_allocate(arena, luma->width, luma->height);
    canvas->hidden[1] = bit_mask_allocate(arena, chroma->width, chroma->height);
    if (arena->status != VISION_OK)
        return arena->status;
    uint8_t *pixels = malloc((size_t)luma->width * luma->height);
    if (!pixels)
        return vision_fail(VISION_NO_MEMORY, "out of memory for a mask");
    for (int y = 0; y < luma->height; y++)
        for (int x = 0; x < luma->width; x++)
            pixels[y * luma->width + x] = cells[y / 2 * chroma->width + x / 2];
    enum vision_status status = bit_mask_write(arena->stream, &canvas->hidden[0], pixels);
    free(pixels);
    return status == VISION_OK ? bit_mask_write(arena->stream, &canvas->hidden[1], cells) : status;
}

static enum vision_status allocate(struct vision_canvas *canvas,
                                   const struct vision_canvas_params *params)
{
    int width = params->width, height = params->height;
    if (size_check("the frame", width, height) != VISION_OK)
        return VISION_INVALID;
    canvas->upright = canvas->copy = image_allocate(&canvas->arena, width, height, 3, 1);
    bool transposed = params->orientation.transposed;
    if (turns(canvas))
        canvas->upright = image_allocate(&canvas->arena, transposed ? height : width,
                                         transposed ? width : height, 3, 1);
    return params->hidden ? set_hidden(canvas, params->hidden) : canvas->arena.status;
}

enum vision_status vision_canvas_create(struct vision_stream *stream,
                                        const struct vision_canvas_params *params,
                                        struct vision_canvas **out)
{
    struct vision_canvas *canvas = *out = malloc(sizeof *canvas);
    if (!canvas)
        return vision_fail(VISION_NO_MEMORY, "out of memory for a canvas");
    *canvas = (struct vision_canvas){.arena = {.stream = stream, .lasting = true},
                                     .orientation = params->orientation};
    enum vision_status status = allocate(canvas, params);
    if (status != VISION_OK) {
        vision_canvas_destroy(canvas);
        *out = NULL;
    }
    return status;
}

void vision_canvas_destroy(struct vision_canvas *canvas)
{
    if (canvas)
        arena_release(&canvas->arena);
    free(canvas);
}

static struct turn_args plan_turn(const struct vision_canvas *canvas, int channel)
{
    const struct plane *from = &canvas->copy.planes[channel];
    struct vision_orientation way = canvas->orientation;
    struct turn_args args = {.from = from->data,
                             .step_x = way.transposed ? from->stride : 1,
                             .step_y = way.transposed ? 1 : from->stride,
                             .to = canvas->upright.planes[channel]};
    if (way.flipped_x) {
        args.origin += (args.to.width - 1) * args.step_x;
        args.step_x = -args.step_x;
    }
    if (way.flipped_y) {
        args.origin += (args.to.height - 1) * args.step_y;
        args.step_y = -args.step_y;
    }
    return args;
}

enum vision_status vision_canvas_draw(struct vision_canvas *canvas,
                                      const struct vision_frame *frame, struct vision_frame *out)
{
    struct vision_stream *stream = canvas->arena.stream;
    if (frame_check(frame) != VISION_OK)
        return VISION_INVALID;
    canvas->copy.channels = canvas->upright.channels = frame->channels;
    /* The levels stay as they are, so the result is what an upright camera would have sent. */
    struct vision_frame verbatim = *frame;
    verbatim.limited_range = false;
    enum vision_status status = image_import(stream, &verbatim, &canvas->copy, false);
    if (status != VISION_OK)
        return status;
    for (int i = 0; i < frame->channels; i++) {
        struct turn_args turn = plan_turn(canvas, i);
        int black = i > 0 ? 128 : frame->limited_range ? 16 : 0;
        struct hide_args hide = {turn.to, canvas->hidden[i > 0], black};
        if (turns(canvas))
            KERNELS(stream, canvas)->turn(stream, &turn);
        if (hide.hidden.words)
            KERNELS(stream, canvas)->hide(stream, &hide);
    }
    *out = image_as_frame(stream, &canvas->upright);
    out->limited_range = frame->limited_range;
    return stream_wait(stream);
}
