#include "daemon/camera/depth.h"

#include "daemon/scene/median.h"
#include "daemon/vision_error.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    /* An object is matched in at most this many rows. Shrinking the height of a rectified pair
     * leaves its disparities as they are. */
    STRIP_ROWS = 48,
    STRIP_MARGIN = 8, /* columns either side, for the paths to settle in */
    LEAST_MATCHES = 8,
};

static const double MEASURE_EVERY_S = 0.09;
static const double KEEP_MAP_MEMORY_S = 60;
/* A measurement counts when this share of the object's pixels lie near their median. */
static const float LEAST_AGREEMENT = 0.3F, NEAR_SHARE = 0.15F, NEAR_PIXELS = 1;
/* What has less is too far to measure, and is reported at this limit, not as unknown. */
static const float LEAST_DISPARITY = 0.25F;

struct reading {
    uint32_t object;
    double tried_s;
    float disparity; /* in widths of a view; 0 while unknown */
};

struct depth {
    struct vision_stream *stream;
    struct vision_stereo_params params;
    struct depth_frame now;
    double metres; /* the distance at a disparity of one width; 0 without a calibration */

    struct vision_stereo *whole; /* NULL unless a map was asked for lately */
    double whole_used_s;

    struct vision_stereo *strips; /* NULL, as are the arrays, until there is a calibration */
    uint8_t *mask;
    bool mask_is_current;
    uint16_t *strip;
    float *samples;
    struct reading readings[TRACKS_MAX_OBJECTS];
};

static struct vision_frame half(const struct vision_frame *picture, bool right)
{
    int both = picture->planes[0].width, width = both / 2;
    return vision_frame_crop(picture, (struct vision_box){right ? both - width : 0, 0, width,
                                                          picture->planes[0].height});
}

struct vision_frame analysed_view(const struct camera_settings *settings,
                                  const struct vision_frame *picture)
{
    return settings->stereo == STEREO_OFF ? *picture : half(picture, false);
}

void depth_destroy(struct depth *depth)
{
    if (!depth)
        return;
    vision_stereo_destroy(depth->whole);
    vision_stereo_destroy(depth->strips);
    free(depth->mask);
    free(depth->strip);
    free(depth->samples);
    free(depth);
}

static bool prepare_strips(struct depth *depth, struct error *error)
{
    struct vision_stereo_params params = depth->params;
    size_t width = params.width;
    depth->mask = malloc(width * params.height);
    depth->strip = malloc(width * STRIP_ROWS * sizeof *depth->strip);
    depth->samples = malloc(width * STRIP_ROWS * sizeof *depth->samples);
    if (!depth->mask || !depth->strip || !depth->samples)
        return error_no_memory(error);
    params.height = STRIP_ROWS;
    return vision_ok(vision_stereo_create(depth->stream, &params, &depth->strips), error);
}

static void discard(struct depth **depth)
{
    depth_destroy(*depth);
    *depth = NULL;
}

bool depth_begin_frame(struct depth **place, struct vision_stream *stream,
                       const struct camera_settings *settings, const struct depth_frame *frame,
                       struct error *error)
{
    const struct vision_stereo_params *old = *place ? &(*place)->params : NULL;
    if (old && (settings->stereo == STEREO_OFF || old->width != frame->width ||
                old->height != frame->height || old->disparities != settings->disparities))
        discard(place);
    if (settings->stereo == STEREO_OFF)
        return true;
    if (!*place && !(*place = calloc(1, sizeof **place)))
        return error_no_memory(error);

    struct depth *depth = *place;
    depth->stream = stream;
    depth->params = vision_stereo_defaults(frame->width, frame->height, settings->disparities);
    depth->now = *frame;
    depth->metres = settings->focal_length * settings->baseline_m;
    depth->mask_is_current = false;
    if (frame->frame->time_s > depth->whole_used_s + KEEP_MAP_MEMORY_S) {
        vision_stereo_destroy(depth->whole);
        depth->whole = NULL;
    }
    if (depth->metres == 0 || depth->strips || prepare_strips(depth, error))
        return true;
    discard(place);
    return false;
}

static int edge_at(float share, int side)
{
    return (int)lroundf(fminf(fmaxf(share, 0), 1) * (float)side);
}

/* Matches `area` of the analysed picture into `strip`. Returns the width of one of its pixels as a
 * share of the view's, or 0 after a failure. */
