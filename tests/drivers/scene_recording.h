/* A recording of what a scene was given: for each frame this header, then its blobs, its points and
 * the planes of its cells. It holds raw structs, so only the build that wrote it can read it. */
#pragma once

#include "daemon/scene/scene.h"

struct recorded_frame {
    struct scene_time time;
    bool keyframe, slept, damaged;
    struct vision_motion_result motion;
};

/* Each part begins at a multiple of 8 bytes. */
static inline size_t padded(size_t bytes)
{
    return (bytes + 7) / 8 * 8;
}
