/* A camera's tracked points and the shake of its picture, both kept in kernel memory.
 *
 * For each frame: point_set_begin(), whatever makes the mask and the blobs, point_set_update(),
 * stream_wait(), point_set_result(). The first two only queue kernels, the same ones every time. */
#pragma once

#include "gpu/image/image.h"
#include "gpu/vision/motion.h"

struct point_set;
struct blob_map;

/* What the model has at (x, y), the frame shows at (x + shake.x, y + shake.y). Both are exactly 0
 * while the camera is steady. */
struct shake {
    float x, y;
};

/* The set is released with `arena`. Gives NULL if the arena has failed. */
struct point_set *point_set_allocate(struct arena *arena, int width, int height);

/* Queues the frame's pyramid and the measurement of shake, and returns where in kernel memory
 * later kernels find it; the address never changes. `luma` must stay as it is until the next
 * frame's update is done. `restart` takes this frame as the view that shake is measured from. */
const struct shake *point_set_begin(struct point_set *set, const struct plane *luma,
                                    float elapsed_s, bool restart);

/* Queues the following of the points into this frame, the retiring of those that are lost or have
 * left the foreground, and the seeding of new ones. `mask` and `blobs` line up with the frame. */
void point_set_update(struct point_set *set, const struct bit_mask *mask,
                      const struct blob_map *blobs);

/* Sets the points, in order of id, and the shake. They are valid until the next frame begins. */
void point_set_result(const struct point_set *set, struct vision_motion_result *out);
