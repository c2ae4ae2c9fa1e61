#include "daemon/ingest/decode/framer.h"

#include "daemon/vision_error.h"

#include <stdlib.h>
#include <string.h>

struct framing {
    enum rotation rotate;
    double aspect, record_aspect;
    struct decoded_view followed;     /* zeroed unless it follows one */
    struct vision_orientation unsaid; /* of frames that signal no turn */
    int disparities, analysis_height; /* no disparities without stereo */
    int area_count;
    struct polygon areas[];
};

struct framer {
    struct framing *framing;
    struct decoded_view view; /* of the last frame */
    struct vision_stream *stream;
    struct vision_device *own_device; /* if the stream was made here */
    struct vision_canvas *canvas;     /* for `view`; NULL until a frame needs one */
};

static size_t framing_bytes(int area_count)
{
    return sizeof(struct framing) + area_count * sizeof(struct polygon);
}

static struct framing *read_framing(const struct camera_settings *settings)
{
    struct framing *framing = calloc(1, framing_bytes(settings ? settings->rule_count : 0));
    if (!framing || !settings)
        return framing;
    framing->rotate = settings->rotate;
    framing->aspect = settings->aspect;
    framing->record_aspect = settings->record_aspect;
    framing->disparities = settings->stereo == STEREO_OFF ? 0 : settings->disparities;
    framing->analysis_height = settings->analysis_height;
    for (int i = 0; i < settings->rule_count; i++)
        if (settings->rules[i].kind == RULE_PRIVACY)
            framing->areas[framing->area_count++] = settings->rules[i].shape;
    return framing;
}

/* Takes over `framing`, which may be NULL. */
static struct framer *wrap(struct framing *framing, struct vision_stream *stream)
{
    struct framer *framer = framing ? malloc(sizeof *framer) : NULL;
    if (framer)
        *framer = (struct framer){.framing = framing, .stream = stream};
    else
        free(framing);
    return framer;
}

struct framer *framer_create(const struct camera_settings *settings, struct vision_stream *stream,
                             struct error *error)
{
    struct framer *framer = wrap(read_framing(settings), stream);
    if (!framer)
        error_no_memory(error);
    return framer;
}

struct framer *framer_copy(const struct framer *framer)
{
    size_t bytes = framing_bytes(framer->framing->area_count);
    struct framing *framing = malloc(bytes);
    return wrap(framing ? memcpy(framing, framer->framing, bytes) : NULL, NULL);
}

void framer_destroy(struct framer *framer)
{
    if (!framer)
        return;
    vision_canvas_destroy(framer->canvas);
    if (framer->own_device) {
        vision_stream_destroy(framer->stream);
        vision_device_close(framer->own_device);
    }
    free(framer->framing);
    free(framer);
}

void framer_follow(struct framer *framer, struct decoded_view view, bool lies_alike)
{
    framer->framing->followed = view;
    framer->framing->unsaid = lies_alike ? view.signalled : (struct vision_orientation){0};
}

struct decoded_view framer_view(const struct framer *framer)
{
    return framer->view;
}

bool framer_hides(const struct framer *framer)
{
    return framer->framing->area_count > 0;
}

/* Negative if the settings leave it to the stream. */
static double stated_aspect(const struct framing *framing, int width, int height)
{
    const struct decoded_view *followed = &framing->followed;
    if (!followed->width)
        return framing->aspect;
    bool is_coded_alike =
        aspect_is_same((double)width / height, (double)followed->width / followed->height);
    return framing->record_aspect <= 0 && is_coded_alike ? framing->aspect : framing->record_aspect;
}

