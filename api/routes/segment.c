/* Click-to-segment. A request carries all its marks, so the server keeps no state. */
#include "api/image/overlay.h"
#include "api/json/records.h"
#include "api/routes/routes.h"
#include "config/values/values.h"

#include <libavutil/base64.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_STROKES = 256,
    MAX_POINTS = 8192,
    MAX_MASK_PIXELS = 4096 * 4096,
};

struct marks {
    struct segment_request request;
    struct stroke strokes[MAX_STROKES];
    struct point points[MAX_POINTS];
    int point_count;
    bool has_object;
    struct image mask;
};

static bool parse_strokes(json_t *list, const char *name, struct marks *marks, struct error *error)
{
    if (!json_is_array(list))
        return error_set(error, ERROR_INVALID,
                         "%s: expected a list of clicks [x, y] or strokes [[x, y], ...]", name);
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *mark = json_array_get(list, i);
        json_t *points =
            json_is_array(json_array_get(mark, 0)) ? json_incref(mark) : json_pack("[O]", mark);
        struct stroke stroke = {.object = strcmp(name, "object") == 0,
                                .points = marks->points + marks->point_count};
        bool fits = marks->request.stroke_count < MAX_STROKES &&
                    json_array_size(points) <= (size_t)(MAX_POINTS - marks->point_count);
        bool ok = fits ? request_points(points, name, marks->points + marks->point_count,
                                        MAX_POINTS, &stroke.point_count, error)
                       : error_set(error, ERROR_TOO_LARGE, "more than %d marks or %d points",
                                   MAX_STROKES, MAX_POINTS);
        json_decref(points);
        if (!ok)
            return false;
        marks->strokes[marks->request.stroke_count++] = stroke;
        marks->point_count += stroke.point_count;
        marks->has_object |= stroke.object;
    }
    return true;
}

static bool parse_mask(const json_t *value, struct marks *marks, struct error *error)
{
    size_t capacity = json_string_length(value);
    uint8_t *bytes = malloc(capacity + 1);
    if (!bytes)
        return error_no_memory(error);
    int size = capacity ? av_base64_decode(bytes, json_string_value(value), capacity) : 0;
    bool ok = size > 0 ? png_decode_grey(bytes, size, MAX_MASK_PIXELS, &marks->mask, error)
                       : error_set(error, ERROR_INVALID, "expected a PNG file in base64");
    free(bytes);
    marks->request.start_mask = &marks->mask;
    return ok || error_prefix(error, "mask");
}

static bool parse_field(const char *key, json_t *value, struct marks *marks, struct error *error)
{
    static const char *const sources[] = {[VIEW_FRAME] = "frame", [VIEW_BACKGROUND] = "background"};
    if (strcmp(key, "object") == 0 || strcmp(key, "background") == 0)
        return parse_strokes(value, key, marks, error);
    if (strcmp(key, "mask") == 0)
        return parse_mask(value, marks, error);
    if (strcmp(key, "sigma") == 0) {
        marks->request.sigma = json_number_value(value);
        return (marks->request.sigma >= 0.5f && marks->request.sigma <= 64) ||
               error_set(error, ERROR_INVALID, "sigma: expected a number from 0.5 to 64");
    }
    if (strcmp(key, "source") == 0) {
        int source;
        if (!parse_choice(json_is_string(value) ? json_string_value(value) : "", sources, 2,
                          &source, error))
            return error_prefix(error, key);
        marks->request.source = source;
        return true;
    }
    return error_set(error, ERROR_INVALID,
                     "unknown field '%.32s'; expected object, background, source, mask or sigma",
                     key);
}

static bool parse_marks(const struct request *request, struct marks *marks, struct error *error)
{
    json_t *body = request_json(request, error), *value;
    const char *key;
    bool ok = body;
    marks->request = (struct segment_request){.source = VIEW_BACKGROUND, .strokes = marks->strokes};
    json_object_foreach(body, key, value)
    {
        ok = ok && (json_is_null(value) || parse_field(key, value, marks, error));
    }
    json_decref(body);
    if (ok && !marks->has_object && !marks->request.start_mask)
        return error_set(
            error, ERROR_INVALID,
            "nothing is marked; give at least one click, as {\"object\": [[0.5, 0.5]]}");
    return ok;
}

static json_t *base64_json(const struct encoded *file)
{
    char *text = malloc(AV_BASE64_SIZE(file->size));
    if (!text)
        return NULL;
    json_t *json =
        json_string(av_base64_encode(text, AV_BASE64_SIZE(file->size), file->bytes, file->size));
    free(text);
    return json;
}

static bool reply_selection(struct request *request, struct segment_result *result,
                            struct error *error)
{
    struct encoded mask = {0}, highlight = {0};
    overlay_selection(&result->picture, &result->mask);
    bool ok =
        png_encode(&result->mask, &mask, error) && jpeg_encode(&result->picture, &highlight, error);
    if (ok) {
        json_t *polygons = json_array();
        const struct point *points = result->points;
        for (int i = 0; i < result->polygon_count; points += result->polygon_lengths[i++])
            json_push(&polygons, points_json(points, result->polygon_lengths[i]));
        ok = reply_json(request,
                        json_pack("{si si so so so}", "width", result->mask.width, "height",
                                  result->mask.height, "polygons", polygons, "mask",
                                  base64_json(&mask), "highlight", base64_json(&highlight)),
                        error);
    }
    free(mask.bytes);
    free(highlight.bytes);
    return ok;
}

bool post_segment(struct request *request, struct error *error)
{
    struct semaphore *semaphore = &request->server->semaphores[SEMAPHORE_COMPUTE];
    struct marks *marks = calloc(1, sizeof *marks);
    if (!marks)
        return error_no_memory(error);
    struct segment_result result = {0};
    bool ok = semaphore_acquire(semaphore, request->deadline_s, error);
    if (ok) {
        ok = parse_marks(request, marks, error);
        marks->request.timeout_s = request->deadline_s - clock_monotonic_s();
        ok = ok &&
             request->cameras->segment(request->cameras->context, request->camera, &marks->request,
                                       &result, error) &&
             reply_selection(request, &result, error);
        semaphore_release(semaphore);
    }
    image_free(&result.mask);
    image_free(&result.picture);
    free(result.polygon_lengths);
    free(result.points);
    image_free(&marks->mask);
    free(marks);
    return ok;
}
