#include "tests/support/point_rig.h"

#include "tests/support/frames.h"

enum vision_status point_rig_open(struct point_rig *rig, struct vision_stream *stream, int width,
                                  int height)
{
    *rig = (struct point_rig){.arena.stream = stream};
    struct arena *arena = &rig->arena;
    for (int i = 0; i < 2; i++)
        rig->frames[i] = image_allocate(arena, width, height, 1, 0);
    rig->mask = bit_mask_allocate(arena, width, height);
    rig->blobs =
        blob_map_allocate(arena, &rig->mask, arena_device(arena, sizeof(struct blob_list)));
    rig->set = point_set_allocate(arena, width, height);
    return arena->status;
}

enum vision_status point_rig_step(struct point_rig *rig, const uint8_t *pixels, const uint8_t *mask,
                                  float elapsed_s)
{
    struct vision_stream *stream = rig->arena.stream;
    const struct planar_image *image = &rig->frames[rig->frame_count++ % 2];
    struct vision_frame frame = frame_packed(pixels, rig->mask.width, rig->mask.height, 1);
    enum vision_status status = bit_mask_write(stream, &rig->mask, mask);
    if (status == VISION_OK)
        status = image_import(stream, &frame, image, true);
    if (status != VISION_OK)
        return status;
    point_set_begin(rig->set, &image->planes[0], elapsed_s, rig->restart);
    blob_map_update(stream, &rig->blobs, 4);
    point_set_update(rig->set, &rig->mask, &rig->blobs);
    status = stream_wait(stream);
    point_set_result(rig->set, &rig->result);
    rig->restart = false;
    return status;
}
