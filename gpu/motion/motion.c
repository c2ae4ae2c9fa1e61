/* The per-frame pipeline of one camera: the same kernels in the same order, then one wait. */
#include <math.h>
#include <stdlib.h>

#include "gpu/motion/cells.h"
#include "gpu/motion/motion.h"

static void allocate_stages(struct vision_motion *motion, const struct vision_motion_shape *shape)
{
    struct arena *arena = &motion->arena;
    int width = shape->width, height = shape->height;
    if (arena->status == VISION_OK)
        arena->status = size_check("the analysed picture", width, height);
    if (arena->status != VISION_OK)
        return;
    motion->cells = cells_shape(width, height);
    size_t cell_count = (size_t)motion->cells.width * motion->cells.height;
    motion->report_bytes = sizeof(struct frame_report) + (1 + shape->channels) * cell_count;
    motion->device_report = arena_device(arena, motion->report_bytes);
    motion->report = arena_pinned(arena, motion->report_bytes);
    if (arena->status != VISION_OK)
        return;
    motion->cells.foreground = motion->report->cells;
    motion->cells.brightness = motion->report->cells + cell_count;
    for (int i = 0; shape->channels == 3 && i < 2; i++)
        motion->cells.colour[i] = motion->report->cells + (2 + i) * cell_count;
    detector_allocate(&motion->detector, arena, shape, &motion->device_report->detected);
    if (arena->status != VISION_OK)
        return;
    /* Only the luma of the frame before is needed. */
    motion->frames[0] = motion->frames[1] =
        image_allocate(arena, width, height, shape->channels, 1);
    motion->frames[1].planes[0] = plane_allocate(arena, width, height);
    motion->points = point_set_allocate(arena, width, height);
}

enum vision_status vision_motion_create(struct vision_stream *stream,
                                        const struct vision_motion_shape *shape,
                                        struct vision_motion **out)
{
    struct vision_motion *motion = *out = calloc(1, sizeof *motion);
    if (!motion)
        return vision_fail(VISION_NO_MEMORY, "out of memory for a motion model");
    motion->stream = motion->arena.stream = stream;
    motion->arena.lasting = true;
    allocate_stages(motion, shape);
    enum vision_status status = motion->arena.status;
    if (status != VISION_OK) {
        vision_motion_destroy(motion);
        *out = NULL;
    }
    return status;
}

void vision_motion_destroy(struct vision_motion *motion)
{
    if (!motion)
        return;
    arena_release(&motion->arena);
    free(motion);
}

static enum vision_status params_check(const struct vision_motion_params *params)
{
    if (!(params->elapsed_s >= 0) || !(params->memory_s > 0) || !isfinite(params->elapsed_s))
        return vision_fail(VISION_INVALID, "%g s elapsed with a memory of %g s is not possible",
                           params->elapsed_s, params->memory_s);
    int regions = params->feedback ? params->feedback->region_count : 0;
    if (regions < 0 || regions > VISION_MAX_REGIONS)
        return vision_fail(VISION_INVALID, "feedback has %d regions; at most %d fit", regions,
                           VISION_MAX_REGIONS);
    if (!(params->sensitivity >= 1 && params->sensitivity <= 10))
        return vision_fail(VISION_INVALID, "sensitivity is %g; it must be from 1 to 10",
                           params->sensitivity);
    return VISION_OK;
}

static void queue_report(struct vision_motion *motion, const struct planar_image *frame)
{
    const struct vision_cells *cells = &motion->cells;
    uint8_t *data = motion->device_report->cells;
    struct cells_args args = {
        *frame, motion->detector.memory.mask, cells->width, cells->height, cells->side, data};
    KERNELS(motion->stream, cells)->measure(motion->stream, &args);
    stream_download(motion->stream, motion->report, motion->device_report, motion->report_bytes);
}

static struct vision_motion_result read_report(const struct vision_motion *motion)
{
    const struct blob_list *blobs = &motion->report->detected.blobs;
    int width = motion->frames[0].planes[0].width, height = motion->frames[0].planes[0].height;
    return (struct vision_motion_result){
        .width = width,
        .height = height,
        .blob_count = blobs->count,
        .blobs = blobs->blobs,
        .cells = motion->cells,
        .foreground_share = (float)blobs->foreground_pixels / (float)(width * height),
        .gain = motion->report->detected.gain,
    };
}

/* What a shake moves past the model's border is not watched. If the picture keeps to one side, as
 * when the model began at the end of a swing, it begins again in a frame with little in it. */