struct picture_shape framer_shape(const struct framer *framer, int width, int height,
                                  struct picture_shape signalled)
{
    static const struct vision_orientation turns[] = {
        [ROTATE_90] = {.transposed = true, .flipped_x = true},
        [ROTATE_180] = {.flipped_x = true, .flipped_y = true},
        [ROTATE_270] = {.transposed = true, .flipped_y = true},
    };
    const struct framing *framing = framer->framing;
    struct picture_shape shape = signalled;
    if (framing->rotate != ROTATE_AUTO)
        shape.orientation = turns[framing->rotate];
    else if (orientation_is_upright(shape.orientation))
        shape.orientation = framing->unsaid;
    double aspect = stated_aspect(framing, width, height);
    if (aspect > 0)
        shape.pixel_aspect = pixel_aspect_nearest(aspect * height / width);
    return shape;
}

static struct privacy_areas areas_of(const struct framing *framing)
{
    return (struct privacy_areas){framing->areas, framing->area_count, framing->disparities,
                                  framing->analysis_height};
}

static const struct decoded_view *drawn_view(const struct framer *framer)
{
    return framer->framing->followed.width ? &framer->framing->followed : &framer->view;
}

int framer_placements(const struct framer *framer, struct placement out[MAX_PLACEMENTS])
{
    struct privacy_areas areas = areas_of(framer->framing);
    return privacy_placements(&areas, drawn_view(framer), &framer->view, out);
}

static bool prepare_stream(struct framer *framer, struct error *error)
{
    struct vision_device_params cpu = {.backend = VISION_CPU};
    return framer->stream ||
           ((framer->own_device ||
             vision_ok(vision_device_open(&cpu, &framer->own_device), error)) &&
            vision_ok(vision_stream_create(framer->own_device, &framer->stream), error));
}

static bool prepare_canvas(struct framer *framer, struct error *error)
{
    if (framer->canvas)
        return true;
    const struct decoded_view *view = &framer->view;
    struct privacy_areas areas = areas_of(framer->framing);
    uint8_t *hidden = NULL;
    if (framer_hides(framer) && !(hidden = privacy_mask_create(&areas, drawn_view(framer), view)))
        return error_no_memory(error);
    struct vision_canvas_params wanted = {view->width, view->height, view->turn, hidden};
    bool ok = prepare_stream(framer, error) &&
              vision_ok(vision_canvas_create(framer->stream, &wanted, &framer->canvas), error);
    free(hidden);
    return ok;
}

/* Makes `view` that of this frame, and returns the frame's shape. */
static struct picture_shape follow_frame(struct framer *framer, const struct video_frame *frame)
{
    int width = frame->pixels.planes[0].width, height = frame->pixels.planes[0].height;
    struct picture_shape signalled = frame->shape;
    /* A file may say it with one frame only. */
    if (!frame->reconnected && orientation_is_upright(signalled.orientation))
        signalled.orientation = framer->view.signalled;
    struct picture_shape shape = framer_shape(framer, width, height, signalled);
    double pixel_aspect = pixel_aspect_value(shape.pixel_aspect);
    struct decoded_view view = {
        .width = width,
        .height = height,
        .aspect = pixel_aspect * width / height,
        .is_stated = pixel_aspect != 1 || stated_aspect(framer->framing, width, height) > 0,
        .signalled = signalled.orientation,
        .turn = shape.orientation,
    };
    if (!decoded_view_equal(&view, &framer->view)) {
        vision_canvas_destroy(framer->canvas);
        framer->canvas = NULL;
        framer->view = view;
    }
    return shape;
}

bool framer_apply(struct framer *framer, const struct video_frame *frame, struct video_frame *shown,
                  struct error *error)
{
    struct picture_shape shape = follow_frame(framer, frame);
    struct video_frame result = *frame;
    result.shape = (struct picture_shape){.pixel_aspect = shape.orientation.transposed
                                                              ? av_inv_q(shape.pixel_aspect)
                                                              : shape.pixel_aspect};
    bool drawn = framer_hides(framer) || !orientation_is_upright(shape.orientation);
    if (drawn)
        result.buffer = NULL;
    bool ok =
        !drawn ||
        (prepare_canvas(framer, error) &&
         vision_ok(vision_canvas_draw(framer->canvas, &frame->pixels, &result.pixels), error));
    *shown = ok ? result : (struct video_frame){0};
    return ok;
}
