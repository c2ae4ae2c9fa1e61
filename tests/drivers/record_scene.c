/* vigil itself, but what each frame gives the scene is also written to $VIGIL_RECORDING. */
#include "tests/drivers/scene_recording.h"
#include "tests/support/wrap.h"

#include <stdio.h>
#include <stdlib.h>

static void put(FILE *file, const void *data, size_t bytes)
{
    static const char zeros[8];
    size_t padding = padded(bytes) - bytes;
    if (fwrite(data, 1, bytes, file) != bytes || fwrite(zeros, 1, padding, file) != padding)
        abort();
}

WRAP(void, scene_update, struct scene *scene, const struct scene_input *input,
     struct scene_output *out)
{
    static FILE *file;
    const char *path = getenv("VIGIL_RECORDING");
    if (!file && (!path || !(file = fopen(path, "we"))))
        abort();
    const struct vision_motion_result *motion = input->motion;
    const struct vision_cells *cells = &motion->cells;
    struct recorded_frame frame = {input->time, input->keyframe, input->slept, input->damaged,
                                   *motion};
    put(file, &frame, sizeof frame);
    put(file, motion->blobs, motion->blob_count * sizeof *motion->blobs);
    put(file, motion->points, motion->point_count * sizeof *motion->points);
    const uint8_t *planes[] = {cells->foreground, cells->brightness, cells->colour[0],
                               cells->colour[1]};
    for (int i = 0; i < 4 && planes[i]; i++)
        put(file, planes[i], (size_t)cells->width * cells->height);
    real_scene_update(scene, input, out);
}