static void keep_centred(struct vision_motion *motion, const struct vision_motion_result *result,
                         const struct vision_motion_params *params)
{
    static const float MEMORY_S = 5, MOST_OFFSET = 0.03F, QUIET_SHARE = 0.01F;
    struct shake *mean = &motion->mean_shake;
    float rate = fminf(params->elapsed_s / MEMORY_S, 1),
          limit = MOST_OFFSET * (float)result->height;
    mean->x += rate * (result->shake_x - mean->x);
    mean->y += rate * (result->shake_y - mean->y);
    bool typical = hypotf(result->shake_x - mean->x, result->shake_y - mean->y) < limit / 2;
    if (hypotf(mean->x, mean->y) > limit && typical && result->foreground_share < QUIET_SHARE &&
        !params->frozen)
        motion->detector.state = MODEL_EMPTY;
}

enum vision_status vision_motion_update(struct vision_motion *motion,
                                        const struct vision_frame *frame,
                                        const struct vision_motion_params *params,
                                        struct vision_motion_result *out)
{
    struct vision_stream *stream = motion->stream;
    const struct planar_image *image = &motion->frames[motion->frame_count % 2];
    enum vision_status status = params_check(params);
    if (status == VISION_OK)
        status = image_import(stream, frame, image, true);
    if (status != VISION_OK)
        return status;
    struct detector *detector = &motion->detector;
    if (params->feedback && params->feedback->relearn)
        detector->state = MODEL_EMPTY;
    if (detector->state != MODEL_READY)
        motion->mean_shake = (struct shake){0};
    motion->shake = point_set_begin(motion->points, &image->planes[0], params->elapsed_s,
                                    detector->state != MODEL_READY);
    detector_queue(detector, image, motion->shake, params);
    point_set_update(motion->points, &detector->memory.mask, &detector->memory.blobs);
    queue_report(motion, image);
    status = stream_wait(stream);
    if (status != VISION_OK)
        return status;

    motion->frame_count++;
    *out = read_report(motion);
    out->scene_changed = detector_learn(detector, &motion->report->detected, params);
    point_set_result(motion->points, out);
    keep_centred(motion, out, params);
    return VISION_OK;
}

enum vision_status vision_motion_probe(struct vision_motion *motion,
                                       const struct vision_frame *frame,
                                       const struct vision_motion_params *params,
                                       struct vision_motion_result *out)
{
    struct detector *detector = &motion->detector;
    enum vision_status status = params_check(params);
    *out = (struct vision_motion_result){.scene_changed = true};
    if (status != VISION_OK || detector->state != MODEL_READY ||
        (params->feedback && params->feedback->relearn))
        return status;
    if (!motion->set_aside &&
        !(motion->set_aside = arena_device(&motion->arena, detector_carried_bytes(detector))))
        return motion->arena.status;

    /* The image that the next update overwrites. */
    const struct planar_image *image = &motion->frames[motion->frame_count % 2];
    struct vision_motion_params frozen = *params;
    frozen.frozen = true;
    detector_copy_carried(detector, motion->set_aside, false);
    if ((status = image_import(motion->stream, frame, image, true)) != VISION_OK)
        return status;
    detector_queue(detector, image, motion->shake, &frozen);
    queue_report(motion, image);
    detector_copy_carried(detector, motion->set_aside, true);
    if ((status = stream_wait(motion->stream)) == VISION_OK)
        *out = read_report(motion);
    return status;
}

enum vision_status vision_motion_ignore(struct vision_motion *motion, const uint8_t *ignored)
{
    return bit_mask_write(motion->stream, &motion->detector.memory.ignored, ignored);
}

enum vision_status vision_motion_mask(struct vision_motion *motion, uint8_t *out)
{
    return bit_mask_read(motion->stream, &motion->detector.memory.mask, out);
}

enum vision_status vision_motion_background(struct vision_motion *motion,
                                            const struct vision_picture *out)
{
    const struct detector_memory *memory = &motion->detector.memory;
    /* Between frames the update's image is free. */
    mixture_background(motion->stream, &memory->model,
                       mixture_classic(memory->model.channels, 0).background_ratio,
                       &memory->update_image);
    struct vision_frame frame = image_as_frame(motion->stream, &memory->update_image);
    enum vision_status status = vision_picture_read(motion->stream, &frame, out);
    /* The CPU has no other use for it, and there what is cleared takes no memory. */
    for (int c = 0; !frame.on_device && c < frame.channels; c++) {
        const struct plane *plane = &memory->update_image.planes[c];
        stream_fill(motion->stream, plane->data, 0, plane_bytes(plane));
    }
    return status;
}
