/* A stereo camera's two views, its disparity map and the distances of its objects.
 * One thread at a time. */
#pragma once

#include "api/image/image.h"
#include "base/records.h"
#include "config/settings.h"
#include "daemon/ingest/decode/frame.h"

/* What motion analysis sees of a camera's picture: the left view of a pair, or else all of it. */
struct vision_frame analysed_view(const struct camera_settings *settings,
                                  const struct vision_frame *picture);

struct depth;

struct depth_frame {
    const struct video_frame *frame;
    struct vision_motion
        *motion;       /* which will have analysed the frame before a distance is asked */
    int width, height; /* analysed */
};

/* Call it for each frame. It keeps `*place`, which starts as NULL, in step with the settings: NULL
 * on a camera without stereo. */
bool depth_begin_frame(struct depth **place, struct vision_stream *stream,
                       const struct camera_settings *settings, const struct depth_frame *frame,
                       struct error *error);
void depth_destroy(struct depth *depth);

/* For scene_input.distance_m, with a struct depth as its context. */
float depth_object_distance_m(void *context, const struct tracked_object *object);

/* The map of `frame`, the last one begun, for the caller to free. */
bool depth_read_map(struct depth *depth, const struct video_frame *frame, struct image *out,
                    struct error *error);
