#include "daemon/ingest/decode/framer.h"

#include "daemon/vision_error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Shapes that differ by less are the same, rounded to other sizes. */
static const float SAME_SHAPE = 0.02F;

struct framing {
    enum rotation rotate;
    double aspect;
    struct decoded_view followed;     /* zeroed unless it follows one */
    int disparities, analysis_height; /* no disparities without stereo */
    int area_count;
    struct polygon areas[];
};

struct framer {
    struct framing *framing;
    struct vision_orientation signalled; /* a stream may say it with one frame only */
    struct vision_stream *stream;
    struct vision_device *own_device;  /* if the stream was made here */
    struct vision_canvas *canvas;      /* NULL until a frame needs one */
    struct vision_canvas_params drawn; /* what that is for */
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

void framer_follow(struct framer *framer, struct decoded_view view)
{
    framer->framing->followed = view;
}

struct vision_orientation framer_signalled(const struct framer *framer)
{
    return framer->signalled;
}

bool framer_hides(const struct framer *framer)
{
    return framer->framing->area_count > 0;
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
        shape.orientation = framing->followed.orientation;
    if (framing->aspect > 0)
        shape.pixel_aspect = pixel_aspect_nearest(framing->aspect * height / width);
    return shape;
}

/* Each area, scaled about the middle of the picture. */
static void cover_scaled(const struct framing *framing, struct point scale, uint8_t *cells,
                         int columns, int rows)
{
    for (int i = 0; i < framing->area_count; i++) {
        struct polygon area = framing->areas[i];
        for (struct point *point = area.points; point < area.points + area.count; point++)
            *point = (struct point){0.5F + (point->x - 0.5F) * scale.x,
                                    0.5F + (point->y - 0.5F) * scale.y};
        polygon_cover(&area, cells, columns, rows);
    }
}

/* Areas are drawn on the left view. The right one shows the same things further left, by up to
 * `reach` cells. A view of an odd width ends within a cell, so each side gets one more. */
static void cover_both_views(const uint8_t *view, int view_columns, int reach, uint8_t *row,
                             int columns)
{
    for (int x = 0; x < view_columns; x++) {
        if (!view[x])
            continue;
        int right = columns - view_columns + x, first = FFMAX(right - reach - 1, columns / 2);
        row[x] = row[FFMIN(x + 1, view_columns - 1)] = 1;
        memset(row + FFMIN(first, right), 1, FFMAX(right - first, 0) + 1);
    }
}

/* The cells of vision_canvas_params.hidden, for an upright picture; NULL without memory. */
static uint8_t *cover_areas(const struct framing *framing, int width, int height,
                            AVRational pixel_aspect)
{
    int columns = (width + 1) / 2, rows = (height + 1) / 2;
    int view_columns = framing->disparities ? (columns + 1) / 2 : columns;
    uint8_t *view = calloc(view_columns, rows);
    if (!view)
        return NULL;
    cover_scaled(framing, (struct point){1, 1}, view, view_columns, rows);
    int view_width = framing->disparities ? width / 2 : width;
    picture_true_size(pixel_aspect, &view_width, &height);
    float wider = (float)framing->followed.aspect * height / view_width;
    if (wider > 0 && fabsf(wider - 1) > SAME_SHAPE) {
        cover_scaled(framing, (struct point){wider, 1}, view, view_columns, rows);
        cover_scaled(framing, (struct point){1, 1 / wider}, view, view_columns, rows);
    }
    if (!framing->disparities)
        return view;

    /* Disparities are counted at the analysed size. */
    double analysed_width = view_width * fmin(1, (double)framing->analysis_height / height);
    int reach = (int)ceil(framing->disparities / analysed_width * view_columns);
    uint8_t *both = calloc(columns, rows);
    for (size_t y = 0; both && y < (size_t)rows; y++)
        cover_both_views(view + y * view_columns, view_columns, reach, both + y * columns, columns);
    free(view);
    return both;
}

static bool prepare_stream(struct framer *framer, struct error *error)
{
    struct vision_device_params cpu = {.backend = VISION_CPU};
    return framer->stream ||
           ((framer->own_device ||
             vision_ok(vision_device_open(&cpu, &framer->own_device), error)) &&
            vision_ok(vision_stream_create(framer->own_device, &framer->stream), error));
}

static bool prepare_canvas(struct framer *framer, struct vision_canvas_params wanted,
                           AVRational upright_pixel_aspect, struct error *error)
{
    const struct vision_canvas_params *drawn = &framer->drawn;
    if (framer->canvas && drawn->width == wanted.width && drawn->height == wanted.height &&
        orientation_equal(drawn->orientation, wanted.orientation))
        return true;
    vision_canvas_destroy(framer->canvas);
    framer->canvas = NULL;
    framer->drawn = wanted;

    bool transposed = wanted.orientation.transposed;
    uint8_t *hidden = NULL;
    if (framer_hides(framer) &&
        !(hidden = cover_areas(framer->framing, transposed ? wanted.height : wanted.width,
                               transposed ? wanted.width : wanted.height, upright_pixel_aspect)))
        return error_no_memory(error);
    wanted.hidden = hidden;
    bool ok = prepare_stream(framer, error) &&
              vision_ok(vision_canvas_create(framer->stream, &wanted, &framer->canvas), error);
    free(hidden);
    return ok;
}

bool framer_apply(struct framer *framer, const struct video_frame *frame, struct video_frame *shown,
                  struct error *error)
{
    int width = frame->pixels.planes[0].width, height = frame->pixels.planes[0].height;
    if (frame->reconnected || !orientation_is_upright(frame->shape.orientation))
        framer->signalled = frame->shape.orientation;
    struct picture_shape shape = {frame->shape.pixel_aspect, framer->signalled};
    shape = framer_shape(framer, width, height, shape);
    struct video_frame result = *frame;
    result.shape = (struct picture_shape){.pixel_aspect = shape.orientation.transposed
                                                              ? av_inv_q(shape.pixel_aspect)
                                                              : shape.pixel_aspect};
    struct vision_canvas_params wanted = {width, height, shape.orientation, NULL};
    bool drawn = framer_hides(framer) || !orientation_is_upright(shape.orientation);
    if (drawn)
        result.buffer = NULL;
    bool ok =
        !drawn ||
        (prepare_canvas(framer, wanted, result.shape.pixel_aspect, error) &&
         vision_ok(vision_canvas_draw(framer->canvas, &frame->pixels, &result.pixels), error));
    *shown = ok ? result : (struct video_frame){0};
    return ok;
}
