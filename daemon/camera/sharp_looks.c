#include "daemon/camera/sharp_looks.h"

#include "base/clock.h"

#include <math.h>
#include <stdlib.h>

/* A camera gets one in this time, and may save up a few. */
static const double INTERVAL_S = 20;
static const int BURST = 3;
/* Leaves the network time to answer within CLASS_WAIT_S. */
static const double DEADLINE_S = CLASS_WAIT_S - 0.2;

static struct vision_frame frame_of(const struct image *picture)
{
    struct vision_frame frame = {.channels = 3};
    for (int i = 0; i < frame.channels; i++) {
        int width = image_row_bytes(picture, i);
        frame.planes[i] =
            (struct vision_plane){picture->planes[i], width, image_rows(picture, i), width, 1};
    }
    return frame;
}

static void resume_look(void *job, const struct snapshot_search *found)
{
    struct image picture = {0};
    struct vision_device *device = NULL;
    struct crop_source source = {.pixel_aspect = 1};
    bool usable = found && found->shows_scene && jpeg_decode(&found->snapshot, 0, &picture, NULL) &&
                  vision_device_open(&(struct vision_device_params){.backend = VISION_CPU},
                                     &device) == VISION_OK &&
                  vision_stream_create(device, &source.stream) == VISION_OK;
    if (usable) {
        source.frame = frame_of(&picture);
        classifier_replace_crop(job, &source, found->view);
        vision_stream_destroy(source.stream);
    }
    classifier_resume(job);
    if (device)
        vision_device_close(device);
    image_free(&picture);
}

/* The frame, as a snapshot without objects. */
static bool encode_frame(const struct crop_source *source, struct encoded *out)
{
    const struct vision_plane *luma = &source->frame.planes[0];
    struct image image = {0};
    if (!image_create(&image, IMAGE_YUV420, luma->width, luma->height, NULL))
        return false;
    struct vision_picture picture = {
        image.width, image.height, {image.planes[0], image.planes[1], image.planes[2]}};
    bool made = vision_picture_read(source->stream, &source->frame, &picture) == VISION_OK &&
                jpeg_encode(&image, out, NULL);
    image_free(&image);
    return made;
}

bool sharp_looks_take(void *context, struct look_job *job, const struct crop_source *source,
                      struct box box)
{
    struct sharp_looks *looks = context;
    double now_s = clock_monotonic_s();
    struct snapshot_order order = {.box = box, .moment_s = now_s, .is_quick = true};
    if (looks->paid_s > now_s + (BURST - 1) * INTERVAL_S ||
        !recorder_is_approved(looks->snapshots->recorder) ||
        !snapshot_pool_can_spare(looks->snapshots, now_s, now_s + DEADLINE_S) ||
        !encode_frame(source, &order.snapshot))
        return false;
    bool taken = snapshot_pool_ask(looks->snapshots, &order, now_s + DEADLINE_S, resume_look, job);
    free(order.snapshot.bytes);
    looks->paid_s = fmax(looks->paid_s, now_s) + INTERVAL_S;
    return taken;
}