static float match_strip(struct depth *depth, struct vision_box area, int rows)
{
    const struct vision_frame *picture = &depth->now.frame->pixels;
    struct vision_frame left = half(picture, false), right = half(picture, true);
    int width = left.planes[0].width, height = left.planes[0].height;
    struct vision_box source = {
        area.x * width / depth->now.width, area.y * height / depth->now.height,
        area.width * width / depth->now.width, area.height * height / depth->now.height};
    left = vision_frame_crop(&left, source);
    right = vision_frame_crop(&right, source);
    struct vision_stereo_pair pair = {&left, &right, NULL, area.width, rows, VISION_STEREO_CHECKED};
    if (!vision_ok(vision_stereo_match(depth->strips, &pair, depth->strip), NULL))
        return 0;
    return (float)source.width / (float)(area.width * width);
}

/* In pixels; 0 unless enough of the object's `pixels` agree. */
static float agreed_disparity(float *samples, int count, int pixels)
{
    if (count < LEAST_MATCHES)
        return 0;
    float middle = median(samples, count), near = fmaxf(NEAR_PIXELS, NEAR_SHARE * middle);
    int agreeing = 0;
    for (int i = 0; i < count; i++)
        agreeing += fabsf(samples[i] - middle) <= near;
    return (float)agreeing >= LEAST_AGREEMENT * (float)pixels ? fmaxf(middle, LEAST_DISPARITY) : 0;
}

/* The disparity of the moving pixels in `box`, in widths of a view; or 0. */
static float measure(struct depth *depth, struct box box)
{
    int width = depth->now.width, height = depth->now.height;
    int left = edge_at(box.x, width), right = edge_at(box.x + box.width, width);
    int top = edge_at(box.y, height), bottom = edge_at(box.y + box.height, height);
    if (left >= right || top >= bottom ||
        (!depth->mask_is_current &&
         !vision_ok(vision_motion_mask(depth->now.motion, depth->mask), NULL)))
        return 0;
    depth->mask_is_current = true;

    int first = MAX(0, left - depth->params.disparities - STRIP_MARGIN);
    struct vision_box area = {first, top, MIN(width, right + STRIP_MARGIN) - first, bottom - top};
    int rows = MIN(area.height, STRIP_ROWS), pixels = 0, count = 0;
    float pixel_share = match_strip(depth, area, rows);
    for (int row = 0; row < rows; row++) {
        int y = top + (2 * row + 1) * area.height / (2 * rows);
        for (int x = left; x < right; x++) {
            bool moving = depth->mask[y * width + x];
            int disparity = depth->strip[row * area.width + x - first];
            pixels += moving;
            if (moving && disparity)
                depth->samples[count++] = (float)disparity / VISION_STEREO_SCALE;
        }
    }
    return agreed_disparity(depth->samples, count, pixels) * pixel_share;
}

/* The object's reading, or a new one in place of the stalest. */
static struct reading *reading_of(struct depth *depth, uint32_t object)
{
    struct reading *stalest = depth->readings;
    for (size_t i = 0; i < sizeof depth->readings / sizeof *depth->readings; i++) {
        struct reading *reading = &depth->readings[i];
        if (reading->object == object)
            return reading;
        if (!reading->object || (stalest->object && reading->tried_s < stalest->tried_s))
            stalest = reading;
    }
    *stalest = (struct reading){.object = object, .tried_s = -INFINITY};
    return stalest;
}

/* An object that is hidden or cannot be matched keeps its last distance: an unknown one would pass
 * every distance range. */
float depth_object_distance_m(void *context, const struct tracked_object *object)
{
    struct depth *depth = context;
    if (depth->metres == 0)
        return 0;
    const struct video_frame *frame = depth->now.frame;
    struct reading *reading = reading_of(depth, object->id);
    if (!frame->damaged && frame->time_s >= reading->tried_s + MEASURE_EVERY_S) {
        float disparity = measure(depth, object->box);
        reading->disparity = disparity > 0 ? disparity : reading->disparity;
        reading->tried_s = frame->time_s;
    }
    return reading->disparity > 0 ? (float)(depth->metres / reading->disparity) : 0;
}

bool depth_read_map(struct depth *depth, const struct video_frame *frame, struct image *out,
                    struct error *error)
{
    if (!depth)
        return error_set(error, ERROR_UNAVAILABLE, "no pair has been analysed");
    const struct vision_stereo_params *params = &depth->params;
    depth->whole_used_s = frame->time_s;
    if ((!depth->whole &&
         !vision_ok(vision_stereo_create(depth->stream, params, &depth->whole), error)) ||
        !image_create(out, IMAGE_GREY16, params->width, params->height, error))
        return false;
    struct vision_frame left = half(&frame->pixels, false), right = half(&frame->pixels, true);
    struct vision_stereo_pair pair = {&left,         &right,         NULL,
                                      params->width, params->height, VISION_STEREO_FILTERED};
    if (vision_ok(vision_stereo_match(depth->whole, &pair, (uint16_t *)out->planes[0]), error))
        return true;
    image_free(out);
    return false;
}
