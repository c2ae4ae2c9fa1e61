/* A point set on its own, fed with frames and with masks that the caller chooses. */
#pragma once

#include "gpu/image/components.h"
#include "gpu/points/point_set.h"

struct point_rig {
    struct arena arena;
    struct planar_image frames[2];
    struct bit_mask mask;
    struct blob_map blobs;
    struct point_set *set;
    int frame_count;
    bool restart; /* for the next frame */
    struct vision_motion_result result;
};

/* Close it with arena_release(). */
enum vision_status point_rig_open(struct point_rig *rig, struct vision_stream *stream, int width,
                                  int height);

/* Both are tight rows of bytes; `mask` may be NULL for an empty one. Sets `result`. */
enum vision_status point_rig_step(struct point_rig *rig, const uint8_t *pixels, const uint8_t *mask,
                                  float elapsed_s);
