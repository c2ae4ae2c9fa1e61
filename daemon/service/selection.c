#include "daemon/service/selection.h"

#include "api/image/codec.h"
#include "daemon/camera/result.h"
#include "daemon/scene/outline.h"
#include "daemon/vision_error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static void mark_patch(struct image *marks, float x, float y, uint8_t value)
{
    int column = MIN((int)x, marks->width - 1), row = MIN((int)y, marks->height - 1);
    int reach = VISION_CLICK_SIDE / 2;
    int left = MAX(column - reach, 0), right = MIN(column + reach, marks->width - 1);
    for (int line = MAX(row - reach, 0); line <= MIN(row + reach, marks->height - 1); line++)
        memset(marks->planes[0] + line * marks->width + left, value, right - left + 1);
}

void selection_mark(struct image *marks, const struct stroke *stroke)
{
    for (int i = 0; i < stroke->point_count; i++) {
        struct point to = stroke->points[i], from = stroke->points[MAX(i - 1, 0)];
        float dx = (from.x - to.x) * marks->width, dy = (from.y - to.y) * marks->height;
        int steps = 1 + (int)(2 * hypotf(dx, dy) / VISION_CLICK_SIDE);
        for (int step = 0; step < steps; step++)
            mark_patch(marks, to.x * marks->width + dx * step / steps,
                       to.y * marks->height + dy * step / steps,
                       stroke->object ? VISION_MARK_OBJECT : VISION_MARK_BACKGROUND);
    }
}

static bool read_picture(struct camera *camera, const struct segment_request *request,
                         struct image *out, struct error *error)
{
    struct camera_status status = {0};
    camera_status(camera, &status);
    struct view_request wanted = {.kind = request->source,
                                  .width = status.width,
                                  .height = status.height,
                                  .timeout_s = request->timeout_s};
    struct camera_view view = {0};
    if (!camera_read_view(camera, &wanted, &view, error))
        return false;
    result_release(view.tracks);
    *out = view.image;
    return true;
}

static bool select_pixels(struct vision_device *device, const struct segment_request *request,
                          struct segment_result *out, struct error *error)
{
    int width = out->picture.width, height = out->picture.height;
    const struct image *start = request->start_mask;
    if (start && (start->width != width || start->height != height))
        return error_set(error, ERROR_INVALID, "mask: it is %dx%d, and the picture is %dx%d",
                         start->width, start->height, width, height);

    struct image rgb = {0}, marks = {0};
    struct vision_stream *stream = NULL;
    bool ok = image_convert(&out->picture, &rgb, error) &&
              image_create(&marks, IMAGE_GREY8, width, height, error) &&
              image_create(&out->mask, IMAGE_GREY8, width, height, error) &&
              vision_ok(vision_stream_create(device, &stream), error);
    if (ok) {
        memset(marks.planes[0], VISION_UNMARKED, (size_t)width * height);
        for (int i = 0; i < request->stroke_count; i++)
            selection_mark(&marks, &request->strokes[i]);
        struct vision_frame frame = {.channels = 3};
        for (int i = 0; i < 3; i++)
            frame.planes[i] = (struct vision_plane){rgb.planes[0] + i, width, height, 3 * width, 3};
        struct vision_segment_params params = {
            .marks = marks.planes[0],
            .start = start ? start->planes[0] : NULL,
            .sigma = request->sigma > 0 ? request->sigma : VISION_DEFAULT_SIGMA,
        };
        ok = vision_ok(vision_segment(stream, &frame, &params, out->mask.planes[0]), error);
        vision_stream_destroy(stream);
    }
    image_free(&marks);
    image_free(&rgb);
    return ok;
}

static bool add_polygons(struct segment_result *out, struct error *error)
{
    struct polygon polygons[OUTLINE_MAX_POLYGONS];
    int count = outline_trace(out->mask.planes[0], out->mask.width, out->mask.height, polygons);
    out->polygon_lengths = calloc(OUTLINE_MAX_POLYGONS, sizeof *out->polygon_lengths);
    out->points = calloc(OUTLINE_MAX_POLYGONS, OUTLINE_MAX_POINTS * sizeof *out->points);
    if (count < 0 || !out->polygon_lengths || !out->points)
        return error_no_memory(error);
    struct point *end = out->points;
    for (int i = 0; i < count; i++) {
        out->polygon_lengths[out->polygon_count++] = polygons[i].count;
        end = mempcpy(end, polygons[i].points, polygons[i].count * sizeof *end);
    }
    return true;
}

bool selection_make(struct supervisor *supervisor, const char *name,
                    const struct segment_request *request, struct segment_result *out,
                    struct error *error)
{
    struct camera_loan loan;
    if (!supervisor_borrow(supervisor, name, &loan, error))
        return false;
    bool ok = read_picture(loan.camera, request, &out->picture, error);
    supervisor_return(supervisor, &loan);
    return ok && select_pixels(loan.device, request, out, error) && add_polygons(out, error);
}
